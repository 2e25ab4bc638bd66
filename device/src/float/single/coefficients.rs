//! Written by `tests/coefficients`. A constant is the sum of its parts, and a polynomial starts
//! with its constant term.

#![allow(clippy::approx_constant)]

use super::{Real, Word};

pub const LN_2: [Real; 2] = [
    6.931472e-1,
    -1.9046542e-9,
];

pub const LOG2_E: [Real; 2] = [
    1.442695e0,
    1.925963e-8,
];

pub const LOG10_2: [Real; 2] = [
    3.0103e-1,
    -1.4320989e-8,
];

pub const LOG10_E: [Real; 2] = [
    4.342945e-1,
    -1.010305e-8,
];

pub const TWELFTH: [Real; 2] = [
    8.3333336e-2,
    -2.483527e-9,
];

pub const HALF_PI: [Real; 3] = [
    1.5707964e0,
    -4.371139e-8,
    -1.7151245e-15,
];

/// The first bits of `π/4`, rounded.
pub const QUARTER_PI_BITS: Word = 0xc90fdaa2;

/// The bits of `2/π`, starting with a word before the point.
pub const TWO_OVER_PI_BITS: &[Word; 8] = &[
    0x00000000,
    0xa2f9836e,
    0x4e441529,
    0xfc2757d1,
    0xf534ddc0,
    0xdb629599,
    0x3c439041,
    0xfe5163ab,
];

/// `exp(x) = 1 + x + x² p(x)`, for `p` on `[-0.347, 0.347]`; weighted error 1.4e-8.
pub const EXP: [Real; 5] = [
    5e-1,
    1.666654e-1,
    4.1666478e-2,
    8.366843e-3,
    1.3933715e-3,
];

/// `ln(1 + x) = x + x² p(x)`, for `p` on `[-0.293, 0.415]`; weighted error 4.7e-9.
pub const LN: [Real; 9] = [
    -4.9999988e-1,
    3.3333325e-1,
    -2.5001603e-1,
    2.0001999e-1,
    -1.6608633e-1,
    1.4181246e-1,
    -1.3246241e-1,
    1.2908556e-1,
    -7.617845e-2,
];

/// `ln((2 + x) / (2 - x)) = x + x³/12 + x⁵ p(x²)`, for `p` on `[0.0, 0.118]`; weighted error 9.2e-12.
pub const LN_QUOTIENT: [Real; 3] = [
    1.250005e-2,
    2.2302005e-3,
    4.5763308e-4,
];

/// `sin(x) = x + x³ p(x²)`, for `p` on `[0.0, 0.63]`; weighted error 1.9e-10.
pub const SIN: [Real; 4] = [
    -1.6666667e-1,
    8.333372e-3,
    -1.9849834e-4,
    2.7990047e-6,
];

/// `cos(x) = 1 + x² p(x²)`, for `p` on `[0.0, 0.63]`; weighted error 1.1e-10.
pub const COS: [Real; 4] = [
    -5e-1,
    4.1666646e-2,
    -1.3887301e-3,
    2.4430665e-5,
];

/// `tan(x) = x + x³ p(x²)`, for `p` on `[0.0, 0.63]`; weighted error 2.5e-8.
pub const TAN: [Real; 6] = [
    3.3333114e-1,
    1.333985e-1,
    5.3327464e-2,
    2.4721574e-2,
    2.6613974e-3,
    9.652763e-3,
];

/// `asin(x) = x + x³ p(x²)`, for `p` on `[0.0, 0.317]`; weighted error 2.7e-8.
pub const ASIN: [Real; 5] = [
    1.6667017e-1,
    7.48505e-2,
    4.6690706e-2,
    1.8500233e-2,
    5.122013e-2,
];

/// `atan(x) = x + x³ p(x²)`, for `p` on `[0.0, 1.0]`; weighted error 1.7e-8.
pub const ATAN: [Real; 8] = [
    -3.3333144e-1,
    1.9993566e-1,
    -1.4209399e-1,
    1.0659566e-1,
    -7.5386465e-2,
    4.3053366e-2,
    -1.6271403e-2,
    2.896782e-3,
];

/// `sinh(x) = x + x³ p(x²)`, for `p` on `[0.0, 1.0]`; weighted error 3.8e-10.
pub const SINH: [Real; 4] = [
    1.6666667e-1,
    8.333316e-3,
    1.984142e-4,
    2.7915382e-6,
];

/// `tanh(x) = x + x³ p(x²)`, for `p` on `[0.0, 0.5625]`; weighted error 1.6e-9.
pub const TANH: [Real; 6] = [
    -3.3333316e-1,
    1.3332723e-1,
    -5.38949e-2,
    2.145935e-2,
    -7.668603e-3,
    1.7435513e-3,
];

/// `erf(x) = x + x p(x²)`, for `p` on `[0.0, 1.0]`; weighted error 1.3e-9.
pub const ERF: [Real; 7] = [
    1.2837917e-1,
    -3.761263e-1,
    1.1283618e-1,
    -2.6855124e-2,
    5.190726e-3,
    -8.030654e-4,
    7.919902e-5,
];

/// `erf(1 + x) = 1 - exp2(p(x))`, for `p` on `[0.0, 3.0]`; weighted error 6.4e-9.
pub const ERFC: [Real; 7] = [
    -2.6684167e0,
    -3.8072228e0,
    -1.2163793e0,
    -5.980384e-2,
    1.4145112e-2,
    -2.5363097e-3,
    2.4010323e-4,
];
