//! Integer arithmetic.

use super::{INTEGERS, Opcodes, extend, extended, integer_value, is_signed, saturate};
use crate::lanes::vector::{Code, scalar, vector};
use crate::program::{Decoder, Result};
use warpsmith_ptx::Type::{self, *};

pub const OPCODES: Opcodes = &[
    (&["add", "sub"], add),
    (&["mul", "mad"], multiply),
    (&["mul24", "mad24"], multiply_24),
    (&["sad"], sum_of_difference),
    (&["div", "rem"], divide),
    (&["abs", "neg"], sign),
    (&["min", "max"], extreme),
    (&["dp4a", "dp2a"], dot_product),
];

const WITH_PAIRS: &[Type] = &[U16, U32, U64, S16, S32, S64, U16x2, S16x2];

/// Applies `formula` to each 16-bit half of two operands.
fn pairwise(ty: Type, formula: impl Fn(i128, i128) -> i128 + Send + Sync + 'static) -> Code {
    scalar(move |[a, b, ..]| {
        let half = |shift: u32| {
            let [a, b] = [a, b].map(|cell| extend(cell >> shift, 16, is_signed(ty)));
            u64::from(formula(a, b) as u16) << shift
        };
        half(0) | half(16)
    })
}

pub fn wrapping_add(ty: Type) -> Code {
    with_unsigned!(ty, T => vector(|a: T, b: T| a.wrapping_add(b)))
}

fn add(d: &mut Decoder) -> Result {
    if d.has("cc") {
        return extended::with_carry(d);
    }
    let adds = d.opcode == "add";
    let ty = d.ty(if adds { WITH_PAIRS } else { INTEGERS })?;
    let code = match (adds, ty == S32 && d.flag("sat")) {
        (true, _) if matches!(ty, U16x2 | S16x2) => pairwise(ty, |a, b| a + b),
        (true, true) => vector(|a: i32, b: i32| a.saturating_add(b)),
        (false, true) => vector(|a: i32, b: i32| a.saturating_sub(b)),
        (true, false) => wrapping_add(ty),
        (false, false) => with_unsigned!(ty, T => vector(|a: T, b: T| a.wrapping_sub(b))),
    };
    d.compute(code, ty, &[ty, ty])
}

/// The `lo`, `hi` or `wide` part of a product, and its type.
pub fn product(part: &str, ty: Type) -> Result<(Code, Type)> {
    macro_rules! part {
        ($($name:ident $narrow:ty, $wide:ty, $result:ident;)*) => {
            match (part, ty) {
                $(("hi", $name) => (vector(|a: $narrow, b: $narrow| {
                    ((a as $wide).wrapping_mul(b as $wide) >> <$narrow>::BITS) as $narrow
                }), ty),
                ("wide", $name) => (vector(|a: $narrow, b: $narrow| (a as $wide).wrapping_mul(b as $wide)), $result),)*
                ("hi", U64) => (vector(|a: u64, b: u64| ((a as u128 * b as u128) >> 64) as u64), ty),
                ("hi", _) => (vector(|a: i64, b: i64| ((a as i128).wrapping_mul(b as i128) >> 64) as i64), ty),
                ("lo", _) => (with_unsigned!(ty, T => vector(|a: T, b: T| a.wrapping_mul(b))), ty),
                _ => return Err("a 64-bit product has no `.wide` form".into()),
            }
        };
    }
    Ok(part! {
        U16 u16, u32, U32;
        S16 i16, i32, S32;
        U32 u32, u64, U64;
        S32 i32, i64, S64;
    })
}

fn multiply(d: &mut Decoder) -> Result {
    if d.opcode == "mad" && d.has("cc") {
        return extended::with_carry(d);
    }
    let part = d.needs(&["lo", "hi", "wide"])?;
    let ty = d.ty(INTEGERS)?;
    let (code, result_type) = product(part, ty)?;
    if d.opcode == "mul" {
        return d.compute(code, result_type, &[ty, ty]);
    }
    if part == "lo" {
        let code =
            with_unsigned!(ty, T => vector(|a: T, b: T, c: T| a.wrapping_mul(b).wrapping_add(c)));
        return d.compute(code, ty, &[ty; 3]);
    }
    let (result, sources) = d.slots(result_type, &[ty, ty, result_type])?;
    let product = d.step(code, result.wide, &sources[..2]);
    let saturating = part == "hi" && ty == S32 && d.flag("sat");
    let sum = if saturating {
        vector(|a: i32, b: i32| a.saturating_add(b))
    } else {
        wrapping_add(result_type)
    };
    d.emit(sum, result, &[product, sources[2]]);
    Ok(())
}

fn multiply_24(d: &mut Decoder) -> Result {
    let high = d.needs(&["lo", "hi"])? == "hi";
    let ty = d.ty(&[U32, S32])?;
    let adds = d.opcode == "mad24";
    let saturating = adds && high && ty == S32 && d.flag("sat");
    let code = scalar(move |[a, b, c, _]| {
        let product = extend(a, 24, ty == S32) * extend(b, 24, ty == S32);
        let sum =
            (product >> if high { 16 } else { 0 }) + if adds { integer_value(c, ty) } else { 0 };
        (if saturating {
            saturate(sum, 32, true)
        } else {
            sum
        }) as u64
    });
    d.compute(code, ty, &[ty; 3][..2 + usize::from(adds)])
}

fn sum_of_difference(d: &mut Decoder) -> Result {
    let ty = d.ty(INTEGERS)?;
    let code = scalar(move |[a, b, c, _]| {
        c.wrapping_add(integer_value(a, ty).abs_diff(integer_value(b, ty)) as u64)
    });
    d.compute(code, ty, &[ty; 3])
}

/// The manual leaves division by zero unspecified. We return all ones, which is unlikely to be mistaken for a
/// correct result.
#[allow(clippy::unnecessary_cast)] // It is needed for some of the types.
fn divide(d: &mut Decoder) -> Result {
    let ty = d.ty(INTEGERS)?;
    let code = match d.opcode {
        "div" => {
            with_integer!(ty, T => scalar(|[a, b, ..]| if b as T == 0 { !0 } else { (a as T).wrapping_div(b as T) as u64 }))
        }
        _ => {
            with_integer!(ty, T => scalar(|[a, b, ..]| if b as T == 0 { !0 } else { (a as T).wrapping_rem(b as T) as u64 }))
        }
    };
    d.compute(code, ty, &[ty, ty])
}

fn sign(d: &mut Decoder) -> Result {
    let ty = d.ty(&[S16, S32, S64])?;
    let code = match d.opcode {
        "abs" => with_type!(ty, T => vector(|a: T| a.wrapping_abs()); S16 i16, S64 i64; i32),
        _ => with_unsigned!(ty, T => vector(|a: T| a.wrapping_neg())),
    };
    d.compute(code, ty, &[ty])
}

fn extreme(d: &mut Decoder) -> Result {
    let ty = d.ty(WITH_PAIRS)?;
    let pick = if d.opcode == "min" {
        i128::min
    } else {
        i128::max
    };
    let relu = matches!(ty, S32 | S16x2) && d.flag("relu");
    d.since(if relu { 90 } else { 0 })?;
    let code = match (ty, d.opcode) {
        (U16x2 | S16x2, _) => pairwise(
            ty,
            move |a, b| if relu { pick(a, b).max(0) } else { pick(a, b) },
        ),
        _ if relu => {
            scalar(move |[a, b, ..]| pick(integer_value(a, ty), integer_value(b, ty)).max(0) as u64)
        }
        (_, "min") => with_integer!(ty, T => vector(|a: T, b: T| a.min(b))),
        _ => with_integer!(ty, T => vector(|a: T, b: T| a.max(b))),
    };
    d.compute(code, ty, &[ty, ty])
}

fn dot_product(d: &mut Decoder) -> Result {
    let (terms, skip) = match d.opcode {
        "dp4a" => (4, 0),
        _ => (
            2,
            if d.needs(&["lo", "hi"])? == "hi" {
                2
            } else {
                0
            },
        ),
    };
    let (left, right) = (d.ty(&[U32, S32])?, d.ty(&[U32, S32])?);
    let bits = 32 / terms;
    let code = scalar(move |[a, b, c, _]| {
        let term = |i| {
            extend(a >> (bits * i), bits, left == S32)
                * extend(b >> (8 * (i + skip)), 8, right == S32)
        };
        c.wrapping_add((0..terms).map(term).sum::<i128>() as u64)
    });
    d.compute(code, U32, &[left, right, U32])
}
