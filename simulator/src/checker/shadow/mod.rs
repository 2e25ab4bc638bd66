//! Remembers the latest accesses to each word of a buffer or of a block's shared memory.
//!
//! A word has three slots: one for its last plain write, and two for the accesses that may overlap
//! one another, which are reads and atomics. Pages of slots are made only where a kernel goes, so
//! they grow with the memory that it touches and not with its grid.
//!
//! A slot holds a lane and the index of one of its page's records. When adjacent lanes access adjacent words, they
//! share a record and are checked together.

mod sweep;

pub use sweep::{Objection, Sweep};

use super::Suspicion;
use super::record::{Record, Visit};
use super::timeline::Release;
use crate::lanes::{Mask, first};
use crate::machine::{Owner, Region};
use std::collections::{BTreeMap, HashMap};

pub const PAGE_BYTES: usize = 1024;

/// The slots of a word, packed. Each has 5 bits for the lane, and above them a record's index.
type Slots = u64;
const SLOT_BITS: usize = 21;
const SLOT: Slots = (1 << SLOT_BITS) - 1;
const LAST_WRITE: usize = 0;
const OLDEST: usize = 1;
const NEWEST: usize = 2;

fn slot(slots: Slots, which: usize) -> usize {
    (slots >> (which * SLOT_BITS) & SLOT) as usize
}

/// Accesses that can be checked together: either all of `lanes` at one address, or `count` adjacent lanes at
/// consecutive addresses, starting with the one lane in `lanes`.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub lanes: Mask,
    pub count: usize,
}

struct Page {
    /// The slots of each word. A word has `1 << per_cell` bytes, which is the size of the smallest access to this
    /// page so far.
    cells: Vec<Slots>,
    per_cell: u32,
    /// Record 0 means no access. A record's lane mask is stored relative to the lane in the slot that refers to it.
    records: Vec<Record>,
    /// The number of records at which those that no slot refers to are garbage-collected.
    room: usize,
    has_strong_writes: bool,
}

impl Page {
    const SPARE_RECORDS: usize = 128;

    #[cold]
    fn new(per_cell: u32) -> Box<Self> {
        let mut records = Vec::with_capacity(2 + (64 >> per_cell.max(2)));
        records.push(Record::default());
        Box::new(Self {
            cells: vec![0; PAGE_BYTES >> per_cell],
            per_cell,
            records,
            room: Self::SPARE_RECORDS,
            has_strong_writes: false,
        })
    }

    #[cold]
    fn split_words(&mut self, per_cell: u32) {
        let parts = 1 << (std::mem::replace(&mut self.per_cell, per_cell) - per_cell);
        self.cells = self
            .cells
            .iter()
            .flat_map(|&slots| std::iter::repeat_n(slots, parts))
            .collect();
    }

    #[cold]
    fn drop_unnamed_records(&mut self) {
        let old = std::mem::replace(&mut self.records, Vec::with_capacity(self.room));
        let mut renamed = vec![0; old.len()];
        self.records.push(Record::default());
        for slots in &mut self.cells {
            for which in [LAST_WRITE, OLDEST, NEWEST] {
                let index = slot(*slots, which) / 32;
                if index != 0 && renamed[index] == 0 {
                    renamed[index] = self.records.len();
                    self.records.push(old[index]);
                }
                *slots ^= ((index ^ renamed[index]) as Slots * 32) << (which * SLOT_BITS);
            }
        }
        self.room = 2 * self.records.len() + Self::SPARE_RECORDS;
    }

    #[inline(always)]
    fn record(&self, slots: Slots, which: usize) -> Record {
        let record = match slot(slots, which) / 32 {
            0 => Record::default(),
            index => self.records[index],
        };
        Record {
            lanes: record.lanes << (slot(slots, which) % 32),
            ..record
        }
    }

    /// Stores `record` in slot `which` of a range of cells. The lane goes up by one after every `1 << per_lane`
    /// cells.
    #[inline(always)]
    fn put(&mut self, cells: (usize, usize), per_lane: u32, which: usize, record: Record) {
        let lane = first(record.lanes);
        let record = Record {
            lanes: record.lanes >> lane,
            ..record
        };
        let index = match self.records[..] {
            [.., last] if last == record => self.records.len() - 1,
            [.., before, _] if before == record => self.records.len() - 2,
            _ => {
                self.records.push(record);
                self.records.len() - 1
            }
        };
        let (start, shift) = (32 * index + lane, which * SLOT_BITS);
        for (offset, slots) in self.cells[cells.0..cells.1].iter_mut().enumerate() {
            *slots = *slots & !(SLOT << shift) | ((start + (offset >> per_lane)) as Slots) << shift;
        }
    }

    /// How many cells in `start..end` have the same records as the first, with consecutive lanes, and so can be
    /// checked together.
    #[inline(always)]
    fn alike(&self, start: usize, end: usize, per_lane: u32) -> usize {
        let [model, ref rest @ ..] = self.cells[start..end] else {
            return 0;
        };
        if rest.is_empty() {
            return 1;
        }
        let mut step = 0;
        let mut lanes_left = 32;
        for which in [LAST_WRITE, OLDEST, NEWEST] {
            step |= Slots::from(slot(model, which) != 0) << (which * SLOT_BITS);
            lanes_left = lanes_left.min(32 - slot(model, which) % 32);
        }
        let rest = &rest[..rest.len().min((lanes_left << per_lane) - 1)];
        1 + rest
            .iter()
            .zip(1..)
            .take_while(|&(&slots, offset)| slots == model + step * (offset >> per_lane))
            .count()
    }

    /// Checks and records an access to cells that are [`alike`](Self::alike). Returns whether they had been written
    /// before.
    #[inline(always)]
    fn visit(
        &mut self,
        visit: &Visit,
        cells: (usize, usize),
        per_lane: u32,
        lanes: Mask,
    ) -> Result<bool, Suspicion> {
        if self.records.len() >= self.room {
            self.drop_unnamed_records();
        }
        let (slots, count) = (
            self.cells[cells.0],
            ((cells.1 - cells.0 - 1) >> per_lane) + 1,
        );
        let new = Record {
            lanes,
            ..visit.record
        };
        let last_write = self.record(slots, LAST_WRITE);
        let written = last_write.stamp != 0;
        visit.check(last_write, lanes, count)?;
        if new.writes() || self.has_strong_writes {
            visit.check(self.record(slots, OLDEST), lanes, count)?;
            visit.check(self.record(slots, NEWEST), lanes, count)?;
        }
        if new.is_plain_write() {
            self.put(cells, per_lane, LAST_WRITE, new);
            return Ok(written);
        }
        if new.writes() {
            self.has_strong_writes = true;
            if visit.shared && !written {
                // Later reads may evict this atomic write from its slot. A record with no lanes remembers that the
                // word is initialised, and races with nothing.
                self.put(cells, per_lane, LAST_WRITE, visit.record);
            }
        }
        let (which, lanes) = match visit.successor(self.record(slots, OLDEST), lanes) {
            Some(lanes) => (OLDEST, lanes),
            None => (
                NEWEST,
                visit
                    .successor(self.record(slots, NEWEST), lanes)
                    .unwrap_or(lanes),
            ),
        };
        self.put(cells, per_lane, which, Record { lanes, ..new });
        Ok(written)
    }
}

#[derive(Default)]
pub struct Shadows {
    /// The shadow of each seat's shared memory.
    pub shared: Vec<Shadow>,
    /// For each buffer, by its address.
    global: BTreeMap<u64, Shadow>,
}

impl Shadows {
    /// The shadow of a region that threads can race on, the region's offset in it, and whether it is shared memory.
    /// `first_seat` is that of the cluster.
    #[inline(always)]
    pub fn of(&mut self, region: &Region, first_seat: usize) -> Option<(&mut Shadow, usize, bool)> {
        match region.owner {
            Owner::Global(start) => Some((
                self.global
                    .entry(start)
                    .or_insert_with(|| Shadow::new(region.len)),
                0,
                false,
            )),
            Owner::Shared { rank, offset, .. } => Some((
                &mut self.shared[first_seat + rank as usize],
                offset as usize,
                true,
            )),
            Owner::Const(_) | Owner::Local | Owner::Parameters => None,
        }
    }
}

pub struct Shadow {
    pages: Vec<Option<Box<Page>>>,
    /// For each offset, what a thread acquires by reading the strong writes made there.
    pub published: HashMap<usize, Release>,
}

impl Shadow {
    pub fn new(bytes: usize) -> Self {
        Self {
            pages: (0..bytes.div_ceil(PAGE_BYTES)).map(|_| None).collect(),
            published: HashMap::new(),
        }
    }

    /// Forgets all accesses, and keeps the pages for the next block.
    pub fn clear(&mut self) {
        self.published.clear();
        for page in self.pages.iter_mut().flatten() {
            page.cells.fill(0);
            page.records.truncate(1);
            page.has_strong_writes = false;
        }
    }

    /// Checks and records a stretch that starts at `offset` and stays in its page.
    #[inline(always)]
    pub fn visit(
        &mut self,
        visit: &Visit,
        offset: usize,
        stretch: Stretch,
    ) -> Result<(), Suspicion> {
        let per_access = visit.size.trailing_zeros();
        let page = self.pages[offset / PAGE_BYTES].get_or_insert_with(|| Page::new(per_access));
        if per_access < page.per_cell {
            page.split_words(per_access);
        }
        let (start, per_lane) = (
            (offset % PAGE_BYTES) >> page.per_cell,
            per_access - page.per_cell,
        );
        if stretch.count == 1 && per_lane == 0 {
            let written = page.visit(visit, (start, start + 1), 0, stretch.lanes)?;
            return visit.check_written(written, stretch.lanes);
        }
        let (end, within_lane) = (start + (stretch.count << per_lane), (1 << per_lane) - 1);
        let (mut cell, mut written) = (start, false);
        while cell < end {
            let lanes = stretch.lanes << ((cell - start) >> per_lane);
            // Each step covers either whole lanes, or a part of one lane's access.
            let partial = (cell - start) & within_lane;
            let alike = page.alike(
                cell,
                if partial == 0 {
                    end
                } else {
                    cell - partial + within_lane + 1
                },
                per_lane,
            );
            let next = cell
                + if alike > within_lane {
                    alike & !within_lane
                } else {
                    alike
                };
            written |= page.visit(visit, (cell, next), per_lane, lanes)?;
            if (next - start) & within_lane == 0 {
                visit.check_written(std::mem::take(&mut written), lanes)?;
            }
            cell = next;
        }
        Ok(())
    }

    /// Prefetches the shadow memory for these offsets. Scattered accesses mostly miss the host's cache, and the
    /// misses overlap in this short loop, as they would not in the checks themselves.
    pub fn prefetch(&self, offsets: impl Iterator<Item = usize>) {
        let mut found = [None; 32];
        for (offset, found) in offsets.zip(&mut found) {
            *found = self.pages[offset / PAGE_BYTES]
                .as_deref()
                .map(|page| (page, page.cells[(offset % PAGE_BYTES) >> page.per_cell]));
        }
        for (page, slots) in found.into_iter().flatten() {
            let [oldest, newest] = [OLDEST, NEWEST].map(|which| page.record(slots, which).stamp);
            std::hint::black_box((oldest, newest, page.records.last().map(|last| last.stamp)));
        }
    }

    /// Attaches `release` to a location. An atomic update extends the release sequence that is there, and a store
    /// starts a new one.
    pub fn publish(&mut self, offset: usize, release: &Release, update: bool) {
        if !update {
            self.published.remove(&offset);
        }
        if !release.is_empty() {
            self.published.entry(offset).or_default().join(release);
        }
    }
}
