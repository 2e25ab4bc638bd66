//! Every float function, chosen by its place in a list of names.

use warpsmith::prelude::*;
use warpsmith::{Float, fast};

/// Defines `$names`, and `$evaluate` to compute the function at an index into it.
macro_rules! table {
    ($names:ident, $evaluate:ident[$($generics:tt)*]($x:ident, $y:ident: $ty:ty):
        $($name:literal => $result:expr,)*) => {
        pub const $names: &[&str] = &[$($name),*];

        #[inline(always)]
        pub fn $evaluate<$($generics)*>(function: usize, $x: $ty, $y: $ty) -> $ty {
            let mut places = 0..;
            $(if places.next() == Some(function) {
                return $result;
            })*
            panic!("no such function")
        }
    };
}

table! {
    NAMES, evaluate[T: Float](x, y: T):
    "sqrt" => x.sqrt(),
    "rsqrt" => x.rsqrt(),
    "cbrt" => x.cbrt(),
    "hypot" => x.hypot(y),
    "mul_add" => x.mul_add(y, x),
    "floor" => x.floor(),
    "ceil" => x.ceil(),
    "trunc" => x.trunc(),
    "round" => x.round(),
    "round_ties_even" => x.round_ties_even(),
    "fract" => x.fract(),
    "rem_euclid" => x.rem_euclid(y),
    "div_euclid" => x.div_euclid(y),
    "powf" => x.powf(y),
    "powi" => x.powi(-5),
    "exp" => x.exp(),
    "exp2" => x.exp2(),
    "exp_m1" => x.exp_m1(),
    "ln" => x.ln(),
    "ln_1p" => x.ln_1p(),
    "log2" => x.log2(),
    "log10" => x.log10(),
    "log" => x.log(y),
    "sin" => x.sin(),
    "cos" => x.cos(),
    "sin_cos.0" => x.sin_cos().0,
    "sin_cos.1" => x.sin_cos().1,
    "tan" => x.tan(),
    "asin" => x.asin(),
    "acos" => x.acos(),
    "atan" => x.atan(),
    "atan2" => x.atan2(y),
    "sinh" => x.sinh(),
    "cosh" => x.cosh(),
    "tanh" => x.tanh(),
    "asinh" => x.asinh(),
    "acosh" => x.acosh(),
    "atanh" => x.atanh(),
    "erf" => erf(x),
}

table! {
    FAST_NAMES, evaluate_fast[](x, y: f32):
    "exp" => fast::exp(x),
    "exp2" => fast::exp2(x),
    "ln" => fast::ln(x),
    "log2" => fast::log2(x),
    "powf" => fast::powf(x, y),
    "sin" => fast::sin(x),
    "cos" => fast::cos(x),
    "tanh" => fast::tanh(x),
    "sqrt" => fast::sqrt(x),
    "rsqrt" => fast::rsqrt(x),
    "recip" => fast::recip(x),
    "div" => fast::div(x, y),
}

/// The first argument is a product, which tempts the compiler to fuse it into the function.
macro_rules! kernels {
    ($($name:ident($ty:ty, fma = $fma:tt) = $evaluate:ident;)*) => {$(
        #[kernel(fma = $fma)]
        pub fn $name(function: usize, factor: $ty, arguments: &[[$ty; 2]], results: Out<$ty>) {
            for (i, result) in results.owned() {
                let [x, y] = arguments[i];
                *result = $evaluate(function, x * factor, y);
            }
        }
    )*};
}

kernels! {
    single(f32, fma = true) = evaluate;
    single_unfused(f32, fma = false) = evaluate;
    double(f64, fma = true) = evaluate;
    double_unfused(f64, fma = false) = evaluate;
    approximate(f32, fma = true) = evaluate_fast;
}
