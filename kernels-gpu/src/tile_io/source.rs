//! A matrix in a buffer, which is read eight elements at a time, and is zeros past its edges.

use warpsmith::pipeline;
use warpsmith::prelude::*;

/// The 16-bit elements of a vector in shared memory.
pub const VECTOR: usize = 8;

/// A matrix whose rows follow one another.
#[derive(Clone, Copy)]
pub struct Source<'a, T> {
    elements: &'a [T],
    width: usize,
}

impl<'a, T: Plain + Default> Source<'a, T> {
    /// The matrix that starts at element `start` of a buffer.
    #[inline(always)]
    pub fn new(buffer: &'a [T], start: usize, [height, width]: [usize; 2]) -> Self {
        let elements = &buffer[start..][..height * width];
        Self { elements, width }
    }

    /// The same matrix, if it can be read a vector at a time. An empty one may not even have an address.
    #[inline(always)]
    pub fn aligned(self) -> Option<Aligned<'a, T>> {
        let runs = Runs::new(self.elements)?;
        (self.width.is_multiple_of(VECTOR) && !self.elements.is_empty()).then_some(Aligned {
            runs,
            len: self.elements.len() / VECTOR,
            across: self.width / VECTOR,
        })
    }

    /// Vector number `x` of row `y`, an element at a time.
    #[inline(always)]
    pub fn gather(self, [y, x]: [usize; 2]) -> [T; VECTOR] {
        let start = self.elements.len().min(y * self.width);
        let end = self.elements.len().min(start + self.width);
        let rest = self.elements.get(start + x * VECTOR..end).unwrap_or(&[]);
        let mut vector = [T::default(); VECTOR];
        unrolled!(for i in 0..VECTOR => if let Some(&element) = rest.get(i) {
            vector[i] = element;
        });
        vector
    }
}

/// A [`Source`] whose rows are whole, aligned vectors.
#[derive(Clone, Copy)]
pub struct Aligned<'a, T> {
    runs: Runs<'a, T, VECTOR>,
    len: usize,
    across: usize,
}

impl<T: Plain + Default> Aligned<'_, T> {
    /// Vector number `x` of row `y`.
    #[cfg(feature = "sm80")]
    #[inline(always)]
    pub fn get(self, at: [usize; 2]) -> [T; VECTOR] {
        match self.run(at) {
            Some(run) => self.runs.get(run),
            None => [T::default(); VECTOR],
        }
    }

    /// Starts an asynchronous copy of vector number `x` of row `y`.
    #[inline(always)]
    pub fn copy(self, at: [usize; 2], to: Shared<Vector<T, VECTOR>>, index: usize) {
        pipeline::copy(to, index, self.runs, self.run(at));
    }

    /// The test for a row below the last is also the bounds check, so no other is left.
    #[inline(always)]
    fn run(self, [y, x]: [usize; 2]) -> Option<usize> {
        let run = y * self.across + x;
        ((x < self.across) & (run < self.len)).then_some(run)
    }
}
