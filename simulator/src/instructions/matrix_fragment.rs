//! What `mma`, `wmma` and `wgmma` share: the types of elements, their layout in registers, and the sum of products.

use super::float_style::format_of;
use super::tensor_core::{Family, Rule};
use super::{extend, saturate};
use crate::Properties;
use crate::lanes::{ALL, Lane, Mask, Registers, Row, Slot, first};
use crate::machine::{Context, Outcome};
use crate::program::{Action, Decoder, Result};
use crate::softfloat::{self, Format, Number, Rounding};
use warpsmith_ptx::Type::{self, *};

/// Emits an operation that all 32 lanes run together.
pub fn with_whole_warp(
    d: &mut Decoder,
    run: impl Fn(&mut Context) -> Outcome + Send + Sync + 'static,
) -> Result {
    d.needs(&["sync"])?;
    // The manual requires `.aligned` on all these instructions, but `ptxas` accepts `wgmma` without it.
    if !d.flag("aligned") && d.opcode != "wgmma" {
        return Err("needs `.aligned`".into());
    }
    d.act(Action::Converge);
    d.effect(move |context, lanes: Mask| match lanes {
        ALL => run(context),
        _ => Err(context.illegal(
            first(lanes),
            "a matrix instruction needs all 32 lanes of its warp",
        )),
    });
    Ok(())
}

/// The type of a matrix's elements.
#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Float(Format, u32),
    Integer { signed: bool, bits: u32 },
}

impl Element {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "e4m3" => Self::Float(softfloat::E4M3, 8),
            "e5m2" => Self::Float(softfloat::E5M2, 8),
            "f16" | "bf16" | "tf32" | "f32" | "f64" => {
                Type::from_name(name).map(|ty| Self::Float(format_of(ty), 8 * ty.size() as u32))?
            }
            "b1" | "u4" | "s4" | "u8" | "s8" | "s32" => Self::Integer {
                signed: name.starts_with('s'),
                bits: name[1..].parse().ok()?,
            },
            _ => return None,
        })
    }

    pub fn bits(self) -> usize {
        let (Self::Float(_, bits) | Self::Integer { bits, .. }) = self;
        bits as usize
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(..))
    }

    /// Whether this is a legal element type for A and B.
    pub fn is_factor(self) -> bool {
        self.bits() != 32 || self == Self::Float(softfloat::TF32, 32)
    }

    pub fn register(self) -> Type {
        if self.bits() == 64 { F64 } else { B32 }
    }

    pub fn per_register(self) -> usize {
        (32 / self.bits()).max(1)
    }

    /// Every element, and every sum of products of integers here, fits a double exactly.
    #[inline(always)]
    pub fn value(self, cell: u64, position: usize) -> f64 {
        let cell = cell >> (position * self.bits());
        match self {
            Self::Float(format, bits) => format.to_f64(cell >> (bits - format.bits())),
            Self::Integer { signed, bits } => extend(cell, bits, signed) as i64 as f64,
        }
    }
}

/// Reads A, or B transposed, row by row. Its tiles of eight rows go down and then across.
pub fn read_factor(
    registers: Registers,
    slots: &[Slot],
    element: Element,
    rows: usize,
) -> Vec<f64> {
    let per = element.per_register();
    let k = 32 * per * slots.len() / rows;
    let mut values = vec![0.0; rows * k];
    for (tile, &slot) in slots.iter().enumerate() {
        let (top, left) = (tile % (rows / 8) * 8, tile / (rows / 8) * 4 * per);
        for (lane, cell) in registers.values(slot).into_iter().enumerate() {
            let own = &mut values[(top + lane / 4) * k + left + lane % 4 * per..][..per];
            for (position, value) in own.iter_mut().enumerate() {
                *value = element.value(cell, position);
            }
        }
    }
    values
}

/// Takes a shape such as `.m16n8k16`.
pub fn shape(d: &mut Decoder) -> Result<[usize; 3]> {
    let shape = d.take(|shape| {
        let (m, rest) = shape.strip_prefix('m')?.split_once('n')?;
        let (n, k) = rest.split_once('k')?;
        Some([m.parse().ok()?, n.parse().ok()?, k.parse().ok()?])
    });
    shape.ok_or("needs a shape, such as `.m16n8k16`".into())
}

/// How `D = A B + C` is computed.
#[derive(Clone, Copy)]
pub struct Product {
    family: Family,
    /// The element types of D, A, B and C.
    types: [Element; 4],
    k: usize,
    /// For single-bit matrices, whether elements are combined with `xor` rather than `and`.
    differs: bool,
    saturates: bool,
}

impl Product {
    /// Takes the modifiers that go with the types of D, A, B and C.
    pub fn read(
        d: &mut Decoder,
        family: Family,
        types @ [td, ta, tb, tc]: [Element; 4],
        [m, n, k]: [usize; 3],
    ) -> Result<Self> {
        let suits = |sum: Element| match (sum, ta) {
            (Element::Integer { bits: 32, .. }, Element::Integer { .. }) => true,
            (
                Element::Float(softfloat::F16, _),
                Element::Float(softfloat::F16 | softfloat::E4M3 | softfloat::E5M2, _),
            ) => true,
            (Element::Float(softfloat::F32, _), Element::Float(_, bits)) => bits < 64,
            _ => sum == ta && ta.bits() == 64,
        };
        let alike =
            ta == tb || ta.bits() == tb.bits() && ta.bits() <= 8 && ta.is_float() == tb.is_float();
        if !(suits(td) && suits(tc) && alike) {
            return Err("these types do not go together".into());
        }
        let differs =
            ta.bits() == 1 && d.needs(&["popc"]).and_then(|_| d.needs(&["and", "xor"]))? == "xor";
        d.since(if ta.bits() == 1 && !differs { 80 } else { 0 })?;
        if ta.bits() == 64 {
            d.flag("rn");
        }
        d.flops = if td.is_float() {
            (2 * m * n * k / 32) as u16
        } else {
            0
        };
        Ok(Self {
            family,
            types,
            k,
            differs,
            saturates: !td.is_float() && d.flag("satfinite"),
        })
    }

    /// Adds the product of `a` and the transpose of `b` to `sums`. All three go row by row.
    pub fn accumulate(self, device: &Properties, a: &[f64], b: &[f64], sums: &mut [f64]) {
        let k = self.k;
        if let [
            Element::Float(td, _),
            Element::Float(ta, ..64),
            Element::Float(tb, _),
            Element::Float(tc, _),
        ] = self.types
        {
            // If C and D have different types, `wmma` accumulates in the wider one.
            let sum = if td == tc { td } else { softfloat::F32 };
            let rule = Rule::of(device.compute_capability.0, self.family, [ta, tb], sum, k);
            return rule.accumulate(a, b, k, sums);
        }
        for (row, sums) in a.chunks(k).zip(sums.chunks_mut(b.len() / k)) {
            for (column, sum) in b.chunks(k).zip(sums) {
                let pairs = row.iter().zip(column);
                *sum = pairs.fold(*sum, |sum, (&a, &b)| match self.types[1].bits() {
                    1 if self.differs => sum + (a - b).abs(),
                    64 => a.mul_add(b, sum),
                    _ => sum + a * b,
                });
            }
        }
    }

    /// The elements in one lane of a register of D.
    pub fn sums_in(self, cell: u64) -> impl Iterator<Item = f64> {
        let element = self.types[0];
        (0..element.per_register()).map(move |position| element.value(cell, position))
    }

    /// The bits of a sum as an element of D.
    #[inline]
    pub fn encode(self, sum: f64) -> u64 {
        match self.types[0] {
            Element::Float(softfloat::F32, _) => (sum as f32).to_cell().into(),
            Element::Float(format, _) => {
                format.encode(Number::from_f64(sum), Rounding::NearestEven)
            }
            _ if self.saturates => (saturate(sum as i128, 32, true) as u32).into(),
            _ => (sum as i64 as u32).into(),
        }
    }

    /// Turns the registers of C into those of D, for `mma` and `wgmma`. The registers hold 8 × 8 tiles in
    /// column-major order, and each lane has two adjacent elements of one row of each tile.
    pub fn accumulate_tiles(
        self,
        device: &Properties,
        a: &[f64],
        b: &[f64],
        cells: &mut [Row<u64>],
    ) {
        let (element, m, n) = (self.types[0], a.len() / self.k, b.len() / self.k);
        let per = element.per_register();
        // For each of a lane's elements: its register, its position in the register, and lane 0's index for it in
        // the matrix.
        let elements = (0..m * n / 32).map(|index| {
            let (top, left) = (index / 2 % (m / 8) * 8, index / 2 / (m / 8) * 8);
            (index / per, index % per, top * n + left + index % 2)
        });
        let places: Row<usize> = std::array::from_fn(|lane| lane / 4 * n + lane % 4 * 2);
        let mut sums = vec![0.0; m * n];
        for (register, position, start) in elements.clone() {
            for (&cell, place) in cells[register].iter().zip(places) {
                sums[start + place] = element.value(cell, position);
            }
        }
        self.accumulate(device, a, b, &mut sums);
        cells.fill([0; 32]);
        for (register, position, start) in elements {
            for (cell, place) in cells[register].iter_mut().zip(places) {
                *cell |= self.encode(sums[start + place]) << (position * element.bits());
            }
        }
    }
}
