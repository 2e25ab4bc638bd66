//! Faster replacements for functions of other crates. Some use an instruction for what a popular crate computes in
//! software, with the same result except for the bits of a NaN. The others implement the float methods of `std` with
//! [`Float`].
//!
//! The compiler calls `warpsmith_for_PART` in the place of each function whose symbol holds `PART`. This
//! is only for speed: a function that is not found stays as it is.

use crate::Float;

macro_rules! substitutes {
    ($($part:literal: fn($($x:ident: $ty:ty),*) -> $result:ty = $value:expr;)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("warpsmith_for_", $part))]
            fn substitute($($x: $ty),*) -> $result {
                $value
            }
        };
    )*};
}

// `glam`, `nalgebra` and `num-complex` call `libm`.
substitutes! {
    "4libm4math4sqrt5sqrtf": fn(x: f32) -> f32 = Float::sqrt(x);
    "4libm4math4sqrt4sqrt": fn(x: f64) -> f64 = Float::sqrt(x);
    "4libm4math3fma4fmaf": fn(x: f32, a: f32, b: f32) -> f32 = Float::mul_add(x, a, b);
    "4libm4math3fma3fma": fn(x: f64, a: f64, b: f64) -> f64 = Float::mul_add(x, a, b);
    "4libm4math5floor6floorf": fn(x: f32) -> f32 = Float::floor(x);
    "4libm4math5floor5floor": fn(x: f64) -> f64 = Float::floor(x);
    "4libm4math4ceil5ceilf": fn(x: f32) -> f32 = Float::ceil(x);
    "4libm4math4ceil4ceil": fn(x: f64) -> f64 = Float::ceil(x);
    "4libm4math5trunc6truncf": fn(x: f32) -> f32 = Float::trunc(x);
    "4libm4math5trunc5trunc": fn(x: f64) -> f64 = Float::trunc(x);
    "4libm4math5round6roundf": fn(x: f32) -> f32 = Float::round(x);
    "4libm4math5round5round": fn(x: f64) -> f64 = Float::round(x);
}

// `half` computes in `f32`. LLVM narrows an operation between these casts to one on `f16`. Rust has no `bf16`, so
// the compiler has the substitutes for that, and for comparisons.
substitutes! {
    "4half8binary164arch19f32_to_f16_fallback": fn(x: f32) -> u16 = (x as f16).to_bits();
    "4half8binary164arch19f16_to_f32_fallback": fn(x: u16) -> f32 = f16::from_bits(x) as f32;
    "4half8binary164arch19f16_to_f64_fallback": fn(x: u16) -> f64 = f16::from_bits(x) as f64;
}

/// The symbol of a method ends in its module, the letter of its type, and its name with the length before it.
#[cfg(not(target_os = "cuda"))]
macro_rules! methods {
    ($($length:literal $name:ident($($x:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {$(
        methods!(f32 "3f32f" $length $name($($x: $ty),*) $($result)?);
        methods!(f64 "3f64d" $length $name($($x: $ty),*) $($result)?);
    )*};
    ($real:ident $start:literal $length:literal $name:ident $parameters:tt) => {
        methods!($real $start $length $name $parameters Real);
    };
    ($real:ident $start:literal $length:literal $name:ident($($x:ident: $ty:ty),*) $result:ty) => {
        const _: () = {
            type Real = $real;
            #[unsafe(export_name = concat!("warpsmith_for_3std", $start, $length, stringify!($name)))]
            fn substitute(x: Real, $($x: $ty),*) -> $result {
                Float::$name(x, $($x),*)
            }
        };
    };
}

// The GPU's `std` does not implement these methods, so a call to one that has no substitute is a build error.
#[cfg(not(target_os = "cuda"))]
methods! {
    4 sqrt(); 4 cbrt(); 5 hypot(y: Real); 7 mul_add(a: Real, b: Real);
    5 floor(); 4 ceil(); 5 trunc(); 5 round(); 15 round_ties_even(); 5 fract();
    10 rem_euclid(y: Real); 10 div_euclid(y: Real);
    4 powf(n: Real); 4 powi(n: i32); 3 exp(); 4 exp2(); 6 exp_m1();
    2 ln(); 5 ln_1p(); 4 log2(); 5 log10(); 3 log(base: Real);
    3 sin(); 3 cos(); 7 sin_cos() -> (Real, Real); 3 tan();
    4 asin(); 4 acos(); 4 atan(); 5 atan2(y: Real);
    4 sinh(); 4 cosh(); 4 tanh(); 5 asinh(); 5 acosh(); 5 atanh();
}
