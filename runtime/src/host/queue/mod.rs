//! A stream as a queue on a context: queueing work, waiting for it, and lending memory to the host.
//!
//! An `event` marks a point in a queue, and a `graph` is recorded once and replayed on one. A `pending` result is
//! a future, which a `waiter` wakes.

pub mod event;
pub mod graph;
pub mod pending;
mod waiter;

use core::sync::atomic::Ordering::Relaxed;
use std::borrow::Cow;
use std::io::{self, Write};
use std::prelude::rust_2024::*;
use std::sync::{Arc, Mutex};

use warpsmith_device::fault::Record;

use super::backend::cuda::{Cuda, working_stream};
use super::backend::handle::{Handle, Owner};
use super::backend::operation::Operation;
use super::backend::{Backend, Stream};
use super::context::Context;
use super::error::{Error, Result};
use super::lock::lock;
use super::order::history::Access;
use super::order::spans::Span;
use waiter::Waiter;

/// One stream of a context. Buffers and other objects that are made on it keep it alive, and it keeps the context
/// alive.
pub struct Queue {
    pub stream: Arc<dyn Stream>,
    pub lane: usize,
    pub priority: i32,
    pub fault_record: u64,
    pub context: Arc<Context>,
    pub waiter: Waiter,
    /// The framework's streams that this queue has borrowed, kept between calls. They are not in the context,
    /// because they refer to the context, and that would be a reference cycle.
    pub borrowed: Mutex<Vec<Arc<Queue>>>,
}

/// A guard for a host thread's copy to or from an allocation. While it lives, graphs that use the allocation wait
/// to replay.
pub struct Lent<'a> {
    context: &'a Context,
    access: Access,
    /// The number of the last operation that was queued before the copy.
    number: u64,
}

impl Queue {
    /// The first queue of a new context.
    pub fn open(backend: Box<dyn Backend>) -> Result<Arc<Self>> {
        let stream = backend.stream(0)?;
        Self::new(Context::new(backend)?, stream, 0)
    }

    /// The first queue of a new context, which works in another library's `CUcontext` and `CUstream`.
    ///
    /// # Safety
    ///
    /// The stream must be of that context, and both must live as long as each `owner`.
    pub unsafe fn open_borrowed(
        context: Handle,
        stream: Handle,
        owner: impl Fn() -> Owner,
    ) -> Result<Arc<Self>> {
        // SAFETY: the caller's promise.
        unsafe {
            let gpu = Cuda::borrow(context, owner())?;
            let (stream, priority) = gpu.borrow_stream(stream, owner())?;
            Self::new(Context::new(Box::new(gpu))?, stream, priority)
        }
    }

    /// One more queue on `context`.
    pub fn add(context: &Arc<Context>, priority: i32) -> Result<Arc<Self>> {
        let allowed = context.properties().priorities.clone();
        if !allowed.contains(&priority) {
            return Err(Error::Priority { priority, allowed });
        }
        Self::new(context.clone(), context.backend.stream(priority)?, priority)
    }

    /// One more queue on `context`, which works on another library's `CUstream`.
    ///
    /// # Safety
    ///
    /// The stream must be of this context, and live as long as `owner`.
    pub unsafe fn add_borrowed(
        context: &Arc<Context>,
        stream: Handle,
        owner: Owner,
    ) -> Result<Arc<Self>> {
        // SAFETY: the caller's promise.
        let (stream, priority) = unsafe { context.gpu()?.borrow_stream(stream, owner)? };
        Self::new(context.clone(), stream, priority)
    }

    /// Like [`add_borrowed`](Self::add_borrowed), but makes the queue only once for each stream, and keeps it.
    ///
    /// # Safety
    ///
    /// The stream must belong to this context, and live as long as the result of `owner`.
    pub unsafe fn borrow(
        self: &Arc<Self>,
        stream: Handle,
        owner: impl FnOnce() -> Owner,
    ) -> Result<Arc<Self>> {
        let stream = working_stream(stream);
        let mut borrowed = lock(&self.borrowed);
        if let Some(known) = (borrowed.iter()).find(|queue| queue.stream.handle() == stream) {
            return Ok(known.clone());
        }
        // SAFETY: the caller's promise.
        let queue = unsafe { Self::add_borrowed(&self.context, stream, owner())? };
        self.context.lock().work.schedule.lanes[queue.lane].is_borrowed = true;
        borrowed.push(queue.clone());
        Ok(queue)
    }

    fn new(context: Arc<Context>, stream: Arc<dyn Stream>, priority: i32) -> Result<Arc<Self>> {
        let (backend, size) = (&context.backend, size_of::<Record>());
        (context.has_foreign_streams).fetch_or(stream.is_foreign(), Relaxed);
        let marker = backend.event(false)?;
        let fault_record = context
            .with_room(|| backend.allocate(size))?
            .ok_or(Error::OutOfMemory { count: 1, size })?;
        let lane = context
            .lock()
            .work
            .schedule
            .add_lane(stream.clone(), marker, fault_record);
        let queue = Self {
            stream,
            lane,
            priority,
            fault_record,
            context,
            waiter: Waiter::default(),
            borrowed: Mutex::default(),
        };
        let blank = Operation::Fill {
            to: fault_record,
            pattern: Cow::Borrowed(&[0]),
            bytes: size,
        };
        // Clear the record on the idle stream, because another library's stream may be busy or being captured.
        let idle = &queue.context.idle;
        // SAFETY: the fill covers only the new record, and is waited for below.
        unsafe { idle.enqueue(&blank)? };
        idle.synchronize()?;
        Ok(Arc::new(queue))
    }

    /// Whether both are on one context, and so can use the same buffers.
    #[inline]
    pub fn shares_context(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.context, &other.context)
    }

    /// # Safety
    ///
    /// As for [`Work::enqueue`](super::order::work::Work::enqueue).
    pub unsafe fn enqueue(&self, operation: Operation, accesses: &[Access]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            self.context
                .lock()
                .work
                .enqueue(self.lane, operation, accesses)
        }
    }

    /// Waits for the stream, and returns its first fault.
    pub fn wait(&self) -> Result<()> {
        let end = self
            .context
            .lock_to("wait for a stream")?
            .work
            .schedule
            .end_for_wait(self.lane);
        self.context.collect(self.stream.wait(), end)
    }

    /// Waits until the host can copy to or from this memory. Before a read, it also waits for this stream, and
    /// returns any fault of this stream or of the streams that wrote the memory.
    pub fn lend_to_host(&self, access: &Access) -> Result<Lent<'_>> {
        let (context, allocation) = (&*self.context, access.allocation);
        self.stream.refuse_capture()?;
        let mut state = context.lock_to("copy to or from the host, or another device,")?;
        let history = &mut state.work.schedule.histories[allocation];
        history.check_not_held(access)?;
        history.held.push(*access);
        history.lent += 1;
        let lent = Lent {
            context,
            access: *access,
            number: state.work.schedule.count,
        };
        drop(state);
        let reads = !access.mode.writes();
        for (waited, end) in context.wait_for(access, reads.then_some(self.lane)) {
            if reads {
                context.collect(waited, end)?
            } else {
                waited?
            }
        }
        context.lock().work.schedule.histories[allocation].check(access)?;
        Ok(lent)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let end = self.context.lock().work.schedule.end_for_wait(self.lane);
        let waited = self.stream.synchronize();
        let mut state = self.context.lock();
        let schedule = &mut state.work.schedule;
        let was_settled = schedule.is_settled(end);
        let result = waited.and_then(|()| schedule.conclude(end, &*self.context.idle));
        let lane = schedule.lanes.remove(self.lane);
        drop(state);
        let unheard = lane
            .uncollected
            .as_ref()
            .and_then(|(_, incident)| incident.unheard());
        if let Some(error) = unheard.or(result.as_ref().err().filter(|_| !was_settled)) {
            _ = writeln!(
                io::stderr(),
                "warpsmith: nothing collected this error: {error}"
            );
        }
        // SAFETY: the stream has been waited for, and no graph that refers to the record is left, since a graph
        // holds its queue.
        unsafe { self.context.backend.free(self.fault_record) };
    }
}

impl Lent<'_> {
    /// Notes that the host has written all of `span`.
    pub fn written(self, span: Span) {
        let histories = &mut self.context.lock().work.schedule.histories;
        histories[self.access.allocation].reset(span, self.number);
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        let history = &mut self.context.lock().work.schedule.histories[self.access.allocation];
        history.release(&self.access);
        history.lent -= 1;
        self.context.returned.notify_all();
    }
}
