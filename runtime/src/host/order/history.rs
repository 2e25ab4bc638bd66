//! What queued work does to one allocation, and which parts of it cannot be trusted.

use std::prelude::rust_2024::*;
use std::sync::{Arc, Weak};

use super::faults::Incident;
use crate::host::memory::allocation::Allocation;
use crate::{Error, Result};

/// Beyond this many uses, those of a stream are merged, which can only make others wait for more.
const MAX_USES: usize = 32;

/// What an operation does to a range of memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Read,
    /// A kernel may read and write any of it.
    Update,
    /// Likewise, and it builds on what is there, which must therefore be good.
    Continue,
    /// Some of it is written, and the rest is left.
    Patch,
    /// All of it is written, with what the device has computed.
    Overwrite,
    /// All of it is written, with values from the host, which no fault can spoil.
    Reset,
}

/// A range of addresses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub start: u64,
    pub end: u64,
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

pub struct History {
    pub allocation: Weak<Allocation>,
    /// Waiting for these is waiting for all work on the allocation.
    pub uses: Vec<Use>,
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

impl Span {
    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start.max(other.start) < self.end.min(other.end)
    }

    pub fn covers(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

impl Access {
    pub fn conflicts_with(&self, span: Span, mode: Mode) -> bool {
        (self.mode.writes() || mode.writes()) && self.span.overlaps(span)
    }
}

impl History {
    pub fn new(allocation: Weak<Allocation>) -> Self {
        Self {
            allocation,
            // With room to spare, so that a launch does not allocate.
            uses: Vec::with_capacity(4),
            lent: 0,
            held: Vec::new(),
            spoiled: Vec::new(),
        }
    }

    /// Refuses an access that conflicts with a held one. Borrows rule that out, but for a graph, which has
    /// its buffers without one, and a part that was swapped out of its borrow.
    #[inline]
    pub fn check_not_held(&self, access: &Access) -> Result<()> {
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
        let is_same = |held: &Access| held.span == access.span && held.mode == access.mode;
        if let Some(index) = self.held.iter().position(is_same) {
            self.held.swap_remove(index);
        }
    }

    /// Refuses to hand on what a fault has spoiled.
    ///
    /// A kernel may read what it writes. So it updates spoiled memory only for a host thread that
    /// knows of the fault, and not for one whose error another thread happened to collect.
    #[inline]
    pub fn check(&self, access: &Access) -> Result<()> {
        for (_, incident) in self
            .spoiled
            .iter()
            .filter(|(span, _)| span.overlaps(access.span))
        {
            if matches!(access.mode, Mode::Read | Mode::Continue)
                || access.mode == Mode::Update && !incident.is_known_here()
            {
                return Err(incident.spoiled());
            }
        }
        Ok(())
    }

    /// Adds a use that comes after all those that it conflicts with.
    pub fn add(&mut self, new: Use, is_settled: impl Fn(&Use) -> bool) {
        if new.span.is_empty() {
            return;
        }
        let follows = |old: &Use| new.mode.writes() || !old.mode.writes() && old.lane == new.lane;
        self.uses
            .retain(|old| !(new.span.covers(old.span) && follows(old) || is_settled(old)));
        self.uses.push(new);
        if self.uses.len() > MAX_USES {
            self.merge_uses();
        }
        if !matches!(new.mode, Mode::Read | Mode::Patch) {
            self.mend(new.span);
        }
    }

    /// Notes that the host has written `span`, after the work on it up to operation `after`.
    pub fn reset(&mut self, span: Span, after: u64) {
        self.uses
            .retain(|old| old.number > after || !span.covers(old.span));
        self.mend(span);
    }

    /// Spoils what was computed on `lane` from operation `first` on.
    pub fn spoil(&mut self, lane: usize, first: u64, incident: &Arc<Incident>) {
        let computed = |old: &&Use| !matches!(old.mode, Mode::Read | Mode::Reset);
        let after = |old: &&Use| old.lane == lane && old.number >= first;
        let spans = self.uses.iter().filter(computed).filter(after);
        self.spoiled
            .extend(spans.map(|old| (old.span, incident.clone())));
    }

    /// Notes that nothing in `good` is spoiled.
    pub fn mend(&mut self, good: Span) {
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

    fn merge_uses(&mut self) {
        self.uses
            .sort_unstable_by_key(|old| (old.lane, old.mode as u8));
        self.uses.dedup_by(|next, kept| {
            let alike = (next.lane, next.mode) == (kept.lane, kept.mode);
            if alike {
                kept.number = kept.number.max(next.number);
                kept.span.start = kept.span.start.min(next.span.start);
                kept.span.end = kept.span.end.max(next.span.end);
            }
            alike
        });
    }
}
