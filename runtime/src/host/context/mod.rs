//! What all the streams of a device share: its backend, the history of its memory, and its loaded kernels.
//!
//! One lock guards the state. It is held to queue work, and is released to wait for it. `leftovers` frees memory.

mod leftovers;

use core::any::Any;
use core::sync::atomic::AtomicBool;
use std::prelude::rust_2024::*;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use super::backend::cuda::Cuda;
use super::backend::{Backend, Stream};
use super::error::{Error, Result};
use super::lock::lock;
use super::modules::cache::Kernels;
use super::order::history::Access;
use super::order::schedule::Point;
use super::order::work::Work;
use super::properties::Properties;
use leftovers::Leftovers;

/// The owner of a device's memory, modules and history, which all its queues share.
///
/// It is not the driver's `CUcontext`: two of these on one GPU share that, and nothing else.
pub struct Context {
    state: Mutex<State>,
    /// Signals that a host thread has finished copying.
    pub returned: Condvar,
    /// Reads fault records and new statics without waiting for anything else.
    pub idle: Arc<dyn Stream>,
    /// Whether any queue has ever been on another library's stream. The first one in a borrowed `CUcontext` is.
    pub has_foreign_streams: AtomicBool,
    pub backend: Box<dyn Backend>,
}

/// What the lock guards.
#[derive(Default)]
pub struct State {
    pub work: Work,
    pub kernels: Kernels,
    pub draft: Draft,
    pub leftovers: Leftovers,
}

/// The arguments of the launch that is being put together; kept so that launching does not allocate.
#[derive(Default)]
pub struct Draft {
    pub bytes: Vec<u8>,
    /// Whether `names` is filled. Only the simulator's reports use them.
    pub wants_names: bool,
    /// For each slot that is filled, the parameter of the `#[kernel]` that it is a part of.
    pub names: Vec<&'static str>,
    pub accesses: Vec<Access>,
    /// For each buffer that is passed as a bare address: its index in `accesses`, and where that is in `bytes`.
    pub addresses: Vec<(usize, usize)>,
    /// Results that are zero if there are no elements, and so no kernel to say so.
    pub zero_if_empty: Vec<Access>,
}

impl Draft {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.names.clear();
        self.accesses.clear();
        self.addresses.clear();
        self.zero_if_empty.clear();
    }
}

impl Context {
    pub fn new(backend: Box<dyn Backend>) -> Result<Arc<Self>> {
        let mut state = State::default();
        state.draft.wants_names = backend.properties().is_simulator;
        Ok(Arc::new(Self {
            state: Mutex::new(state),
            returned: Condvar::new(),
            idle: backend.stream(0)?,
            has_foreign_streams: AtomicBool::new(false),
            backend,
        }))
    }

    #[inline]
    pub fn properties(&self) -> &Properties {
        self.backend.properties()
    }

    /// The backend, unless it is the simulator.
    pub fn gpu(&self) -> Result<&Cuda> {
        let gpu = (&*self.backend as &dyn Any).downcast_ref();
        gpu.ok_or(Error::NeedsGpu("use the driver's handles"))
    }

    /// Raises the stack of every thread to at least `bytes`.
    pub fn reserve_stack(&self, bytes: usize) -> Result<()> {
        const LIMIT: usize = 512 * 1024;
        if bytes > LIMIT {
            return Err(Error::Stack {
                bytes,
                limit: LIMIT,
            });
        }
        self.backend.reserve_stack(bytes)
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// The lock, for something that a graph cannot hold.
    pub fn lock_to(&self, action: &'static str) -> Result<MutexGuard<'_, State>> {
        let mut state = self.lock();
        state.work.recordings.refuse_other_rehearsal()?;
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
        self.conclude(waited, point)?;
        self.lock().work.schedule.collect(point)
    }

    /// Likewise, but leaves a fault on its stream.
    pub fn conclude(&self, waited: Result<()>, point: Point) -> Result<()> {
        let schedule = &mut self.lock().work.schedule;
        let result = waited.and_then(|()| schedule.conclude(point, &*self.idle));
        schedule.report(result)
    }

    /// Waits for the work that `access` must come after, and for all that is queued beside it.
    /// Returns how the wait for each of those streams went, and how far it reached.
    pub fn wait_for(&self, access: &Access, also: Option<usize>) -> Vec<(Result<()>, Point)> {
        let mut state = self.lock();
        let schedule = &mut state.work.schedule;
        let lanes = schedule.lanes_before(access, also);
        let end = |lane| {
            (
                schedule.end_for_wait(lane),
                schedule.lanes[lane].stream.clone(),
            )
        };
        let ends: Vec<_> = lanes.into_iter().map(end).collect();
        drop(state);
        ends.iter()
            .map(|(end, stream)| (stream.wait(), *end))
            .collect()
    }
}
