//! A sum that does not depend on the order of its terms.

use crate::parameter::{Packed, Parameter};
use crate::{Cells, Layout, Place, Plain};

/// 2^64, the number of steps in a unit.
const STEPS: f64 = (1u128 << 64) as f64;

/// A bin that any thread can add to, with [`Cells::add`]. Its bits are the same for any order of the
/// terms, and so for any shape of launch.
///
/// It is a fixed-point number: each term is cut to a multiple of 2⁻⁶⁴, and the sum must stay between
/// ±2⁶³. Zeroed memory is an empty tally.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Tally(i128);

impl Tally {
    /// The sum, to the nearest `f64`.
    pub fn value(self) -> f64 {
        self.0 as f64 / STEPS
    }
}

impl<P: Place> Cells<'_, Tally, P> {
    /// Adds `term` to the tally at `index`, atomically.
    ///
    /// # Panics
    ///
    /// If the index is out of bounds, or if the term or the sum is NaN or beyond ±2⁶³.
    #[inline]
    #[track_caller]
    pub fn add(self, index: usize, term: f64) {
        assert!(
            term.abs() < 0.5 * STEPS,
            "a tally takes terms between -2^63 and 2^63"
        );
        // In two halves, since the GPU has no conversion to 128 bits. The subtraction is exact.
        let whole = term.abs() as u64;
        let steps =
            i128::from(whole) << 64 | i128::from(((term.abs() - whole as f64) * STEPS) as u64);
        self.merge(index, Tally(if term < 0.0 { -steps } else { steps }));
    }

    /// Adds a whole tally, such as a block's own in shared memory. Otherwise as [`add`](Self::add).
    #[inline]
    #[track_caller]
    pub fn merge(self, index: usize, Tally(steps): Tally) {
        crate::cells::check_index(index, self.len());
        let halves = self.slice(index..index + 1).cast::<u64>();
        let (_, carry) = halves
            .atomic(0)
            .add(steps as u64)
            .overflowing_add(steps as u64);
        let high = (steps >> 64) + i128::from(carry);
        if high != 0 {
            let sum = i128::from(halves.atomic(1).add(high as u64) as i64) + high;
            assert!(i64::try_from(sum).is_ok(), "a tally went beyond 2^63");
        }
    }
}

// SAFETY: it is an integer.
unsafe impl Plain for Tally {
    const PADDED: bool = false;

    #[inline(always)]
    unsafe fn write_fields(self, to: *mut u8) {
        // SAFETY: the caller gives room for it.
        unsafe { self.0.write_fields(to) }
    }
}

// SAFETY: the slot has its own bytes.
unsafe impl Parameter for Tally {
    const LAYOUT: Layout = Layout::of::<Self>("tally");
    crate::by_value!(Packed<Self>);
}
