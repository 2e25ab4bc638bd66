//! Numbers a device's operations, and makes streams wait for each other where they share memory.
//!
//! Work on a single stream needs no events. An event is recorded only when another stream has to wait, and it goes
//! at the end of everything that is queued by then.

use core::ops::Range;
use std::prelude::rust_2024::*;
use std::sync::{Arc, Weak};

use slab::Slab;

use super::history::{Access, History, Mode, Tenure, Use};
use super::incident::Incident;
use crate::host::backend::function::Queued;
use crate::host::backend::{Event, Stream};
use crate::host::error::{Error, Result};

/// The maximum number of closed histories that are kept for reuse, so that opening one does not allocate.
const SPARE_HISTORIES: usize = 256;

#[derive(Default)]
pub struct Schedule {
    /// The number of the last operation. They start at 1.
    pub count: u64,
    pub lanes: Slab<Lane>,
    pub histories: Slab<History>,
    spare_histories: Vec<History>,
    /// How many histories have been opened.
    opened: u64,
    /// The kernels that can report a panic, by the number in their tag.
    pub kernel_names: Vec<String>,
}

/// The schedule's record of one stream.
pub struct Lane {
    pub stream: Arc<dyn Stream>,
    /// Whether the stream is another library's.
    pub is_foreign: bool,
    /// Whether the stream is borrowed from a framework, which orders its streams in ways that we cannot see.
    pub is_borrowed: bool,
    /// The event that is recorded when another stream has to wait for this one.
    marker: Arc<dyn Event>,
    /// The address of the record that a panicking kernel fills.
    pub fault_record: u64,
    /// The number of the stream's last operation.
    pub last: u64,
    /// The stream's operations up to this number have ended, and have been checked for faults.
    pub settled: u64,
    /// The number of the stream's last operation that could panic.
    pub last_launch: u64,
    /// The range of operation numbers that contains all the stream's unsettled graph replays.
    pub replays: Range<u64>,
    /// The streams that this one has waited for, sorted by their keys.
    pub sources: Vec<Source>,
    /// The checker's first unsettled finding, with the number of its operation.
    pub finding: Option<(u64, Error)>,
    /// The fault that the next wait will return, with the number of the first operation that it affects.
    pub uncollected: Option<(u64, Arc<Incident>)>,
}

/// Another stream that this one has waited for.
#[derive(Clone, Copy)]
pub struct Source {
    pub lane: usize,
    /// The last operation on that stream that was waited for.
    pub through: u64,
    /// The numbers of this stream's operations that follow its first and its latest wait for that stream.
    pub first: u64,
    pub latest: u64,
}

/// A position in a stream, just after the operation with this number.
#[derive(Clone, Copy)]
pub struct Point {
    pub lane: usize,
    pub number: u64,
}

/// Whether an operation is settled. A dropped stream's work is, and a new stream that reuses its key starts with
/// all earlier numbers settled.
fn is_settled(lanes: &Slab<Lane>, lane: usize, number: u64) -> bool {
    lanes.get(lane).is_none_or(|lane| number <= lane.settled)
}

/// Notes that operation `next`, on `lane`, waits for `point`.
fn add_source(lanes: &mut Slab<Lane>, lane: usize, point: Point, next: u64) {
    let mut sources = core::mem::take(&mut lanes[lane].sources);
    let is_old = |source: &Source| is_settled(lanes, source.lane, source.through);
    if sources.len() == sources.capacity() {
        sources.retain(|source| !is_old(source));
    }
    let new = Source {
        lane: point.lane,
        through: point.number,
        first: next,
        latest: next,
    };
    match sources.binary_search_by_key(&point.lane, |source| source.lane) {
        Ok(i) if is_old(&sources[i]) => sources[i] = new,
        Ok(i) if sources[i].through >= point.number => {}
        Ok(i) => (sources[i].through, sources[i].latest) = (point.number, next),
        Err(i) => sources.insert(i, new),
    }
    lanes[lane].sources = sources;
}

impl Lane {
    /// Makes later work on `stream` wait for everything that is queued on this lane.
    pub fn hold_back(&self, stream: &dyn Stream) -> Result<()> {
        // Waiting for an event of a captured stream would pull the waiting stream into the capture.
        self.stream.refuse_capture()?;
        // A captured stream cannot wait for work outside its graph, so the host waits instead.
        if stream.is_capturing()? {
            return self.stream.synchronize();
        }
        self.marker.record(&*self.stream)?;
        self.marker.hold_back(stream)
    }

    /// Whether this stream already waits for operation `number` of the stream `lane`.
    fn follows(&self, lane: usize, number: u64) -> bool {
        let found = (self.sources).binary_search_by_key(&lane, |source| source.lane);
        found.is_ok_and(|i| self.sources[i].through >= number)
    }
}

impl Schedule {
    pub fn add_lane(
        &mut self,
        stream: Arc<dyn Stream>,
        marker: Arc<dyn Event>,
        fault_record: u64,
    ) -> usize {
        self.lanes.insert(Lane {
            is_foreign: stream.is_foreign(),
            is_borrowed: false,
            stream,
            marker,
            fault_record,
            last: self.count,
            settled: self.count,
            last_launch: 0,
            replays: 0..0,
            sources: Vec::new(),
            finding: None,
            uncollected: None,
        })
    }

    /// Opens a history, and returns its key. It reuses a spare history if it can, to avoid allocating.
    pub fn open_history(
        &mut self,
        allocation: Option<Weak<dyn Send + Sync>>,
        tenure: Tenure,
    ) -> usize {
        let mut history = (self.spare_histories.pop()).unwrap_or_else(|| History::new(None));
        (history.allocation, history.tenure) = (allocation, tenure);
        self.opened += 1;
        history.serial = self.opened;
        self.histories.insert(history)
    }

    pub fn close_history(&mut self, key: usize) {
        let mut history = self.histories.remove(key);
        if self.spare_histories.len() < SPARE_HISTORIES {
            history.clear();
            self.spare_histories.push(history);
        }
    }

    pub fn is_settled(&self, point: Point) -> bool {
        is_settled(&self.lanes, point.lane, point.number)
    }

    /// The end of what is queued on a stream.
    pub fn end(&self, lane: usize) -> Point {
        Point {
            lane,
            number: self.lanes[lane].last,
        }
    }

    /// The work that is not settled, and that `access` must come after.
    pub fn conflicts(&self, access: &Access) -> impl Iterator<Item = Point> {
        (self.histories[access.allocation].conflicts(access))
            .map(|old| Point {
                lane: old.lane,
                number: old.number,
            })
            .filter(|&point| !self.is_settled(point))
    }

    /// The streams that have work which `access` must follow, and the stream `also`, without duplicates.
    pub fn lanes_before(&self, access: &Access, also: Option<usize>) -> Vec<usize> {
        let lanes = self.conflicts(access).map(|point| point.lane);
        let mut lanes: Vec<_> = lanes.chain(also).collect();
        lanes.sort_unstable();
        lanes.dedup();
        lanes
    }

    /// Checks `accesses`, makes `lane` wait for all conflicting work, and calls `send` to queue the operation.
    #[inline]
    pub fn submit(
        &mut self,
        lane: usize,
        accesses: &[Access],
        send: impl FnOnce(&dyn Stream) -> Queued,
    ) -> Result<()> {
        for access in accesses {
            self.histories[access.allocation].check_not_held(access)?;
            self.histories[access.allocation].check(access)?;
            self.order(lane, access)?;
        }
        self.watch_for_capture(lane, accesses)?;
        let sent = send(&*self.lanes[lane].stream);
        // Record the accesses even after an error. An operation can take several driver calls, so part of it may
        // still run.
        self.note(lane, accesses, sent.is_ok());
        if let Some(finding) = self.report(sent)? {
            self.lanes[lane]
                .finding
                .get_or_insert((self.count, finding));
        }
        Ok(())
    }

    /// Passes on a result that is going to the user. If the device is lost, this settles all work, so that dropping
    /// the streams does not print the same error again.
    pub fn report<T>(&mut self, result: Result<T>) -> Result<T> {
        if let Err(Error::Lost(_)) = result {
            self.settle_all();
        }
        result
    }

    pub fn settle_all(&mut self) {
        for (_, lane) in &mut self.lanes {
            lane.settled = lane.last;
            lane.finding = None;
            lane.sources.clear();
        }
    }

    /// Numbers an operation that has been queued, and adds its accesses to the histories. `whole` is false if only
    /// part of the operation may have been queued.
    pub fn note(&mut self, lane: usize, accesses: &[Access], whole: bool) {
        self.count += 1;
        let number = self.count;
        self.lanes[lane].last = number;
        for &Access {
            allocation,
            span,
            mode,
        } in accesses
        {
            let mode = if whole || !mode.writes() {
                mode
            } else {
                Mode::Patch
            };
            let is_settled = |old: &Use| is_settled(&self.lanes, old.lane, old.number);
            self.histories[allocation].add(
                Use {
                    lane,
                    number,
                    span,
                    mode,
                },
                is_settled,
            );
        }
    }

    /// Notes that the next operation on `lane` waits for `point`.
    pub fn add_source(&mut self, lane: usize, point: Point) {
        if point.lane != lane && !self.is_settled(point) {
            add_source(&mut self.lanes, lane, point, self.count + 1);
        }
    }

    /// Makes the next operation on `lane` wait for the work that `access` conflicts with.
    pub fn order(&mut self, lane: usize, access: &Access) -> Result<()> {
        let (lanes, history) = (&mut self.lanes, &self.histories[access.allocation]);
        if history.is_only_on(lane) {
            return Ok(());
        }
        for old in history.conflicts(access) {
            if old.lane == lane
                || is_settled(lanes, old.lane, old.number)
                || lanes[lane].follows(old.lane, old.number)
            {
                continue;
            }
            let other = &lanes[old.lane];
            other.hold_back(&*lanes[lane].stream)?;
            let end = Point {
                lane: old.lane,
                number: other.last,
            };
            add_source(lanes, lane, end, self.count + 1);
        }
        Ok(())
    }
}
