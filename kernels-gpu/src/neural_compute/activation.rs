//! Element-wise activation functions.

use core::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use warpsmith::prelude::*;

/// An element-wise activation function. Each matches PyTorch's function of that name, with its default
/// settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Parameter)]
pub enum Activation {
    /// x.
    Identity,
    /// max(x, 0).
    Relu,
    /// x Φ(x), where Φ is the cumulative normal distribution.
    Gelu,
    /// GELU with Φ approximated by tanh, as PyTorch's `GELU(approximate="tanh")`.
    GeluTanh,
    /// x / (1 + e⁻ˣ), also known as swish.
    Silu,
    /// 1 / (1 + e⁻ˣ).
    Sigmoid,
    /// tanh x.
    Tanh,
    /// x if x is positive, and otherwise eˣ - 1.
    Elu,
    /// ln(1 + eˣ).
    Softplus,
}

impl Activation {
    /// Its value at `x`. `leak` is the slope of `Relu` below 0.
    #[inline(always)]
    pub(super) fn of(self, x: f32, leak: f32) -> f32 {
        match self {
            Self::Identity => x,
            Self::Relu => x.max(0.0) + leak * x.min(0.0),
            Self::Gelu => 0.5 * x * (1.0 + erf(x * FRAC_1_SQRT_2)),
            Self::GeluTanh => {
                let inner = FRAC_2_SQRT_PI * FRAC_1_SQRT_2 * (x + 0.044715 * x * x * x);
                0.5 * x * (1.0 + inner.tanh())
            }
            Self::Silu => x / (1.0 + (-x).exp()),
            Self::Sigmoid => 1.0 / (1.0 + (-x).exp()),
            Self::Tanh => x.tanh(),
            Self::Elu => x.max(0.0) + x.min(0.0).exp_m1(),
            Self::Softplus => x.max(0.0) + (-x.abs()).exp().ln_1p(),
        }
    }
}
