//! The factors of a product, and their loads from shared memory.

use core::marker::PhantomData;

use super::{Half, SIDE, check_warp, first_row};
use crate::cells::check_index;
use crate::generator::needs;
use crate::{Shared, Vector, ptx, warp};

/// The elements of a vector, and the side of the four quarters that one `ldmatrix` reads.
const QUARTER: usize = SIDE / 2;

/// The left factor of a product: 16 columns, and 16 rows for each of the `WARPS` consecutive warps that hold it.
///
/// It is loaded from shared memory, or made by [`Sums::to_left`](super::Sums::to_left).
#[doc(alias = "matrix_a")]
#[derive(Clone, Copy)]
pub struct Left<T, const WARPS: usize = 1>(pub(crate) [u32; 4], pub(crate) PhantomData<T>);

/// The right factor of a product, 16 by 16.
#[doc(alias = "matrix_b")]
#[derive(Clone, Copy)]
pub struct Right<T>(pub(super) [u32; 4], PhantomData<T>);

impl<T: Half, const WARPS: usize> Left<T, WARPS> {
    /// Reads a matrix whose row `r` is the two vectors from `first + r * stride` on. An odd `stride` has no bank
    /// conflicts. Panics if a row is out of bounds.
    #[doc(alias("ldmatrix", "load_matrix_sync"))]
    #[inline(always)]
    #[track_caller]
    pub fn load(cells: Shared<Vector<T, 8>>, first: usize, stride: usize) -> Self {
        let own = first_row::<WARPS>() * stride + down_first(stride);
        Self(load_quarters::<T, false>(cells, first, own), PhantomData)
    }

    /// Reads a matrix whose column `c` is the vectors from `first + c * stride` on. Otherwise as [`load`](Self::load).
    #[inline(always)]
    #[track_caller]
    pub fn load_transposed(cells: Shared<Vector<T, 8>>, first: usize, stride: usize) -> Self {
        let own = first_row::<WARPS>() / QUARTER + across_first(stride);
        Self(load_quarters::<T, true>(cells, first, own), PhantomData)
    }
}

// The tensor cores take a right factor by columns, so it is the plain load that transposes.
impl<T: Half> Right<T> {
    /// Reads a matrix whose row `r` is the two vectors from `first + r * stride` on. An odd `stride` has no bank
    /// conflicts. Panics if a row is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn load(cells: Shared<Vector<T, 8>>, first: usize, stride: usize) -> Self {
        let own = down_first(stride);
        Self(load_quarters::<T, true>(cells, first, own), PhantomData)
    }

    /// Reads a matrix whose column `c` is the two vectors from `first + c * stride` on. Otherwise as
    /// [`load`](Self::load).
    #[inline(always)]
    #[track_caller]
    pub fn load_transposed(cells: Shared<Vector<T, 8>>, first: usize, stride: usize) -> Self {
        let own = across_first(stride);
        Self(load_quarters::<T, false>(cells, first, own), PhantomData)
    }
}

/// The index of the vector whose address this lane gives to `ldmatrix`, when the four 8 by 8 quarters are read down and
/// then across.
#[inline(always)]
fn down_first(stride: usize) -> usize {
    warp::lane() % SIDE * stride + warp::lane() / SIDE
}

/// The index of the vector whose address this lane gives to `ldmatrix`, when the quarters are read across and then
/// down.
#[inline(always)]
fn across_first(stride: usize) -> usize {
    let (quarter, row) = (warp::lane() / QUARTER, warp::lane() % QUARTER);
    (quarter / 2 * QUARTER + row) * stride + quarter % 2
}

/// Each lane names one row of one quarter, at `first + own`, and gets two elements of each quarter.
#[inline(always)]
#[track_caller]
fn load_quarters<T: Half, const TRANSPOSES: bool>(
    cells: Shared<Vector<T, 8>>,
    first: usize,
    own: usize,
) -> [u32; 4] {
    needs!(Mma);
    check_warp();
    check_index(first + own, cells.len());
    let mut start = cells.window_address(own);
    // Hide `start` from LLVM, so that it cannot reassociate the sum below. A constant `first` then becomes the
    // instruction's immediate offset, and several loads share one address register.
    // SAFETY: it changes nothing.
    unsafe { ptx!("mov.b32 {0}, {0};", inout(reg32) start, options(pure, nomem, nostack)) };
    let address = start.wrapping_add((first as u32).wrapping_mul(size_of::<Vector<T, 8>>() as u32));
    let (a, b, c, d);
    macro_rules! load {
        ($modifier:literal) => {
            ptx!(
                concat!("ldmatrix.sync.aligned.m8n8.x4", $modifier, ".shared.b16 {{{}, {}, {}, {}}}, [{}];"),
                out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg32) address,
                options(nostack)
            )
        };
    }
    // The optimiser may copy inline PTX into the arms of a branch, but not this barrier.
    warp::sync();
    // SAFETY: each lane's address is that of an aligned vector in shared memory.
    unsafe {
        match TRANSPOSES {
            true => load!(".trans"),
            false => load!(""),
        }
    }
    [a, b, c, d]
}
