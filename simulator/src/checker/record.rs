//! One remembered access, and whether a new one races with it.

use super::clock::Clock;
use super::timeline::Timeline;
use super::{Checker, Rival, Suspicion};
use crate::AccessKind;
use crate::lanes::{Mask, each, first};

const WRITES: u32 = 1;
const READS: u32 = 2;
/// The access is strong: it does not race with other strong accesses.
const STRONG: u32 = 4;
/// The access has block scope, so it counts as strong only within its own block.
const NARROW: u32 = 8;
const WARP_SHIFT: u32 = 4;
const PC_SHIFT: u32 = 32 - Checker::PC_BITS;
/// In an asynchronous access, `time` packs the ticket's number above this many bits for the issuing thread.
const THREAD_BITS: u32 = 10;
/// The largest ticket number that fits. Later tickets are clamped to it, which can hide a finding but not invent
/// one.
const LAST_TICKET: u32 = (u32::MAX >> THREAD_BITS) - 1;

/// An access by some lanes of one warp. The default is no access.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Record {
    pub stamp: u32,
    pub time: u32,
    /// The operation, the warp, and the flags above.
    pub what: u32,
    pub lanes: Mask,
}

impl Record {
    /// Set in the stamp of an access that a queue of asynchronous work makes.
    pub const QUEUED: u32 = 1 << 31;

    pub fn new(
        timeline: &Timeline,
        warp: usize,
        pc: u32,
        kind: AccessKind,
        strong: bool,
        narrow: bool,
    ) -> Self {
        let flags = match kind {
            AccessKind::Read => READS,
            AccessKind::Write => WRITES,
            AccessKind::Atomic => READS | WRITES,
        };
        let flags = flags | if strong { STRONG } else { 0 } | if narrow { NARROW } else { 0 };
        let what = pc << PC_SHIFT | (warp as u32) << WARP_SHIFT | flags;
        Self {
            stamp: timeline.stamp,
            time: timeline.now,
            what,
            lanes: 0,
        }
    }

    /// Converts an access that `lane` issues into an asynchronous one. `queue` is the warp and lane that represent
    /// its queue in the clocks, and `number` is its ticket.
    pub fn queued(self, queue: (usize, usize), number: u32, lane: usize) -> Self {
        Self {
            stamp: self.stamp | Self::QUEUED,
            time: number.min(LAST_TICKET) << THREAD_BITS | (32 * self.warp() + lane) as u32,
            what: self.what & !(31 << WARP_SHIFT) | (queue.0 as u32) << WARP_SHIFT,
            lanes: 1 << queue.1,
        }
    }

    /// The clock time that covers exactly the tickets of a queue whose numbers are below `count`.
    pub fn time_before(count: u32) -> u32 {
        count.min(LAST_TICKET + 1) << THREAD_BITS
    }

    /// Whether the same lanes, or the same queue, made both.
    pub fn has_agent_of(self, other: Self) -> bool {
        (self.stamp, self.warp(), self.lanes) == (other.stamp, other.warp(), other.lanes)
    }

    fn warp(self) -> usize {
        (self.what >> WARP_SHIFT) as usize % 32
    }

    pub fn writes(self) -> bool {
        self.what & WRITES != 0
    }

    pub fn is_plain_write(self) -> bool {
        self.what & (WRITES | STRONG) == WRITES
    }

    pub fn rival(self, lane: usize) -> Rival {
        let kind = match self.what & (READS | WRITES) {
            READS => AccessKind::Read,
            WRITES => AccessKind::Write,
            _ => AccessKind::Atomic,
        };
        let asynchronous = self.stamp & Self::QUEUED != 0;
        Rival {
            kind,
            asynchronous,
            block: u64::from((self.stamp & !Self::QUEUED) - 1),
            thread: match asynchronous {
                true => self.time as usize % (1 << THREAD_BITS),
                false => 32 * self.warp() + lane,
            },
            pc: self.what >> PC_SHIFT,
        }
    }
}

/// One instruction's access, which is checked against each word that it touches.
pub struct Visit<'a> {
    pub record: Record,
    pub size: usize,
    pub shared: bool,
    pub needs_writer: bool,
    pub uncached: bool,
    pub timeline: &'a Timeline,
}

impl Visit<'_> {
    /// Whether `old` is empty, or came before this block's last barrier, so that no thread of the block can race
    /// with it.
    #[inline(always)]
    fn is_past(&self, old: Record) -> bool {
        if old.stamp == self.record.stamp {
            old.time < self.timeline.barrier
        } else {
            old.stamp == 0
        }
    }

    #[inline(always)]
    fn is_own_warp(&self, old: Record) -> bool {
        old.stamp == self.record.stamp && old.warp() == self.record.warp()
    }

    /// Checks the access of `lanes` against `old`. For a stretch, both sets of lanes are shifted up by each amount
    /// below `count` in turn.
    #[inline(always)]
    pub fn check(&self, old: Record, lanes: Mask, count: usize) -> Result<(), Suspicion> {
        let new = self.record;
        let (either, both) = (old.what | new.what, old.what & new.what);
        let harmless = self.is_past(old)
            || either & WRITES == 0
            || both & STRONG != 0 && (old.stamp == new.stamp || either & NARROW == 0)
            || self.is_own_warp(old) && old.lanes == lanes && lanes.is_power_of_two();
        if harmless {
            Ok(())
        } else {
            self.check_by_clock(old, lanes, count)
        }
    }

    #[inline(never)]
    fn check_by_clock(&self, old: Record, lanes: Mask, count: usize) -> Result<(), Suspicion> {
        let earlier = (old.stamp, old.warp(), old.time);
        for shift in 0..count {
            for lane in each(lanes << shift) {
                let rivals = self.timeline.unordered(
                    (self.record.warp(), lane),
                    self.uncached,
                    earlier,
                    old.lanes << shift,
                );
                if rivals != 0 {
                    return Err(Suspicion {
                        lane,
                        rival: Some(old.rival(first(rivals))),
                    });
                }
            }
        }
        Ok(())
    }

    /// Whether `old` happens before this access in `lane`.
    pub fn follows(&self, old: Record, lane: usize) -> bool {
        self.is_past(old) || self.check_by_clock(old, 1 << lane, 1).is_ok()
    }

    /// Checks an access through another proxy for a missing proxy fence. Returns `old` if it is an ordinary write
    /// that this access reads, and none of the clocks in `fenced` covers it.
    pub fn unfenced(&self, old: Record, fenced: &[&Clock]) -> Option<Rival> {
        let new = self.record;
        let matters = new.what & READS != 0
            && old.writes()
            && old.stamp & Record::QUEUED == 0
            && old.what & new.what & STRONG == 0;
        let lanes = matters.then(|| {
            self.timeline
                .unfenced(fenced, (old.stamp, old.warp(), old.time), old.lanes)
        })?;
        each(lanes).next().map(|lane| old.rival(lane))
    }

    #[inline(always)]
    pub fn check_written(&self, written: bool, lanes: Mask) -> Result<(), Suspicion> {
        if written || !self.needs_writer {
            Ok(())
        } else {
            Err(Suspicion {
                lane: first(lanes),
                rival: None,
            })
        }
    }

    /// If the new access can replace `old` in its slot without hiding a later race, returns the lanes to record.
    #[inline(always)]
    pub fn successor(&self, old: Record, lanes: Mask) -> Option<Mask> {
        let new = self.record;
        if (old.stamp, old.time, old.what) == (new.stamp, new.time, new.what) {
            return Some(old.lanes | lanes);
        }
        let repeats =
            self.is_own_warp(old) && old.lanes & !lanes == 0 && old.what & !new.what & WRITES == 0;
        (repeats || self.is_past(old)).then_some(lanes)
    }
}
