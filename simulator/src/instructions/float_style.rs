//! What all floating-point instructions share: formats, packing, and the modifiers that round,
//! flush and clamp.

use crate::lanes::Slot;
use crate::lanes::vector::{Code, scalar, vector};
use crate::program::{Decoder, Result};
use crate::softfloat::{self, Format, Number, Rounding};
use warpsmith_ptx::Type::{self, *};

pub const FLOATS: &[Type] = &[F32, F64, F16, F16x2, Bf16, Bf16x2];

/// The format of the one or two numbers in a floating-point type.
pub fn format_of(ty: Type) -> Format {
    match ty {
        F16 | F16x2 => softfloat::F16,
        Bf16 | Bf16x2 => softfloat::BF16,
        E4m3x2 => softfloat::E4M3,
        E5m2x2 => softfloat::E5M2,
        Tf32 => softfloat::TF32,
        F64 => softfloat::F64,
        _ => softfloat::F32,
    }
}

pub fn is_packed(ty: Type) -> bool {
    matches!(ty, F16x2 | Bf16x2 | E4m3x2 | E5m2x2)
}

/// Takes `.rn`, `.rz`, `.rm` or `.rp`, each followed by `suffix`.
pub fn rounding(d: &mut Decoder, suffix: &str) -> Option<Rounding> {
    d.take(|modifier| match modifier.strip_suffix(suffix)? {
        "rn" => Some(Rounding::NearestEven),
        "rz" => Some(Rounding::Zero),
        "rm" => Some(Rounding::Down),
        "rp" => Some(Rounding::Up),
        _ => None,
    })
}

#[inline(always)]
fn flush_single(bits: u32) -> u32 {
    if bits & 0x7f80_0000 == 0 {
        bits & 0x8000_0000
    } else {
        bits
    }
}

/// Emits `.ftz` for a single-precision source.
pub fn flushed(d: &mut Decoder, source: Slot) -> Slot {
    d.step(vector(flush_single), false, &[source])
}

/// `.sat` for single precision. A NaN fails the first comparison, and so becomes 0.
pub fn clamp_single() -> Code {
    vector(|a: f32| {
        if a > 0.0 {
            if a < 1.0 { a } else { 1.0 }
        } else {
            0.0
        }
    })
}

/// The type and modifiers of an instruction.
#[derive(Clone, Copy)]
pub struct Style {
    pub ty: Type,
    pub format: Format,
    pub rounding: Rounding,
    pub ftz: bool,
    pub sat: bool,
    pub relu: bool,
}

impl Style {
    pub fn plain(ty: Type) -> Self {
        Self {
            ty,
            format: format_of(ty),
            rounding: Rounding::NearestEven,
            ftz: false,
            sat: false,
            relu: false,
        }
    }

    /// Takes the type, and `.ftz` where the type has it.
    pub fn read(d: &mut Decoder, allowed: &[Type]) -> Result<Self> {
        let ty = d.ty(allowed)?;
        Ok(Self {
            ftz: matches!(ty, F32 | F16 | F16x2) && d.flag("ftz"),
            ..Self::plain(ty)
        })
    }

    /// Takes the rounding modifier. Half precision mostly rounds to nearest only.
    pub fn rounded(self, d: &mut Decoder, required: bool) -> Result<Self> {
        let given = match self.ty {
            F32 | F64 => rounding(d, ""),
            Bf16 | Bf16x2 if d.opcode == "fma" => rounding(d, ""),
            _ => d.flag("rn").then_some(Rounding::NearestEven),
        };
        match given {
            None if required => Err("needs a rounding modifier".into()),
            _ => Ok(Self {
                rounding: given.unwrap_or(Rounding::NearestEven),
                ..self
            }),
        }
    }

    pub fn elements(self) -> u16 {
        1 + u16::from(is_packed(self.ty))
    }

    /// Whether the host's own arithmetic rounds this way.
    pub fn is_native(self) -> bool {
        (self.ty == F32 || self.ty == F64 && !self.ftz) && self.rounding == Rounding::NearestEven
    }

    pub fn input(self, cell: u64) -> u64 {
        let bits = cell & (self.format.sign() | self.format.nan());
        if self.ftz {
            self.format.flush(bits)
        } else {
            bits
        }
    }

    pub fn output(self, bits: u64) -> u64 {
        let format = self.format;
        let (nan, negative) = (format.is_nan(bits), bits & format.sign() != 0);
        match self.input(bits) {
            _ if self.sat && (nan || negative) || self.relu && negative && !nan => 0,
            bits if self.sat => bits.min(format.one()),
            bits => bits,
        }
    }

    /// Code that applies `formula` to the bits of each element.
    pub fn on_bits(self, formula: impl Fn([u64; 3]) -> u64 + Send + Sync + 'static) -> Code {
        scalar(move |[a, b, c, _]| {
            let element = |index: u16| {
                let shift = u32::from(index) * self.format.bits();
                self.output(formula([a, b, c].map(|cell| self.input(cell >> shift)))) << shift
            };
            (0..self.elements()).map(element).sum()
        })
    }

    /// Code that applies `formula` to each element and rounds once.
    pub fn on_numbers(
        self,
        formula: impl Fn([Number; 3]) -> Number + Send + Sync + 'static,
    ) -> Code {
        self.on_bits(move |bits| {
            self.format.encode(
                formula(bits.map(|bits| self.format.decode(bits))),
                self.rounding,
            )
        })
    }

    /// The operands of an instruction, with its sources flushed if it has `.ftz`. That flush is only right for
    /// `.f32`.
    pub fn slots(self, d: &mut Decoder, arity: usize) -> Result<(Slot, Vec<Slot>)> {
        let (result, mut sources) = d.slots(self.ty, &[self.ty; 3][..arity])?;
        if self.ftz {
            sources
                .iter_mut()
                .for_each(|source| *source = flushed(d, *source));
        }
        Ok((result, sources))
    }

    /// Applies `.ftz` and `.sat` to a single-precision result.
    pub fn finish(self, d: &mut Decoder, result: Slot) {
        if self.ftz {
            d.emit(vector(flush_single), result, &[result]);
        }
        if self.sat {
            d.emit(clamp_single(), result, &[result]);
        }
    }

    /// Emits an instruction whose `code` is plain host arithmetic, with `.ftz` and `.sat` as separate steps around
    /// it.
    pub fn compute_native(self, d: &mut Decoder, code: Code, arity: usize) -> Result {
        let (result, sources) = self.slots(d, arity)?;
        d.emit(code, result, &sources);
        self.finish(d, result);
        Ok(())
    }

    /// Emits an instruction with `arity` sources whose `code` came from this style.
    pub fn compute(self, d: &mut Decoder, code: Code, arity: usize) -> Result {
        d.compute(code, self.ty, &[self.ty; 3][..arity])
    }
}
