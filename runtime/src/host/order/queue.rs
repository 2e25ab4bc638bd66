//! A device's shared state, and one stream's way into it: queueing, waiting, and lending to the host.
//!
//! One lock guards the state. It is held to queue work, and is let go to wait for it.

use std::borrow::Cow;
use std::prelude::rust_2024::*;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use warpsmith_device::fault::Record;

use super::history::Access;
use super::schedule::Point;
use super::spans::Span;
use super::work::Work;
use crate::host::backend::operation::Operation;
use crate::host::backend::{Backend, Stream};
use crate::host::error::{Error, Result};
use crate::host::lock::lock;
use crate::host::modules::cache::Kernels;

/// What all the streams of a device share.
pub struct Engine {
    state: Mutex<State>,
    /// Signals that a host thread has finished copying.
    returned: Condvar,
    /// Reads fault records and new statics without waiting for anything else.
    pub idle: Arc<dyn Stream>,
    pub backend: Box<dyn Backend>,
}

#[derive(Default)]
pub struct State {
    pub work: Work,
    pub kernels: Kernels,
    pub draft: Draft,
}

/// The arguments of the launch that is being put together; kept so that launching does not allocate.
#[derive(Default)]
pub struct Draft {
    pub bytes: Vec<u8>,
    pub accesses: Vec<Access>,
    /// Results that are zero if there are no elements, and so no kernel to say so.
    pub zero_if_empty: Vec<Access>,
}

/// One stream of a device.
pub struct Queue {
    pub stream: Arc<dyn Stream>,
    pub lane: usize,
    pub priority: i32,
    pub fault_record: u64,
    pub engine: Arc<Engine>,
}

/// While this lives, a host thread copies to or from an allocation, and no graph that uses it replays.
pub struct Lent<'a> {
    engine: &'a Engine,
    access: Access,
    /// The last operation before it.
    number: u64,
}

impl Draft {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.accesses.clear();
        self.zero_if_empty.clear();
    }
}

impl Engine {
    pub fn new(backend: Box<dyn Backend>) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            state: Mutex::default(),
            returned: Condvar::new(),
            idle: backend.stream(0)?,
            backend,
        }))
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// The lock, for something that a graph cannot hold.
    pub fn lock_to(&self, action: &'static str) -> Result<MutexGuard<'_, State>> {
        let mut state = self.lock();
        match state.work.recordings.current() {
            Some(_) => Err(Error::Recording(action)),
            None => Ok(state),
        }
    }

    /// Waits until no host thread is copying to or from any of this memory.
    pub fn when_returned<'a>(
        &self,
        state: MutexGuard<'a, State>,
        accesses: &[Access],
    ) -> MutexGuard<'a, State> {
        let is_lent = |state: &mut State| {
            let histories = &state.work.schedule.histories;
            accesses
                .iter()
                .any(|access| histories[access.allocation].lent > 0)
        };
        self.returned
            .wait_while(state, is_lent)
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the result of a wait up to `point`, and returns the first fault before there.
    pub fn collect(&self, waited: Result<()>, point: Point) -> Result<()> {
        let schedule = &mut self.lock().work.schedule;
        let result = waited.and_then(|()| schedule.conclude(point, &*self.idle));
        schedule.report(result)?;
        schedule.collect(point)
    }

    /// Waits for the work that `access` must come after, and for all that is queued beside it.
    /// Returns how the wait for each of those streams went, and how far it reached.
    pub fn wait_for(&self, access: &Access, also: Option<usize>) -> Vec<(Result<()>, Point)> {
        let state = self.lock();
        let schedule = &state.work.schedule;
        let mut lanes: Vec<_> = schedule
            .conflicts(access)
            .map(|point| point.lane)
            .chain(also)
            .collect();
        lanes.sort_unstable();
        lanes.dedup();
        let end = |lane| (schedule.end(lane), schedule.lanes[lane].stream.clone());
        let ends: Vec<_> = lanes.into_iter().map(end).collect();
        drop(state);
        ends.iter()
            .map(|(end, stream)| (stream.synchronize(), *end))
            .collect()
    }
}

impl Queue {
    pub fn new(engine: Arc<Engine>, stream: Arc<dyn Stream>, priority: i32) -> Result<Self> {
        let (backend, size) = (&engine.backend, size_of::<Record>());
        let marker = backend.event(false)?;
        let fault_record = backend
            .allocate(size)?
            .ok_or(Error::OutOfMemory { count: 1, size })?;
        let lane = engine
            .lock()
            .work
            .schedule
            .add_lane(stream.clone(), marker, fault_record);
        let queue = Self {
            stream,
            lane,
            priority,
            fault_record,
            engine,
        };
        let blank = Operation::Fill {
            to: fault_record,
            pattern: Cow::Borrowed(&[0]),
            bytes: size,
        };
        // SAFETY: the record is freed only after the stream has been waited for.
        unsafe { queue.stream.enqueue(&blank)? };
        // Other streams read the record, so it must be blank by now.
        queue.stream.synchronize()?;
        Ok(queue)
    }

    /// # Safety
    ///
    /// As for [`Work::enqueue`].
    pub unsafe fn enqueue(&self, operation: Operation, accesses: &[Access]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            self.engine
                .lock()
                .work
                .enqueue(self.lane, operation, accesses)
        }
    }

    /// Waits for the stream, and returns its first fault.
    pub fn wait(&self) -> Result<()> {
        let end = self
            .engine
            .lock_to("wait for a stream")?
            .work
            .schedule
            .end(self.lane);
        self.engine.collect(self.stream.synchronize(), end)
    }

    /// Makes memory ready for a copy by the host. To read it, that includes this stream's faults,
    /// and those of the streams that wrote it.
    pub fn lend_to_host(&self, access: &Access) -> Result<Lent<'_>> {
        let (engine, allocation) = (&*self.engine, access.allocation);
        let mut state = engine.lock_to("copy to or from the host, or another device,")?;
        let history = &mut state.work.schedule.histories[allocation];
        history.check_not_held(access)?;
        history.held.push(*access);
        history.lent += 1;
        let lent = Lent {
            engine,
            access: *access,
            number: state.work.schedule.count,
        };
        drop(state);
        let reads = !access.mode.writes();
        for (waited, end) in engine.wait_for(access, reads.then_some(self.lane)) {
            if reads {
                engine.collect(waited, end)?
            } else {
                waited?
            }
        }
        engine.lock().work.schedule.histories[allocation].check(access)?;
        Ok(lent)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let end = self.engine.lock().work.schedule.end(self.lane);
        let waited = self.stream.synchronize();
        let mut state = self.engine.lock();
        let schedule = &mut state.work.schedule;
        let was_settled = schedule.is_settled(end);
        let result = waited.and_then(|()| schedule.conclude(end, &*self.engine.idle));
        let lane = schedule.lanes.remove(self.lane);
        drop(state);
        let unheard = lane
            .uncollected
            .as_ref()
            .and_then(|(_, incident)| incident.unheard());
        if let Some(error) = unheard.or(result.as_ref().err().filter(|_| !was_settled)) {
            eprintln!("warpsmith: nothing collected this error: {error}");
        }
        // SAFETY: the stream has been waited for, and no graph of it is left.
        unsafe { self.engine.backend.free(self.fault_record) };
    }
}

impl Lent<'_> {
    /// Notes that the host has written all of `span`.
    pub fn written(self, span: Span) {
        let histories = &mut self.engine.lock().work.schedule.histories;
        histories[self.access.allocation].reset(span, self.number);
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        let history = &mut self.engine.lock().work.schedule.histories[self.access.allocation];
        history.release(&self.access);
        history.lent -= 1;
        self.engine.returned.notify_all();
    }
}
