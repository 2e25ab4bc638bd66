//! The functions, written once and built for each precision. The parent module gives the type `Real`,
//! its coefficients and its instructions.
//!
//! Each function reduces its argument to a small range, evaluates a polynomial there, and undoes the
//! reduction. Wherever a rounding matters it is spelled out, as `fma`, `rounded_product` or
//! `rounded_sum`, so the compiler may fuse the rest or not.

pub(super) mod basis;
mod circular;
mod error_function;
pub(super) mod exponential;
mod hyperbolic;
mod inverse_circular;
pub(super) mod logarithm;
mod power;
mod rounding;

pub use circular::{cos, sin, sin_cos, tan};
pub use error_function::erf;
pub use exponential::exp_m1;
pub use hardware::{ceil, floor, fma as mul_add, round_ties_even, rsqrt, sqrt, trunc};
pub use hyperbolic::{acosh, asinh, atanh, cosh, sinh, tanh};
pub use inverse_circular::{acos, asin, atan, atan2};
pub use logarithm::{ln, ln_1p, log, log2, log10};
pub use power::{cbrt, hypot, powf, powi};
pub use rounding::{div_euclid, fract, rem_euclid, round};

use super::{
    CBRT_STEPS, DoubleWord, ERF_IS_ONE, LARGE_ANGLE, Real, Word, coefficients, hardware,
    ln_near_one, moderate_exp2, moderate_sqrt, reciprocal,
};
