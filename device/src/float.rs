//! The float methods that `std` has and `core` lacks.

use crate::hardware::float as hardware;

/// Declares the trait and both implementations from one table. A row gives a method and the
/// functions that compute it for `f32` and `f64`; the methods after the table are built from those.
macro_rules! float {
    (
        $(#[$trait_doc:meta])*
        table { $($(#[$doc:meta])* $name:ident($($argument:ident),*) = $single:expr, $double:expr;)* }
        derived { $($(#[$derived_doc:meta])* fn $derived:ident $inputs:tt -> $output:ty $body:block)* }
    ) => {
        $(#[$trait_doc])*
        pub trait Float: Copy + sealed::Sealed {
            $($(#[$doc])* fn $name(self, $($argument: Self),*) -> Self;)*
            $($(#[$derived_doc])* fn $derived $inputs -> $output;)*
        }

        impl Float for f32 {
            $(#[inline] fn $name(self, $($argument: Self),*) -> Self { $single(self, $($argument),*) })*
            $(#[inline] fn $derived $inputs -> $output $body)*
        }

        impl Float for f64 {
            $(#[inline] fn $name(self, $($argument: Self),*) -> Self { $double(self, $($argument),*) })*
            $(#[inline] fn $derived $inputs -> $output $body)*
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
    /// Roots, `mul_add` and rounding use the hardware. The rest come from the `libm` crate.
    table {
        /// The square root, correctly rounded.
        sqrt() = hardware::sqrtf, hardware::sqrt;
        /// `1 / sqrt(self)`, within 2 ulp.
        rsqrt() = hardware::rsqrtf, |x| 1.0 / hardware::sqrt(x);
        /// `self * a + b`, rounded once.
        mul_add(a, b) = hardware::fmaf, hardware::fma;
        /// Rounds down.
        floor() = hardware::floorf, hardware::floor;
        /// Rounds up.
        ceil() = hardware::ceilf, hardware::ceil;
        /// Rounds towards zero.
        trunc() = hardware::truncf, hardware::trunc;
        /// Rounds to the nearest integer, and halves to the even one.
        round_ties_even() = hardware::roundevenf, hardware::roundeven;
        /// The cube root.
        cbrt() = libm::cbrtf, libm::cbrt;
        /// `sqrt(self² + other²)`, with no overflow on the way.
        hypot(other) = libm::hypotf, libm::hypot;
        /// `self` to the power `n`.
        powf(n) = libm::powf, libm::pow;
        /// `e` to the power `self`.
        exp() = libm::expf, libm::exp;
        /// 2 to the power `self`.
        exp2() = libm::exp2f, libm::exp2;
        /// `exp(self) - 1`, accurate near zero.
        exp_m1() = libm::expm1f, libm::expm1;
        /// The natural logarithm.
        ln() = libm::logf, libm::log;
        /// `ln(1 + self)`, accurate near zero.
        ln_1p() = libm::log1pf, libm::log1p;
        /// The logarithm to base 2.
        log2() = libm::log2f, libm::log2;
        /// The logarithm to base 10.
        log10() = libm::log10f, libm::log10;
        /// The sine of an angle in radians.
        sin() = libm::sinf, libm::sin;
        /// The cosine of an angle in radians.
        cos() = libm::cosf, libm::cos;
        /// The tangent of an angle in radians.
        tan() = libm::tanf, libm::tan;
        /// The arcsine, in radians.
        asin() = libm::asinf, libm::asin;
        /// The arccosine, in radians.
        acos() = libm::acosf, libm::acos;
        /// The arctangent, in radians.
        atan() = libm::atanf, libm::atan;
        /// The angle of the point `(other, self)`, in radians.
        atan2(other) = libm::atan2f, libm::atan2;
        /// The hyperbolic sine.
        sinh() = libm::sinhf, libm::sinh;
        /// The hyperbolic cosine.
        cosh() = libm::coshf, libm::cosh;
        /// The hyperbolic tangent.
        tanh() = libm::tanhf, libm::tanh;
        /// The inverse hyperbolic sine.
        asinh() = libm::asinhf, libm::asinh;
        /// The inverse hyperbolic cosine.
        acosh() = libm::acoshf, libm::acosh;
        /// The inverse hyperbolic tangent.
        atanh() = libm::atanhf, libm::atanh;
    }
    derived {
        /// Rounds to the nearest integer, and halves away from zero.
        fn round(self) -> Self {
            // The float just below a half: adding a whole half would round 0.49999997 up to 1.
            let nudge: Self = 0.5 - 0.25 * Self::EPSILON;
            Float::trunc(self + nudge.copysign(self))
        }
        /// The part after the point, with the sign of `self`.
        fn fract(self) -> Self {
            self - Float::trunc(self)
        }
        /// `self` to the power `n`, by repeated squaring.
        fn powi(self, n: i32) -> Self {
            let (mut result, mut square, mut bits) = (1.0, self, n.unsigned_abs());
            while bits != 0 {
                if bits & 1 == 1 {
                    result *= square;
                }
                square *= square;
                bits >>= 1;
            }
            if n < 0 { 1.0 / result } else { result }
        }
        /// The logarithm to any base.
        fn log(self, base: Self) -> Self {
            Float::ln(self) / Float::ln(base)
        }
        /// The sine and the cosine.
        fn sin_cos(self) -> (Self, Self) {
            (Float::sin(self), Float::cos(self))
        }
        /// The remainder that is never negative.
        fn rem_euclid(self, divisor: Self) -> Self {
            let remainder = self % divisor;
            if remainder < 0.0 { remainder + divisor.abs() } else { remainder }
        }
        /// The quotient that goes with [`rem_euclid`](Self::rem_euclid).
        fn div_euclid(self, divisor: Self) -> Self {
            let quotient = Float::trunc(self / divisor);
            if self % divisor < 0.0 { quotient - divisor.signum() } else { quotient }
        }
    }
}
