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
use super::modules::entries::Last;
use super::order::history::Access;
use super::order::schedule::Point;
use super::order::work::Work;
use super::properties::Properties;
use leftovers::Leftovers;

/// The owner of a device's memory, modules and history, which all the device's queues share.
///
/// This is not the driver's `CUcontext`. Two of these on one GPU share the `CUcontext`, and nothing else.
pub struct Context {
    state: Mutex<State>,
    /// Notified when a host thread finishes a copy to or from the device; see `when_returned`.
    pub returned: Condvar,
    /// A stream with no user work, so that fault records and new statics can be read without waiting for other
    /// work.
    pub idle: Arc<dyn Stream>,
    /// Whether any queue has ever used another library's stream. This is always true in a borrowed `CUcontext`.
    pub has_foreign_streams: AtomicBool,
    pub backend: Box<dyn Backend>,
}

/// The part of a context that its lock guards.
#[derive(Default)]
pub struct State {
    pub work: Work,
    pub kernels: Kernels,
    pub draft: Draft,
    pub leftovers: Leftovers,
}

/// The arguments of the launch that is being prepared. The context reuses one draft, so that a launch does not
/// allocate.
#[derive(Default)]
pub struct Draft {
    pub bytes: Vec<u8>,
    /// Whether `names` is filled. Only the simulator's reports use them.
    pub wants_names: bool,
    /// For each filled slot, the name of the `#[kernel]` parameter that the slot belongs to.
    pub names: Vec<&'static str>,
    pub accesses: Vec<Access>,
    /// For each buffer that is passed as a plain address: its index in `accesses`, and the address's offset in
    /// `bytes`.
    pub addresses: Vec<(usize, usize)>,
    /// Results, such as a `Total`, that the host must set to zero if the grid is empty and the kernel does not run.
    pub zero_if_empty: Vec<Access>,
    /// The previous choice among the entries of each `#[kernel]`. It is kept from one launch to the next.
    pub last_choices: Vec<Last>,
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

    /// The CUDA backend. Fails on the simulator.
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

    /// Takes the lock for an `action` that cannot be recorded in a graph. Fails if this thread is recording.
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

    /// Finishes a wait that reached `point` with the result `waited`, and returns the first fault up to that point.
    pub fn collect(&self, waited: Result<()>, point: Point) -> Result<()> {
        self.conclude(waited, point)?;
        self.lock().work.schedule.collect(point)
    }

    /// Like `collect`, but leaves any fault on its stream for a later wait to return.
    pub fn conclude(&self, waited: Result<()>, point: Point) -> Result<()> {
        let schedule = &mut self.lock().work.schedule;
        let result = waited.and_then(|()| schedule.conclude(point, &*self.idle));
        schedule.report(result)
    }

    /// Waits for the whole of each stream that has work which `access` must follow, and for the stream `also`.
    /// Returns the result of each wait, and the point that it reached.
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
