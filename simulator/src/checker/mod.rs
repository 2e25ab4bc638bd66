//! Finds data races, and reads of shared memory that nothing wrote.
//!
//! Two accesses race if they touch the same byte, one of them writes, they are not both atomic, and neither happens
//! before the other. The checker tracks that happens-before order with vector clocks, so its verdict does not
//! depend on the order in which the accesses actually ran.
//!
//! - `shadow` is shadow memory: for each word, it keeps a `record` of the latest accesses.
//! - `timeline` follows the barriers, fences and atomics of one block.
//! - `clock` is the vector clock, which says which accesses happen before a thread's next one.
//! - `finding` is the report.
//!
//! A *seat* is the checker's storage for one resident block, and is reused when that block finishes. A *strong*
//! access is one that may overlap others without racing: an atomic, relaxed, acquire, release or volatile one.

mod clock;
mod finding;
mod record;
mod shadow;
mod timeline;

pub use finding::Finding;
pub use shadow::Objection;
pub use timeline::{Point, Proxy, ProxyFence, Queue, Ticket};

use crate::lanes::{ALL, Mask, Row, each, first};
use crate::launch::volume;
use crate::machine::{Order, Region, Request, Scope};
use crate::{AccessKind, Launch};
use record::{Record, Visit};
use shadow::{PAGE_BYTES, Shadow, Shadows, Stretch};
use timeline::Timeline;

/// Identifies a warp to the checker.
#[derive(Clone, Copy)]
pub struct Actor {
    pub seat: usize,
    pub warp: usize,
    pub live: Mask,
}

/// An access that is wrong: it races with `rival` or, without one, reads what nothing wrote.
pub struct Suspicion {
    pub lane: usize,
    pub rival: Option<Rival>,
}

/// The earlier access of a race.
#[derive(Clone, Copy)]
pub struct Rival {
    pub kind: AccessKind,
    /// Whether the access is asynchronous, so that the thread issued it but did not perform it.
    pub asynchronous: bool,
    pub block: u64,
    pub thread: usize,
    pub pc: u32,
}

pub struct Checker {
    /// One timeline for each seat.
    timelines: Vec<Timeline>,
    shadows: Shadows,
    /// The operations whose writes need no proxy fence.
    unfenced_copies: Vec<u32>,
    blocks: u64,
    report_unwritten: bool,
    report_volatile: bool,
}

/// Splits `lanes` into runs of neighbours that have the same address.
fn runs(mut lanes: Mask, addresses: &Row<u64>) -> impl Iterator<Item = Mask> {
    std::iter::from_fn(move || {
        let address = addresses[each(lanes).next()?];
        let run = each(lanes)
            .take_while(|&lane| addresses[lane] == address)
            .fold(0, |run, lane| run | 1 << lane);
        lanes &= !run;
        Some(run)
    })
}

/// The longest [`Stretch`] that starts at the first of `lanes`: adjacent lanes that share one address, or up to
/// `most` adjacent lanes with consecutive addresses.
#[inline(always)]
fn stretch(lanes: Mask, addresses: &Row<u64>, size: usize, most: usize) -> Stretch {
    let lead = first(lanes);
    let addresses = &addresses[lead..][..(lanes >> lead).trailing_ones() as usize];
    let run = |stride: usize| {
        1 + addresses
            .windows(2)
            .take_while(|pair| pair[1] == pair[0] + stride as u64)
            .count()
    };
    match run(0) {
        1 => Stretch {
            lanes: 1 << lead,
            count: run(size).min(most),
        },
        same => Stretch {
            lanes: ALL >> (32 - same) << lead,
            count: 1,
        },
    }
}

impl Checker {
    /// Records hold a program counter in this many bits.
    pub const PC_BITS: u32 = 23;

    pub fn new(launch: &Launch) -> Self {
        Self {
            timelines: Vec::new(),
            shadows: Shadows::default(),
            unfenced_copies: Vec::new(),
            blocks: volume(launch.grid),
            report_unwritten: !launch.allow_unwritten_reads,
            report_volatile: !launch.allow_volatile_races,
        }
    }

    /// Makes seats for the blocks of a cluster, and returns the first.
    pub fn add_cluster(&mut self, blocks: usize, warps: usize, shared_bytes: usize) -> usize {
        let first = self.timelines.len();
        for _ in 0..blocks {
            self.timelines
                .push(Timeline::new(first, warps, self.blocks));
            self.shadows.shared.push(Shadow::new(shared_bytes));
        }
        first
    }

    pub fn restart_block(&mut self, seat: usize, number: u64) {
        self.timelines[seat].restart(number);
        self.shadows.shared[seat].clear();
    }

    /// Checks and records the access of `lanes`, all of which are inside `region`.
    pub fn access(
        &mut self,
        actor: Actor,
        pc: u32,
        request: &Request,
        region: &Region,
        lanes: Mask,
        addresses: &Row<u64>,
    ) -> Result<(), Suspicion> {
        let timeline = &mut self.timelines[actor.seat];
        let Some((shadow, start, shared)) = self.shadows.of(region, timeline.first_seat) else {
            return Ok(());
        };
        let origin = region.start.wrapping_sub(start as u64);
        let offset = |run: Mask| addresses[first(run)].wrapping_sub(origin) as usize;
        let (order, kind) = (request.ordering.order, request.kind);
        let strong = match (order, kind) {
            (Order::Volatile, AccessKind::Write) if self.report_volatile => {
                timeline.raises_flag(actor, lanes, shared)
            }
            _ => request.ordering.is_strong(),
        };
        let acquire = |timeline: &mut Timeline, shadow: &Shadow| {
            if strong && kind != AccessKind::Write && !shadow.published.is_empty() {
                for run in runs(lanes, addresses) {
                    if let Some(published) = shadow.published.get(&offset(run)) {
                        timeline.observe(actor, run, published, request.ordering);
                    }
                }
            }
        };
        acquire(timeline, shadow);

        let narrow = request.ordering.scope == Scope::Block;
        let visit = Visit {
            record: Record::new(timeline, actor.warp, pc, kind, strong, narrow),
            size: request.size,
            shared,
            needs_writer: shared && self.report_unwritten && kind != AccessKind::Write,
            uncached: order != Order::Weak,
            timeline,
        };
        let mut rest = lanes;
        while rest != 0 {
            let most = (PAGE_BYTES - offset(rest) % PAGE_BYTES) >> request.size.trailing_zeros();
            let stretch = stretch(rest, addresses, request.size, most);
            if visit.record.is_plain_write() && !stretch.lanes.is_power_of_two() {
                let rival = Some(visit.record.rival(first(rest)));
                return Err(Suspicion {
                    lane: first(rest) + 1,
                    rival,
                });
            }
            if rest == lanes && !shared && stretch.count == 1 && stretch.lanes != lanes {
                shadow.prefetch(each(lanes).map(|lane| offset(1 << lane)));
            }
            shadow.visit(&visit, offset(rest), stretch)?;
            rest &= !stretch.lanes & !(ALL >> (32 - stretch.count) << first(rest));
        }

        if strong && kind != AccessKind::Read {
            let release = timeline.release(actor, lanes, request.ordering);
            if !release.is_empty() || !shadow.published.is_empty() {
                for run in runs(lanes, addresses) {
                    shadow.publish(offset(run), &release, kind == AccessKind::Atomic);
                }
                // The lanes of one atomic instruction also see each other.
                acquire(timeline, shadow);
            }
        }
        Ok(())
    }
}
