//! The float methods that `std` has and `core` lacks.
//!
//! `functions` holds the algorithms, and `single` and `double` build them for `f32` and `f64`.

mod double;
pub mod fast;
mod single;

/// Declares the trait and both implementations from one table.
macro_rules! float {
    (
        $(#[$trait_doc:meta])*
        trait Float { $($(#[$doc:meta])* fn $name:ident($($x:ident: $ty:ty),*) -> $result:ty;)* }
    ) => {
        $(#[$trait_doc])*
        pub trait Float: Copy + sealed::Sealed {
            $($(#[$doc])* fn $name(self, $($x: $ty),*) -> $result;)*
        }

        impl Float for f32 {
            $(#[inline] fn $name(self, $($x: $ty),*) -> $result { single::$name(self, $($x),*) })*
        }

        impl Float for f64 {
            $(#[inline] fn $name(self, $($x: $ty),*) -> $result { double::$name(self, $($x),*) })*
        }
    };
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

float! {
    /// The float methods of `std`, for kernels. The prelude brings them in.
    ///
    /// They use no local memory, and the `f32` versions use no `f64` arithmetic. `docs/reference/math.md` lists their
    /// maximum errors. On the host, `x.exp()` is the method of `std`, and `Float::exp(x)` runs the kernel's algorithm.
    trait Float {
        /// The square root, correctly rounded.
        #[doc(alias = "sqrtf")]
        fn sqrt() -> Self;
        /// `1 / sqrt(self)`.
        #[doc(alias = "rsqrtf")]
        fn rsqrt() -> Self;
        /// The cube root.
        fn cbrt() -> Self;
        /// `sqrt(self² + other²)`, with no overflow on the way.
        fn hypot(other: Self) -> Self;
        /// A fused multiply-add, C's `fma`: `self * a + b`, rounded once.
        #[doc(alias("fma", "fmaf"))]
        fn mul_add(a: Self, b: Self) -> Self;
        /// Rounds down.
        fn floor() -> Self;
        /// Rounds up.
        fn ceil() -> Self;
        /// Rounds towards zero.
        fn trunc() -> Self;
        /// Rounds to the nearest integer, and halves away from zero.
        fn round() -> Self;
        /// Rounds to the nearest integer, with ties to even: C's `rint`.
        #[doc(alias("rint", "rintf"))]
        fn round_ties_even() -> Self;
        /// The part after the point, with the sign of `self`.
        fn fract() -> Self;
        /// The remainder that is never negative.
        fn rem_euclid(divisor: Self) -> Self;
        /// The quotient that goes with [`rem_euclid`](Self::rem_euclid).
        fn div_euclid(divisor: Self) -> Self;
        /// `self` to the power `n`.
        fn powf(n: Self) -> Self;
        /// `self` to the power `n`, by repeated squaring.
        fn powi(n: i32) -> Self;
        /// `e` to the power `self`.
        #[doc(alias = "expf")]
        fn exp() -> Self;
        /// 2 to the power `self`.
        fn exp2() -> Self;
        /// `exp(self) - 1`, accurate near zero.
        #[doc(alias("expm1", "expm1f"))]
        fn exp_m1() -> Self;
        /// The natural logarithm.
        #[doc(alias = "logf")]
        fn ln() -> Self;
        /// `ln(1 + self)`, accurate near zero.
        #[doc(alias("log1p", "log1pf"))]
        fn ln_1p() -> Self;
        /// The logarithm to base 2.
        fn log2() -> Self;
        /// The logarithm to base 10.
        fn log10() -> Self;
        /// The logarithm to any base.
        fn log(base: Self) -> Self;
        /// The sine of an angle in radians.
        fn sin() -> Self;
        /// The cosine of an angle in radians.
        fn cos() -> Self;
        /// The sine and the cosine, for little more than the cost of one.
        #[doc(alias("sincos", "sincosf"))]
        fn sin_cos() -> (Self, Self);
        /// The tangent of an angle in radians.
        fn tan() -> Self;
        /// The arcsine, in radians.
        fn asin() -> Self;
        /// The arccosine, in radians.
        fn acos() -> Self;
        /// The arctangent, in radians.
        fn atan() -> Self;
        /// The angle of the point `(other, self)`, in radians.
        fn atan2(other: Self) -> Self;
        /// The hyperbolic sine.
        fn sinh() -> Self;
        /// The hyperbolic cosine.
        fn cosh() -> Self;
        /// The hyperbolic tangent.
        fn tanh() -> Self;
        /// The inverse hyperbolic sine.
        fn asinh() -> Self;
        /// The inverse hyperbolic cosine.
        fn acosh() -> Self;
        /// The inverse hyperbolic tangent.
        fn atanh() -> Self;
        /// The error function. Prefer [`erf(x)`](erf): rustc warns that `std` may gain this method.
        fn erf() -> Self;
    }
}

/// The error function.
#[inline]
pub fn erf<T: Float>(x: T) -> T {
    x.erf()
}
