//! Tracks synchronisation, to know which accesses happen before each thread's next access.
//!
//! Each block has one logical time, and each access is stamped with it. That is enough for the common cases:
//! `__syncthreads` and a full `__syncwarp` only record the time at which they ran. All other synchronisation passes
//! vector [`Clock`]s from thread to thread.

mod asynchronous;

pub use asynchronous::{Proxy, ProxyFence, Queue, Ticket};

use super::clock::{Clock, Key};
use super::record::Record;
use super::{Actor, Checker};
use crate::lanes::{ALL, Mask, Row, each, has, row_of};
use crate::machine::{Order, Ordering, Scope};
use std::collections::HashMap;

/// A clock has a leaf for each warp of a block, and one more that holds for all its threads.
const WHOLE_BLOCK: usize = 32;

/// The children of a clock's root.
#[derive(Clone, Copy)]
enum Part {
    /// The accesses of threads.
    Threads,
    /// The asynchronous work that has ended.
    Queues,
    /// The accesses of threads that a proxy fence of each kind has come after.
    FencedShared,
    FencedGlobal,
    ReleasedMaps,
}

/// The clocks that a thread acquires by reading a strong write.
#[derive(Clone, Default)]
pub struct Release {
    /// For readers in the block whose stamp is `block`.
    near: Clock,
    block: u32,
    /// For readers in any block.
    far: Clock,
}

impl Release {
    pub fn is_empty(&self) -> bool {
        self.near.is_empty() && self.far.is_empty()
    }

    pub fn join(&mut self, other: &Self) {
        if !other.near.is_empty() && std::mem::replace(&mut self.block, other.block) != other.block
        {
            self.near = Clock::default();
        }
        self.near.join(&other.near);
        self.far.join(&other.far);
    }
}

/// A clock for each lane.
#[derive(Default)]
struct Clocks {
    lanes: Row<Clock>,
    used: bool,
}

impl Clocks {
    fn gather(&self, lanes: Mask) -> Clock {
        let mut all = Clock::default();
        let mut previous = &Clock::default();
        for lane in each(if self.used { lanes } else { 0 }) {
            if !self.lanes[lane].is(previous) {
                previous = &self.lanes[lane];
                all.join(previous);
            }
        }
        all
    }

    fn spread(&mut self, lanes: Mask, clock: &Clock) {
        let (mut before, mut after) = (Clock::default(), clock.clone());
        for lane in each(if clock.is_empty() { 0 } else { lanes }) {
            if !self.lanes[lane].is(&before) {
                before = self.lanes[lane].clone();
                after = before.joined(clock);
            }
            self.lanes[lane] = after.clone();
            self.used = true;
        }
    }

    fn take(&mut self) -> Clock {
        if self.used {
            std::mem::take(self).gather(ALL)
        } else {
            Clock::default()
        }
    }
}

#[derive(Default)]
struct WarpTimeline {
    /// The time of the last barrier that all the warp's lanes took part in.
    synced: u32,
    /// `known` is what each lane has acquired. `seen` is what it has observed through relaxed reads and will
    /// acquire at its next fence: `seen[0]` at any fence, and `seen[1]` only at one whose scope is wider than the
    /// block.
    known: Clocks,
    seen: [Clocks; 2],
    /// What the warp's fences have released, which its next strong write publishes.
    fenced: Release,
    /// The lanes that have made no volatile store since their last fence.
    fresh: Mask,
}

/// A barrier at which some threads arrive and others, or the same, depart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Point {
    Barrier(usize),
    Cluster,
    /// At this offset in the shared memory of the block with this rank.
    Mbarrier {
        rank: usize,
        offset: usize,
    },
}

#[derive(Default)]
struct Phases {
    current: Clock,
    completed: Clock,
}

#[derive(Default)]
pub struct Timeline {
    /// The seat of the first block of its cluster.
    pub first_seat: usize,
    /// The block's number plus one.
    pub stamp: u32,
    pub now: u32,
    /// The time of the last block-wide barrier. The next three fields are the union of the warps' clocks at that
    /// time.
    pub barrier: u32,
    known: Clock,
    seen: [Clock; 2],
    fenced: Release,
    warps: Vec<WarpTimeline>,
    points: HashMap<Point, Phases>,
    /// The number of each queue that the block has used.
    channels: HashMap<Queue, usize>,
    /// For the address of each tensor map that the block has acquired, the writes that were released by then.
    acquired_maps: HashMap<u64, Clock>,
    height: u32,
}

impl Timeline {
    pub fn new(first_seat: usize, warps: usize, blocks: u64) -> Self {
        let height = Key::height_for((blocks.min(u32::MAX.into()) + 1) * (WHOLE_BLOCK as u64 + 1));
        Self {
            first_seat,
            height,
            warps: (0..warps).map(|_| WarpTimeline::default()).collect(),
            ..Self::default()
        }
    }

    pub fn restart(&mut self, number: u64) {
        self.pool();
        self.warps
            .iter_mut()
            .for_each(|warp| (warp.synced, warp.fresh) = (0, 0));
        (self.stamp, self.now, self.barrier) = ((number as u32).wrapping_add(1), 0, 0);
        (self.known, self.seen, self.fenced) = Default::default();
        self.points.clear();
        self.channels.clear();
        self.acquired_maps.clear();
    }

    fn key(&self, stamp: u32, warp: usize) -> Key {
        let part = if stamp & Record::QUEUED == 0 {
            Part::Threads
        } else {
            Part::Queues
        };
        self.key_in_part(stamp & !Record::QUEUED, warp)
            .under(part as usize)
    }

    fn key_in_part(&self, stamp: u32, warp: usize) -> Key {
        Key {
            index: u64::from(stamp) * (WHOLE_BLOCK as u64 + 1) + warp as u64,
            height: self.height,
        }
    }

    fn tick(&mut self) -> u32 {
        self.now += 1;
        self.now
    }

    /// The lanes in `earlier` whose access at `time` does not happen before lane `lane` of this block's warp `own`.
    /// An `uncached` access bypasses the L1 cache, so it needs no fence after the read of a flag.
    pub fn unordered(
        &self,
        (own, lane): (usize, usize),
        uncached: bool,
        (stamp, warp, time): (u32, usize, u32),
        mut earlier: Mask,
    ) -> Mask {
        let mine = &self.warps[own];
        if stamp == self.stamp && warp == own {
            earlier &= if time < mine.synced { 0 } else { !(1 << lane) };
        }
        let ([near, far], [own_near, own_far]) = (&self.seen, &mine.seen);
        let clocks = [
            &self.known,
            &mine.known.lanes[lane],
            near,
            far,
            &own_near.lanes[lane],
            &own_far.lanes[lane],
        ];
        for clock in &clocks[..if uncached { 6 } else { 2 }] {
            if earlier == 0
                || clock
                    .get(self.key(stamp, WHOLE_BLOCK))
                    .is_some_and(|times| time < times[0])
            {
                return 0;
            }
            if let Some(times) = clock.get(self.key(stamp, warp)) {
                earlier = each(earlier)
                    .filter(|&lane| time >= times[lane])
                    .fold(0, |rest, lane| rest | 1 << lane);
            }
        }
        earlier
    }

    /// A clock of everything that these lanes have done or acquired.
    fn snapshot(&mut self, actor: Actor, lanes: Mask) -> Clock {
        let now = self.tick();
        let warp = &self.warps[actor.warp];
        let times = row_of(|lane| if has(lanes, lane) { now } else { warp.synced });
        let clock = self
            .known
            .joined(&warp.known.gather(lanes))
            .raised(self.key(self.stamp, actor.warp), &times);
        if self.barrier == 0 {
            clock
        } else {
            clock.raised(self.key(self.stamp, WHOLE_BLOCK), &[self.barrier; 32])
        }
    }

    fn released(&self, clock: Clock, scope: Scope) -> Release {
        let far = if scope == Scope::Block {
            Clock::default()
        } else {
            clock.clone()
        };
        Release {
            near: clock,
            block: self.stamp,
            far,
        }
    }

    /// What a strong write by these lanes publishes.
    pub fn release(&mut self, actor: Actor, lanes: Mask, ordering: Ordering) -> Release {
        let mut release = self.fenced.clone();
        release.join(&self.warps[actor.warp].fenced);
        if matches!(ordering.order, Order::Release | Order::AcquireRelease) {
            let clock = self.snapshot(actor, lanes);
            release.join(&self.released(clock, ordering.scope));
        }
        if ordering.scope == Scope::Block {
            self.released(release.near, Scope::Block)
        } else {
            release
        }
    }

    /// Records that these lanes made a strong read of a location at which `release` was published.
    pub fn observe(&mut self, actor: Actor, lanes: Mask, release: &Release, ordering: Ordering) {
        let warp = &mut self.warps[actor.warp];
        let acquires = matches!(ordering.order, Order::Acquire | Order::AcquireRelease);
        let near = (release.block == self.stamp).then_some(&release.near);
        for (seen, clock) in warp.seen.iter_mut().zip([near, Some(&release.far)]) {
            if let Some(clock) = clock {
                if acquires { &mut warp.known } else { seen }.spread(lanes, clock);
            }
        }
    }

    /// Whether a volatile store sets a flag, rather than writing data. It does if a fence came before it. Shared
    /// memory is often volatile throughout, so there only the first store after a fence counts.
    pub fn raises_flag(&mut self, actor: Actor, lanes: Mask, shared: bool) -> bool {
        let warp = &mut self.warps[actor.warp];
        let fresh = warp.fresh & lanes == lanes;
        warp.fresh &= !lanes;
        fresh || !(shared || warp.fenced.is_empty() && self.fenced.is_empty())
    }

    /// Merges the clocks of all threads into the block's.
    fn pool(&mut self) {
        for warp in &mut self.warps {
            self.known.join(&warp.known.take());
            self.seen
                .iter_mut()
                .zip(&mut warp.seen)
                .for_each(|(pooled, seen)| pooled.join(&seen.take()));
            self.fenced.join(&std::mem::take(&mut warp.fenced));
        }
    }
}

impl Checker {
    /// Records a barrier of the whole block.
    pub fn sync_block(&mut self, seat: usize) {
        let timeline = &mut self.timelines[seat];
        timeline.barrier = timeline.tick();
        timeline.pool();
    }

    /// Records a barrier among these lanes of a warp.
    pub fn sync_lanes(&mut self, actor: Actor, lanes: Mask) {
        let timeline = &mut self.timelines[actor.seat];
        let (now, key) = (timeline.tick(), timeline.key(timeline.stamp, actor.warp));
        let WarpTimeline {
            synced,
            known,
            seen,
            ..
        } = &mut timeline.warps[actor.warp];
        let mut clock = known.gather(lanes);
        if lanes == actor.live {
            *synced = now;
        } else {
            clock = clock.raised(key, &row_of(|lane| if has(lanes, lane) { now } else { 0 }));
        }
        known.spread(lanes, &clock);
        seen.iter_mut()
            .for_each(|seen| seen.spread(lanes, &seen.gather(lanes)));
    }

    pub fn fence(&mut self, actor: Actor, lanes: Mask, scope: Scope) {
        let timeline = &mut self.timelines[actor.seat];
        let warp = &mut timeline.warps[actor.warp];
        for (pooled, seen) in timeline
            .seen
            .iter()
            .zip(&warp.seen)
            .take(if scope == Scope::Block { 1 } else { 2 })
        {
            warp.known
                .spread(lanes, &pooled.joined(&seen.gather(lanes)));
        }
        warp.fresh |= lanes;
        let clock = timeline.snapshot(actor, lanes);
        let release = timeline.released(clock, scope);
        timeline.warps[actor.warp].fenced.join(&release);
    }

    fn phases(&mut self, seat: usize, point: Point) -> &mut Phases {
        let first = self.timelines[seat].first_seat;
        let host = match point {
            Point::Barrier(_) => seat,
            Point::Cluster => first,
            Point::Mbarrier { rank, .. } => first + rank,
        };
        self.timelines[host].points.entry(point).or_default()
    }

    /// Records an arrival at a barrier. A `relaxed` arrival publishes only what earlier fences released.
    pub fn arrive(&mut self, actor: Actor, lanes: Mask, point: Point, relaxed: bool) {
        let order = if relaxed {
            Order::Relaxed
        } else {
            Order::Release
        };
        let release = self.timelines[actor.seat].release(
            actor,
            lanes,
            Ordering {
                order,
                scope: Scope::Block,
            },
        );
        self.phases(actor.seat, point).current.join(&release.near);
    }

    pub fn complete(&mut self, seat: usize, point: Point) {
        let phases = self.phases(seat, point);
        phases.completed.join(&std::mem::take(&mut phases.current));
    }

    pub fn depart(&mut self, actor: Actor, lanes: Mask, point: Point) {
        let clock = self.phases(actor.seat, point).completed.clone();
        self.timelines[actor.seat].warps[actor.warp]
            .known
            .spread(lanes, &clock);
    }
}
