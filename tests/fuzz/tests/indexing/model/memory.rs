//! Buffers on the host, and the parameters that borrow them.
//!
//! A buffer records the highest index that was used. That gives the shortest length with which a launch
//! passes. A bounds check that is off by one shows only with a buffer just shorter than that.

#![allow(dead_code, reason = "a few seeds need not use everything")]

use std::cell::Cell;
use std::ops::{Deref, Index, Range, RangeFrom, RangeInclusive, RangeTo};

use bytemuck::{Pod, cast_slice, cast_slice_mut};

#[derive(Clone, Default)]
struct Accesses {
    /// The end of the last element that was asked for.
    reach: Cell<usize>,
    /// Whether a range with no end was taken, after which accesses are not seen.
    is_open: Cell<bool>,
}

impl Accesses {
    fn note(&self, end: usize) {
        if end > self.reach.get() {
            self.reach.set(end);
        }
    }
}

/// The contents of a buffer.
#[derive(Clone)]
pub struct Memory {
    /// Words, so as to be aligned for any element.
    words: Vec<u64>,
    len: usize,
    element_size: usize,
    accesses: Accesses,
}

impl Memory {
    pub fn new(bytes: &[u8], element_size: usize) -> Self {
        let mut words = vec![0; bytes.len().div_ceil(8)];
        cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        Self {
            words,
            len: bytes.len() / element_size,
            element_size,
            accesses: Accesses::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> &[u8] {
        &cast_slice(&self.words)[..self.len * self.element_size]
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = len.min(self.len);
        self.words
            .truncate((self.len * self.element_size).div_ceil(8));
    }

    /// The least length that the last run may have needed, and the most.
    pub fn needed(&self) -> RangeInclusive<usize> {
        let reach = self.accesses.reach.get();
        reach..=if self.accesses.is_open.get() {
            self.len
        } else {
            reach
        }
    }

    pub fn forget_accesses(&mut self) {
        self.accesses = Accesses::default();
    }

    fn split<T: Pod>(&mut self) -> (&mut [T], &Accesses) {
        let bytes: &mut [u8] = cast_slice_mut(&mut self.words);
        (
            cast_slice_mut(&mut bytes[..self.len * self.element_size]),
            &self.accesses,
        )
    }

    pub fn elements<T: Pod>(&mut self) -> &mut [T] {
        self.split().0
    }

    pub fn slice<T: Pod>(&mut self) -> Slice<'_, T> {
        let (elements, accesses) = self.split();
        Slice { elements, accesses }
    }

    pub fn cells<T: Pod>(&mut self) -> Cells<'_, T> {
        let (elements, accesses) = self.split();
        Cells {
            cells: Cell::from_mut(elements).as_slice_of_cells(),
            accesses,
        }
    }

    pub fn tensor<T: Pod, const D: usize>(&mut self, shape: [usize; D]) -> Tensor<'_, T, D> {
        let elements = self.elements();
        Tensor { elements, shape }
    }
}

/// A `[T]`.
pub struct Slice<'a, T> {
    elements: &'a [T],
    accesses: &'a Accesses,
}

impl<T> Deref for Slice<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.elements
    }
}

macro_rules! indexed_by {
    ($($ty:ty => $output:ty, |$index:ident, $accesses:ident| $note:expr;)*) => {$(
        impl<T> Index<$ty> for Slice<'_, T> {
            type Output = $output;

            #[track_caller]
            fn index(&self, $index: $ty) -> &$output {
                let (found, $accesses) = (&self.elements[$index.clone()], self.accesses);
                $note;
                found
            }
        }
    )*};
}

indexed_by! {
    usize => T, |index, accesses| accesses.note(index + 1);
    Range<usize> => [T], |range, accesses| accesses.note(range.end);
    RangeTo<usize> => [T], |range, accesses| accesses.note(range.end);
    RangeInclusive<usize> => [T], |range, accesses| accesses.note(range.end() + 1);
    RangeFrom<usize> => [T], |range, accesses| accesses.is_open.set(true);
}

#[derive(Clone, Copy)]
pub struct Cells<'a, T> {
    cells: &'a [Cell<T>],
    accesses: &'a Accesses,
}

impl<'a, T: Copy> Cells<'a, T> {
    pub fn len(self) -> usize {
        self.cells.len()
    }

    #[track_caller]
    pub fn atomic(self, index: usize) -> Atomic<'a, T> {
        let cell = &self.cells[index];
        self.accesses.note(index + 1);
        Atomic(cell)
    }

    #[track_caller]
    pub fn get(self, index: usize) -> T {
        self.atomic(index).0.get()
    }

    #[track_caller]
    pub fn set(self, index: usize, value: T) {
        self.atomic(index).0.set(value);
    }

    /// Indices into the part are below its end, so they add nothing to the reach.
    #[track_caller]
    pub fn slice(self, range: Range<usize>) -> Self {
        let cells = &self.cells[range.clone()];
        self.accesses.note(range.end);
        Self { cells, ..self }
    }
}

pub struct Atomic<'a, T>(&'a Cell<T>);

impl Atomic<'_, u32> {
    pub fn add(self, value: u32) {
        self.0.update(|old| old.wrapping_add(value));
    }
}

impl Atomic<'_, u64> {
    pub fn add(self, value: u64) {
        self.0.update(|old| old.wrapping_add(value));
    }
}

#[derive(Clone, Copy)]
pub struct Tensor<'a, T, const D: usize> {
    elements: &'a [T],
    shape: [usize; D],
}

impl<T, const D: usize> Tensor<'_, T, D> {
    pub fn shape(&self) -> [usize; D] {
        self.shape
    }
}

impl<T, const D: usize> Index<[usize; D]> for Tensor<'_, T, D> {
    type Output = T;

    #[track_caller]
    fn index(&self, position: [usize; D]) -> &T {
        let (mut offset, mut stride) = (0, 1);
        for (index, len) in position.into_iter().zip(self.shape) {
            assert!(
                index < len,
                "index out of bounds: the len is {len} but the index is {index}"
            );
            (offset, stride) = (offset + index * stride, stride * len);
        }
        &self.elements[offset]
    }
}
