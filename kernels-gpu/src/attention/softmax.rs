//! The online softmax of FlashAttention, which sees each row of scores a tile at a time.
//!
//! A weight is `exp2(scaled score - maximum)`, with the row's running maximum. When a later tile raises the
//! maximum, everything that was summed so far is rescaled to match. The division by the sum of the weights comes
//! last.

use warpsmith::mma::{PerRow, Sums};
use warpsmith::prelude::*;

/// The maximum of a row that has seen no key yet. It is finite, so that subtracting it from a masked score of −∞
/// gives no NaN.
const NO_KEY: f32 = f32::MIN;
/// The largest maximum that is accepted. Rounding the maximum shifts all of a row's exponents by the same error,
/// which cancels in the final division. But beyond this value, the error can push every weight out of the range of
/// `f16`.
const LARGEST: f32 = (1 << 26) as f32;

/// The state of the rows that `WARPS` warps hold.
#[derive(Clone, Copy)]
pub struct Softmax<const WARPS: usize> {
    scale_log2: f32,
    /// The greatest scaled score.
    maxima: PerRow<f32, WARPS>,
    /// The sum of this thread's own weights. The threads of a row add theirs up only once, at the end.
    totals: PerRow<f32, WARPS>,
}

/// What an output must be multiplied by before the products of the latest weights are added to it.
#[derive(Clone, Copy)]
#[must_use]
pub struct Rescale<const WARPS: usize>(PerRow<f32, WARPS>);

impl<const WARPS: usize> Softmax<WARPS> {
    /// `scale_log2` is the factor of the scores times log₂ e, and must be positive.
    #[inline(always)]
    pub fn new(scale_log2: f32) -> Self {
        Self {
            scale_log2,
            maxima: PerRow::splat(NO_KEY),
            totals: PerRow::splat(0.0),
        }
    }

    /// Turns a tile of unscaled scores into weights. It does not touch the output, which a product may still be
    /// writing.
    #[inline(always)]
    pub fn weigh<const N: usize>(&mut self, scores: &mut Sums<N, WARPS>) -> Rescale<WARPS> {
        let (scale, old) = (self.scale_log2, self.maxima);
        self.maxima = old.zip(scores.reduce_rows(f32::max), |old, new| {
            old.max(new * scale)
        });
        let factors = old.zip(self.maxima, |old, new| fast::exp2(old - new));
        *scores = scores.zip_rows(
            self.maxima,
            #[inline(always)]
            |score, maximum| fast::exp2(score.mul_add(scale, -maximum)),
        );
        let totals = self.totals.zip(factors, |total, factor| total * factor);
        self.totals = scores.fold_rows(totals, |total, weight| total + weight);
        Rescale(factors)
    }

    /// Divides the output by the total weights. A row that saw no key stays zeros, and one whose scores are too
    /// large to weigh becomes NaN.
    #[inline(always)]
    pub fn finish<const N: usize>(self, output: Sums<N, WARPS>) -> Sums<N, WARPS> {
        let totals = self.totals.across_threads(|a, b| a + b);
        let factors = totals.zip(self.maxima, |total, maximum| {
            if maximum == NO_KEY && total == 0.0 {
                0.0
            } else if maximum.abs() < LARGEST {
                fast::recip(total)
            } else {
                f32::NAN
            }
        });
        Rescale(factors).apply(output)
    }
}

impl<const WARPS: usize> Rescale<WARPS> {
    #[inline(always)]
    #[must_use]
    pub fn apply<const N: usize>(self, output: Sums<N, WARPS>) -> Sums<N, WARPS> {
        output.zip_rows(self.0, |value, factor| value * factor)
    }
}
