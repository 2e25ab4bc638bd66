//! Where the positions of a box are in memory.

use core::array::from_fn;

use crate::cells::check_index;
use crate::generator::launcher_checked;
use crate::parameter::kind::Misfit;

/// The longest step for which [`Frame::clamped`] caps a position at [`FAR`].
const SHORT_STEP: usize = 1 << 15;
const FAR: usize = (1 << 31) - SHORT_STEP - 1;

/// A shape, and the distance in elements between neighbours along each axis.
///
/// A method that derives a new frame also returns the offset of that frame's start. The new frame never reaches an
/// element outside the old one.
#[derive(Clone, Copy)]
pub struct Frame<const D: usize> {
    pub shape: [usize; D],
    pub strides: [usize; D],
}

impl<const D: usize> Frame<D> {
    /// With no gaps, and x counting fastest.
    #[inline(always)]
    pub fn dense(shape: [usize; D]) -> Self {
        // A stride can overflow only if the box is empty, and then it is never used.
        let strides = from_fn(|k| shape[..k].iter().copied().fold(1, usize::wrapping_mul));
        Self { shape, strides }
    }

    #[inline(always)]
    pub fn contains(&self, position: [usize; D]) -> bool {
        (0..D).all(|k| position[k] < self.shape[k])
    }

    /// The offset of a position. Panics unless each of its indices is in bounds.
    #[inline(always)]
    #[track_caller]
    pub fn offset(&self, position: [usize; D]) -> usize {
        for (index, extent) in position.into_iter().zip(self.shape) {
            check_index(index, extent);
        }
        strided_offset(self.strides, position)
    }

    /// The offset of the position in the box that is nearest to `position + step`. Panics if there is none.
    #[inline(always)]
    #[track_caller]
    pub fn clamped(&self, position: [usize; D], step: [isize; D]) -> usize {
        for extent in self.shape {
            check_index(0, extent);
        }
        let nearest = from_fn(|k| {
            let last = self.shape[k] - 1;
            let is_short = (step[k].unsigned_abs() <= SHORT_STEP) & (last <= FAR - SHORT_STEP);
            let is_known = launcher_checked(position[k] < 1 << 31);
            // A short step from `FAR` or beyond stays past the end. So 32 bits are enough even for a position that comes
            // from a float or from memory.
            let start = match !is_known && launcher_checked(is_short) {
                true => position[k].min(FAR),
                false => position[k],
            };
            // The compiler narrows this arm to three instructions.
            if is_known || start < 1 << 31 {
                let moved = start.cast_signed().saturating_add(step[k]);
                return moved.max(0).cast_unsigned().min(last);
            }
            match position[k].checked_add_signed(step[k]) {
                Some(moved) if moved < last => moved,
                None if step[k] < 0 => 0,
                _ => last,
            }
        });
        strided_offset(self.strides, nearest)
    }

    /// The offset of `position + step`, where each axis is a ring. Panics unless `position` is in bounds.
    #[inline(always)]
    #[track_caller]
    pub fn periodic(&self, position: [usize; D], step: [isize; D]) -> usize {
        self.offset(position);
        let wrapped = from_fn(|k| around(position[k], step[k], self.shape[k]));
        strided_offset(self.strides, wrapped)
    }

    #[inline(always)]
    #[track_caller]
    pub fn window(self, corner: [usize; D], shape: [usize; D]) -> (usize, Self) {
        let fits = |k: usize| corner[k] <= self.shape[k] && shape[k] <= self.shape[k] - corner[k];
        assert!((0..D).all(fits), "the window is outside the tensor");
        (strided_offset(self.strides, corner), Self { shape, ..self })
    }

    /// `E` is one less than `D`.
    #[inline(always)]
    #[track_caller]
    pub fn select<const E: usize>(self, axis: usize, index: usize) -> (usize, Frame<E>) {
        check_index(index, self.shape[axis]);
        let others = |all: [usize; D]| from_fn(|k| if k < axis { all[k] } else { all[k + 1] });
        let (shape, strides) = (others(self.shape), others(self.strides));
        (
            index.wrapping_mul(self.strides[axis]),
            Frame { shape, strides },
        )
    }

    #[inline(always)]
    #[track_caller]
    pub fn permuted(self, axes: [usize; D]) -> Self {
        assert!(
            (0..D).all(|axis| (0..D).any(|k| axes[k] == axis)),
            "each axis must be named once"
        );
        Self {
            shape: from_fn(|k| self.shape[axes[k]]),
            strides: from_fn(|k| self.strides[axes[k]]),
        }
    }

    #[inline(always)]
    #[track_caller]
    pub fn step_by(self, steps: [usize; D]) -> Self {
        assert!((0..D).all(|k| steps[k] > 0), "a step must be above 0");
        Self {
            shape: from_fn(|k| self.shape[k].div_ceil(steps[k])),
            // A stride can overflow only if its axis is left with the single index 0.
            strides: from_fn(|k| self.strides[k].wrapping_mul(steps[k])),
        }
    }
}

/// `(index + step) mod extent`, for an index below the extent. Only a step that is longer than the ring is divided.
#[inline(always)]
fn around(index: usize, step: isize, extent: usize) -> usize {
    // An extent is below 2^63, so a sum that is negative wraps to beyond it, and a positive one does not wrap.
    let moved = index.wrapping_add_signed(step);
    if moved < extent {
        return moved;
    }
    let once = if step < 0 {
        moved.wrapping_add(extent)
    } else {
        moved - extent
    };
    let wrapped = match step {
        1 => 0,
        -1 => extent - 1,
        _ if once < extent => once,
        _ if step < 0 => extent - 1 - !moved % extent,
        _ => moved % extent,
    };
    // This changes nothing, but shows the compiler that every arm fits where the extent does.
    wrapped.min(extent - 1)
}

#[inline(always)]
pub fn dense_offset<const D: usize>(shape: [usize; D], position: [usize; D]) -> usize {
    (0..D)
        .rev()
        .fold(0, |offset, k| offset * shape[k] + position[k])
}

#[inline(always)]
pub fn strided_offset<const D: usize>(strides: [usize; D], position: [usize; D]) -> usize {
    (0..D)
        .map(|k| position[k].wrapping_mul(strides[k]))
        .fold(0, usize::wrapping_add)
}

/// Checks that `copies` boxes of this shape fill a buffer of `len` elements exactly.
#[inline]
pub fn check_dense<const D: usize>(
    shape: [usize; D],
    copies: usize,
    len: usize,
) -> Result<(), Misfit> {
    check_extents(shape)?;
    match shape.iter().fold(copies as u128, |cells, &extent| {
        cells.saturating_mul(extent as u128)
    }) {
        cells if cells == len as u128 => Ok(()),
        cells => Err(Misfit::Needs(cells)),
    }
}

/// Every position must be within the buffer.
#[inline]
pub fn check_strided<const D: usize>(
    shape: [usize; D],
    strides: [usize; D],
    len: usize,
) -> Result<(), Misfit> {
    check_extents(shape)?;
    let reaches = (0..D).map(|k| shape[k].saturating_sub(1) as u128 * strides[k] as u128);
    match reaches.fold(1, u128::saturating_add) {
        needed if needed <= len as u128 || shape.contains(&0) => Ok(()),
        needed => Err(Misfit::Needs(needed)),
    }
}

/// Checks that each extent is below 2^63. A walk adds a stride to a position, and that sum must not overflow even if
/// the box is empty.
#[inline]
fn check_extents<const D: usize>(shape: [usize; D]) -> Result<(), Misfit> {
    match shape.iter().all(|&extent| extent <= isize::MAX as usize) {
        true => Ok(()),
        false => Err(Misfit::Breaks("an extent must be below 2^63")),
    }
}
