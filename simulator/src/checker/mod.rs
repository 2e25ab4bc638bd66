//! Finds data races, and reads of shared memory that nothing wrote.
//!
//! Two accesses race if they touch the same byte, one of them writes, they are not both atomic,
//! and no chain of synchronisation leads from one to the other. That does not depend on the order
//! in which they happened to run. `shadow` keeps a `record` of the latest accesses to each word,
//! `timeline` follows the synchronisation, and `clock` is what a thread knows of the others.

mod clock;
mod record;
mod shadow;
mod timeline;

pub use shadow::Objection;
pub use timeline::{Point, Proxy, ProxyFence, Queue, Ticket};

use crate::fault::ranges;
use crate::lanes::{ALL, Mask, Row, each, first};
use crate::launch::volume;
use crate::machine::{Order, Region, Request, Scope};
use crate::{AccessKind, FaultKind, Launch, Site, Target};
use record::{Record, Visit};
use shadow::{PAGE_BYTES, Shadow, Shadows, Stretch};
use timeline::Timeline;

/// A bug that the checker found.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Finding {
    /// Nothing orders the faulting access after an earlier one.
    #[error(
        "data race: this {access} at {target} is not ordered after the {earlier_access} at {earlier}"
    )]
    Race {
        /// What the faulting access does.
        access: AccessKind,
        /// Where it goes.
        target: Target,
        /// What the earlier access did.
        earlier_access: AccessKind,
        /// Who made it, and where.
        earlier: Site,
    },
    /// The faulting access is not ordered after a wait for an asynchronous one: a bulk copy, or a read of `wgmma`.
    #[error(
        "missing wait: this {access} at {target} is not ordered after the end of the asynchronous {earlier_access} that began at {earlier}"
    )]
    MissingWait {
        /// What the faulting access does.
        access: AccessKind,
        /// Where it goes.
        target: Target,
        /// What the asynchronous access does.
        earlier_access: AccessKind,
        /// Who issued that, and where.
        earlier: Site,
    },
    /// An asynchronous instruction reads what an ordinary store wrote, with no proxy fence between the two.
    #[error(
        "missing proxy fence: this asynchronous read at {target} may not see the write at {earlier}; put `fence.proxy.async` between them"
    )]
    MissingProxyFence {
        /// Where the read goes.
        target: Target,
        /// Who made the write, and where.
        earlier: Site,
    },
    /// A copy uses a tensor map that the kernel wrote, and that was not both released and acquired since.
    #[error(
        "missing tensor map fence: this copy may not see the write to its map, at {target}, that was made at {earlier}; the writer must release it, and this block must then acquire it, with `fence.proxy.tensormap::generic`"
    )]
    MissingTensorMapFence {
        /// Where the map was written.
        target: Target,
        /// Who wrote it, and where.
        earlier: Site,
    },
    /// A block exited before it had waited for a copy that uses its shared memory. The fault's site is the copy's.
    #[error(
        "missing wait: block {block:?} exited before the end of this copy's {access} of its shared memory"
    )]
    PendingAtExit {
        /// The block's index in the grid.
        block: [u32; 3],
        /// What the copy does to its shared memory.
        access: AccessKind,
    },
    /// No byte of a read from shared memory has been written in this block.
    #[error("read of shared memory that nothing wrote, at {target}")]
    UnwrittenRead {
        /// Where the read goes.
        target: Target,
    },
    /// A thread used a value from global memory of which no byte has been written since its buffer
    /// was allocated. The fault's site is that of the read.
    #[error("read of global memory that nothing wrote, at {target}")]
    UnwrittenGlobalRead {
        /// Where the value is from.
        target: Target,
    },
    /// An instruction made an infinity from finite operands, or a NaN from operands that are none.
    /// Only [`Launch::stop_at_nan`] looks for this.
    #[error("{}", making(*value, *opcode, operands))]
    NotFinite {
        /// What it made.
        value: f64,
        /// Its opcode, or `None` if it is a part of one of the device library's math functions.
        opcode: Option<&'static str>,
        /// Its float operands. A math function and a product of matrices have none here.
        operands: Vec<f64>,
    },
    /// Some threads exited without reaching an instruction that counts on them.
    #[error(
        "threads {} exited without reaching this {instruction}",
        ranges(absent)
    )]
    Unreached {
        /// `barrier`, or the opcode of a warp's instruction.
        instruction: String,
        /// The threads, by their linear index in the block.
        absent: Vec<u32>,
    },
    /// An instruction other than a `mov` used a register of a `wgmma` that has not been waited for.
    #[error(
        "this {access} of a register comes before the wait for the `wgmma` that uses it, at {product}"
    )]
    RegisterInFlight {
        /// What the instruction does with the register.
        access: AccessKind,
        /// The `wgmma`.
        product: Site,
    },
    /// No `wgmma.fence` orders a `wgmma` after the writes to its registers.
    #[error("this `wgmma` needs a `wgmma.fence` {}", fence_place(write))]
    UnfencedProduct {
        /// The write, unless the warp has run no fence at all.
        write: Option<Site>,
    },
    /// Threads that must run the same barrier instruction ran different ones.
    #[error("divergent barrier: it must be the same for all threads, but another is at {other}")]
    DivergentBarrier {
        /// A thread at the other instruction.
        other: Site,
    },
}

fn fence_place(write: &Option<Site>) -> String {
    match write {
        Some(write) => format!("after the write to its registers at {write}"),
        None => "before it".into(),
    }
}

fn making(value: f64, opcode: Option<&str>, operands: &[f64]) -> String {
    // A single-precision number has no use for the digits of a double.
    let shortest = |&number: &f64| match number as f32 {
        single if f64::from(single) == number => format!("{single:?}"),
        _ => format!("{number:?}"),
    };
    let who = opcode.map_or("a math function".into(), |opcode| format!("`{opcode}`"));
    let what = if value.is_nan() {
        "a NaN"
    } else {
        "an infinity"
    };
    let operands = Vec::from_iter(operands.iter().map(shortest)).join(", ");
    let from = if operands.is_empty() { "" } else { " from " };
    format!("{who} made {what}{from}{operands}")
}

impl From<Finding> for FaultKind {
    fn from(finding: Finding) -> Self {
        Self::Finding(Box::new(finding))
    }
}

/// A warp, as the checker knows it.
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

#[derive(Clone, Copy)]
pub struct Rival {
    pub kind: AccessKind,
    /// Whether the thread only issued the access.
    pub asynchronous: bool,
    pub block: u64,
    pub thread: usize,
    pub pc: u32,
}

pub struct Checker {
    /// For each seat, which holds one resident block after another.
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

/// The first of `lanes` and those right after it: either all at one address, or at most `most`
/// that each follow the one before.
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
