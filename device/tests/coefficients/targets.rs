//! What each polynomial of `src/float` approximates.

use crate::fit::Target;
use crate::fixed::{Fixed, series};

pub struct Polynomial {
    pub name: &'static str,
    /// How the polynomial `p` is used.
    pub formula: &'static str,
    pub range: [f64; 2],
    /// For `f32` and for `f64`; none if that precision does not use it.
    pub terms: [usize; 2],
    pub target: Target,
}

/// `(sin(x) - x) / x³` of `s = x²`. Of `s = -x²`, it is the same for `-sinh`.
fn sine(s: &Fixed) -> Fixed {
    series(s, |k| (-1, (2 * k + 4) * (2 * k + 5))) / -6.0
}

/// `(cos(x) - 1) / x²`, likewise.
fn cosine(s: &Fixed) -> Fixed {
    series(s, |k| (-1, (2 * k + 3) * (2 * k + 4))) / -2.0
}

/// `(tan(x) - x) / x³`, likewise.
fn tangent(s: &Fixed) -> Fixed {
    (sine(s) - cosine(s)) / (cosine(s) * s.clone() + 1.0)
}

/// `erf(x) / x` of `s = x²`.
fn error_function(s: &Fixed) -> Fixed {
    series(s, |k| (-(2 * k + 1), (k + 1) * (2 * k + 3))) * 2.0 / Fixed::pi().sqrt()
}

/// The weight has a floor, so that the fit still holds where `erf` rounds to 1.
fn complement(t: Fixed, floor: f64) -> (Fixed, Fixed) {
    let x = t + 1.0;
    let erfc = -error_function(&(x.clone() * x.clone())) * x + 1.0;
    (erfc.ln() / Fixed::of(2.0).ln(), erfc + floor)
}

macro_rules! polynomials {
    ($($name:ident: $formula:literal, $range:expr, $terms:expr, $target:expr;)*) => {
        pub const POLYNOMIALS: &[Polynomial] = &[$(Polynomial {
            name: stringify!($name),
            formula: $formula,
            range: $range,
            terms: $terms,
            target: $target,
        }),*];
    };
}

polynomials! {
    EXP: "exp(x) = 1 + x + x² p(x)", [-0.347, 0.347], [5, 10],
        |x| (series(&x, |k| (1, k + 3)) / 2.0, x.abs());
    LN: "ln(1 + x) = x + x² p(x)", [-0.293, 0.415], [9, 0],
        |x| (series(&x, |k| (-(k + 2), k + 3)) / -2.0, x.abs());
    // `powf` multiplies the error by up to the logarithm of the largest float.
    LN_QUOTIENT: "ln((2 + x) / (2 - x)) = x + x³/12 + x⁵ p(x²)", [0.0, 0.118], [3, 7],
        |s| (series(&s, |k| (2 * k + 5, 4 * (2 * k + 7))) / 80.0, s.clone() * s);
    SIN: "sin(x) = x + x³ p(x²)", [0.0, 0.63], [4, 7], |s| (sine(&s), s);
    COS: "cos(x) = 1 + x² p(x²)", [0.0, 0.63], [4, 7], |s| (cosine(&s), s);
    TAN: "tan(x) = x + x³ p(x²)", [0.0, 0.63], [6, 15], |s| (tangent(&s), s);
    ASIN: "asin(x) = x + x³ p(x²)", [0.0, 0.317], [5, 14],
        |s| (series(&s, |k| ((2 * k + 3).pow(2), (2 * k + 4) * (2 * k + 5))) / 6.0, s);
    // Euler's series, since Taylor's hardly converges at 1.
    ATAN: "atan(x) = x + x³ p(x²)", [0.0, 1.0], [8, 20], |s| {
        let sum = series(&(s.clone() / (s.clone() + 1.0)), |k| (2 * k + 2, 2 * k + 3));
        ((sum / (s.clone() + 1.0) - 1.0) / s.clone(), s)
    };
    SINH: "sinh(x) = x + x³ p(x²)", [0.0, 1.0], [4, 7], |s| (-sine(&-s.clone()), s);
    TANH: "tanh(x) = x + x³ p(x²)", [0.0, 0.5625], [6, 13], |s| (-tangent(&-s.clone()), s);
    ERF: "erf(x) = x + x p(x²)", [0.0, 1.0], [7, 12],
        |s| (error_function(&s) - 1.0, Fixed::of(1.0));
    ERFC: "erf(1 + x) = 1 - exp2(p(x))", [0.0, 3.0], [7, 0], |t| complement(t, 1e-6);
    ERFC: "erf(1 + x) = 1 - exp2(p(x))", [0.0, 5.0], [0, 19], |t| complement(t, 1e-15);
}
