//! Numbers a device's operations, and makes streams wait for each other where they share memory.
//!
//! Work on one stream costs no event. One is recorded only when another stream needs it, at the end
//! of all that is queued by then.

use core::ops::Range;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use slab::Slab;

use super::faults::Incident;
use super::history::{Access, History, Mode, Use};
use crate::host::backend::{Event, Queued, Stream};
use crate::{Error, Result};

#[derive(Default)]
pub struct Schedule {
    /// The number of the last operation. They start at 1.
    pub count: u64,
    pub lanes: Slab<Lane>,
    pub histories: Slab<History>,
    /// The kernels that can report a panic, by the number in their tag.
    pub kernel_names: Vec<String>,
}

/// What is known of one stream.
pub struct Lane {
    pub stream: Arc<dyn Stream>,
    /// What other streams wait for.
    marker: Arc<dyn Event>,
    /// The address of the record that a panicking kernel fills.
    pub fault_record: u64,
    /// Its last operation.
    pub last: u64,
    /// Its operations up to this one have ended, and their faults are known.
    pub settled: u64,
    /// Its last operation that could fill the record.
    pub last_launch: u64,
    /// The replays of graphs, since the last time that all of them were settled, lie in this range.
    pub replays: Range<u64>,
    pub sources: Vec<Source>,
    /// The checker's first finding that is not settled, with its operation.
    pub finding: Option<(u64, Error)>,
    /// The fault that the next wait returns, with the first operation that it spoils.
    pub uncollected: Option<(u64, Arc<Incident>)>,
}

/// Another stream that this one has waited for.
#[derive(Clone, Copy)]
pub struct Source {
    pub lane: usize,
    /// The last operation there that was waited for.
    pub through: u64,
    /// The operations here that come after the first such wait, and after the last.
    pub first: u64,
    pub latest: u64,
}

/// Just after an operation of a stream.
#[derive(Clone, Copy)]
pub struct Point {
    pub lane: usize,
    pub number: u64,
}

/// A stream that is gone was settled, and one that takes its key starts out settled.
fn is_settled(lanes: &Slab<Lane>, lane: usize, number: u64) -> bool {
    lanes.get(lane).is_none_or(|lane| number <= lane.settled)
}

impl Schedule {
    pub fn add_lane(
        &mut self,
        stream: Arc<dyn Stream>,
        marker: Arc<dyn Event>,
        fault_record: u64,
    ) -> usize {
        self.lanes.insert(Lane {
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
        let uses = self.histories[access.allocation].uses.iter();
        uses.filter(|old| access.conflicts_with(old.span, old.mode))
            .map(|old| Point {
                lane: old.lane,
                number: old.number,
            })
            .filter(|&point| !self.is_settled(point))
    }

    /// Has `send` queue an operation, after all that it conflicts with.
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
        let sent = send(&*self.lanes[lane].stream);
        // An operation can take several calls, so part of one that failed may still run.
        self.note(lane, accesses, sent.is_ok());
        if let Some(finding) = self.report(sent)? {
            self.lanes[lane]
                .finding
                .get_or_insert((self.count, finding));
        }
        Ok(())
    }

    /// Counts an operation that has been queued, in whole or in part.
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
        if point.lane == lane || self.is_settled(point) {
            return;
        }
        let next = self.count + 1;
        let mut sources = core::mem::take(&mut self.lanes[lane].sources);
        sources.retain(|source| !is_settled(&self.lanes, source.lane, source.through));
        match sources.iter_mut().find(|source| source.lane == point.lane) {
            Some(source) if source.through >= point.number => {}
            Some(source) => (source.through, source.latest) = (point.number, next),
            None => sources.push(Source {
                lane: point.lane,
                through: point.number,
                first: next,
                latest: next,
            }),
        }
        self.lanes[lane].sources = sources;
    }

    /// Makes the next operation on `lane` wait for the work that `access` conflicts with.
    pub fn order(&mut self, lane: usize, access: &Access) -> Result<()> {
        loop {
            let sources = &self.lanes[lane].sources;
            let follows = |point: &Point| {
                point.lane == lane
                    || sources
                        .iter()
                        .any(|source| source.lane == point.lane && source.through >= point.number)
            };
            let Some(point) = self.conflicts(access).find(|point| !follows(point)) else {
                return Ok(());
            };
            let other = &self.lanes[point.lane];
            other.marker.record(&*other.stream)?;
            other.marker.hold_back(&*self.lanes[lane].stream)?;
            self.add_source(lane, self.end(point.lane));
        }
    }
}
