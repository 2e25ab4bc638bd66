//! Floating-point arithmetic, in double, single and half precision.
//!
//! The host's own arithmetic is used where it gives the exact bits: for `.f32` and `.f64`, rounded to nearest. A
//! `mul` and an `add` are never fused, though `ptxas` may do so where they have no rounding modifier.

use super::float_style::{FLOATS, Style};
use super::{Opcodes, float_vector};
use crate::lanes::vector::vector;
use crate::program::{Decoder, Result};
use crate::softfloat::Format;
use warpsmith_ptx::Type::*;

pub const OPCODES: Opcodes = &[
    (&["add", "sub", "mul"], binary),
    (&["fma", "mad"], fused),
    (&["div"], divide),
    (&["abs", "neg"], sign),
    (&["min", "max"], extreme),
    (&["copysign"], copy_sign),
    (&["testp"], classify),
];

fn saturating(d: &mut Decoder, style: Style) -> Style {
    Style {
        sat: matches!(style.ty, F32 | F16 | F16x2) && d.flag("sat"),
        ..style
    }
}

fn binary(d: &mut Decoder) -> Result {
    let style = Style::read(d, FLOATS)?.rounded(d, false)?;
    let style = saturating(d, style);
    d.since(if matches!(style.ty, Bf16 | Bf16x2) {
        90
    } else {
        0
    })?;
    d.flops = style.elements();
    if style.is_native() {
        let code = with_type!(style.ty, T => match d.opcode {
            "add" => vector(|a: T, b: T| a + b),
            "sub" => vector(|a: T, b: T| a - b),
            _ => vector(|a: T, b: T| a * b),
        }; F64 f64; f32);
        return style.compute_native(d, code, 2);
    }
    if float_vector::covers(style) {
        return float_vector::arithmetic(d, style, 2);
    }
    let code = match d.opcode {
        "add" => style.on_numbers(move |[a, b, _]| a.plus(b, style.rounding)),
        "sub" => style.on_numbers(move |[a, b, _]| a.plus(b.negated(), style.rounding)),
        _ => style.on_numbers(|[a, b, _]| a.times(b)),
    };
    style.compute(d, code, 2)
}

fn fused(d: &mut Decoder) -> Result {
    let style = Style::read(
        d,
        if d.opcode == "fma" {
            FLOATS
        } else {
            &[F32, F64]
        },
    )?
    .rounded(d, true)?;
    let relu = !matches!(style.ty, F32 | F64) && d.flag("relu");
    let style = if relu {
        Style { relu, ..style }
    } else {
        saturating(d, style)
    };
    d.since(if relu { 80 } else { 0 })?;
    d.flops = 2 * style.elements();
    if style.is_native() {
        let code =
            with_type!(style.ty, T => vector(|a: T, b: T, c: T| a.mul_add(b, c)); F64 f64; f32);
        return style.compute_native(d, code, 3);
    }
    if float_vector::covers(style) {
        return float_vector::arithmetic(d, style, 3);
    }
    style.compute(
        d,
        style.on_numbers(move |[a, b, c]| a.times(b).plus(c, style.rounding)),
        3,
    )
}

fn divide(d: &mut Decoder) -> Result {
    let style = Style::read(d, &[F32, F64])?;
    d.flops = 1;
    let fast = if style.ty == F32 {
        d.one_of(&["approx", "full"])
    } else {
        None
    };
    let style = if fast.is_some() {
        style
    } else {
        style.rounded(d, true)?
    };
    if fast == Some("approx") {
        // `div.approx` multiplies by the reciprocal, which is flushed to zero for a divisor beyond 2^126.
        let code = vector(|a: f32, b: f32| {
            if b.abs() > 1.0 / f32::MIN_POSITIVE {
                a * 0f32.copysign(b)
            } else {
                a / b
            }
        });
        style.compute_native(d, code, 2)
    } else if style.is_native() {
        style.compute_native(
            d,
            with_type!(style.ty, T => vector(|a: T, b: T| a / b); F64 f64; f32),
            2,
        )
    } else {
        style.compute(d, style.on_numbers(|[a, b, _]| a.over(b)), 2)
    }
}

fn sign(d: &mut Decoder) -> Result {
    let style = Style::read(d, FLOATS)?;
    let (negates, sign) = (d.opcode == "neg", style.format.sign());
    if !style.is_native() {
        return style.compute(
            d,
            style.on_bits(move |[a, ..]| if negates { a ^ sign } else { a & !sign }),
            1,
        );
    }
    let code = with_type!(style.ty, T => match negates {
        true => vector(|a: T| a ^ !(T::MAX >> 1)),
        false => vector(|a: T| a & T::MAX >> 1),
    }; F64 u64; u32);
    style.compute_native(d, code, 1)
}

/// The smaller or the larger of two numbers. A NaN operand is ignored, and -0 is less than +0.
pub fn pick(format: Format, smaller: bool, a: u64, b: u64) -> u64 {
    let order = |bits: u64| {
        if bits & format.sign() == 0 {
            bits as i64
        } else {
            !(bits & format.nan()) as i64
        }
    };
    match (format.is_nan(a), format.is_nan(b)) {
        (true, true) => format.nan(),
        (a_is_nan, b_is_nan) if b_is_nan || !a_is_nan && (order(a) < order(b)) == smaller => a,
        _ => b,
    }
}

fn extreme(d: &mut Decoder) -> Result {
    let style = Style::read(d, FLOATS)?;
    let (format, smaller) = (style.format, d.opcode == "min");
    let keeps_nan = style.ty != F64 && d.flag("NaN");
    let xor_sign = style.ty != F64 && d.has("abs") && d.flag("xorsign") && d.flag("abs");
    d.since(if xor_sign {
        86
    } else if keeps_nan || !style.is_native() {
        80
    } else {
        0
    })?;
    if style.is_native() && !keeps_nan && !xor_sign {
        let code = with_type!(style.ty, T => match smaller {
            true => vector(|a: T, b: T| if b.is_nan() | (a < b) | (a == b) & a.is_sign_negative() { a } else { b }),
            false => vector(|a: T, b: T| if b.is_nan() | (a > b) | (a == b) & a.is_sign_positive() { a } else { b }),
        }; F64 f64; f32);
        return style.compute_native(d, code, 2);
    }
    let code = style.on_bits(move |[a, b, _]| {
        let sign = if xor_sign { format.sign() } else { 0 };
        let result = pick(format, smaller, a & !sign, b & !sign);
        let nan = format.is_nan(result) || keeps_nan && (format.is_nan(a) || format.is_nan(b));
        if nan {
            format.nan()
        } else {
            result | (a ^ b) & sign
        }
    });
    style.compute(d, code, 2)
}

fn copy_sign(d: &mut Decoder) -> Result {
    let ty = d.ty(&[F32, F64])?;
    let code = with_type!(ty, T => vector(|sign: T, b: T| sign & !(T::MAX >> 1) | b & T::MAX >> 1); F64 u64; u32);
    d.compute(code, ty, &[ty, ty])
}

fn classify(d: &mut Decoder) -> Result {
    let class = d.needs(&[
        "finite",
        "infinite",
        "number",
        "notanumber",
        "normal",
        "subnormal",
    ])?;
    let ty = d.ty(&[F32, F64])?;
    let code = with_type!(ty, T => match class {
        "finite" => vector(|a: T| a.is_finite()),
        "infinite" => vector(|a: T| a.is_infinite()),
        "number" => vector(|a: T| !a.is_nan()),
        "notanumber" => vector(|a: T| a.is_nan()),
        // PTX counts zero as normal.
        "normal" => vector(|a: T| a.is_finite() & !a.is_subnormal()),
        _ => vector(|a: T| a.is_subnormal()),
    }; F64 f64; f32);
    d.compute(code, Pred, &[ty])
}
