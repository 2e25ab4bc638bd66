//! Reads a matrix from a buffer. Elements beyond its edges read as zero.
//!
//! An element or a vector is named by its row and its number in that row. Both have 32 bits, since they are computed in
//! the innermost loop of kernels that have no register to spare.

use warpsmith::pipeline;
use warpsmith::prelude::*;

/// The 16-bit elements of a vector in shared memory.
pub const VECTOR: usize = 8;
/// The most rows, and columns, of a matrix.
pub const LONGEST_SIDE: usize = i32::MAX as usize;
/// How far past an edge a kernel may ask for data, in rows.
const OVERHANG: usize = 256;

/// A contiguous, row-major matrix.
#[derive(Clone, Copy)]
pub struct Source<'a, T> {
    elements: &'a [T],
    width: u32,
    /// The same matrix, if it can be read a vector at a time.
    pub aligned: Option<Aligned<'a, T>>,
}

impl<'a, T: Plain + Default> Source<'a, T> {
    /// The matrix that starts at element `start` of a buffer.
    #[inline(always)]
    pub fn new(buffer: &'a [T], start: usize, [height, width]: [usize; 2]) -> Self {
        assert!(
            height.max(width) <= LONGEST_SIDE,
            "a side of a matrix is too long"
        );
        let elements = &buffer[start..][..height * width];
        let aligned = Aligned::new(elements, [height, width]);
        Self {
            elements,
            width: width as u32,
            aligned,
        }
    }

    /// Reads the `N` elements whose rows and columns `at` gives. All the loads are in flight at once.
    #[inline(always)]
    pub fn gather<const N: usize>(self, at: impl Fn(usize) -> [u32; 2]) -> [T; N] {
        let mut elements = [T::default(); N];
        unrolled!(for i in 0..N => {
            let [y, x] = at(i);
            let index = y as usize * self.width as usize + x as usize;
            if (x < self.width) & (index < self.elements.len()) {
                elements[i] = self.elements[index];
            }
        });
        elements
    }
}

/// A [`Source`] whose rows are whole, aligned vectors, and whose vectors can be numbered in 32 bits.
#[derive(Clone, Copy)]
pub struct Aligned<'a, T> {
    source: pipeline::Source<'a, T, VECTOR>,

    across: u32,
}

impl<'a, T: Plain + Default> Aligned<'a, T> {
    #[inline(always)]
    fn new(elements: &'a [T], [height, width]: [usize; 2]) -> Option<Self> {
        let across = (width / VECTOR) as u32;
        let fits = (height + OVERHANG) * across as usize <= u32::MAX as usize;
        let runs = Runs::new(elements)?;
        // An empty matrix has no address to copy zeros from.
        if !width.is_multiple_of(VECTOR) || !fits || runs.is_empty() {
            return None;
        }
        let source = pipeline::Source::new(runs);
        Some(Self { source, across })
    }

    /// Vector number `x` of row `y`.
    #[cfg(feature = "sm80")]
    #[inline(always)]
    pub fn get(self, at: [u32; 2]) -> [T; VECTOR] {
        match self.run(at) {
            Some(run) => self.source.runs().get(run),
            None => [T::default(); VECTOR],
        }
    }

    /// Starts an asynchronous copy of vector number `x` of row `y`.
    #[inline(always)]
    pub fn copy(self, at: [u32; 2], to: Shared<Vector<T, VECTOR>>, index: usize) {
        self.source.copy(to, index, self.run(at));
    }

    /// The index of a vector, or `None` outside the matrix. The test of the row doubles as the bounds check, so the
    /// load needs no other.
    #[inline(always)]
    fn run(self, [y, x]: [u32; 2]) -> Option<usize> {
        let run = y.wrapping_mul(self.across).wrapping_add(x) as usize;
        ((x < self.across) & (run < self.source.runs().len())).then_some(run)
    }
}
