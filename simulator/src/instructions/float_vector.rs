//! Vector code for the common arithmetic that the host lacks: half precision, and single precision
//! with `.rz`, `.rm` or `.rp`, on which CUDA's `expf` and others depend.
//!
//! It gives the same bits as `softfloat`, which does the remaining forms.

use super::float_style::Style;
use crate::lanes::Slot;
use crate::lanes::vector::{Code, vector};
use crate::program::{Decoder, Result};
use crate::softfloat::Rounding;
use warpsmith_ptx::Type::{self, *};

/// Emits the exact conversion of one element of a half-precision register.
pub fn half_to_single(
    d: &mut Decoder,
    mut source: Slot,
    ty: Type,
    element: u32,
    ftz: bool,
) -> Slot {
    if element == 1 {
        source = d.step(vector(|a: u32| a >> 16), false, &[source]);
    }
    if ftz {
        source = d.step(
            vector(|a: u32| if a & 0x7c00 == 0 { a & 0x8000 } else { a }),
            false,
            &[source],
        );
    }
    d.step(widen_half(ty), false, &[source])
}

pub fn widen_half(ty: Type) -> Code {
    if matches!(ty, Bf16 | Bf16x2) {
        return vector(|a: u32| a << 16);
    }
    vector(|a: u32| {
        let magnitude = match a & 0x7fff {
            subnormal @ ..0x400 => subnormal as i32 as f32 / (1 << 24) as f32,
            normal @ ..0x7c00 => f32::from_bits((normal << 13) + ((127 - 15) << 23)),
            special => f32::from_bits(special << 13 | 0x7f80_0000),
        };
        f32::from_bits(magnitude.to_bits() | (a & 0x8000) << 16)
    })
}

/// Rounds a single to the nearest `.f16` or `.bf16`.
pub fn narrow_single(ty: Type) -> Code {
    #[inline(always)]
    fn drop_bits(bits: u32, count: u32) -> u32 {
        bits.wrapping_add((1 << (count - 1)) - 1 + (bits >> count & 1)) >> count
    }
    if matches!(ty, Bf16 | Bf16x2) {
        return vector(|a: f32| {
            if a.is_nan() {
                0x7fff
            } else {
                drop_bits(a.to_bits(), 16)
            }
        });
    }
    vector(|a: f32| {
        // Near 0.5, the spacing of `f32` equals that of subnormal `f16`, so adding 0.5 does the rounding.
        let subnormal = (a.abs() + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
        let normal = drop_bits(a.abs().to_bits().wrapping_sub((127 - 15) << 23), 13).min(0x7c00);
        let magnitude = if a.abs() < 1.0 / (1 << 14) as f32 {
            subnormal
        } else {
            normal
        };
        if a.is_nan() {
            0x7fff
        } else {
            magnitude | a.to_bits() >> 16 & 0x8000
        }
    })
}

/// The single nearest to `a * b + c`, and a number that is positive if the exact value is further
/// from zero than that, and negative if it is nearer.
///
/// The product is exact in double precision, and Knuth's two-sum gives what the sum lost.
#[inline(always)]
fn fused(a: f32, b: f32, c: f32, downwards: bool) -> (f32, f64) {
    let (product, c) = (f64::from(a) * f64::from(b), f64::from(c));
    // Rounding down, terms that cancel give -0; this form of the sum does that.
    let sum = if downwards {
        -(-product - c)
    } else {
        product + c
    };
    let part = sum - product;
    let lost = (product - (sum - part)) + (c - part);
    let nearest = sum as f32;
    (nearest, sum.signum() * ((sum - f64::from(nearest)) + lost))
}

/// Rounds up or down as `towards` is positive or negative, or to zero if it is 0.
#[inline(always)]
fn fused_towards(a: f32, b: f32, c: f32, towards: f32) -> f32 {
    let (nearest, outwards) = fused(a, b, c, towards < 0.0);
    let grows = towards * nearest.signum() > 0.0;
    let step = i32::from(grows & (outwards > 0.0)) - i32::from(!grows & (outwards < 0.0));
    f32::from_bits(nearest.to_bits().wrapping_add_signed(step))
}

/// Rounds to odd: an inexact result becomes its odd neighbour. Rounding that to a narrower type avoids double
/// rounding.
#[inline(always)]
fn fused_to_odd(a: f32, b: f32, c: f32) -> f32 {
    let (nearest, outwards) = fused(a, b, c, false);
    f32::from_bits(
        nearest.to_bits().wrapping_sub((outwards < 0.0).into()) | u32::from(outwards.abs() > 0.0),
    )
}

/// Whether [`arithmetic`] supports this type with these modifiers.
pub fn covers(style: Style) -> bool {
    let plain = style.rounding == Rounding::NearestEven && !(style.ftz || style.sat || style.relu);
    style.ty == F32 || style.ty != F64 && plain
}

fn constant(d: &mut Decoder, value: f32) -> Slot {
    d.constant(value.to_bits().into(), false)
}

/// The instruction as `a * b + c`.
fn terms(d: &mut Decoder, style: Style, sources: &[Slot]) -> [Slot; 3] {
    match d.opcode {
        "add" => [sources[1], constant(d, 1.0), sources[0]],
        "sub" => [sources[1], constant(d, -1.0), sources[0]],
        // Add the zero whose sign leaves the sign of a zero product unchanged.
        "mul" => [
            sources[0],
            sources[1],
            constant(
                d,
                if style.rounding == Rounding::Down {
                    0.0
                } else {
                    -0.0
                },
            ),
        ],
        _ => [sources[0], sources[1], sources[2]],
    }
}

/// `add`, `sub`, `mul` or `fma`.
pub fn arithmetic(d: &mut Decoder, style: Style, arity: usize) -> Result {
    let (result, sources) = style.slots(d, arity)?;
    if style.ty == F32 {
        let ([a, b, c], towards) = (
            terms(d, style, &sources),
            match style.rounding {
                Rounding::Up => constant(d, 1.0),
                Rounding::Down => constant(d, -1.0),
                _ => constant(d, 0.0),
            },
        );
        d.emit(vector(fused_towards), result, &[a, b, c, towards]);
        style.finish(d, result);
        return Ok(());
    }
    let mut halves = [d.constant(0, false); 2];
    for (element, half) in (0..style.elements().into()).zip(&mut halves) {
        let singles: Vec<Slot> = sources
            .iter()
            .map(|&source| half_to_single(d, source, style.ty, element, false))
            .collect();
        let terms = terms(d, style, &singles);
        let single = d.step(vector(fused_to_odd), false, &terms);
        *half = d.step(narrow_single(style.ty), false, &[single]);
    }
    d.emit(
        vector(|low: u32, high: u32| high << 16 | low),
        result,
        &halves,
    );
    Ok(())
}
