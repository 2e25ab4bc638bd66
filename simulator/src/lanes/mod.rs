//! A warp's 32 threads side by side: `registers` stores them, `vector` computes on them, and
//! `dispatch` picks the CPU's vector instructions at run time.

pub mod dispatch;
mod registers;
pub mod vector;

pub use registers::{Cell, Lane, ROW_BYTES, RegisterFile, Registers, Slot};

/// A bit mask of a warp's lanes.
pub type Mask = u32;
pub const ALL: Mask = !0;

/// One value for each lane.
pub type Row<T> = [T; 32];

/// The lanes of a mask, lowest first.
#[inline(always)]
pub fn each(mut lanes: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then(|| first(lanes));
        lanes &= lanes.wrapping_sub(1);
        lane
    })
}

/// The lowest lane of a mask that is not empty.
#[inline(always)]
pub fn first(lanes: Mask) -> usize {
    lanes.trailing_zeros() as usize % 32
}

#[inline(always)]
pub fn has(lanes: Mask, lane: usize) -> bool {
    lanes & 1 << lane != 0
}

/// The lanes for which `test` holds. It is called for all 32, so that the loop can be vectorised.
#[inline(always)]
pub fn mask_where(test: impl Fn(usize) -> bool) -> Mask {
    let mut mask = 0;
    for lane in 0..32 {
        mask |= u32::from(test(lane)) << lane;
    }
    mask
}

/// `chosen` in `lanes`, and `other` in the rest.
#[inline(always)]
pub fn blend<C: Cell>(lanes: Mask, chosen: &Row<C>, other: &Row<C>) -> Row<C> {
    // An `if` would become a choice between addresses, and then a slow gather.
    row_of(|lane| other[lane] ^ (other[lane] ^ chosen[lane]) & C::splat(has(lanes, lane)))
}

/// `array::from_fn`, but certain to be inlined and so compiled for the caller's CPU features.
#[inline(always)]
pub fn row_of<T: Copy + Default>(mut value: impl FnMut(usize) -> T) -> Row<T> {
    let mut row = [T::default(); 32];
    for (lane, cell) in row.iter_mut().enumerate() {
        *cell = value(lane);
    }
    row
}
