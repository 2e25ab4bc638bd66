//! Loads and stores of memory that other threads may change.

use core::mem::MaybeUninit;

use crate::generator::cell;
use crate::hardware::Quad;

/// # Safety
///
/// `from` must be aligned and valid, and any bits must be a valid `T`.
#[inline(always)]
pub unsafe fn load<T: Copy>(from: *const T) -> T {
    let mut value = MaybeUninit::<T>::uninit();
    // SAFETY: the copy fills `value`, and any bits are a valid `T`.
    unsafe {
        copy::<T, LOAD>(from, value.as_mut_ptr());
        value.assume_init()
    }
}

/// # Safety
///
/// `to` must be aligned and valid, and no reference to it may exist.
#[inline(always)]
pub unsafe fn store<T: Copy>(to: *mut T, value: T) {
    // SAFETY: the caller's promise.
    unsafe { copy::<T, STORE>(&value, to) }
}

const LOAD: bool = true;
const STORE: bool = false;

/// Copies a `T` in the widest pieces that its alignment allows. The accesses to the cell are volatile, because other
/// threads write it: the optimiser must not conclude that it was never written.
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
                to.add(i).write(cell(from.add(i)).read_volatile());
            } else {
                cell(to.add(i)).write_volatile(from.add(i).read());
            }
        }
    }
}
