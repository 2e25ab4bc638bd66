//! Small matrices that a warp holds in its registers, and multiplies on the tensor cores. A kernel that
//! uses them must have `target = 80` or more.
//!
//! All 32 threads of a warp must reach each load and multiplication together, with the same arguments.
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

use core::marker::PhantomData;

use crate::generator::needs;
use crate::{Plain, Shared, Vector, ptx, unrolled, warp};

/// The rows, and the columns, of every fragment.
pub const SIDE: usize = 16;

/// What the tensor cores multiply: `half::f16` or `half::bf16`.
pub trait Half: Plain + sealed::Format {}

mod sealed {
    pub trait Format {
        const IS_BFLOAT: bool;
    }
}

impl Half for half::f16 {}
impl sealed::Format for half::f16 {
    const IS_BFLOAT: bool = false;
}
impl Half for half::bf16 {}
impl sealed::Format for half::bf16 {
    const IS_BFLOAT: bool = true;
}

macro_rules! factor {
    ($(#[$doc:meta])* $name:ident, $instruction:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<T>([u32; 4], PhantomData<T>);

        impl<T: Half> $name<T> {
            /// Reads a matrix whose row `r` is the two vectors from `first + r * stride` on. An odd
            /// `stride` has no bank conflicts. Panics if a row is out of bounds.
            #[inline(always)]
            #[track_caller]
            pub fn load(cells: Shared<Vector<T, 8>>, first: usize, stride: usize) -> Self {
                needs!(Mma);
                // Each lane names one row of one of the four quarters, which go down and then across.
                let (row, across) = (warp::lane() % SIDE, warp::lane() / SIDE);
                let address = cells.window_address(first + row * stride + across);
                let (a, b, c, d);
                // The optimiser may copy inline PTX into the arms of a branch, but not this barrier.
                warp::sync();
                // SAFETY: each lane's address is that of an aligned vector in shared memory.
                unsafe {
                    ptx!(
                        concat!($instruction, " {{{}, {}, {}, {}}}, [{}];"),
                        out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg32) address,
                        options(nostack)
                    );
                }
                Self([a, b, c, d], PhantomData)
            }
        }
    };
}

factor! {
    /// The left factor of a product, 16 by 16.
    Left, "ldmatrix.sync.aligned.m8n8.x4.shared.b16"
}
factor! {
    /// The right factor of a product, 16 by 16.
    Right, "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16"
}

/// A sum of products, 16 by 16 in `f32`. Each thread holds four pairs of neighbours in a row.
#[derive(Clone, Copy)]
pub struct Accumulator([[f32; 4]; 2]);

impl Accumulator {
    /// The empty sum.
    pub const ZERO: Self = Self([[0.0; 4]; 2]);

    /// Adds the matrix product of `left` and `right`.
    #[inline(always)]
    pub fn add_product<T: Half>(&mut self, left: Left<T>, right: Right<T>) {
        // One instruction makes eight columns.
        unrolled!(for side in 0..2 => {
            let (a, b, sum) = (left.0, &right.0[2 * side..], &mut self.0[side]);
            macro_rules! multiply {
                ($format:literal) => {
                    ptx!(
                        concat!(
                            "mma.sync.aligned.m16n8k16.row.col.f32.", $format, ".", $format, ".f32 ",
                            "{{{0}, {1}, {2}, {3}}}, {{{4}, {5}, {6}, {7}}}, {{{8}, {9}}}, ",
                            "{{{0}, {1}, {2}, {3}}};"
                        ),
                        inout(reg32) sum[0], inout(reg32) sum[1], inout(reg32) sum[2], inout(reg32) sum[3],
                        in(reg32) a[0], in(reg32) a[1], in(reg32) a[2], in(reg32) a[3],
                        in(reg32) b[0], in(reg32) b[1],
                        options(nomem, nostack)
                    )
                };
            }
            // SAFETY: the instruction touches only the warp's registers, and any bits are a valid sum.
            unsafe {
                match T::IS_BFLOAT {
                    true => multiply!("bf16"),
                    false => multiply!("f16"),
                }
            }
        });
    }

    /// Calls `visit` with the row, the first column and the values of each of this thread's pairs.
    #[inline(always)]
    pub fn for_each_pair(self, mut visit: impl FnMut(usize, usize, [f32; 2])) {
        let (row, column) = (warp::lane() / 4, warp::lane() % 4 * 2);
        unrolled!(for pair in 0..4 => {
            let (side, lower) = (pair / 2, pair % 2);
            let values = [self.0[side][2 * lower], self.0[side][2 * lower + 1]];
            visit(row + 8 * lower, column + 8 * side, values);
        });
    }
}
