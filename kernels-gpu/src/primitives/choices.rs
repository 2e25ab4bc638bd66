//! The operations of a compaction and of a histogram: which elements to keep, and which bin to count.

use warpsmith::Plain;

use super::folds::markers;
use super::{Number, Row};

/// The operation of a stream compaction: it decides whether the inputs at one index produce an output. Like a
/// [`Fold`](super::Fold), it is plain data that goes to the kernel by value.
pub trait Filter: Plain {
    /// A tuple with the element type of each input.
    type Input: Row;
    /// The element type of the output.
    type Output: Plain;
    /// Whether `keep` is only a comparison, so that the kernel can have a low register limit.
    #[doc(hidden)]
    const IS_SIMPLE: bool = false;

    /// The output for the inputs at `index`, or `None` to drop them.
    fn keep(self, index: usize, input: Self::Input) -> Option<Self::Output>;
}

markers! {
    /// Keeps the elements that are not zero.
    NonZero;
    /// Keeps each element of the first input whose flag, a byte in the second input, is not zero.
    Flagged;
    /// Keeps the indices of the elements that are not zero.
    Positions;
    /// Uses each integer as its own bin number. Integers beyond the last bin are not counted.
    Direct;
}

impl<T: Number> Filter for NonZero<T> {
    type Input = (T,);
    type Output = T;
    const IS_SIMPLE: bool = true;

    #[inline(always)]
    fn keep(self, _: usize, (x,): (T,)) -> Option<T> {
        (x != T::ZERO).then_some(x)
    }
}

impl<T: Plain> Filter for Flagged<T> {
    type Input = (T, u8);
    type Output = T;
    const IS_SIMPLE: bool = true;

    #[inline(always)]
    fn keep(self, _: usize, (x, flag): (T, u8)) -> Option<T> {
        (flag != 0).then_some(x)
    }
}

impl<T: Number> Filter for Positions<T> {
    type Input = (T,);
    type Output = u32;
    const IS_SIMPLE: bool = true;

    #[inline(always)]
    fn keep(self, index: usize, (x,): (T,)) -> Option<u32> {
        (x != T::ZERO).then_some(index as u32)
    }
}

/// The operation of a histogram: it assigns the inputs at one index to a bin. Like a [`Fold`](super::Fold), it is
/// plain data that goes to the kernel by value.
pub trait Binning: Plain {
    /// A tuple with the element type of each input.
    type Input: Row;

    /// The bin, which must be below `bins`, or `None` to leave the input uncounted. `bins` is at least 1.
    fn bin(self, bins: u32, input: Self::Input) -> Option<u32>;
}

impl<T: Plain + Into<u32>> Binning for Direct<T> {
    type Input = (T,);

    #[inline(always)]
    fn bin(self, bins: u32, (x,): (T,)) -> Option<u32> {
        Some(x.into()).filter(|&bin| bin < bins)
    }
}

/// Bins of equal width over the range `low..high`. Make one with `Even::try_from(low..high)`. Values outside the
/// range, and NaNs, are not counted.
///
/// The bin is computed in `T`, so a value within rounding of an edge may count on either side of it.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Even<T> {
    low: T,
    high: T,
}

macro_rules! even {
    ($($float:ty),*) => {$(
        #[cfg(not(target_os = "cuda"))]
        impl TryFrom<core::ops::Range<$float>> for Even<$float> {
            type Error = super::Error;

            fn try_from(range: core::ops::Range<$float>) -> Result<Self, super::Error> {
                let (low, high) = (range.start, range.end);
                let most_bins_per_unit = u32::MAX as $float / (high - low);
                match most_bins_per_unit > 0.0 && most_bins_per_unit.is_finite() {
                    true => Ok(Self { low, high }),
                    false => Err(super::Error::Range { low: low.into(), high: high.into() }),
                }
            }
        }

        impl Binning for Even<$float> {
            type Input = ($float,);

            #[inline(always)]
            fn bin(self, bins: u32, (x,): ($float,)) -> Option<u32> {
                let bin = ((x - self.low) * (bins as $float / (self.high - self.low))) as u32;
                (self.low <= x && x < self.high).then_some(bin.min(bins - 1))
            }
        }
    )*};
}
even!(f32, f64);
