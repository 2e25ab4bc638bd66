//! Orders the accesses of the asynchronous proxy: bulk copies, and the reads of `wgmma`.
//!
//! An asynchronous access is checked when it is issued, against the issuing thread's clock. It is then recorded as
//! an access by a [`Queue`], which acts like a thread that nobody has synchronised with. Only a wait on that queue
//! adds the access to a thread's clock. So a missing wait is found no matter when the data actually moved.
//!
//! Another proxy sees an ordinary write only if there is a proxy fence between the two. To track that, a fence
//! copies its thread's clock into a separate [`Part`] of the same clock. That part then passes to other threads
//! whenever the rest of the clock does.

use super::{Part, Timeline, WHOLE_BLOCK};
use crate::AccessKind;
use crate::checker::clock::Clock;
use crate::checker::record::{Record, Visit};
use crate::checker::shadow::{Objection, Sweep};
use crate::checker::{Actor, Checker, Point};
use crate::lanes::{Mask, each, row_of};
use crate::machine::Region;
use std::ops::Range;

/// Asynchronous work of one block that ends in the order in which it was issued.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Queue {
    /// The writes of the copies that report to the mbarrier at this offset of the block with this rank.
    Arrivals { rank: usize, offset: usize },
    /// The reads of the copies that report to the mbarrier at this offset of any block.
    Departures { offset: usize },
    /// The reads of the bulk groups of the thread with this index in the block.
    GroupReads(usize),
    /// The writes of that thread's bulk groups.
    GroupWrites(usize),
    /// The reads of the `wgmma`s of the warpgroup with this index in the block. Its four warps share the queue and
    /// must number their work alike, since a wait in any of them counts for the reads of all.
    Products(usize),
}

/// A place in a queue. Numbers start from zero in each block and never fall; a group of work can share one.
#[derive(Clone, Copy)]
pub struct Ticket {
    pub queue: Queue,
    pub number: u32,
}

/// The proxy, in PTX's sense, through which an access reaches memory.
#[derive(Clone, Copy)]
pub enum Proxy {
    Asynchronous(Ticket),
    /// The read of the tensor map at this address.
    TensorMap(u64),
}

/// A fence from ordinary accesses to another proxy.
#[derive(Clone, Copy)]
pub enum ProxyFence {
    Shared,
    Global,
    ReleaseMaps,
    /// Acquires the tensor map at this address for the whole block, which shares one cache of maps.
    AcquireMap(u64),
}

impl Timeline {
    /// The warp and lane that represent a queue in the clocks. Beyond 1,024 queues some share a place, which can
    /// hide a finding but not invent one.
    fn channel(&mut self, queue: Queue) -> (usize, usize) {
        let next = self.channels.len();
        let channel = *self.channels.entry(queue).or_insert(next);
        (channel / 32 % 32, channel % 32)
    }

    /// A clock that covers the work of a queue whose tickets are below `count`.
    fn ended(&mut self, queue: Queue, count: u32) -> Clock {
        let (warp, lane) = self.channel(queue);
        let times = row_of(|each| {
            if each == lane {
                Record::time_before(count)
            } else {
                0
            }
        });
        Clock::default().raised(self.key(self.stamp | Record::QUEUED, warp), &times)
    }

    /// The lanes of an ordinary access that none of the clock parts in `fenced` covers.
    pub fn unfenced(
        &self,
        fenced: &[&Clock],
        (stamp, warp, time): (u32, usize, u32),
        lanes: Mask,
    ) -> Mask {
        fenced.iter().fold(lanes, |lanes, clock| {
            let times = |warp| clock.get(self.key_in_part(stamp, warp));
            if times(WHOLE_BLOCK).is_some_and(|times| time < times[0]) {
                return 0;
            }
            times(warp).map_or(lanes, |times| {
                each(lanes)
                    .filter(|&lane| time >= times[lane])
                    .fold(0, |rest, lane| rest | 1 << lane)
            })
        })
    }
}

impl Checker {
    /// Checks and records one lane's access, through another proxy, to some ranges of `region`. An objection
    /// comes with its offset in the region.
    pub fn access_through(
        &mut self,
        proxy: Proxy,
        (actor, lane, pc): (Actor, usize, u32),
        kind: AccessKind,
        region: &Region,
        ranges: impl Iterator<Item = Range<usize>>,
    ) -> Result<(), (usize, Objection)> {
        let timeline = &mut self.timelines[actor.seat];
        let Some((shadow, start, shared)) = self.shadows.of(region, timeline.first_seat) else {
            return Ok(());
        };
        let record = Record::new(
            timeline,
            actor.warp,
            pc,
            kind,
            kind == AccessKind::Atomic,
            false,
        );
        let left = match proxy {
            Proxy::Asynchronous(Ticket { queue, number }) => {
                record.queued(timeline.channel(queue), number, lane)
            }
            Proxy::TensorMap(_) => Record {
                lanes: 1 << lane,
                ..record
            },
        };
        let none = Clock::default();
        let fenced = match proxy {
            Proxy::Asynchronous(_) => {
                let part = if shared {
                    Part::FencedShared
                } else {
                    Part::FencedGlobal
                };
                [
                    &timeline.known,
                    &timeline.warps[actor.warp].known.lanes[lane],
                ]
                .map(|clock| clock.part(part as usize).unwrap_or(&none))
            }
            Proxy::TensorMap(address) => {
                [timeline.acquired_maps.get(&address).unwrap_or(&none), &none]
            }
        };
        let sweep = Sweep {
            visit: Visit {
                record,
                size: 0,
                shared,
                needs_writer: shared && self.report_unwritten && kind != AccessKind::Write,
                uncached: false,
                timeline,
            },
            lane,
            left,
            fenced,
            exempt: &self.unfenced_copies,
        };
        for range in ranges {
            let found = shadow.sweep(&sweep, start + range.start..start + range.end);
            found.map_err(|(offset, objection)| (offset - start, objection))?;
        }
        Ok(())
    }

    /// Records that these lanes have waited for the work in their block's `queue` whose tickets are below `count`.
    pub fn await_queue(&mut self, actor: Actor, lanes: Mask, queue: Queue, count: u32) {
        let timeline = &mut self.timelines[actor.seat];
        let ended = timeline.ended(queue, count);
        timeline.warps[actor.warp].known.spread(lanes, &ended);
    }

    /// Records that work issued by the block in `seat` has finished and has signalled the mbarrier `point`.
    pub fn report_to(&mut self, point: Point, seat: usize, ticket: Ticket) {
        let ended = self.timelines[seat].ended(ticket.queue, ticket.number.saturating_add(1));
        self.phases(seat, point).current.join(&ended);
    }

    /// The writes of the `cp.async` at `pc` report to an mbarrier, and so need no proxy fence. The manual does not say
    /// so, but CUTLASS feeds `wgmma` in that way without one.
    pub fn exempt_from_proxy_fences(&mut self, pc: u32) {
        if !self.unfenced_copies.contains(&pc) {
            self.unfenced_copies.push(pc);
        }
    }

    pub fn fence_proxy(&mut self, actor: Actor, lanes: Mask, fence: ProxyFence) {
        let timeline = &mut self.timelines[actor.seat];
        let known = timeline.snapshot(actor, lanes);
        let part = match fence {
            ProxyFence::Shared => Part::FencedShared,
            ProxyFence::Global => Part::FencedGlobal,
            ProxyFence::ReleaseMaps => Part::ReleasedMaps,
            ProxyFence::AcquireMap(address) => {
                if let Some(released) = known.part(Part::ReleasedMaps as usize) {
                    timeline
                        .acquired_maps
                        .entry(address)
                        .or_default()
                        .join(released);
                }
                return;
            }
        };
        let fenced = known.moved(Part::Threads as usize, part as usize);
        timeline.warps[actor.warp].known.spread(lanes, &fenced);
    }
}
