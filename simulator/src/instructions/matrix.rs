//! Matrices spread over a warp: `mma`, `ldmatrix`, `stmatrix` and `movmatrix`.
//!
//! All their layouts are made of one tile: eight rows, each held by four neighbouring lanes, with
//! one register for each lane and the elements of a register side by side.

use super::float_style::format_of;
use super::{Instruction, extend, saturate};
use crate::AccessKind;
use crate::lanes::{ALL, Mask, Registers, Slot, first, row_of};
use crate::machine::{Context, Outcome, Request, Window};
use crate::program::{Action, Decoder, Result};
use crate::softfloat::{self, Format, Number, Rounding};
use warpsmith_ptx::Operand;
use warpsmith_ptx::Type::{self, *};

pub fn find(opcode: &str) -> Option<Instruction> {
    Some(match opcode {
        "mma" => multiply,
        "ldmatrix" | "stmatrix" => transfer,
        "movmatrix" => transpose,
        _ => return None,
    })
}

/// Emits an operation that all 32 lanes run together.
fn with_whole_warp(
    d: &mut Decoder,
    run: impl Fn(&mut Context) -> Outcome + Send + Sync + 'static,
) -> Result {
    d.needs(&["sync"])?;
    d.needs(&["aligned"])?;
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

fn fragment<'a>(
    d: &mut Decoder<'a, '_>,
    operand: &'a Operand,
    count: usize,
    ty: Type,
    written: bool,
) -> Result<Vec<Slot>> {
    let elements = d.elements(operand, count)?;
    elements
        .iter()
        .map(|element| {
            if written {
                d.destination(element, ty)
            } else {
                d.source(element, ty)
            }
        })
        .collect()
}

/// Transposes a tile of 16-bit elements.
fn transposed(tile: [u32; 32]) -> [u32; 32] {
    let element =
        |row: usize, column: usize| tile[4 * row + column / 2] >> (16 * (column % 2)) & 0xffff;
    row_of(|lane| element(lane % 4 * 2, lane / 4) | element(lane % 4 * 2 + 1, lane / 4) << 16)
}

fn transpose(d: &mut Decoder) -> Result {
    d.needs(&["m8n8"])?;
    d.needs(&["trans"])?;
    d.ty(&[B16])?;
    let (result, sources) = d.slots(B32, &[B32])?;
    with_whole_warp(d, move |context| {
        context
            .registers
            .write(result, ALL, transposed(context.registers.row(sources[0])));
        Ok(())
    })
}

/// Lane `8 * i + r` gives the address of row `r` of tile `i`.
fn transfer(d: &mut Decoder) -> Result {
    let loads = d.opcode == "ldmatrix";
    d.since(if loads { 75 } else { 90 })?;
    d.needs(&["m8n8"])?;
    d.ty(&[B16])?;
    let count = usize::from(d.needs(&["x1", "x2", "x4"])?.as_bytes()[1] - b'0');
    let transposes = d.flag("trans");
    let window = if d.one_of(&["shared", "shared::cta"]).is_some() {
        Window::Shared
    } else {
        Window::Generic
    };
    let [first, second] = d.exactly()?;
    let address = d.address(if loads { second } else { first }, window)?;
    let tiles = fragment(d, if loads { first } else { second }, count, B32, loads)?;
    let request = Request::weak(
        address.window,
        if loads {
            AccessKind::Read
        } else {
            AccessKind::Write
        },
        16,
    );
    let turn = move |tile| if transposes { transposed(tile) } else { tile };
    with_whole_warp(d, move |context| {
        let addresses = context.addresses(address);
        // Each lane moves bytes that another names, so the checker takes the warp as one.
        context.inform(|checker, actor| checker.sync_lanes(actor, ALL));
        let rows = context.access(&request, ALL >> (32 - 8 * count), &addresses)?;
        context.inform(|checker, actor| checker.sync_lanes(actor, ALL));
        for (index, &tile) in tiles.iter().enumerate() {
            let word = |lane: usize| {
                rows[8 * index + lane / 4]
                    .cast::<u32>()
                    .wrapping_add(lane % 4)
            };
            if loads {
                // SAFETY: `access` checked the four words of each row.
                context.registers.write(
                    tile,
                    ALL,
                    turn(row_of(|lane| unsafe { word(lane).read_unaligned() })),
                );
            } else {
                let words = turn(context.registers.row(tile));
                // SAFETY: as above.
                (0..32).for_each(|lane| unsafe { word(lane).write_unaligned(words[lane]) });
            }
        }
        Ok(())
    })
}

/// The type of a matrix's elements.
#[derive(Clone, Copy, PartialEq)]
enum Element {
    Float(Format, u32),
    Integer { signed: bool, bits: u32 },
}

impl Element {
    fn named(name: &str) -> Option<Self> {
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

    fn bits(self) -> usize {
        let (Self::Float(_, bits) | Self::Integer { bits, .. }) = self;
        bits as usize
    }

    fn register(self) -> Type {
        if self.bits() == 64 { F64 } else { B32 }
    }

    fn per_register(self) -> usize {
        (32 / self.bits()).max(1)
    }

    /// Every element, and every sum of products of integers here, fits a double exactly.
    fn value(self, registers: Registers, slot: Slot, lane: usize, position: usize) -> f64 {
        let cell = registers.get(slot, lane) >> (position * self.bits());
        match self {
            Self::Float(format, bits) => format.to_f64(cell >> (bits - format.bits())),
            Self::Integer { signed, bits } => extend(cell, bits, signed) as i64 as f64,
        }
    }
}

/// Reads A, or B transposed: `rows` by `k`, in tiles that go down and then across.
fn read_factor(
    registers: Registers,
    slots: &[Slot],
    element: Element,
    rows: usize,
    k: usize,
) -> Vec<f64> {
    let (per, mut values) = (element.per_register(), vec![0.0; rows * k]);
    for (tile, &slot) in slots.iter().enumerate() {
        let (top, left) = (tile % (rows / 8) * 8, tile / (rows / 8) * 4 * per);
        for (lane, position) in
            (0..32).flat_map(|lane| (0..per).map(move |position| (lane, position)))
        {
            values[(top + lane / 4) * k + left + lane % 4 * per + position] =
                element.value(registers, slot, lane, position);
        }
    }
    values
}

/// The shapes, as M and K, that a type of factor has, and the first architecture with each.
fn shapes(factor: Element) -> &'static [(usize, usize, u32)] {
    match (factor, factor.bits()) {
        (Element::Float(softfloat::F16, _), _) => &[(16, 8, 75), (16, 16, 80)],
        (Element::Float(softfloat::BF16, _), _) => &[(16, 8, 80), (16, 16, 80)],
        (Element::Float(softfloat::TF32, _), _) => &[(16, 4, 80), (16, 8, 80)],
        (Element::Float(..), 64) => &[(8, 4, 80), (16, 4, 90), (16, 8, 90), (16, 16, 90)],
        (Element::Float(..), 8) => &[(16, 16, 89), (16, 32, 89)],
        (_, 8) => &[(8, 16, 75), (16, 16, 80), (16, 32, 80)],
        (_, 4) => &[(8, 32, 75), (16, 32, 80), (16, 64, 80)],
        (_, 1) => &[(8, 128, 75), (16, 128, 80), (16, 256, 80)],
        _ => &[],
    }
}

/// `D = A B + C`. The manual leaves the order and rounding of a floating-point sum open; here it
/// is a chain of fused steps in double precision, rounded to nearest at the end.
fn multiply(d: &mut Decoder) -> Result {
    let shape = d.take(|shape| {
        let (m, k) = shape.strip_prefix('m')?.split_once("n8k")?;
        Some((m.parse::<usize>().ok()?, k.parse::<usize>().ok()?))
    });
    let (m, k) = shape.ok_or("needs a shape, such as `.m16n8k16`")?;
    let mut element = || d.take(Element::named).ok_or("needs four types");
    let [td, ta, tb, tc] = [element()?, element()?, element()?, element()?];
    let supported = shapes(ta)
        .iter()
        .find(|shape| (shape.0, shape.1) == (m, k) && shapes(ta) == shapes(tb));
    d.since(
        supported
            .ok_or("the simulator has no such shape for these types")?
            .2,
    )?;
    let suits = |sum: Element| match (sum, ta) {
        (Element::Integer { bits: 32, .. }, Element::Integer { .. }) => true,
        (
            Element::Float(softfloat::F16, _),
            Element::Float(softfloat::F16 | softfloat::E4M3 | softfloat::E5M2, _),
        ) => true,
        (Element::Float(softfloat::F32, _), Element::Float(_, bits)) => bits < 64,
        _ => sum == ta && ta.bits() == 64,
    };
    if !(suits(td) && suits(tc) && d.flag("row") && d.flag("col")) {
        return Err("needs `.row.col`, and sums of a type that suits the factors".into());
    }
    let differs =
        ta.bits() == 1 && d.needs(&["popc"]).and_then(|_| d.needs(&["and", "xor"]))? == "xor";
    let saturates = matches!(td, Element::Integer { .. }) && d.flag("satfinite");
    if ta.bits() == 64 {
        d.flag("rn");
    }
    let [result, a, b, c] = d.exactly()?;
    let mut slots = |operand, element: Element, size: usize, written| {
        fragment(
            d,
            operand,
            size / 32 / element.per_register(),
            element.register(),
            written,
        )
    };
    let (a, b) = (slots(a, ta, m * k, false)?, slots(b, tb, 8 * k, false)?);
    let (c, result) = (slots(c, tc, m * 8, false)?, slots(result, td, m * 8, true)?);
    d.flops = if matches!(td, Element::Float(..)) {
        (2 * m * 8 * k / 32) as u16
    } else {
        0
    };
    with_whole_warp(d, move |context| {
        let registers = context.registers;
        let (a, b) = (
            read_factor(registers, &a, ta, m, k),
            read_factor(registers, &b, tb, 8, k),
        );
        for lane in 0..32 {
            let mut cells = [0; 4];
            // A lane holds two neighbours of its row, then the two that are eight rows below.
            for index in 0..m / 4 {
                let (row, column) = (lane / 4 + index / 2 * 8, lane % 4 * 2 + index % 2);
                let start = tc.value(
                    registers,
                    c[index / tc.per_register()],
                    lane,
                    index % tc.per_register(),
                );
                let sum =
                    a[row * k..][..k]
                        .iter()
                        .zip(&b[column * k..])
                        .fold(start, |sum, (&a, &b)| match ta.bits() {
                            1 if differs => sum + (a - b).abs(),
                            64 => a.mul_add(b, sum),
                            // The product is exact.
                            _ => sum + a * b,
                        });
                let bits = match td {
                    Element::Float(format, _) => {
                        format.encode(Number::from_f64(sum), Rounding::NearestEven)
                    }
                    _ if saturates => saturate(sum as i128, 32, true) as u64,
                    _ => sum as i64 as u64,
                };
                cells[index / td.per_register()] |= bits << (index % td.per_register() * td.bits());
            }
            result
                .iter()
                .zip(cells)
                .for_each(|(&slot, cell)| registers.set(slot, lane, cell));
        }
        Ok(())
    })
}
