//! Memory that the threads of a block share.

use super::{Cells, InCluster, InShared};
use crate::{Plain, cluster, generator, hardware};

/// The minimum alignment of a shared array, so that it can be read 16 bytes at a time.
const ALIGNMENT: usize = 16;

/// Cells in the block's shared memory, from [`shared!`](crate::shared!) or [`dynamic_shared`]. What they
/// hold before the first `set` is unspecified.
pub type Shared<T> = Cells<'static, T, InShared>;

/// Declares an array in shared memory, like CUDA's `__shared__`: `let tile = shared![f32; 256];`. Each block has its
/// own. A kernel can declare 48 KiB in all.
///
/// Each use of the macro in the source is a separate array, and so is each instance of a generic function that contains
/// it. One use returns the same array every time it runs. Running it again while its previous result is still in use is
/// therefore a build error.
///
/// The length is any constant expression, and may use const parameters: `shared![f32; (W + 2) * (H + 2)]`.
#[macro_export]
macro_rules! shared {
    [$element:ty; $len:expr] => {{
        let (start, len) = ($crate::fixed_shared::<$element, _>(const { $len }, || ()), const { $len });
        // SAFETY: the memory is this site's own, and has that length.
        unsafe { $crate::declare_shared::<$element>(start, len) }
    }};
}

/// # Safety
///
/// `start` and `len` must be those of an array from `fixed_shared`, which is used in no other way.
#[inline(always)]
pub unsafe fn declare_shared<T: Plain>(start: *mut T, len: usize) -> Shared<T> {
    // SAFETY: the caller's promise.
    unsafe { Cells::from_raw_parts(generator::declares(start.cast()).cast(), len) }
}

/// Dynamic shared memory, CUDA's `extern __shared__`: the memory that the launch asked for with `Grid::shared`, as an
/// array of `T`.
///
/// Every call returns the same memory. Use [`split_off`](Cells::split_off) to divide it into arrays of several types.
#[inline(always)]
pub fn dynamic_shared<T: Plain>() -> Shared<T> {
    let (start, bytes) = hardware::dynamic_shared();
    // SAFETY: the launch provides this many bytes, which are aligned, and only ever used through `Shared`.
    unsafe { Shared::<u8>::from_raw_parts(start, bytes).aligned(ALIGNMENT) }
}

impl Shared<u8> {
    /// Skips to the first address that is aligned for `U`, and returns as many elements as fit from there.
    ///
    /// # Safety
    /// The bytes must start at a multiple of `alignment`.
    #[inline(always)]
    unsafe fn aligned<U: Plain>(self, alignment: usize) -> Shared<U> {
        let padding = match align_of::<U>() <= alignment {
            true => 0,
            false => self.start.addr().wrapping_neg() % align_of::<U>(),
        };
        let count = self.len.saturating_sub(padding) / size_of::<U>();
        // SAFETY: the elements are aligned, and within these bytes if there are any.
        unsafe { Cells::from_raw_parts(self.start.wrapping_add(padding).cast(), count) }
    }
}

impl<T: Plain> Shared<T> {
    /// The first `len` elements, and all that is left after them as elements of type `U`. Panics if there
    /// are fewer than `len`.
    #[inline(always)]
    #[track_caller]
    pub fn split_off<U: Plain>(self, len: usize) -> (Self, Shared<U>) {
        let (first, rest) = (self.slice(0..len), self.slice(len..self.len).cast::<u8>());
        // SAFETY: the rest starts where a `T` could.
        (first, unsafe { rest.aligned(align_of::<T>()) })
    }

    /// The 32-bit address of a cell, as instructions that work only on shared memory take it.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn window_address(self, index: usize) -> u32 {
        super::check_index(index, self.len);
        let start: u64;
        // SAFETY: this only computes an address. Passing the array as an operand also tells the optimiser that it
        // escapes.
        unsafe {
            crate::ptx!("cvta.to.shared.u64 {}, {};", out(reg64) start, in(reg64) self.start, options(pure, nomem, nostack));
        }
        start as u32 + (index * size_of::<T>()) as u32
    }

    /// Distributed shared memory, CUDA's `map_shared_rank`: returns the same array in the block of this cluster that
    /// has `rank`. Panics if there is no such block.
    ///
    /// The kernel must have the option `cluster`.
    #[doc(alias("map_shared_rank", "distributed shared memory"))]
    #[inline(always)]
    #[track_caller]
    pub fn in_block(self, rank: usize) -> Cells<'static, T, InCluster> {
        super::check_index(rank, cluster::blocks());
        // SAFETY: every block has the same arrays, and the kernel's entry keeps the cluster's blocks
        // alive until all have ended.
        unsafe {
            Cells::from_raw_parts(
                hardware::in_block(self.start.cast(), rank as u32).cast(),
                self.len,
            )
        }
    }
}
