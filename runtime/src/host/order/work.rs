//! All the work of one device: what is queued, what is being recorded, and the events in it.

use core::sync::atomic::{AtomicU64, Ordering};
use std::collections::HashMap;
use std::sync::Arc;

use super::history::{Access, Tenure};
use super::recording::Recordings;
use super::schedule::{Point, Schedule};
use crate::host::backend;
use crate::host::backend::operation::Operation;
use crate::host::error::{Error, Result};

#[derive(Default)]
pub struct Work {
    pub schedule: Schedule,
    pub recordings: Recordings,
    pub events: HashMap<EventId, Marker>,
}

/// Identifies an event without borrowing it, so that a `Grid` can refer to one and stay `Copy`. No ID is used twice
/// in a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EventId(pub u64);

/// The state of an event, which the context holds.
#[derive(Clone)]
pub struct Marker {
    pub event: Arc<dyn backend::Event>,
    pub timing: bool,
    /// The work that has ended when the event fires. This is `None` for a programmatic event, which can fire while
    /// its kernel runs.
    pub point: Option<Point>,
    /// How often it has been recorded.
    pub records: u64,
}

impl EventId {
    pub fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Work {
    pub fn marker(&mut self, id: EventId) -> Result<&mut Marker> {
        self.events.get_mut(&id).ok_or(Error::UnknownEvent)
    }

    /// Queues an operation on `lane`, or adds it to the graph that this thread is recording.
    ///
    /// # Safety
    ///
    /// The operation must touch no memory but that of `accesses`, and only as they say.
    #[inline]
    pub unsafe fn enqueue(
        &mut self,
        lane: usize,
        operation: Operation,
        accesses: &[Access],
    ) -> Result<()> {
        self.recordings.refuse_other_rehearsal()?;
        match self.recordings.current() {
            Some(recording) => {
                let tenure = |access: &Access| self.schedule.histories[access.allocation].tenure;
                // A rehearsal may use borrowed memory: its steps do not outlive the tuning call, and their borrows
                // are checked before each run.
                if !recording.is_rehearsal
                    && (accesses.iter().map(tenure))
                        .any(|it| matches!(it, Tenure::Borrowed | Tenure::Returned))
                {
                    return Err(Error::Borrowed("record a graph with"));
                }
                recording.add(operation, accesses, &self.schedule);
                Ok(())
            }
            // SAFETY: an allocation is freed, or given back to its owner, only after its uses.
            None => self.schedule.submit(lane, accesses, |stream| unsafe {
                stream.enqueue(&operation)
            }),
        }
    }
}
