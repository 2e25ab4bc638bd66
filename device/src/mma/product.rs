//! The products that one warp makes.

use super::{Accumulator, Half, Left, Right, Sums, check_warp};
use crate::generator::needs;
use crate::{ptx, unrolled};

impl Accumulator {
    /// Adds the matrix product of `left` and `right`.
    #[doc(alias = "mma_sync")]
    #[inline(always)]
    #[track_caller]
    pub fn add_product<T: Half>(&mut self, left: Left<T>, right: Right<T>) {
        self.add_product_at(0, left, right);
    }
}

impl<const N: usize> Sums<N> {
    /// Adds the matrix product of `left` and `right` to the 16 columns from `16 * fragment` on. Panics unless
    /// `fragment` is below `N`.
    ///
    /// The sums stay in registers only if `fragment` is a constant, as it is in [`unrolled!`](crate::unrolled!).
    #[inline(always)]
    #[track_caller]
    pub fn add_product_at<T: Half>(&mut self, fragment: usize, left: Left<T>, right: Right<T>) {
        needs!(Mma);
        check_warp();
        let sums = &mut self.0[fragment];
        // One instruction makes eight columns.
        unrolled!(for side in 0..2 => {
            let (a, b, sum) = (left.0, &right.0[2 * side..], &mut sums[4 * side..]);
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
}
