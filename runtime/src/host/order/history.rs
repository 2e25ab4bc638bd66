//! What queued work does to one allocation, and which parts of it cannot be trusted.

use std::prelude::rust_2024::*;
use std::sync::{Arc, Weak};

use super::incident::Incident;
use super::spans::{Span, Spanned, Spans};
use crate::host::error::{Error, Result};

/// Once this many uses have been added, those of a stream are merged, which can only make others wait for more.
const USES_BEFORE_MERGING: usize = 32;

/// What an operation does to a range of memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Read,
    /// A kernel may read and write any of it, so what is there must be good.
    Update,
    /// Some of it is written, and the rest is left.
    Patch,
    /// All of it is written, with what the device has computed.
    Overwrite,
    /// All of it is written, with values from the host, which no fault can spoil.
    Reset,
}

#[derive(Clone, Copy)]
pub struct Access {
    /// The key of the allocation's history.
    pub allocation: usize,
    pub span: Span,
    pub mode: Mode,
}

/// An access by the operation with this number.
#[derive(Clone, Copy)]
pub struct Use {
    pub lane: usize,
    pub number: u64,
    pub span: Span,
    pub mode: Mode,
}

/// Whose memory it is, and so who can use it behind our back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tenure {
    Ours,
    /// Ours, but another library's graph has its address, and may be replayed at any time.
    Captured,
    /// Another library's, for now.
    Borrowed,
    /// It was borrowed, and may have been freed since.
    Returned,
}

pub struct History {
    pub tenure: Tenure,
    /// For borrowed memory, the lane on which it goes back to its owner.
    pub home: usize,
    /// Tells it from the histories that have had its key, or will.
    pub serial: u64,
    /// What a graph holds to keep the memory allocated. There is none for the variables of a module.
    pub allocation: Option<Weak<dyn Send + Sync>>,
    /// Waiting for these is waiting for all work on the allocation. They are apart so that a read need not
    /// look at the other streams' reads.
    reads: Spans<Use>,
    writes: Spans<Use>,
    /// The number of uses at which they are next merged.
    merge_at: usize,
    /// It grows whenever any of the contents may change.
    pub version: u64,
    /// How many host threads are copying to or from it.
    pub lent: usize,
    /// What those copies, and other libraries that have it on loan, are doing outside our streams' order.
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
    /// One that conflicts with every use of the allocation.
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

    /// Makes it as new, but for the room in its lists.
    pub fn clear(&mut self) {
        self.reads.clear();
        self.writes.clear();
        self.held.clear();
        self.spoiled.clear();
        (self.allocation, self.merge_at) = (None, USES_BEFORE_MERGING);
    }

    /// Whether all its uses are on `lane`, where that takes no search.
    #[inline]
    pub fn is_only_on(&self, lane: usize) -> bool {
        let is_there = |uses: &Spans<Use>| match uses.all() {
            [] => true,
            [only] => only.lane == lane,
            _ => false,
        };
        is_there(&self.reads) && is_there(&self.writes)
    }

    /// Refuses memory that is no longer borrowed, and an access that conflicts with a held one. Borrows rule that out, but for a graph, which has
    /// its buffers without one, and a part that was swapped out of its borrow.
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

    /// Refuses to hand on what a fault has spoiled. A kernel may read what it can write.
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

    /// Adds a use that comes after all those that it conflicts with. A write stands for the uses within it.
    pub fn add(&mut self, new: Use, is_settled: impl Fn(&Use) -> bool) {
        if new.span.is_empty() {
            return;
        }
        // Most uses are like the one before, and then nothing needs a search.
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
            // With many streams, many uses are left. Doubling keeps the cost of merging in proportion.
            self.merge_at = 2 * self.use_count() + USES_BEFORE_MERGING;
        }
        if matches!(new.mode, Mode::Overwrite | Mode::Reset) {
            self.mend(new.span);
        }
    }

    /// Notes that the host has written `span`, after the work on it up to operation `after`.
    pub fn reset(&mut self, span: Span, after: u64) {
        self.reads.remove_within(span, |old| old.number <= after);
        self.writes.remove_within(span, |old| old.number <= after);
        self.mend(span);
    }

    fn use_count(&self) -> usize {
        self.reads.all().len() + self.writes.all().len()
    }

    /// Spoils what was computed on `lane` from operation `first` on.
    pub fn spoil(&mut self, lane: usize, first: u64, incident: &Arc<Incident>) {
        let computed = |old: &&Use| old.mode != Mode::Reset;
        let after = |old: &&Use| old.lane == lane && old.number >= first;
        let spans = self.writes.all().iter().filter(computed).filter(after);
        self.spoiled
            .extend(spans.map(|old| (old.span, incident.clone())));
    }

    /// Notes that nothing in `good` is spoiled.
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
