//! Moving data among registers, and computing addresses.

use super::{Instruction, load_store, special};
use crate::lanes::vector::{scalar, vector};
use crate::lanes::{Slot, each};
use crate::machine::{Owner, Window};
use crate::program::{Address, Decoder, Result};
use warpsmith_ptx::Type::{self, *};
use warpsmith_ptx::{Class, Operand};

pub fn find(opcode: &str) -> Option<Instruction> {
    Some(match opcode {
        "mov" => mov,
        "prmt" => permute,
        "cvta" => convert_address,
        "isspacep" => is_in_space,
        "mapa" => map_to_block,
        "getctarank" => block_of_address,
        "alloca" => allocate_on_stack,
        "stacksave" | "stackrestore" => stack_pointer,
        _ => return None,
    })
}

/// Emits `result = address`.
fn materialize(d: &mut Decoder, result: Slot, address: Address) {
    let offset = d.constant(address.offset, true);
    let code = match (result.wide, address.base.wide) {
        (true, true) => vector(|base: u64, offset: u64| base.wrapping_add(offset)),
        (true, false) => vector(|base: u32, offset: u64| offset.wrapping_add(base.into())),
        (false, true) => vector(|base: u64, offset: u64| base.wrapping_add(offset) as u32),
        (false, false) => vector(|base: u32, offset: u64| base.wrapping_add(offset as u32)),
    };
    d.emit(code, result, &[address.base, offset]);
}

/// A register, a constant, a special register or the address of a variable.
fn value(d: &mut Decoder, operand: &Operand, ty: Type) -> Result<Slot> {
    let Some((place, offset)) = d.place(operand) else {
        return special::read(d, operand, ty)?.map_or_else(|| d.source(operand, ty), Ok);
    };
    let address = d.address_of(place, offset);
    if ty.class() == Class::Float
        || !(ty.size() == 8 || ty.size() == 4 && address.window.has_short_addresses())
    {
        return Err(format!("this address does not fit a {ty}"));
    }
    let result = d.temporary(ty.size() == 8);
    materialize(d, result, address);
    Ok(result)
}

fn mov(d: &mut Decoder) -> Result {
    let count = load_store::vector_length(d);
    let ty = d.ty(&[
        Pred, B16, B32, B64, B128, U16, U32, U64, S16, S32, S64, F32, F64,
    ])?;
    match d.exactly()? {
        [to, from] if count > 1 => {
            let mut values = Vec::new();
            for element in d.elements(from, count)? {
                let slot = value(d, element, ty)?;
                values.push(d.snapshot(slot));
            }
            for (element, slot) in d.elements(to, count)?.iter().zip(values) {
                let result = d.destination(element, ty)?;
                d.copy(result, slot);
            }
        }
        [whole, Operand::Vector(parts)] => pack(d, ty, whole, parts)?,
        [Operand::Vector(parts), whole] => unpack(d, ty, whole, parts)?,
        [to, from] if ty == B128 => {
            for (to, from) in d.halves(to)?.into_iter().zip(d.halves(from)?) {
                d.copy(to, from);
            }
        }
        [to, from] => {
            let slot = value(d, from, ty)?;
            let result = d.destination(to, ty)?;
            d.copy(result, slot);
        }
    }
    Ok(())
}

fn part_type(whole: Type, parts: usize) -> Result<Type> {
    match (whole, parts) {
        (B16, 2) | (B32, 4) => Ok(B8),
        (B32, 2) | (B64, 4) => Ok(B16),
        (B64, 2) | (B128, 4) => Ok(B32),
        (B16 | B32 | B64, 1) => Ok(whole),
        (B128, 2) => Ok(B64),
        _ => Err(format!("a {whole} cannot be split into {parts}")),
    }
}

fn pack(d: &mut Decoder, ty: Type, whole: &Operand, parts: &[Operand]) -> Result {
    let part = part_type(ty, parts.len())?;
    let sources = parts
        .iter()
        .map(|operand| d.source(operand, part))
        .collect::<Result<Vec<_>>>()?;
    let results = if ty == B128 {
        d.halves(whole)?.to_vec()
    } else {
        vec![d.destination(whole, ty)?]
    };
    for (&result, sources) in results
        .iter()
        .zip(sources.chunks(parts.len() / results.len()))
    {
        let code = match (part, sources.len()) {
            (_, 1) => with_type!(part, T => vector(|a: T| a); B64 u64; u32),
            (B32, _) => vector(|low: u32, high: u32| u64::from(high) << 32 | u64::from(low)),
            (B16, 2) => vector(|low: u16, high: u32| high << 16 | u32::from(low)),
            (_, count) => {
                let bits = 8 * part.size();
                scalar(move |cells| {
                    (0..count)
                        .map(|i| (cells[i] & ((1 << bits) - 1)) << (bits * i))
                        .sum()
                })
            }
        };
        d.emit(code, result, sources);
    }
    Ok(())
}

fn unpack(d: &mut Decoder, ty: Type, whole: &Operand, parts: &[Operand]) -> Result {
    let part = part_type(ty, parts.len())?;
    let sources = if ty == B128 {
        d.halves(whole)?.to_vec()
    } else {
        vec![d.source(whole, ty)?]
    };
    for (index, operand) in parts.iter().enumerate() {
        let (result, start) = (d.destination(operand, part)?, 8 * part.size() * index);
        let (source, shift) = (sources[start / 64], d.constant(start as u64 % 64, false));
        match (result.wide, source.wide) {
            (true, _) => d.copy(result, source),
            (_, true) => d.emit(
                vector(|a: u64, by: u32| a.wrapping_shr(by) as u32),
                result,
                &[source, shift],
            ),
            (_, false) => d.emit(
                vector(|a: u32, by: u32| a.wrapping_shr(by)),
                result,
                &[source, shift],
            ),
        }
    }
    Ok(())
}

fn permute(d: &mut Decoder) -> Result {
    d.ty(&[B32])?;
    let (result, mut sources) = d.slots(B32, &[B32; 3])?;
    // Each mode is a table of the selectors that the default form would take.
    let selectors: Option<[u64; 4]> = d.take(|mode| match mode {
        "f4e" => Some([0x3210, 0x4321, 0x5432, 0x6543]),
        "b4e" => Some([0x5670, 0x6701, 0x7012, 0x0123]),
        "rc8" => Some([0x0000, 0x1111, 0x2222, 0x3333]),
        "ecl" => Some([0x3210, 0x3211, 0x3222, 0x3333]),
        "ecr" => Some([0x0000, 0x1110, 0x2210, 0x3210]),
        "rc16" => Some([0x1010, 0x3232, 0x1010, 0x3232]),
        _ => None,
    });
    if let Some(selectors) = selectors {
        sources[2] = d.step(
            scalar(move |[c, ..]| selectors[c as usize % 4]),
            false,
            &sources[2..],
        );
    }
    let code = vector(|a: u32, b: u32, c: u32| {
        let pick = |index: u32| {
            let selector = c >> (4 * index);
            let byte = (if selector & 4 == 0 { a } else { b }) >> (8 * (selector & 3)) & 0xff;
            (if selector & 8 == 0 {
                byte
            } else {
                (byte >> 7) * 0xff
            }) << (8 * index)
        };
        pick(0) | pick(1) | pick(2) | pick(3)
    });
    d.emit(code, result, &sources);
    Ok(())
}

fn named_window(d: &mut Decoder) -> Result<Window> {
    match load_store::window(d)? {
        Window::Generic => Err("needs a state space".into()),
        window => Ok(window),
    }
}

fn convert_address(d: &mut Decoder) -> Result {
    let (to_space, window, ty) = (d.flag("to"), named_window(d)?, d.ty(&[U64])?);
    let [result, source] = d.exactly()?;
    let window = if window == Window::Parameter && !d.in_kernel() {
        Window::Local
    } else {
        window
    };
    let offset = if to_space {
        window.base().wrapping_neg()
    } else {
        window.base()
    };
    let base = value(d, source, ty)?;
    let result = d.destination(result, ty)?;
    materialize(
        d,
        result,
        Address {
            window,
            base,
            offset,
        },
    );
    Ok(())
}

fn is_in_space(d: &mut Decoder) -> Result {
    let window = named_window(d)?;
    let (result, sources) = d.slots(Pred, &[U64])?;
    d.effect(move |context, lanes| {
        for lane in each(lanes) {
            let address = context.registers.get(sources[0], lane);
            let owner = context
                .region(Window::Generic, address, lane)
                .map(|region| region.owner);
            let inside = match Window::of(address) {
                Window::Global if matches!(owner, Some(Owner::Const(_))) => window == Window::Const,
                Window::Cluster if window == Window::Shared => {
                    Window::rank_of(address as u32).is_none_or(|rank| rank == context.warp.rank)
                }
                // The parameters' window lies within the global one.
                found => found == window || (found, window) == (Window::Parameter, Window::Global),
            };
            context.registers.set_predicate(result, lane, inside);
        }
        Ok(())
    });
    Ok(())
}

fn cluster_address_type(d: &mut Decoder) -> Result<Type> {
    d.since(90)?;
    d.flag("shared::cluster");
    d.ty(&[U32, U64])
}

fn map_to_block(d: &mut Decoder) -> Result {
    let ty = cluster_address_type(d)?;
    let [result, address, rank] = d.exactly()?;
    let sources = [value(d, address, ty)?, d.source(rank, U32)?];
    let result = d.destination(result, ty)?;
    let code = scalar(|[address, rank, ..]| {
        address >> 32 << 32 | u64::from(Window::in_block(address as u32, rank as u32))
    });
    d.emit(code, result, &sources);
    Ok(())
}

fn block_of_address(d: &mut Decoder) -> Result {
    let ty = cluster_address_type(d)?;
    let [result, address] = d.exactly()?;
    let (address, result) = (value(d, address, ty)?, d.destination(result, U32)?);
    d.effect(move |context, lanes| {
        for lane in each(lanes) {
            let rank = Window::rank_of(context.registers.get(address, lane) as u32);
            context
                .registers
                .set(result, lane, rank.unwrap_or(context.warp.rank) as u64);
        }
        Ok(())
    });
    Ok(())
}

fn allocate_on_stack(d: &mut Decoder) -> Result {
    let ty = d.ty(&[U32, U64])?;
    let (result, size, align) = match d.operands {
        [result, size, align] => (result, size, d.immediate(align)? as usize),
        _ => d.exactly().map(|[result, size]| (result, size, 8))?,
    };
    if !align.is_power_of_two() || align > 1 << 23 {
        return Err("the alignment must be a power of two, up to 2^23".into());
    }
    let (size, result) = (d.source(size, ty)?, d.destination(result, ty)?);
    d.effect(move |context, lanes| {
        each(lanes).try_for_each(|lane| {
            let address =
                context.allocate_on_stack(lane, context.registers.get(size, lane), align.max(8))?;
            context.registers.set(result, lane, address);
            Ok(())
        })
    });
    Ok(())
}

fn stack_pointer(d: &mut Decoder) -> Result {
    let (ty, [operand], saves) = (d.ty(&[U32, U64])?, d.exactly()?, d.opcode == "stacksave");
    let slot = if saves {
        d.destination(operand, ty)?
    } else {
        d.source(operand, ty)?
    };
    d.effect(move |context, lanes| {
        for lane in each(lanes) {
            let top = &mut context.warp.threads[lane].stack.top;
            if saves {
                context.registers.set(slot, lane, *top as u64);
            } else {
                *top = (*top).min(context.registers.get(slot, lane) as usize);
            }
        }
        Ok(())
    });
    Ok(())
}
