//! Memory that the threads of a block share.

use core::mem::MaybeUninit;

use crate::Plain;
use crate::hardware::Quad;

/// An array in the block's shared memory, made by [`shared!`](crate::shared!).
///
/// It hands out values and never references, so a race can give a stale value but cannot corrupt
/// anything. What it holds before the first `set` is unspecified. Put a
/// [`block::sync`](crate::block::sync) between one thread's `set` and another's `get`.
#[derive(Clone, Copy)]
pub struct Shared<T, const N: usize>(*mut [T; N]);

impl<T: Plain, const N: usize> Shared<T, N> {
    /// # Safety
    ///
    /// `storage` must be a static in shared memory that is only ever used through `Shared`.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn new(storage: *mut MaybeUninit<[T; N]>) -> Self {
        Self(storage.cast())
    }

    /// The element at `index`. Panics if that is out of bounds.
    #[inline]
    #[track_caller]
    pub fn get(self, index: usize) -> T {
        let mut value = MaybeUninit::<T>::uninit();
        // SAFETY: the index is checked, the copy fills `value`, and any bits are a valid `T`.
        unsafe {
            copy::<T, LOAD>(&raw const (*self.0)[index], value.as_mut_ptr());
            value.assume_init()
        }
    }

    /// Stores `value` at `index`. Panics if that is out of bounds.
    #[inline]
    #[track_caller]
    pub fn set(self, index: usize, value: T) {
        // SAFETY: the index is checked, and no reference to the storage exists.
        unsafe { copy::<T, STORE>(&value, &raw mut (*self.0)[index]) }
    }
}

/// Declares an array in shared memory, one for each block: `let tile = shared![f32; 256];`.
#[macro_export]
macro_rules! shared {
    [$element:ty; $len:expr] => {{
        $crate::shared_static!(__WARPSMITH_SHARED: [$element; $len]);
        // SAFETY: the static is in shared memory, and has no name outside this block.
        unsafe { $crate::Shared::new(&raw mut __WARPSMITH_SHARED) }
    }};
}

const LOAD: bool = true;
const STORE: bool = false;

/// Copies a `T` in the widest pieces that its alignment allows. The shared side is volatile: other
/// threads change it, and the optimiser must not conclude that nobody ever wrote it.
#[inline(always)]
unsafe fn copy<T, const LOADS: bool>(from: *const T, to: *mut T) {
    // SAFETY: each piece is as large as, and no more aligned than, `T`'s alignment.
    unsafe {
        match align_of::<T>() {
            1 => copy_pieces::<T, u8, LOADS>(from, to),
            2 => copy_pieces::<T, u16, LOADS>(from, to),
            4 => copy_pieces::<T, u32, LOADS>(from, to),
            8 => copy_pieces::<T, u64, LOADS>(from, to),
            _ => copy_pieces::<T, Quad, LOADS>(from, to),
        }
    }
}

#[inline(always)]
unsafe fn copy_pieces<T, Piece, const LOADS: bool>(from: *const T, to: *mut T) {
    // `MaybeUninit`, because a piece may cover padding.
    let (from, to) = (
        from.cast::<MaybeUninit<Piece>>(),
        to.cast::<MaybeUninit<Piece>>(),
    );
    for i in 0..size_of::<T>() / size_of::<Piece>() {
        // SAFETY: both point to a `T`, which is a whole number of aligned pieces.
        unsafe {
            if LOADS {
                to.add(i).write(from.add(i).read_volatile());
            } else {
                to.add(i).write_volatile(from.add(i).read());
            }
        }
    }
}
