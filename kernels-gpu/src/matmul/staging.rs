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
/// With [`ASYNC_STAGES`] stages the copies are asynchronous.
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
        Matrix::new(a, [shape.m, shape.k]),
        Matrix::new(b, [shape.k, shape.n]),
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
            if step < steps {
                let ((to_a, to_b), depth) = (stage(slot), step * tile.depth);
                a.copy([row, depth], [tile.rows, tile.depth], to_a, is_async);
                b.copy([depth, column], [tile.depth, tile.columns], to_b, is_async);
            }
            if is_async {
                pipeline::commit();
            }
            slot = if slot < ahead { slot + 1 } else { 0 };
            if step >= ahead {
                let (a, b) = stage(slot);
                multiply(a, b);
            }
        }
    );
}

#[derive(Clone, Copy)]
struct Matrix<'a, T, const N: usize> {
    elements: &'a [T],
    /// The same, if every row is whole aligned vectors.
    runs: Option<Runs<'a, T, N>>,
    height: usize,
    width: usize,
}

impl<'a, T: Plain + Default, const N: usize> Matrix<'a, T, N> {
    #[inline(always)]
    fn new(elements: &'a [T], [height, width]: [usize; 2]) -> Self {
        let runs = Runs::new(elements).filter(|_| width.is_multiple_of(N));
        Self {
            elements,
            runs,
            height,
            width,
        }
    }

    /// The whole block copies the `rows` by `columns` elements from `[top, left]` on.
    #[inline(always)]
    fn copy(
        self,
        [top, left]: [usize; 2],
        [rows, columns]: [usize; 2],
        to: Shared<Vector<T, N>>,
        is_async: bool,
    ) {
        let (thread, stride) = (thread::index_in_block(), to.len() / rows);
        let Some(runs) = self.runs else {
            let to = to.cast::<T>();
            unroll!(
                1,
                for pass in 0..rows * columns / THREADS {
                    let (y, x) = (
                        (pass * THREADS + thread) / columns,
                        (pass * THREADS + thread) % columns,
                    );
                    let value = match top + y < self.height && left + x < self.width {
                        true => self.elements[(top + y) * self.width + left + x],
                        false => T::default(),
                    };
                    to.set(y * stride * N + x, value);
                }
            );
            return;
        };
        let (across, down) = (columns / N, THREADS * N / columns);
        assert!(rows <= MOST_COPIES * down, "the tile is too large");
        let (y, x) = (thread / across, thread % across);
        let first = (top + y) * (self.width / N) + left / N + x;
        unrolled!(for pass in 0..MOST_COPIES => if pass * down < rows {
            let is_inside = top + y + pass * down < self.height && left + x * N < self.width;
            let run = is_inside.then_some(first + pass * down * (self.width / N));
            let index = (y + pass * down) * stride + x;
            match is_async {
                true => pipeline::copy(to, index, runs, run),
                false => to.set(index, run.map_or(Vector::default(), |run| Vector(runs.get(run)))),
            }
        });
    }
}
