//! What each function should give. The `pxfm` crate rounds correctly, and so does `std` for the rest.

use pxfm::*;

/// The functions that are defined by operations of their own precision.
macro_rules! exact {
    ($name:ident: $ty:ty) => {
        fn $name(name: &str, x: $ty, y: $ty) -> Option<$ty> {
            Some(match name {
                "sqrt" => x.sqrt(),
                "mul_add" => x.mul_add(y, x),
                "floor" => x.floor(),
                "ceil" => x.ceil(),
                "trunc" => x.trunc(),
                "round" => x.round(),
                "round_ties_even" => x.round_ties_even(),
                "fract" => x.fract(),
                "rem_euclid" => x.rem_euclid(y),
                "div_euclid" => x.div_euclid(y),
                "powi" => 1.0 / (x * ((x * x) * (x * x))),
                "recip" => 1.0 / x,
                "div" => x / y,
                _ => return None,
            })
        }
    };
}

exact!(exact_single: f32);
exact!(exact_double: f64);

pub fn single(name: &str, x: f32, y: f32) -> f32 {
    exact_single(name, x, y).unwrap_or_else(|| double(name, x.into(), y.into()) as f32)
}

pub fn double(name: &str, x: f64, y: f64) -> f64 {
    // `pxfm` departs from C's library for some zeros, infinities and NaNs.
    let or_special = |close: f64, exact: f64| {
        if close.is_normal() && !exact.is_nan() {
            exact
        } else {
            close
        }
    };
    match name {
        "rsqrt" => or_special(1.0 / x.sqrt(), f_rsqrt(x)),
        "cbrt" => f_cbrt(x),
        "hypot" => f_hypot(x, y),
        "powf" => or_special(x.powf(y), f_pow(x, y)),
        "exp" => f_exp(x),
        "exp2" => f_exp2(x),
        "exp_m1" => f_expm1(x),
        "ln" => f_log(x),
        "ln_1p" => f_log1p(x),
        "log2" => f_log2(x),
        "log10" => f_log10(x),
        "log" => f_log(x) / f_log(y),
        "sin" | "sin_cos.0" => f_sin(x),
        "cos" | "sin_cos.1" => f_cos(x),
        "tan" => f_tan(x),
        "asin" => f_asin(x),
        "acos" => f_acos(x),
        "atan" => f_atan(x),
        "atan2" => or_special(x.atan2(y), f_atan2(x, y)),
        "sinh" => f_sinh(x).copysign(x),
        "cosh" => f_cosh(x),
        "tanh" => f_tanh(x).copysign(x),
        "asinh" => f_asinh(x).copysign(x),
        "acosh" => f_acosh(x),
        "atanh" => f_atanh(x).copysign(x),
        "erf" => f_erf(x),
        _ => exact_double(name, x, y).unwrap(),
    }
}
