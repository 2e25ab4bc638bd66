//! Fast approximations for `f32`, like CUDA's `__expf` and `__sinf`. Each is one to three instructions.
//!
//! All except [`tanh`] flush subnormal arguments and results to zero. The simulator and the host give more accurate
//! results than a GPU does.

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
    /// `e^x`, like CUDA's `__expf`. The error grows by about an ulp for each unit of `|x|`.
    #[doc(alias = "__expf")]
    exp(x) = exp2(x * LOG2_E);
    /// The logarithm to base 2, like CUDA's `__log2f`. Near 1 only its absolute error is small.
    #[doc(alias = "__log2f")]
    log2(x) = hardware::flushed_log2(x);
    /// The natural logarithm, like CUDA's `__logf`. Near 1 only its absolute error is small.
    #[doc(alias = "__logf")]
    ln(x) = log2(x) * LN_2;
    /// `x^y` for positive `x`, like CUDA's `__powf`.
    #[doc(alias = "__powf")]
    powf(x, y) = exp2(y * log2(x));
    /// The sine, like CUDA's `__sinf`. Only its absolute error is small, and that grows outside `-π..π`.
    #[doc(alias = "__sinf")]
    sin(x) = hardware::flushed_sin(x);
    /// The cosine, like CUDA's `__cosf`. Only its absolute error is small, and that grows outside `-π..π`.
    #[doc(alias = "__cosf")]
    cos(x) = hardware::flushed_cos(x);
    /// The hyperbolic tangent to about 11 bits, like CUDA's `__tanhf`.
    #[doc(alias = "__tanhf")]
    tanh(x) = hardware::approximate_tanh(x);
    /// The square root.
    sqrt(x) = hardware::flushed_sqrt(x);
    /// `1 / sqrt(x)`.
    rsqrt(x) = hardware::flushed_rsqrt(x);
    /// `1 / x`.
    recip(x) = hardware::flushed_reciprocal(x);
    /// `x / y` for `|y|` up to `2^126`, like CUDA's `__fdividef`.
    #[doc(alias = "__fdividef")]
    div(x, y) = x * recip(y);
}
