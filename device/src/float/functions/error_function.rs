//! The error function.

use super::basis::polynomial;
use super::coefficients::{ERF, ERFC};
use super::hardware::fma;
use super::{ERF_IS_ONE, Real, moderate_exp2};

#[inline]
pub fn erf(x: Real) -> Real {
    if x.abs() >= 1.0 {
        let complement = moderate_exp2(polynomial(x.abs().min(ERF_IS_ONE) - 1.0, ERFC));
        (1.0 - complement).copysign(x)
    } else {
        fma(x, polynomial(x * x, ERF), x)
    }
}
