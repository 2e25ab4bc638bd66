//! Streams and memory that another library also uses, where we do not see all the work.
//!
//! The owner of a stream can capture our launches in a graph, and replay that at any time. Asking whether it does
//! costs a call, so a launch asks only if it has memory of ours, which the graph would need kept, or memory that was
//! borrowed on another stream.

use super::history::{Access, Tenure};
use super::schedule::{Point, Schedule};
use crate::host::error::Result;

impl Schedule {
    /// Marks our memory among `accesses` if the next operation on `lane` goes into another library's graph.
    /// Refuses memory that was borrowed on another stream, which could not be made to wait for that operation.
    #[inline]
    pub fn watch_for_capture(&mut self, lane: usize, accesses: &[Access]) -> Result<()> {
        let (key, lane, histories) = (lane, &self.lanes[lane], &mut self.histories);
        let is_from_elsewhere = |access: &Access| {
            let history = &histories[access.allocation];
            history.tenure == Tenure::Borrowed && history.home != key
        };
        if lane.is_foreign && accesses.iter().any(is_from_elsewhere) {
            lane.stream.refuse_capture()?;
        }
        let is_ours = |access: &Access| histories[access.allocation].tenure == Tenure::Ours;
        if lane.is_foreign && accesses.iter().any(is_ours) && lane.stream.is_capturing()? {
            for access in accesses {
                let tenure = &mut histories[access.allocation].tenure;
                if *tenure == Tenure::Ours {
                    *tenure = Tenure::Captured;
                }
            }
        }
        Ok(())
    }

    /// The end of a stream, for a wait that looks for faults. On another library's stream, one more operation
    /// stands for the replays that we have not seen.
    pub fn end_for_wait(&mut self, lane: usize) -> Point {
        if self.lanes[lane].is_foreign {
            self.note(lane, &[], true);
        }
        self.end(lane)
    }

    /// Makes whatever anybody queues on `lane` from now on come after the work that `access` conflicts with.
    pub fn hand_over(&mut self, lane: usize, access: &Access) {
        if self.order(lane, access).is_err() {
            for point in self.conflicts(access).filter(|point| point.lane != lane) {
                let _ = self.lanes[point.lane].stream.synchronize();
            }
        }
    }
}
