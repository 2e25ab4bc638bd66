//! Ranges of addresses, and a sorted list of them that quickly finds those which overlap a given range.

use core::ops::Range;
use std::prelude::rust_2024::*;

/// A range of addresses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub start: u64,
    pub end: u64,
}

impl Span {
    pub const ALL: Self = Self {
        start: 0,
        end: u64::MAX,
    };

    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start.max(other.start) < self.end.min(other.end)
    }

    pub fn covers(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// The span's size class. Spans of one class differ in length by less than a factor of two.
    fn class(self) -> u32 {
        (self.end - self.start).ilog2()
    }
}

/// An item with a non-empty span.
pub trait Spanned: Copy {
    fn span(&self) -> Span;
    /// Distinguishes items that have the same span.
    fn owner(&self) -> usize;
}

/// A list of items, sorted by size class and then by start. Within a class, an item that overlaps a span cannot
/// start far before that span, so a binary search finds the few candidates.
pub struct Spans<T>(Vec<T>);

fn key(item: &impl Spanned) -> (u32, u64, u64, usize) {
    let span = item.span();
    (span.class(), span.start, span.end, item.owner())
}

impl<T: Spanned> Spans<T> {
    /// An empty list with some capacity, so that a launch does not allocate.
    pub fn new() -> Self {
        Self(Vec::with_capacity(4))
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The item, if there is just one.
    #[inline]
    pub fn only(&mut self) -> Option<&mut T> {
        match &mut self.0[..] {
            [item] => Some(item),
            _ => None,
        }
    }

    pub fn all(&self) -> &[T] {
        &self.0
    }

    /// Adds an item, replacing any that has the same span and owner.
    #[inline]
    pub fn insert(&mut self, item: T) {
        match self.0.binary_search_by_key(&key(&item), key) {
            Ok(index) => self.0[index] = item,
            Err(index) => self.0.insert(index, item),
        }
    }

    #[inline]
    pub fn overlapping(&self, span: Span) -> impl Iterator<Item = &T> {
        let mut next = 0;
        let classes = core::iter::from_fn(move || {
            let candidates;
            (candidates, next) = self.candidates(next, span)?;
            Some(&self.0[candidates])
        });
        (classes.flatten()).filter(move |item| item.span().overlaps(span))
    }

    /// Removes the items that lie within `span` and for which `goes` returns true.
    #[inline]
    pub fn remove_within(&mut self, span: Span, goes: impl Fn(&T) -> bool) {
        let mut next = 0;
        while let Some((candidates, end)) = self.candidates(next, span) {
            let removed =
                (self.0).extract_if(candidates, |item| span.covers(item.span()) && goes(item));
            next = end - removed.count();
        }
    }

    /// Changes the items in any way, and sorts them again.
    pub fn rework(&mut self, change: impl FnOnce(&mut Vec<T>)) {
        change(&mut self.0);
        self.0.sort_unstable_by_key(key);
    }

    /// For the size class that starts at index `first`, returns the indices of the items that may overlap `span`,
    /// and the index where the class ends.
    #[inline]
    fn candidates(&self, first: usize, span: Span) -> Option<(Range<usize>, usize)> {
        let class = self.0.get(first)?.span().class();
        let items = &self.0[first..];
        let items = &items[..items.partition_point(|item| item.span().class() == class)];
        let before = |address| first + items.partition_point(|item| item.span().start < address);
        let earliest = span.start.saturating_sub(u64::MAX >> (63 - class));
        Some((before(earliest)..before(span.end), first + items.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Spanned for Span {
        fn span(&self) -> Span {
            *self
        }

        fn owner(&self) -> usize {
            0
        }
    }

    #[test]
    fn a_search_finds_what_a_scan_does() {
        let every =
            || (0..20).flat_map(|start| (start + 1..20).map(move |end| Span { start, end }));
        for wanted in every() {
            let mut spans = Spans::new();
            every().step_by(3).for_each(|span| spans.insert(span));
            let all = spans.all().to_vec();
            let overlapping = all.iter().filter(|span| span.overlaps(wanted));
            assert!(spans.overlapping(wanted).eq(overlapping));
            spans.remove_within(wanted, |_| true);
            assert!(
                spans
                    .all()
                    .iter()
                    .eq(all.iter().filter(|span| !wanted.covers(**span)))
            );
        }
    }
}
