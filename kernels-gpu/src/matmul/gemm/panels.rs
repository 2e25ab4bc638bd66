//! The stages of the sm_80 kernel.
//!
//! A stage of either factor is a column of square panels, each stored as it lies in the buffer. So a transpose
//! changes only where a panel comes from and which `ldmatrix` reads it, and one kernel serves all four layouts.
//! Here a factor's *breadth* is the rows of A or the columns of B, and its *depth* is what the product sums over.

use warpsmith::mma::SIDE;
use warpsmith::prelude::*;

use super::Factor;
use super::factor::{Operand, Stage};
use crate::tile_io::{Source, VECTOR};

/// The threads that fill a stage.
pub const THREADS: usize = 256;
/// The side of a panel, which is also the depth of a stage.
pub const PANEL: usize = 2 * SIDE;
/// The vectors in a row of a panel.
const WIDTH: usize = PANEL / VECTOR;
/// The vectors from one row of a panel to the next. It is odd, so `ldmatrix` has no bank conflicts.
pub const STRIDE: usize = WIDTH + 1;
/// The rows of a stage that the block fills with one vector from each thread.
pub const ROWS_PER_PASS: usize = THREADS / WIDTH;

/// A block's part of one factor, of which each thread moves `PASSES` vectors for a stage.
#[derive(Clone, Copy)]
pub struct Panels<'a, T, const PASSES: usize> {
    source: Source<'a, T>,
    /// Whether the rows in the buffer run along the depth.
    pub is_by_depth: bool,
    /// Where the block's part starts, along the breadth.
    start: usize,
}

impl<'a, T: Factor, const PASSES: usize> Panels<'a, T, PASSES> {
    #[inline(always)]
    pub fn new(
        operand: Operand<'a, T>,
        is_by_depth: bool,
        batch: usize,
        [breadth, depth]: [usize; 2],
        start: usize,
    ) -> Self {
        let size = if is_by_depth {
            [breadth, depth]
        } else {
            [depth, breadth]
        };
        let source = Source::new(operand.elements, batch * operand.batch_stride, size);
        Self {
            source,
            is_by_depth,
            start,
        }
    }

    /// The whole block starts to fill `to` with stage number `step`.
    #[inline(always)]
    pub fn start(self, step: usize, to: Stage<T::Staged>) -> [T::Pending; PASSES] {
        let mut pending = [T::Pending::default(); PASSES];
        match self.source.aligned() {
            Some(from) => unrolled!(for pass in 0..PASSES => {
                pending[pass] = T::start(from, self.origin(step, pass), to, cell(pass));
            }),
            None => unroll!(
                1,
                for pass in 0..PASSES {
                    T::put(self.source.gather(self.origin(step, pass)), to, cell(pass));
                }
            ),
        }
        pending
    }

    /// Stores what [`start`](Self::start) has left in registers.
    #[inline(always)]
    pub fn finish(self, pending: [T::Pending; PASSES], to: Stage<T::Staged>) {
        if self.source.aligned().is_some() {
            unrolled!(for pass in 0..PASSES => T::finish(pending[pass], to, cell(pass)));
        }
    }

    /// The row in the buffer, and the vector in that row, that this thread moves.
    #[inline(always)]
    fn origin(self, step: usize, pass: usize) -> [usize; 2] {
        let [y, x] = own_vector();
        let (breadth, y) = (self.start + y / PANEL * PANEL, y % PANEL);
        let (first, next_pass, next_step) = match self.is_by_depth {
            true => ([breadth + y, x], [ROWS_PER_PASS, 0], [0, WIDTH]),
            false => (
                [y, breadth / VECTOR + x],
                [0, ROWS_PER_PASS / VECTOR],
                [PANEL, 0],
            ),
        };
        [
            first[0] + pass * next_pass[0] + step * next_step[0],
            first[1] + pass * next_pass[1] + step * next_step[1],
        ]
    }
}

/// The row of a stage, and the vector in that row, that this thread fills in its first pass. Eight threads store
/// at once, and their two rows fall in different banks only if they are four apart.
#[inline(always)]
fn own_vector() -> [usize; 2] {
    let thread = thread::index_in_block() % THREADS;
    let row = thread / WIDTH;
    [row / 8 * 8 + row % 2 * 4 + row % 8 / 2, thread % WIDTH]
}

#[inline(always)]
fn cell(pass: usize) -> usize {
    let [y, x] = own_vector();
    (y + pass * ROWS_PER_PASS) * STRIDE + x
}

/// Calls `load` with the first vector of four fragments in one `half` of a stage's depth. They are those from number
/// `first` on along the breadth, which must be even.
#[inline(always)]
pub fn fragments<F>(
    is_by_depth: bool,
    first: usize,
    half: usize,
    load: impl Fn(usize) -> F,
) -> [F; 4] {
    let (down, across) = (SIDE * STRIDE, SIDE / VECTOR);
    let (next, deeper) = if is_by_depth {
        (down, across)
    } else {
        (across, down)
    };
    let (start, panel) = (first * down + half * deeper, PANEL * STRIDE);
    [
        load(start),
        load(start + next),
        load(start + panel),
        load(start + panel + next),
    ]
}
