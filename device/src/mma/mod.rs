//! Matrix products on the tensor cores for one warp, like CUDA's `wmma`. The warp holds small matrices, called
//! fragments, in its registers. A kernel that uses them must have `target = 80` or more.
//!
//! [`Left`] and [`Right`] are the factors of a product, loaded from shared memory with or without a transpose.
//! [`Sums`] accumulate the products, and an [`Accumulator`] is the smallest of those. [`PerRow`] has a value for each
//! of their rows.
//!
//! All 32 threads of a warp must reach each load, multiplication and row reduction together, with the same
//! arguments. A warp that lacks some of them panics.
//!
//! ```no_run
//! # use warpsmith_device::{Shared, Vector, mma::*};
//! /// Two matrices of 16 by 16, whose rows are two vectors each.
//! fn product<T: Half>(a: Shared<Vector<T, 8>>, b: Shared<Vector<T, 8>>) -> Accumulator {
//!     let mut sum = Accumulator::ZERO;
//!     sum.add_product(Left::load(a, 0, 2), Right::load(b, 0, 2));
//!     sum
//! }
//! ```
//!
//! Sums can be changed element by element, reduced along their rows, and multiplied again, all without leaving
//! the registers. This is attention over 16 keys:
//!
//! ```no_run
//! # use warpsmith_device::{Shared, Vector, fast, mma::*};
//! fn attend<T: Half>([q, k, v]: [Shared<Vector<T, 8>>; 3]) -> Accumulator {
//!     let mut scores = Accumulator::ZERO;
//!     scores.add_product(Left::load(q, 0, 2), Right::load_transposed(k, 0, 2));
//!     let scores = scores.map(|row, column, x| if column > row { f32::NEG_INFINITY } else { x });
//!     let weights = scores.zip_rows(scores.reduce_rows(f32::max), |x, max| fast::exp(x - max));
//!
//!     let mut output = Accumulator::ZERO;
//!     output.add_product(weights.to_left(0), Right::load(v, 0, 2));
//!     output.zip_rows(weights.reduce_rows(|a, b| a + b), |x, total| x / total)
//! }
//! ```

mod factors;
pub(crate) mod format;
mod product;
mod rows;
mod sums;

pub use factors::{Left, Right};
pub use format::{Half, round_pair};
pub use rows::PerRow;
pub use sums::{Accumulator, Sums};

use crate::warp;

/// The rows, and the columns, of every fragment.
pub const SIDE: usize = 16;

/// The first of this warp's rows, in a matrix that `WARPS` consecutive warps hold.
#[inline(always)]
fn first_row<const WARPS: usize>() -> usize {
    const { assert!(WARPS > 0, "a matrix needs a warp to hold it") };
    warp::index() % WARPS * SIDE
}

/// The compiler guards a matrix instruction against lanes that have left. This guards it against lanes that the
/// block never had, and costs nothing in a kernel that fixes the size of its blocks.
#[inline(always)]
#[track_caller]
fn check_warp() {
    assert!(
        warp::threads() == warp::LANES,
        "a matrix operation needs all 32 lanes of its warp, but the block's size is not a multiple of 32"
    );
}
