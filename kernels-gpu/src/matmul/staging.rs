//! Brings a block's rows of A and columns of B to shared memory, some stages ahead of their use.

use warpsmith::pipeline;
use warpsmith::prelude::*;

use super::{Shape, TileShape};

/// The threads of every kernel here.
pub const THREADS: usize = 256;
/// A stage arrives while the two before it are multiplied. A fourth would not fit on every GPU.
pub const ASYNC_STAGES: usize = 3;
/// The vectors of one factor that a thread copies for a stage, at most.
const MOST_COPIES: usize = 4;

/// The factors of a product.
#[derive(Clone, Copy, Parameter)]
pub struct Factors<'a, T: Plain> {
    pub shape: Shape,
    pub a: &'a [T],
    pub b: &'a [T],
}

/// Calls `multiply` with each stage of A and of B for the tile at `corner`. What lies outside them is zeros.
///
/// With [`ASYNC_STAGES`] stages the copies are asynchronous. Otherwise a stage is loaded into registers before
/// the previous one is multiplied, and stored after that, so its loads are in flight meanwhile.
#[inline(always)]
pub fn for_each_stage<T: Plain + Default, const N: usize>(
    Factors { shape, a, b }: Factors<T>,
    tile: TileShape,
    [row, column]: [usize; 2],
    mut multiply: impl FnMut(Shared<Vector<T, N>>, Shared<Vector<T, N>>),
) {
    let ([a_stride, b_stride], is_async) = (tile.strides::<T>(), tile.stages == ASYNC_STAGES);
    let (a_len, b_len) = (tile.rows * a_stride, tile.depth * b_stride);
    let all = dynamic_shared().slice(0..tile.stages * (a_len + b_len));
    let stage = move |slot: usize| {
        let both = all.slice(slot * (a_len + b_len)..all.len());
        (both.slice(0..a_len), both.slice(a_len..a_len + b_len))
    };
    let (a, b) = (
        Matrix::new(a, [shape.m, shape.k], [tile.rows, tile.depth]),
        Matrix::new(b, [shape.k, shape.n], [tile.depth, tile.columns]),
    );

    let (steps, ahead, mut slot) = (shape.k.div_ceil(tile.depth), tile.stages - 1, 0);
    unroll!(
        1,
        for step in 0..steps + ahead {
            if is_async {
                pipeline::wait::<{ ASYNC_STAGES - 2 }>();
            }
            // The oldest stage is now whole, and nobody still reads the one that is filled next.
            block::sync();
            let ((to_a, to_b), depth) = (stage(slot), step * tile.depth);
            let loaded = (!is_async).then(
                #[inline(always)]
                || (a.load([row, depth]), b.load([depth, column])),
            );
            if is_async {
                if step < steps {
                    a.copy([row, depth], to_a);
                    b.copy([depth, column], to_b);
                }
                pipeline::commit();
            }
            slot = if slot < ahead { slot + 1 } else { 0 };
            if step >= ahead {
                let (a, b) = stage(slot);
                multiply(a, b);
            }
            if let Some((of_a, of_b)) = loaded {
                a.store(of_a, to_a);
                b.store(of_b, to_b);
            }
        }
    );
}

/// A factor, and the size of the part of it that a stage holds.
#[derive(Clone, Copy)]
struct Matrix<'a, T, const N: usize> {
    elements: &'a [T],
    /// The elements as vectors, if every row consists of whole, aligned vectors.
    runs: Option<Runs<'a, T, N>>,
    height: usize,
    width: usize,
    rows: usize,
    columns: usize,
}

impl<'a, T: Plain + Default, const N: usize> Matrix<'a, T, N> {
    #[inline(always)]
    fn new(elements: &'a [T], [height, width]: [usize; 2], [rows, columns]: [usize; 2]) -> Self {
        let runs = Runs::new(elements).filter(|_| width.is_multiple_of(N));
        Self {
            elements,
            runs,
            height,
            width,
            rows,
            columns,
        }
    }

    /// Calls `visit` with the number of each vector that this thread moves, and its row and place in the stage.
    #[inline(always)]
    fn for_each_vector(self, mut visit: impl FnMut(usize, usize, usize)) {
        let (across, down) = (self.columns / N, THREADS * N / self.columns);
        assert!(self.rows <= MOST_COPIES * down, "the tile is too large");
        let thread = thread::index_in_block();
        unrolled!(for pass in 0..MOST_COPIES => if pass * down < self.rows {
            visit(pass, thread / across + pass * down, thread % across);
        });
    }

    /// The number of the run at row `y` and vector `x` of the stage, unless that is outside the matrix.
    #[inline(always)]
    fn run(self, [top, left]: [usize; 2], y: usize, x: usize) -> Option<usize> {
        (top + y < self.height && left + x * N < self.width)
            .then_some((top + y) * (self.width / N) + left / N + x)
    }

    #[inline(always)]
    fn element(self, row: usize, column: usize) -> T {
        match row < self.height && column < self.width {
            true => self.elements[row * self.width + column],
            false => T::default(),
        }
    }

    /// This thread's vectors of the stage whose corner is `[top, left]`.
    #[inline(always)]
    fn load(self, [top, left]: [usize; 2]) -> [Vector<T, N>; MOST_COPIES] {
        let mut vectors = [Vector::default(); MOST_COPIES];
        match self.runs {
            Some(runs) => self.for_each_vector(
                #[inline(always)]
                |pass, y, x| {
                    if let Some(run) = self.run([top, left], y, x) {
                        vectors[pass] = Vector(runs.get(run));
                    }
                },
            ),
            None => self.for_each_vector(
                #[inline(always)]
                |pass, y, x| {
                    unrolled!(for k in 0..N => vectors[pass].0[k] = self.element(top + y, left + x * N + k));
                },
            ),
        }
        vectors
    }

    #[inline(always)]
    fn store(self, vectors: [Vector<T, N>; MOST_COPIES], to: Shared<Vector<T, N>>) {
        self.for_each_vector(
            #[inline(always)]
            |pass, y, x| to.set(y * (to.len() / self.rows) + x, vectors[pass]),
        );
    }

    /// The whole block starts to copy the stage whose corner is `[top, left]`.
    #[inline(always)]
    fn copy(self, [top, left]: [usize; 2], to: Shared<Vector<T, N>>) {
        let (thread, stride) = (thread::index_in_block(), to.len() / self.rows);
        let Some(runs) = self.runs else {
            let to = to.cast::<T>();
            unroll!(
                1,
                for pass in 0..self.rows * self.columns / THREADS {
                    let index = pass * THREADS + thread;
                    let (y, x) = (index / self.columns, index % self.columns);
                    to.set(y * stride * N + x, self.element(top + y, left + x));
                }
            );
            return;
        };
        self.for_each_vector(
            #[inline(always)]
            |_, y, x| pipeline::copy(to, y * stride + x, runs, self.run([top, left], y, x)),
        );
    }
}
