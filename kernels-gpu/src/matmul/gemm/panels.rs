//! The stages of the sm_80 kernel.
//!
//! A stage of either factor is a column of square panels, each stored as it lies in the buffer. So a transpose
//! changes only where a panel comes from and which `ldmatrix` reads it, and one kernel serves all four layouts.
//! Here a factor's *breadth* is the rows of A or the columns of B, and its *depth* is what the product sums over.

use warpsmith::mma::SIDE;
use warpsmith::prelude::*;

use super::Factor;
use super::factor::{Operand, Stage};
use crate::tile_io::{Aligned, Source, VECTOR};

/// The threads that fill a stage.
pub const THREADS: usize = 256;
/// The side of a panel, which is also the depth of a stage.
pub const PANEL: usize = 2 * SIDE;
/// The vectors in a row of a panel.
const WIDTH: usize = PANEL / VECTOR;
/// The vectors from one row of a panel to the next. It is odd, so `ldmatrix` has no bank conflicts.
pub const STRIDE: usize = WIDTH + 1;
/// The rows of a stage that the block fills with one vector from each thread.
const ROWS_PER_PASS: usize = THREADS / WIDTH;
const PASS: usize = ROWS_PER_PASS * STRIDE;
/// The vectors that a thread moves for a stage of the broader factor.
const MOST_PASSES: usize = 4;
/// The single elements that a thread loads before it stores any.
const IN_FLIGHT: usize = 16;

/// A block's part of one factor, which is `BREADTH` wide, read from `source`.
#[derive(Clone, Copy)]
pub struct Panels<S, const BREADTH: usize> {
    source: S,
    /// Whether the rows in the buffer run along the depth.
    pub is_by_depth: bool,
    /// Where the block's part starts, along the breadth.
    start: u32,
}

impl<S, const BREADTH: usize> Panels<S, BREADTH> {
    /// Where row `y` of stage number `step` starts in the buffer, as a row and a column.
    #[inline(always)]
    fn origin(&self, step: u32, y: usize) -> [u32; 2] {
        let (breadth, depth) = (self.start + (y / PANEL * PANEL) as u32, step * PANEL as u32);
        let [row, column] = if self.is_by_depth {
            [breadth, depth]
        } else {
            [depth, breadth]
        };
        [row + (y % PANEL) as u32, column]
    }
}

impl<'a, T: Factor, const BREADTH: usize> Panels<Source<'a, T>, BREADTH> {
    #[inline(always)]
    pub fn new(
        operand: Operand<'a, T>,
        is_by_depth: bool,
        batch: usize,
        [breadth, depth]: [usize; 2],
        start: u32,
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

    /// These panels for vector loads, or `None` if the matrix is not aligned for them.
    #[inline(always)]
    pub fn aligned(self) -> Option<Panels<Aligned<'a, T>, BREADTH>> {
        let Self {
            is_by_depth, start, ..
        } = self;
        Some(Panels {
            source: self.source.aligned?,
            is_by_depth,
            start,
        })
    }

    /// The whole block fills `to` with stage number `step`, an element at a time. A warp moves a row at once.
    #[inline(always)]
    pub fn fill(self, step: u32, to: Stage<T::Staged>) {
        const WARPS: usize = THREADS / PANEL;
        let (to, x) = (to.cast(), warp::lane());
        unroll!(
            1,
            for round in 0..BREADTH / WARPS / IN_FLIGHT {
                let y = |i: usize| (round * IN_FLIGHT + i) * WARPS + warp::index() % WARPS;
                let elements: [T; IN_FLIGHT] = self.source.gather(
                    #[inline(always)]
                    |i| {
                        let [row, column] = self.origin(step, y(i));
                        [row, column + x as u32]
                    },
                );
                unrolled!(for i in 0..IN_FLIGHT => to.set(y(i) * STRIDE * VECTOR + x, elements[i].staged()));
            }
        );
    }
}

impl<T: Factor, const BREADTH: usize> Panels<Aligned<'_, T>, BREADTH> {
    /// The whole block starts to fill `to` with stage number `step`.
    #[inline(always)]
    pub fn start(self, step: u32, to: Stage<T::Staged>) -> [T::Pending; MOST_PASSES] {
        const { assert!(BREADTH <= MOST_PASSES * ROWS_PER_PASS) };
        let [y, x] = own_vector();
        let [row, column] = self.origin(step, y);
        let first = [row, column / VECTOR as u32 + x as u32];
        let next = if self.is_by_depth {
            [ROWS_PER_PASS, 0]
        } else {
            [0, ROWS_PER_PASS / VECTOR]
        };
        let mut pending = [T::Pending::default(); MOST_PASSES];
        unrolled!(for pass in 0..MOST_PASSES => if pass * ROWS_PER_PASS < BREADTH {
            let at = [first[0] + (pass * next[0]) as u32, first[1] + (pass * next[1]) as u32];
            pending[pass] = T::start(self.source, at, own_cells(to), pass * PASS);
        });
        pending
    }

    /// Stores what [`start`](Self::start) has left in registers.
    #[inline(always)]
    pub fn finish(self, pending: [T::Pending; MOST_PASSES], to: Stage<T::Staged>) {
        unrolled!(for pass in 0..MOST_PASSES => if pass * ROWS_PER_PASS < BREADTH {
            T::finish(pending[pass], own_cells(to), pass * PASS);
        });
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

/// This thread's cells of a stage, which are [`PASS`] apart. Its stores then differ by constants, and share a register.
#[inline(always)]
fn own_cells<H: Plain>(stage: Stage<H>) -> Stage<H> {
    let [y, x] = own_vector();
    let first = y * STRIDE + x;
    stage.slice(first..first + stage.len() - PASS + 1)
}

/// Loads four fragments from one `half` of a stage's depth: those from number `first` on along the breadth, which must
/// be even. `load` takes cells, a first vector and a stride, as the loads of `mma` do.
#[inline(always)]
pub fn fragments<H: Plain, F>(
    stage: Stage<H>,
    is_by_depth: bool,
    [first, half]: [usize; 2],
    load: impl Fn(Stage<H>, usize, usize) -> F,
) -> [F; 4] {
    let (down, across, panel) = (SIDE * STRIDE, SIDE / VECTOR, PANEL * STRIDE);
    let (next, deeper) = if is_by_depth {
        (down, across)
    } else {
        (across, down)
    };
    let (cells, start) = (
        stage.slice(first * down..first * down + 2 * panel),
        half * deeper,
    );
    [
        load(cells, start, STRIDE),
        load(cells, start + next, STRIDE),
        load(cells, start + panel, STRIDE),
        load(cells, start + panel + next, STRIDE),
    ]
}
