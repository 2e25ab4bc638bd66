//! `cp.async.bulk.tensor` and `cp.reduce.async.bulk.tensor` in tile mode: a box of a tensor, to or from shared memory.

use super::bulk_copy::{CHUNK, Plan, Route};
use super::{atomic, tensor_map};
use crate::AccessKind;
use crate::lanes::{Slot, each};
use crate::machine::{Cargo, Context, Outcome, Piece, Reduction, Window};
use crate::program::{Address, Decoder, Result};
use std::sync::Arc;
use warpsmith_abi::tensor_map::{Description, Element, Fill, Interleave, SHARED_ALIGN, Swizzle};
use warpsmith_ptx::Operand;
use warpsmith_ptx::Type::*;

/// A GPU fills every 16 bits with this to make a NaN, whatever the type.
const NAN_FILL: u16 = 0x7ff7;

/// The operand `[map, {x, y}]`.
struct Tensor {
    map: Address,
    corner: Vec<Slot>,
}

impl Tensor {
    /// Decodes the operand, and consumes the rank and mode modifiers.
    fn decode<'a>(d: &mut Decoder<'a, '_>, operand: &'a Operand) -> Result<Self> {
        if d.take(|mode| mode.starts_with("im2col").then_some(()))
            .is_some()
        {
            return Err("the simulator has only the tile mode, and not im2col".into());
        }
        d.flag("tile");
        let rank = usize::from(d.needs(&["1d", "2d", "3d", "4d", "5d"])?.as_bytes()[0] - b'0');
        let (Operand::Address(..), [Operand::List(parts)]) = (operand, operand.parts()) else {
            return Err("needs a tensor map and coordinates in brackets".into());
        };
        let [
            map @ (Operand::Register(_) | Operand::Variable(_) | Operand::Name(_)),
            corner,
        ] = &parts[..]
        else {
            return Err("needs a tensor map with no offset, and one vector of coordinates".into());
        };
        Ok(Self {
            map: d.address(&Operand::Address(Box::new(map.clone()), 0), Window::Generic)?,
            corner: d.vector(corner, rank, S32, false)?,
        })
    }

    /// The map and the coordinates of one lane's box, or a fault if a GPU would refuse them.
    fn resolve(
        &self,
        context: &mut Context,
        lane: usize,
        stores: bool,
    ) -> Outcome<(Description, Vec<i64>)> {
        let map = tensor_map::read(context, self.map, lane)?;
        let corner = Vec::from_iter(
            self.corner
                .iter()
                .map(|&slot| i64::from(context.registers.get(slot, lane) as i32)),
        );
        let (size, span) = (map.element.size(), map.swizzle.span());
        let row = map.box_extents[0] as usize * size;
        let problem = if map.rank != corner.len() {
            format!(
                "the tensor map has {} dimensions, and the instruction {}",
                map.rank,
                corner.len()
            )
        } else if map.interleave != Interleave::None {
            "the simulator has no interleaved tensors".into()
        } else if map.swizzle != Swizzle::None && row != span {
            format!(
                "the simulator needs the rows of a swizzled box to fill the swizzle's {span} bytes, and these have {row}"
            )
        } else if corner[0] * size as i64 % CHUNK as i64 != 0 {
            format!(
                "the box at {corner:?} starts {} bytes into a row, which is no multiple of {CHUNK}",
                corner[0] * size as i64
            )
        } else if stores && corner.iter().any(|&coordinate| coordinate < 0) {
            format!("the box of a store cannot start at {corner:?}, which is before the tensor")
        } else {
            return Ok((map, corner));
        };
        Err(context.illegal(lane, problem))
    }
}

/// The part of each row of the box that is inside the tensor.
///
/// A store writes whole chunks, as an H100 does. So where the rows of the tensor end within a chunk, it overwrites
/// the bytes that follow them.
fn global_pieces(map: &Description, corner: &[i64], stores: bool) -> Vec<Piece> {
    let size = map.element.size();
    let row = map.box_extents[0] as usize * size;
    let width =
        (map.extents[0] * size as u64).next_multiple_of(if stores { CHUNK as u64 } else { 1 });
    let left = corner[0] * size as i64;
    let (start, end) = (left.max(0), (left + row as i64).min(width as i64));
    let rows = if start < end {
        map.box_bytes() as usize / row
    } else {
        0
    };
    let piece = |number: usize| {
        let (mut address, mut rest) = (map.address.wrapping_add(start as u64), number);
        for (dimension, &first) in corner.iter().enumerate().skip(1) {
            let taken = map.taken(dimension) as usize;
            let coordinate = first + (rest % taken) as i64 * i64::from(map.step(dimension));
            let coordinate = u64::try_from(coordinate)
                .ok()
                .filter(|&it| it < map.extents[dimension])?;
            address = address.wrapping_add(coordinate.wrapping_mul(map.strides[dimension - 1]));
            rest /= taken;
        }
        Some(Piece {
            address,
            index: number * row + (start - left) as usize,
            len: (end - start) as usize,
        })
    };
    (0..rows).filter_map(piece).collect()
}

/// Where these whole chunks of a box that starts at `start` are in shared memory.
fn shared_pieces(
    swizzle: Swizzle,
    start: u64,
    parts: impl Iterator<Item = (usize, usize)>,
) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    for index in parts.flat_map(|(index, len)| (index..index + len).step_by(CHUNK)) {
        let address = swizzle
            .apply((start as u32).wrapping_add(index as u32))
            .into();
        match pieces.last_mut() {
            Some(last)
                if (last.address + last.len as u64, last.index + last.len) == (address, index) =>
            {
                last.len += CHUNK
            }
            _ => pieces.push(Piece {
                address,
                index,
                len: CHUNK,
            }),
        }
    }
    pieces
}

/// Rounds each finite `f32` to the nearest `tf32`, and ties to even.
fn round_to_tf32(bytes: &mut [u8]) {
    for element in bytes.as_chunks_mut().0 {
        let bits = u32::from_le_bytes(*element);
        if f32::from_bits(bits).is_finite() {
            *element = ((bits + 0xfff + (bits >> 13 & 1)) & !0x1fff).to_le_bytes();
        }
    }
}

/// `None` if the manual does not define the operation for the elements.
fn reduction(name: &str, element: Element) -> Option<Reduction> {
    let ty = match (name, element) {
        (_, Element::U32) => U32,
        ("inc" | "dec", _) => return None,
        (_, Element::I32) => S32,
        (_, Element::U64) => U64,
        ("min" | "max" | "and" | "or" | "xor", Element::I64) => S64,
        ("add" | "min" | "max", Element::F16) => F16,
        ("add" | "min" | "max", Element::Bf16) => Bf16,
        ("add", Element::F32 | Element::F32Ftz | Element::Tf32 | Element::Tf32Ftz) => F32,
        _ => return None,
    };
    let update = atomic::update(name, ty);
    let flushes = matches!(element, Element::F32Ftz | Element::Tf32Ftz);
    Some(Reduction {
        size: ty.size(),
        combine: Arc::new(move |old, new| update(old, new, 0, flushes)),
    })
}

pub fn copy(d: &mut Decoder) -> Result {
    let route = Route::decode(d, 2)?;
    let stores = route.to == Window::Global;
    let (tensor, shared, window) = match (d.exactly()?, route.from) {
        ([tensor, shared], from) if stores => (tensor, shared, from),
        ([shared, tensor], Window::Global) => (tensor, shared, route.to),
        _ => return Err("copies a tensor to or from global memory".into()),
    };
    let (tensor, shared) = (Tensor::decode(d, tensor)?, d.address(shared, window)?);
    let operation = match stores && d.flag("reduce") {
        true => Some(d.needs(atomic::REDUCTIONS)?.to_owned()),
        false => None,
    };
    d.effect(move |context, lanes| {
        let mut previous = None;
        for lane in each(lanes) {
            let (map, corner) = tensor.resolve(context, lane, stores)?;
            let (start, len) = (
                shared.of_lane(context.registers, lane),
                map.box_bytes() as usize,
            );
            let access = (window, AccessKind::plain(stores));
            context.require_alignment(lane, access, start, SHARED_ALIGN)?;
            // All of the box must fit, even where a store skips it. That also bounds the work below.
            context.locate_spans(lane, access, std::iter::once((start, len)))?;
            let global = global_pieces(&map, &corner, stores);
            let mut cargo = Cargo {
                len,
                ..Cargo::default()
            };
            let plan = if stores {
                if let Some(name) = &operation {
                    let undefined = || {
                        context.illegal(
                            lane,
                            format!("a tensor of `{:?}` has no reduction `.{name}`", map.element),
                        )
                    };
                    cargo.reduction = Some(reduction(name, map.element).ok_or_else(undefined)?);
                }
                let parts = global.iter().map(|piece| (piece.index, piece.len));
                // CUTLASS has a whole warp issue one store. The lanes write the same bytes, so they do not race, and
                // the first lane's write stands for them all. Each still has a read to wait for.
                let operands = Some((map, corner, start));
                let repeats = operation.is_none() && previous == operands;
                previous = operands;
                Plan {
                    from: shared_pieces(map.swizzle, start, parts),
                    to: if repeats { Vec::new() } else { global },
                    cargo,
                }
            } else {
                cargo.fill = if map.fill == Fill::Nan { NAN_FILL } else { 0 };
                cargo.convert = matches!(map.element, Element::Tf32 | Element::Tf32Ftz)
                    .then_some(round_to_tf32);
                Plan {
                    from: global,
                    to: shared_pieces(map.swizzle, start, std::iter::once((0, len))),
                    cargo,
                }
            };
            route.issue(context, lane, plan)?;
        }
        Ok(())
    });
    Ok(())
}

/// A prefetch moves no data here. It is still validated, because a GPU faults on the same maps and coordinates as
/// in a load.
pub fn prefetch(d: &mut Decoder) -> Result {
    let tensor = d.operands.first().ok_or("needs a tensor map")?;
    let tensor = Tensor::decode(d, tensor)?;
    let [_] = d.exactly()?;
    d.effect(move |context, lanes| {
        each(lanes).try_for_each(|lane| tensor.resolve(context, lane, false).map(drop))
    });
    Ok(())
}
