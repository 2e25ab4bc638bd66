//! Remembers the latest accesses to each word of a buffer or of a block's shared memory.
//!
//! A word has three records: its last plain write, and two of the accesses that may overlap one
//! another, which are reads and atomics. Records are made a page at a time and only where needed,
//! so they grow with the memory that a kernel touches and not with its grid.

use super::timeline::{Release, Timeline};
use super::{Checker, Rival, Suspicion};
use crate::AccessKind;
use crate::lanes::{Mask, each, first};
use std::collections::HashMap;
use std::ops::Range;

const PAGE_BYTES: usize = 1024;

const WRITES: u32 = 1;
const READS: u32 = 2;
/// It may overlap other strong accesses.
const STRONG: u32 = 4;
/// It is strong only within its block.
const NARROW: u32 = 8;
const WARP_SHIFT: u32 = 4;
const PC_SHIFT: u32 = 32 - Checker::PC_BITS;

/// An access by some lanes of one warp. The default is no access.
#[derive(Clone, Copy, Default)]
pub struct Record {
    stamp: u32,
    time: u32,
    /// The operation, the warp, and the flags above.
    what: u32,
    lanes: Mask,
}

impl Record {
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

    fn warp(self) -> usize {
        (self.what >> WARP_SHIFT) as usize % 32
    }

    fn is_plain_write(self) -> bool {
        self.what & (WRITES | STRONG) == WRITES
    }

    pub fn rival(self, lane: usize) -> Rival {
        let kind = match self.what & (READS | WRITES) {
            READS => AccessKind::Read,
            WRITES => AccessKind::Write,
            _ => AccessKind::Atomic,
        };
        Rival {
            kind,
            block: u64::from(self.stamp - 1),
            thread: 32 * self.warp() + lane,
            pc: self.what >> PC_SHIFT,
        }
    }
}

/// One instruction's access, to be checked for one address after another.
pub struct Visit<'a> {
    pub record: Record,
    pub size: usize,
    /// The stamps of records that count. Shared memory keeps those of earlier blocks.
    pub current: Range<u32>,
    pub shared: bool,
    pub needs_writer: bool,
    pub uncached: bool,
    pub timeline: &'a Timeline,
}

impl Visit<'_> {
    /// Whether it takes no clock to see that `old` is over before `lanes` come.
    #[inline(always)]
    fn plainly_follows(&self, old: Record, lanes: Mask) -> bool {
        if old.stamp != self.record.stamp {
            return !self.current.contains(&old.stamp);
        }
        old.time < self.timeline.barrier
            || old.warp() == self.record.warp() && old.lanes == lanes && lanes.is_power_of_two()
    }

    #[inline(always)]
    fn check(&self, old: Record, lanes: Mask) -> Result<(), Suspicion> {
        if self.plainly_follows(old, lanes) {
            Ok(())
        } else {
            self.check_closely(old, lanes)
        }
    }

    #[inline(never)]
    fn check_closely(&self, old: Record, lanes: Mask) -> Result<(), Suspicion> {
        let new = self.record;
        let (either, both) = (old.what | new.what, old.what & new.what);
        if either & WRITES == 0
            || both & STRONG != 0 && (old.stamp == new.stamp || either & NARROW == 0)
        {
            return Ok(());
        }
        for lane in each(lanes) {
            let rivals = self.timeline.unordered(
                (new.warp(), lane),
                self.uncached,
                (old.stamp, old.warp(), old.time),
                old.lanes,
            );
            if rivals != 0 {
                return Err(Suspicion {
                    lane,
                    rival: Some(old.rival(first(rivals))),
                });
            }
        }
        Ok(())
    }

    /// Puts the access in `slot` if nothing worth keeping is lost by that.
    #[inline(always)]
    fn fits(&self, slot: &mut Record, lanes: Mask) -> bool {
        let new = Record {
            lanes,
            ..self.record
        };
        if (slot.stamp, slot.time, slot.what) == (new.stamp, new.time, new.what) {
            slot.lanes |= lanes;
            return true;
        }
        let same_threads =
            slot.stamp == new.stamp && slot.warp() == new.warp() && slot.lanes & !lanes == 0;
        let fits =
            same_threads && slot.what & !new.what & WRITES == 0 || self.plainly_follows(*slot, 0);
        if fits {
            *slot = new;
        }
        fits
    }
}

#[derive(Default)]
struct Page {
    /// Whether it has records for each byte, since some access was smaller than a word.
    bytewise: bool,
    has_strong_writes: bool,
    /// Each is empty until it is needed.
    writes: Vec<Record>,
    overlapping: [Vec<Record>; 2],
}

impl Page {
    #[cold]
    fn split_words(&mut self) {
        self.bytewise = true;
        for plane in self.overlapping.iter_mut().chain([&mut self.writes]) {
            *plane = plane.iter().flat_map(|&record| [record; 4]).collect();
        }
    }
}

#[inline(always)]
fn filled(plane: &mut Vec<Record>, bytewise: bool) -> &mut [Record] {
    if plane.is_empty() {
        plane.resize(
            if bytewise { PAGE_BYTES } else { PAGE_BYTES / 4 },
            Record::default(),
        );
    }
    plane
}

pub struct Shadow {
    pages: Vec<Option<Box<Page>>>,
    /// What the strong writes to each offset pass on.
    pub published: HashMap<usize, Release>,
}

impl Shadow {
    pub fn new(bytes: usize) -> Self {
        Self {
            pages: (0..bytes.div_ceil(PAGE_BYTES)).map(|_| None).collect(),
            published: HashMap::new(),
        }
    }

    /// Checks and records the access of `lanes` at `offset`. Being aligned, it is in one page.
    #[inline(always)]
    pub fn visit(&mut self, visit: &Visit, offset: usize, lanes: Mask) -> Result<(), Suspicion> {
        let page = self.pages[offset / PAGE_BYTES].get_or_insert_default();
        if visit.size < 4 && !page.bytewise {
            page.split_words();
        }
        let shift = if page.bytewise { 0 } else { 2 };
        let start = (offset % PAGE_BYTES) >> shift;
        let new = Record {
            lanes,
            ..visit.record
        };
        let writes = new.what & WRITES != 0;
        let mut has_writer = false;
        for cell in start..start + (visit.size >> shift) {
            let last_write = page.writes.get(cell).copied().unwrap_or_default();
            visit.check(last_write, lanes)?;
            has_writer |= visit.current.contains(&last_write.stamp);
            if writes || page.has_strong_writes {
                for old in page.overlapping.iter().filter_map(|plane| plane.get(cell)) {
                    visit.check(*old, lanes)?;
                }
            }
            if new.is_plain_write() {
                filled(&mut page.writes, page.bytewise)[cell] = new;
                continue;
            }
            if writes {
                page.has_strong_writes = true;
                if visit.shared {
                    // Later reads may push this record out. One with no lanes says "written".
                    let mark = &mut filled(&mut page.writes, page.bytewise)[cell];
                    if !visit.current.contains(&mark.stamp) {
                        *mark = Record { lanes: 0, ..new };
                    }
                }
            }
            let [oldest, newest] = &mut page.overlapping;
            if !visit.fits(&mut filled(oldest, page.bytewise)[cell], lanes) {
                let slot = &mut filled(newest, page.bytewise)[cell];
                if !visit.fits(slot, lanes) {
                    *slot = new;
                }
            }
        }
        if visit.needs_writer && !has_writer {
            Err(Suspicion {
                lane: first(lanes),
                rival: None,
            })
        } else {
            Ok(())
        }
    }

    /// An atomic update adds to what earlier writes pass on; a store replaces it.
    pub fn publish(&mut self, offset: usize, release: &Release, update: bool) {
        if !update {
            self.published.remove(&offset);
        }
        if !release.is_empty() {
            self.published.entry(offset).or_default().join(release);
        }
    }
}
