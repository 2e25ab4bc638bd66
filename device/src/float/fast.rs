//! Approximations for `f32` that are one or two instructions, like CUDA's `__expf` and `__sinf`.
//!
//! They take subnormal arguments and results for zero, except for [`tanh`]. The simulator and the host
//! give closer results than a GPU does.

use core::f32::consts::{LN_2, LOG2_E};

use crate::hardware::float::single as hardware;

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($($x:ident),*) = $result:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name($($x: f32),*) -> f32 {
            $result
        }
    )*};
}

functions! {
    /// `2^x`.
    exp2(x) = hardware::flushed_exp2(x);
    /// `e^x`. The error grows by about an ulp for each unit of `|x|`.
    exp(x) = exp2(x * LOG2_E);
    /// The logarithm to base 2. Near 1 only its absolute error is small.
    log2(x) = hardware::flushed_log2(x);
    /// The natural logarithm. Near 1 only its absolute error is small.
    ln(x) = log2(x) * LN_2;
    /// `x^y`, for positive `x`.
    powf(x, y) = exp2(y * log2(x));
    /// The sine. Only its absolute error is small, and that grows outside `-π..π`.
    sin(x) = hardware::flushed_sin(x);
    /// The cosine. Only its absolute error is small, and that grows outside `-π..π`.
    cos(x) = hardware::flushed_cos(x);
    /// The hyperbolic tangent, to about 11 bits.
    tanh(x) = hardware::approximate_tanh(x);
    /// The square root.
    sqrt(x) = hardware::flushed_sqrt(x);
    /// `1 / sqrt(x)`.
    rsqrt(x) = hardware::flushed_rsqrt(x);
    /// `1 / x`.
    recip(x) = hardware::flushed_reciprocal(x);
    /// `x / y`, for `|y|` up to `2^126`.
    div(x, y) = x * recip(y);
}
