//! Checks and records a *sweep*: an access of any length that one lane makes through another proxy, such as a bulk
//! copy.

use super::{LAST_WRITE, NEWEST, OLDEST, PAGE_BYTES, Page, SLOT, Shadow};
use crate::checker::Rival;
use crate::checker::clock::Clock;
use crate::checker::record::{Record, Visit};
use std::ops::Range;

/// A read is of unwritten memory if no byte of an aligned piece of this size was written.
const PIECE: usize = 16;

pub struct Sweep<'a> {
    /// The access, as if the issuing lane made it.
    pub visit: Visit<'a>,
    pub lane: usize,
    /// The record that the access leaves in shadow memory.
    pub left: Record,
    /// Clocks of the ordinary writes that a proxy fence has made visible to the access.
    pub fenced: [&'a Clock; 2],
    /// The operations whose writes need no proxy fence.
    pub exempt: &'a [u32],
}

/// What is wrong with a sweep.
pub enum Objection {
    Race(Rival),
    /// The access is ordered after this write, but there is no proxy fence between them.
    Unfenced(Rival),
    Unwritten,
}

impl Sweep<'_> {
    fn check(&self, old: Record) -> Result<(), Objection> {
        if let Err(suspicion) = self.visit.check(old, 1 << self.lane, 1) {
            return Err(suspicion
                .rival
                .map_or(Objection::Unwritten, Objection::Race));
        }
        match self.visit.unfenced(old, &self.fenced) {
            Some(write) if !self.exempt.contains(&write.pc) => Err(Objection::Unfenced(write)),
            _ => Ok(()),
        }
    }
}

impl Page {
    /// Checks and records one cell, and says whether it was written.
    fn sweep(&mut self, sweep: &Sweep, cell: usize) -> Result<bool, Objection> {
        let old = [LAST_WRITE, OLDEST, NEWEST].map(|which| self.record(self.cells[cell], which));
        old.iter().try_for_each(|&old| sweep.check(old))?;
        let left = sweep.left;
        let which = if left.is_plain_write() {
            // Anything ordered after this write is also ordered after the earlier reads, so their two slots can be
            // cleared.
            self.cells[cell] &= SLOT;
            LAST_WRITE
        } else if left.has_agent_of(old[OLDEST]) || sweep.visit.follows(old[OLDEST], sweep.lane) {
            OLDEST
        } else {
            NEWEST
        };
        self.has_strong_writes |= which != LAST_WRITE && left.writes();
        self.put((cell, cell + 1), 0, which, left);
        Ok(old[LAST_WRITE].stamp != 0)
    }
}

impl Shadow {
    /// Checks and records a sweep over `bytes`. An error includes the offset at which it was found.
    pub fn sweep(&mut self, sweep: &Sweep, bytes: Range<usize>) -> Result<(), (usize, Objection)> {
        let grain = (bytes.start | bytes.end | PIECE).trailing_zeros();
        let mut offset = bytes.start;
        while offset < bytes.end {
            let page = self.pages[offset / PAGE_BYTES].get_or_insert_with(|| Page::new(grain));
            if grain < page.per_cell {
                page.split_words(grain);
            }
            if page.records.len() >= page.room {
                page.drop_unnamed_records();
            }
            let end = bytes.end.min((offset + 1).next_multiple_of(PAGE_BYTES));
            // Neighbouring cells mostly have the same history, and so get the same verdict.
            let (mut latest, mut piece_written) = (None, false);
            while offset < end {
                let cell = (offset % PAGE_BYTES) >> page.per_cell;
                let before = page.cells[cell];
                match latest {
                    Some((same, after, written)) if same == before => {
                        page.cells[cell] = after;
                        piece_written |= written;
                    }
                    _ => {
                        let written = page
                            .sweep(sweep, cell)
                            .map_err(|objection| (offset, objection))?;
                        latest = Some((before, page.cells[cell], written));
                        piece_written |= written;
                    }
                }
                let piece = offset / PIECE * PIECE;
                offset += 1 << page.per_cell;
                if offset.is_multiple_of(PIECE)
                    && !std::mem::take(&mut piece_written)
                    && sweep.visit.needs_writer
                {
                    return Err((piece, Objection::Unwritten));
                }
            }
        }
        Ok(())
    }
}
