//! Streams and memory that are shared with another library, whose own work we cannot see.
//!
//! The owner of a stream can capture our launches into a graph, and replay the graph at any time. Asking the driver
//! about a capture costs a call, so a launch asks in only two cases: it uses our memory, which must then stay
//! allocated for the graph, or it uses memory that was borrowed on another stream.

use super::history::{Access, Tenure};
use super::schedule::{Point, Schedule};
use crate::host::error::Result;

impl Schedule {
    /// If another library is capturing `lane`, marks our memory among `accesses` as captured. During a capture this
    /// also refuses memory that was borrowed on another stream, because that stream cannot be made to wait for a
    /// captured operation.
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

    /// The end of a stream, for a wait that looks for faults. On another library's stream this first adds an empty
    /// operation to represent any replays that we have not seen, so that the wait reads the fault record.
    pub fn end_for_wait(&mut self, lane: usize) -> Point {
        if self.lanes[lane].is_foreign {
            self.note(lane, &[], true);
        }
        self.end(lane)
    }

    /// Makes all later work on `lane`, including another library's, run after the work that conflicts with
    /// `access`. If the stream cannot be made to wait, the host waits instead.
    pub fn hand_over(&mut self, lane: usize, access: &Access) {
        if self.order(lane, access).is_err() {
            for point in self.conflicts(access).filter(|point| point.lane != lane) {
                let _ = self.lanes[point.lane].stream.synchronize();
            }
        }
    }
}
