//! A sum that does not depend on the order of its terms.

use super::tiny;
use crate::parameter::{Packed, Parameter};
use crate::{Cells, Layout, Place, Plain, Shared, block, thread, unrolled};

/// The fixed-point scale: a tally counts in steps of 2^-64.
const STEPS: f64 = (1u128 << 64) as f64;

/// A reproducible sum of floats, such as a bin of a weighted histogram. Any thread can add to it with [`Cells::add`].
/// The result has the same bits for any order of the terms, and so for any grid.
///
/// A tally takes 40 bytes, and zeroed memory is an empty tally. It keeps at least 44 bits of its largest term. A term
/// or a sum beyond ±2⁶³ panics. Adding can be slower for an `f64` below 2⁻²⁰, or an `f32` below 2⁻⁴⁰.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Tally {
    /// The low and the high half of the sum of the ordinary terms, in steps of 2⁻⁶⁴.
    steps: [u64; 2],
    tiny: tiny::Words,
}

impl Tally {
    /// The sum, as an `f64`.
    #[inline]
    pub fn value(self) -> f64 {
        self.steps() as f64 / STEPS + tiny::value(self.tiny)
    }

    /// Compares the words one by one, because `==` on an array would put it on the stack.
    #[inline]
    fn is_empty(self) -> bool {
        let [a, b, c] = self.tiny;
        self.steps() == 0 && a | b | c == 0
    }

    #[inline]
    fn steps(self) -> i128 {
        i128::from(self.steps[1] as i64) << 64 | i128::from(self.steps[0])
    }
}

/// A type that can be added to a [`Tally`]: `f32` or `f64`. Adding an `f32` needs no `f64` arithmetic, which is slow on
/// most GPUs.
pub trait Term: Copy {
    #[doc(hidden)]
    #[track_caller]
    fn to_tally(self) -> Tally;
}

macro_rules! terms {
    ($($float:ty: $least:expr),*) => {$(
        impl Term for $float {
            #[inline(always)]
            fn to_tally(self) -> Tally {
                let (size, unit) = (self.abs(), STEPS as Self);
                assert!(size < 0.5 * unit, "a tally takes terms between -2^63 and 2^63");
                if size < $least && (size * unit) as u64 as Self != size * unit {
                    return Tally { steps: [0; 2], tiny: tiny::of(self.into()) };
                }
                // In two halves, since the GPU has no conversion to 128 bits. The subtraction is exact.
                let whole = size as u64;
                let steps = i128::from(whole) << 64 | i128::from(((size - whole as Self) * unit) as u64);
                let steps = if self < 0.0 { -steps } else { steps };
                Tally { steps: [steps as u64, (steps >> 64) as u64], tiny: [0; 3] }
            }
        }
    )*};
}

// The thresholds for tiny terms. At or above them, the fixed-point sum keeps every bit of an `f32`, and 45 bits of an
// `f64`.
terms!(f32: (tiny::LIMIT * tiny::LIMIT) as f32, f64: tiny::LIMIT);

impl Cells<'_, Tally> {
    /// Privatises a histogram: `body` adds to the block's own copy of the tallies, in the shared array `room`, and that
    /// copy is then merged into these cells. The result has the same bits as adding directly, but far fewer threads
    /// contend for each bin.
    ///
    /// ```
    /// # use warpsmith_device::{Cells, Tally, grid, shared};
    /// fn weigh(sorts: &[u8], masses: &[f32], bins: Cells<Tally>) {
    ///     bins.by_block(shared![Tally; 256], |bins| {
    ///         for i in grid::stride(sorts.len()) {
    ///             bins.add(sorts[i].into(), masses[i]);
    ///         }
    ///     });
    /// }
    /// ```
    ///
    /// Every thread that has not returned must make the call, as for [`block::sync`]. It panics if `room` has fewer cells than these.
    #[inline(always)]
    #[track_caller]
    pub fn by_block(self, room: Shared<Tally>, body: impl FnOnce(Shared<Tally>)) {
        let own = room.slice(0..self.len());
        let threads = block::sync_count(true);
        let first = match threads == block::threads() {
            true => thread::index_in_block(),
            false => block::exclusive_scan(0, 1u32, |a, b| a + b) as usize,
        };
        let mut i = first;
        while i < own.len() {
            own.set(i, Tally::default());
            i += threads;
        }
        block::sync();
        body(own);
        block::sync();
        let mut i = first;
        while i < own.len() {
            let tally = own.get(i);
            if !tally.is_empty() {
                self.merge(i, tally);
            }
            i += threads;
        }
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
    pub fn add(self, index: usize, term: impl Term) {
        self.merge(index, term.to_tally());
    }

    /// Adds a whole tally, such as a block's own in shared memory. Otherwise as [`add`](Self::add).
    #[inline]
    #[track_caller]
    pub fn merge(self, index: usize, tally: Tally) {
        crate::cells::check_index(index, self.len());
        let (halves, steps) = (self.slice(index..index + 1).cast::<u64>(), tally.steps());
        unrolled!(for i in 0..3 => if tally.tiny[i] != 0 {
            halves.atomic(2 + i).update(|word| tiny::plus(word as i64, tally.tiny[i]) as u64);
        });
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

// SAFETY: it is integers, with no padding.
unsafe impl Plain for Tally {
    const PADDED: bool = false;

    #[inline(always)]
    unsafe fn write_fields(self, to: *mut u8) {
        // SAFETY: the caller gives room for it.
        unsafe { to.cast::<Self>().write_unaligned(self) }
    }
}

// SAFETY: the slot has its own bytes.
unsafe impl Parameter for Tally {
    const LAYOUT: Layout = Layout::of::<Self>("tally");
    crate::by_value!(Packed<Self>);
}
