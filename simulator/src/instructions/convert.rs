//! `cvt`, between every pair of types.

use super::float_style::{self, Style, format_of, is_packed, rounding};
use super::float_vector::{half_to_single, narrow_single, widen_half};
use super::{Opcodes, integer_value, is_signed, saturate, special};
use crate::lanes::Slot;
use crate::lanes::vector::{Code, scalar, vector};
use crate::program::{Decoder, Result};
use crate::softfloat::{Number, Rounding};
use warpsmith_ptx::Class;
use warpsmith_ptx::Type::{self, *};

pub const OPCODES: Opcodes = &[(&["cvt"], convert)];

macro_rules! with_any_integer {
    ($ty:expr, $T:ident => $body:expr) => {
        with_type!($ty, $T => $body; U8 u8, S8 i8, U16 u16, S16 i16, S32 i32, U64 u64, S64 i64; u32)
    };
}

const TYPES: &[Type] = &[
    U8, U16, U32, U64, S8, S16, S32, S64, F16, Bf16, F32, F64, Tf32, F16x2, Bf16x2, E4m3x2, E5m2x2,
];

fn convert(d: &mut Decoder) -> Result {
    if d.flag("pack") {
        return pack(d);
    }
    let (to, from) = (d.ty(TYPES)?, d.ty(TYPES)?);
    if is_packed(to) || is_packed(from) || to == Tf32 || from == Tf32 {
        return packed_or_tensor(d, to, from);
    }
    if (to == Bf16 || from == Bf16) && (d.has("sat") || to.size() == 1 || from.size() == 1) {
        return Err("`.bf16` has no `.sat` and no conversion with bytes".into());
    }
    d.since(match (to, from) {
        (Bf16, F32) => 80,
        (F32, Bf16) if !d.has("ftz") => 80,
        (Bf16, _) | (_, Bf16) => 90,
        _ => 0,
    })?;
    let [result, source] = d.exactly()?;
    let mut source = match special::read(d, source, from)? {
        Some(source) => source,
        None => d.loose_source(source, from)?,
    };
    let result = d.loose_destination(result, to)?;
    let ftz = (to == F32 || from == F32) && d.flag("ftz");
    if ftz && from == F32 {
        source = float_style::flushed(d, source);
    }
    let code = match (to.class() == Class::Float, from.class() == Class::Float) {
        (false, false) => between_integers(d, to, from),
        (false, true) => float_to_integer(d, to, from, &mut source)?,
        (true, false) => integer_to_float(d, to, from)?,
        (true, true) => between_floats(d, to, from, &mut source)?,
    };
    d.emit(code, result, &[source]);
    if ftz && to == F32 {
        let flushed = float_style::flushed(d, result);
        d.copy(result, flushed);
    }
    if to.class() == Class::Float && d.flag("sat") {
        let style = Style {
            sat: true,
            ..Style::plain(to)
        };
        d.emit(
            if to == F32 {
                float_style::clamp_single()
            } else {
                style.on_bits(|[a, ..]| a)
            },
            result,
            &[result],
        );
    }
    Ok(())
}

#[allow(clippy::unnecessary_cast)] // It is needed for some of the types.
fn between_integers(d: &mut Decoder, to: Type, from: Type) -> Code {
    let always_fits = match (is_signed(to), is_signed(from)) {
        (true, false) => to.size() > from.size(),
        (false, true) => false,
        _ => to.size() >= from.size(),
    };
    if !always_fits && d.flag("sat") {
        return scalar(move |[a, ..]| {
            saturate(integer_value(a, from), 8 * to.size() as u32, is_signed(to)) as u64
        });
    }
    if to.size() <= from.size() {
        return with_type!(from, S => with_any_integer!(to, T => vector(|a: S| a as T)); U64 | S64 u64; u32);
    }
    with_type!(from, S => with_type!(to, T => vector(|a: S| a as T); U16 u16, S16 i16, U64 | S64 u64; u32);
        U8 u8, S8 i8, U16 u16, S16 i16, S32 i32; u32)
}

/// Rounds an `.f32` or `.f64` to a whole number of the same type.
fn integral(ty: Type, mode: Rounding) -> Code {
    with_type!(ty, T => match mode {
        Rounding::Zero => vector(|a: T| a.trunc()),
        Rounding::Down => vector(|a: T| a.floor()),
        Rounding::Up => vector(|a: T| a.ceil()),
        _ => vector(|a: T| a.round_ties_even()),
    }; F64 f64; f32)
}

fn float_to_integer(d: &mut Decoder, to: Type, from: Type, source: &mut Slot) -> Result<Code> {
    let mode = rounding(d, "i").ok_or("needs an integer rounding modifier, such as `.rzi`")?;
    // A conversion to an integer saturates with or without `.sat`.
    d.flag("sat");
    if matches!(from, F16 | Bf16) {
        *source = half_to_single(d, *source, from, 0, false);
    }
    if mode != Rounding::Zero {
        *source = d.step(integral(from, mode), source.wide, &[*source]);
    }
    // NaN gives 0, unless either type has 64 bits: then it gives the top bit alone.
    Ok(with_any_integer!(to, T => match from {
        F64 => vector(|a: f64| if a.is_nan() { T::rotate_right(1, 1) } else { a as T }),
        _ => vector(|a: f32| if a.is_nan() && T::BITS == 64 { T::rotate_right(1, 1) } else { a as T }),
    }))
}

fn integer_to_float(d: &mut Decoder, to: Type, from: Type) -> Result<Code> {
    let mode = rounding(d, "").ok_or("needs a rounding modifier, such as `.rn`")?;
    Ok(match (to, mode) {
        (F32, Rounding::NearestEven) => with_any_integer!(from, S => vector(|a: S| a as f32)),
        (F64, Rounding::NearestEven) => with_any_integer!(from, S => vector(|a: S| a as f64)),
        _ => scalar(move |[a, ..]| {
            format_of(to).encode(Number::from_integer(integer_value(a, from)), mode)
        }),
    })
}

fn clamps(d: &Decoder) -> bool {
    d.has("relu") || d.has("satfinite")
}

/// Rounds a number to `to`, with `.relu` and `.satfinite` where they are `allowed`.
fn narrowing(
    d: &mut Decoder,
    to: Type,
    mode: Rounding,
    allowed: bool,
) -> Result<impl Fn(Number) -> u64 + use<>> {
    let style = Style {
        relu: allowed && d.flag("relu"),
        ..Style::plain(to)
    };
    let finite = allowed && d.flag("satfinite");
    d.since(if style.relu { 80 } else { 0 })?;
    Ok(move |number| {
        let bits = style.output(style.format.encode(number, mode));
        if finite {
            style.format.keep_finite(bits)
        } else {
            bits
        }
    })
}

fn between_floats(d: &mut Decoder, to: Type, from: Type, source: &mut Slot) -> Result<Code> {
    let format = format_of(from);
    if to == from {
        return Ok(match rounding(d, "i") {
            Some(mode) if matches!(to, F32 | F64) => integral(to, mode),
            Some(mode) => Style::plain(to).on_numbers(move |[a, ..]| a.to_integral(mode)),
            None => with_type!(to, T => vector(|a: T| a); F64 u64; u32),
        });
    }
    let mode = match to.size().cmp(&from.size()) {
        // Nothing is rounded, but `.bf16` may name a mode all the same.
        std::cmp::Ordering::Greater if from == Bf16 => rounding(d, "").and(None),
        std::cmp::Ordering::Greater => None,
        std::cmp::Ordering::Equal => Some(rounding(d, "").unwrap_or(Rounding::NearestEven)),
        std::cmp::Ordering::Less => {
            Some(rounding(d, "").ok_or("needs a rounding modifier, such as `.rn`")?)
        }
    };
    Ok(match (to, mode) {
        (F32, None) => widen_half(from),
        (_, None) => {
            if from != F32 {
                *source = half_to_single(d, *source, from, 0, false);
            }
            vector(|a: f32| f64::from(a))
        }
        (F32, Some(Rounding::NearestEven)) => vector(|a: f64| a as f32),
        (_, Some(Rounding::NearestEven)) if from == F32 && !clamps(d) => narrow_single(to),
        (_, Some(mode)) => {
            let round = narrowing(
                d,
                to,
                mode,
                from == F32 && matches!(mode, Rounding::NearestEven | Rounding::Zero),
            )?;
            scalar(move |[a, ..]| round(format.decode(a)))
        }
    })
}

fn packed_or_tensor(d: &mut Decoder, to: Type, from: Type) -> Result {
    let mode = match (to, from) {
        (Tf32, F32) => d.needs(&["rna", "rn", "rz"])?,
        (F16x2 | Bf16x2, F32) => d.needs(&["rn", "rz"])?,
        (E4m3x2 | E5m2x2, F32 | F16x2) if !d.has("satfinite") => {
            return Err("needs `.satfinite`".into());
        }
        (E4m3x2 | E5m2x2, F32 | F16x2) | (F16x2, E4m3x2 | E5m2x2) => d.needs(&["rn"])?,
        _ => return Err(format!("there is no conversion from {from} to {to}")),
    };
    let spurious = match (to, mode) {
        (Tf32, "rna") => d.has("relu"),
        _ => d.has("satfinite") && (to == Tf32 || matches!(from, E4m3x2 | E5m2x2)),
    };
    if spurious {
        return Err("this conversion cannot clamp its result that way".into());
    }
    d.since(if to == Tf32 && mode != "rna" { 90 } else { 80 })?;
    let mode = match mode {
        "rna" => Rounding::NearestAway,
        "rz" => Rounding::Zero,
        _ => Rounding::NearestEven,
    };
    let (round, format, bits) = (
        narrowing(d, to, mode, true)?,
        format_of(from),
        format_of(to).bits(),
    );
    let one = move |cell| round(format.decode(cell));
    match (to, from) {
        (Tf32, _) => d.compute(scalar(move |[a, ..]| one(a) << (32 - bits)), to, &[F32]),
        (_, F32) => d.compute(
            scalar(move |[a, b, ..]| one(a) << bits | one(b)),
            to,
            &[F32, F32],
        ),
        _ => d.compute(
            scalar(move |[a, ..]| one(a >> format.bits()) << bits | one(a)),
            to,
            &[from],
        ),
    }
}

/// `cvt.pack` clamps two integers, and shifts them into a third.
fn pack(d: &mut Decoder) -> Result {
    d.needs(&["sat"])?;
    let element = d.needs(&["u16", "s16", "u8", "s8", "u4", "s4", "u2", "s2"])?;
    let (signed, bits) = (
        element.starts_with('s'),
        element[1..].parse::<u32>().expect("listed above"),
    );
    let types = [
        d.ty(&[S32])?,
        S32,
        if bits < 16 { d.ty(&[B32])? } else { B32 },
    ];
    let code = scalar(move |[a, b, c, _]| {
        let field =
            |cell| saturate(integer_value(cell, S32), bits, signed) as u64 & ((1 << bits) - 1);
        (c << bits | field(a)) << bits | field(b)
    });
    d.compute(code, U32, &types[..if bits < 16 { 3 } else { 2 }])
}
