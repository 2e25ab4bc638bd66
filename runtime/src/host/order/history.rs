//! The history of one allocation: the queued operations that read and write it, and the parts of it that are
//! poisoned.

use std::prelude::rust_2024::*;
use std::sync::{Arc, Weak};

use super::incident::Incident;
use super::spans::{Span, Spanned, Spans};
use crate::host::error::{Error, Result};

/// After this many more uses, each stream's uses are merged to keep the history short. Merging is safe, because it
/// can only add waits.
const USES_BEFORE_MERGING: usize = 32;

/// What an operation does to a range of memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Read,
    /// A kernel may read and write any part of the range, so the range must not be poisoned.
    Update,
    /// Only parts of the range are written, so any poison stays.
    Patch,
    /// The whole range is written, with values from the device. A fault earlier on the stream poisons them.
    Overwrite,
    /// The whole range is written, with values from the host. A fault earlier on the stream does not poison them.
    Reset,
}

#[derive(Clone, Copy)]
pub struct Access {
    /// The key of the allocation's history.
    pub allocation: usize,
    pub span: Span,
    pub mode: Mode,
}

/// An access that has been queued, with its stream and the number of its operation.
#[derive(Clone, Copy)]
pub struct Use {
    pub lane: usize,
    pub number: u64,
    pub span: Span,
    pub mode: Mode,
}

/// Who owns the memory, which decides whether another library can use it without our knowledge.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tenure {
    Ours,
    /// Ours, but another library's graph has its address, and may be replayed at any time.
    Captured,
    /// Another library's memory, during a borrow.
    Borrowed,
    /// Another library's memory, after the borrow has ended. It may have been freed.
    Returned,
}

pub struct History {
    pub tenure: Tenure,
    /// For borrowed memory, the stream on which it was borrowed and is handed back.
    pub home: usize,
    /// A unique number for this history. Keys are reused, so they do not identify a history over time.
    pub serial: u64,
    /// A graph upgrades this to keep the memory allocated. It is `None` for borrowed memory and for a module's
    /// variables.
    pub allocation: Option<Weak<dyn Send + Sync>>,
    /// Waiting for these reads and writes covers all work on the allocation. They are separate lists so that a new
    /// read need not search the other streams' reads.
    reads: Spans<Use>,
    writes: Spans<Use>,
    /// The number of uses at which they are next merged.
    merge_at: usize,
    /// A counter that increases whenever the contents may change.
    pub version: u64,
    /// How many host threads are copying to or from it.
    pub lent: usize,
    /// The accesses that are in progress outside the order of our streams: copies by host threads, and loans to
    /// other libraries.
    pub held: Vec<Access>,
    spoiled: Vec<(Span, Arc<Incident>)>,
}

impl Mode {
    pub fn writes(self) -> bool {
        self != Self::Read
    }
}

impl Spanned for Use {
    fn span(&self) -> Span {
        self.span
    }

    fn owner(&self) -> usize {
        self.lane
    }
}

impl Spanned for Access {
    fn span(&self) -> Span {
        self.span
    }

    fn owner(&self) -> usize {
        self.mode as usize
    }
}

impl Access {
    /// An access that conflicts with every use of the allocation.
    pub fn to_all(allocation: usize) -> Self {
        Self {
            allocation,
            span: Span::ALL,
            mode: Mode::Update,
        }
    }

    pub fn conflicts_with(&self, span: Span, mode: Mode) -> bool {
        (self.mode.writes() || mode.writes()) && self.span.overlaps(span)
    }
}

impl History {
    pub fn new(allocation: Option<Weak<dyn Send + Sync>>) -> Self {
        Self {
            tenure: Tenure::Ours,
            home: 0,
            serial: 0,
            allocation,
            reads: Spans::new(),
            writes: Spans::new(),
            merge_at: USES_BEFORE_MERGING,
            version: 0,
            lent: 0,
            held: Vec::new(),
            spoiled: Vec::new(),
        }
    }

    /// Empties the history for reuse, and keeps the capacity of its lists.
    pub fn clear(&mut self) {
        self.reads.clear();
        self.writes.clear();
        self.held.clear();
        self.spoiled.clear();
        (self.allocation, self.merge_at) = (None, USES_BEFORE_MERGING);
    }

    /// A fast check that all uses are on `lane`. It may return false although they are, if there are several reads
    /// or writes.
    #[inline]
    pub fn is_only_on(&self, lane: usize) -> bool {
        let is_there = |uses: &Spans<Use>| match uses.all() {
            [] => true,
            [only] => only.lane == lane,
            _ => false,
        };
        is_there(&self.reads) && is_there(&self.writes)
    }

    /// Refuses memory whose borrow has ended, and an access that conflicts with one in `held`. The borrow checker
    /// prevents both, except for a graph, which holds its buffers without borrowing them, and a view that
    /// `mem::swap` has moved out of its borrow.
    #[inline]
    pub fn check_not_held(&self, access: &Access) -> Result<()> {
        if self.tenure == Tenure::Returned {
            return Err(Error::Returned);
        }
        match self
            .held
            .iter()
            .any(|held| held.conflicts_with(access.span, access.mode))
        {
            true => Err(Error::Held),
            false => Ok(()),
        }
    }

    pub fn release(&mut self, access: &Access) {
        self.version += u64::from(access.mode.writes());
        let is_same = |held: &Access| held.span == access.span && held.mode == access.mode;
        if let Some(index) = self.held.iter().position(is_same) {
            self.held.swap_remove(index);
        }
    }

    /// Refuses an access that could read poisoned memory. That includes a kernel's outputs, which the kernel may
    /// read.
    #[inline]
    pub fn check(&self, access: &Access) -> Result<()> {
        let mut spoiled = self.spoiled.iter();
        match spoiled.find(|(span, _)| span.overlaps(access.span)) {
            Some((_, incident)) if matches!(access.mode, Mode::Read | Mode::Update) => {
                Err(incident.spoiled())
            }
            _ => Ok(()),
        }
    }

    pub fn is_spoiled(&self, span: Span) -> bool {
        self.spoiled
            .iter()
            .any(|(spoiled, _)| spoiled.overlaps(span))
    }

    /// The uses that `access` must come after.
    #[inline]
    pub fn conflicts(&self, access: &Access) -> impl Iterator<Item = &Use> {
        let reads = (access.mode.writes()).then(|| self.reads.overlapping(access.span));
        (self.writes.overlapping(access.span)).chain(reads.into_iter().flatten())
    }

    /// Adds a use, which must already be ordered after all uses that it conflicts with. A write therefore replaces
    /// the earlier uses within its span.
    pub fn add(&mut self, new: Use, is_settled: impl Fn(&Use) -> bool) {
        if new.span.is_empty() {
            return;
        }
        // Fast path: a use usually has the same stream and span as the only one before it, and just replaces that
        // one.
        let is_alike = |old: &&mut Use| (old.lane, old.span) == (new.lane, new.span);
        if new.mode.writes() {
            self.version += 1;
            self.reads.remove_within(new.span, |_| true);
            if let Some(old) = self.writes.only().filter(is_alike) {
                *old = new;
            } else {
                self.writes.remove_within(new.span, |_| true);
                self.writes.insert(new);
            }
        } else if let Some(old) = self.reads.only().filter(is_alike) {
            *old = new;
        } else {
            self.reads.insert(new);
        }
        if self.use_count() > self.merge_at {
            for uses in [&mut self.reads, &mut self.writes] {
                uses.rework(|uses| {
                    uses.retain(|old| !is_settled(old));
                    merge(uses);
                });
            }
            // With many streams, many uses survive the merge. Doubling the threshold keeps the amortised cost of
            // merging low.
            self.merge_at = 2 * self.use_count() + USES_BEFORE_MERGING;
        }
        if matches!(new.mode, Mode::Overwrite | Mode::Reset) {
            self.mend(new.span);
        }
    }

    /// Notes that the host has overwritten `span`, after waiting for the work on it up to operation `after`.
    pub fn reset(&mut self, span: Span, after: u64) {
        self.reads.remove_within(span, |old| old.number <= after);
        self.writes.remove_within(span, |old| old.number <= after);
        self.mend(span);
    }

    fn use_count(&self) -> usize {
        self.reads.all().len() + self.writes.all().len()
    }

    /// Poisons the memory that `lane` computed in operation `first` or later.
    pub fn spoil(&mut self, lane: usize, first: u64, incident: &Arc<Incident>) {
        let computed = |old: &&Use| old.mode != Mode::Reset;
        let after = |old: &&Use| old.lane == lane && old.number >= first;
        let spans = self.writes.all().iter().filter(computed).filter(after);
        self.spoiled
            .extend(spans.map(|old| (old.span, incident.clone())));
    }

    /// Clears the poison from the range `good`.
    fn mend(&mut self, good: Span) {
        while let Some(index) = self
            .spoiled
            .iter()
            .position(|(span, _)| span.overlaps(good))
        {
            let (span, incident) = self.spoiled.remove(index);
            let rest = [
                Span {
                    end: good.start,
                    ..span
                },
                Span {
                    start: good.end,
                    ..span
                },
            ];
            let rest = rest.into_iter().filter(|span| !span.is_empty());
            self.spoiled
                .extend(rest.map(|span| (span, incident.clone())));
        }
    }
}

fn merge(uses: &mut Vec<Use>) {
    uses.sort_unstable_by_key(|old| (old.lane, old.mode as u8));
    uses.dedup_by(|next, kept| {
        let alike = (next.lane, next.mode) == (kept.lane, kept.mode);
        if alike {
            kept.number = kept.number.max(next.number);
            kept.span.start = kept.span.start.min(next.span.start);
            kept.span.end = kept.span.end.max(next.span.end);
        }
        alike
    });
}
