//! Instructions among the lanes of a warp.

use super::{Instruction, integer_value};
use crate::lanes::{Mask, Registers, Slot, each, first, has, mask_where, row_of};
use crate::machine::{Collective, Exchange};
use crate::memory::JUNK;
use crate::program::{Action, Decoder, Result};
use warpsmith_ptx::Operand;
use warpsmith_ptx::Type::*;

pub fn find(opcode: &str) -> Option<Instruction> {
    Some(match opcode {
        "shfl" => shuffle,
        "vote" => vote,
        "match" => match_values,
        "redux" => reduce,
        "elect" => elect,
        "activemask" => active_mask,
        _ => return None,
    })
}

/// Emits an instruction at which each member brings `value`, and then runs `finish`.
fn exchange(
    d: &mut Decoder,
    members: &Operand,
    value: Slot,
    finish: impl Fn(Registers, Mask, &Exchange) + Send + Sync + 'static,
) -> Result {
    d.needs(&["sync"])?;
    let members = d.source(members, B32)?;
    let exchange = Some((value, Box::new(finish) as _));
    d.act(Action::Collective(Box::new(Collective {
        kind: d.name.into(),
        members,
        exchange,
    })));
    Ok(())
}

/// `bar.warp.sync`.
pub fn synchronize(d: &mut Decoder) -> Result {
    d.needs(&["sync"])?;
    let [members] = d.exactly()?;
    let members = d.source(members, B32)?;
    d.act(Action::Collective(Box::new(Collective {
        kind: d.name.into(),
        members,
        exchange: None,
    })));
    Ok(())
}

fn truth(holds: bool) -> u32 {
    u32::from(holds).wrapping_neg()
}

/// `source` gives the lane to read from the own lane, the operand and the segment's mask.
fn shuffle_by(
    d: &mut Decoder,
    upwards: bool,
    source: impl Fn(i32, i32, i32) -> i32 + Send + Sync + 'static,
) -> Result {
    let [results, value, which, segment, members] = d.exactly()?;
    let (value, which, segment) = (
        d.source(value, B32)?,
        d.source(which, B32)?,
        d.source(segment, B32)?,
    );
    let (result, predicate) = d.destinations(results, B32, Pred)?;
    exchange(d, members, value, move |registers, lanes, exchange| {
        let (which, segment) = (registers.row::<u32>(which), registers.row::<u32>(segment));
        // -1 for a source beyond the segment.
        let sources = row_of(|lane| {
            let (own, mask) = (lane as i32, (segment[lane] >> 8 & 31) as i32);
            let bound = own & mask | segment[lane] as i32 & 31 & !mask;
            let source = source(own, which[lane] as i32 & 31, mask);
            if if upwards {
                source >= bound
            } else {
                source <= bound
            } {
                source
            } else {
                -1
            }
        });
        // What a lane that takes no part gives is undefined, so it must not look like an answer.
        let offered = row_of(|lane| {
            if has(exchange.present, lane) {
                exchange.values[lane] as u32
            } else {
                u32::from_ne_bytes([JUNK; 4])
            }
        });
        registers.write(
            result,
            lanes,
            row_of(|lane| offered[usize::try_from(sources[lane]).unwrap_or(lane) % 32]),
        );
        if let Some(predicate) = predicate {
            registers.write(predicate, lanes, row_of(|lane| truth(sources[lane] >= 0)));
        }
    })
}

fn shuffle(d: &mut Decoder) -> Result {
    d.ty(&[B32])?;
    match d.needs(&["up", "down", "bfly", "idx"])? {
        "up" => shuffle_by(d, true, |lane, by, _| lane.wrapping_sub(by)),
        "down" => shuffle_by(d, false, |lane, by, _| lane.wrapping_add(by)),
        "bfly" => shuffle_by(d, false, |lane, by, _| lane ^ by),
        _ => shuffle_by(d, false, |lane, index, mask| lane & mask | index & !mask),
    }
}

fn vote(d: &mut Decoder) -> Result {
    let (tally, ty): (fn(Mask, Mask) -> u32, _) = match d.needs(&["all", "any", "uni", "ballot"])? {
        "all" => (|votes, present| truth(votes == present), Pred),
        "any" => (|votes, _| truth(votes != 0), Pred),
        "uni" => (|votes, present| truth(votes == 0 || votes == present), Pred),
        _ => (|votes, _| votes, B32),
    };
    d.ty(&[ty])?;
    let [result, predicate, members] = d.exactly()?;
    let (predicate, result) = (d.source(predicate, Pred)?, d.destination(result, ty)?);
    exchange(d, members, predicate, move |registers, lanes, exchange| {
        let votes = exchange.present & mask_where(|lane| exchange.values[lane] != 0);
        registers.write(result, lanes, [tally(votes, exchange.present); 32]);
    })
}

fn match_values(d: &mut Decoder) -> Result {
    let (all, ty) = (d.needs(&["any", "all"])? == "all", d.ty(&[B32, B64])?);
    let [results, value, members] = d.exactly()?;
    let value = d.source(value, ty)?;
    let (result, predicate) = if all {
        d.destinations(results, B32, Pred)?
    } else {
        (d.destination(results, B32)?, None)
    };
    exchange(
        d,
        members,
        value,
        move |registers,
              lanes,
              &Exchange {
                  present,
                  ref values,
              }| {
            for lane in each(lanes) {
                let same = present & mask_where(|other| values[other] == values[lane]);
                registers.set(
                    result,
                    lane,
                    if all && same != present {
                        0
                    } else {
                        same.into()
                    },
                );
                predicate.inspect(|&predicate| {
                    registers.set_predicate(predicate, lane, same == present)
                });
            }
        },
    )
}

fn reduce(d: &mut Decoder) -> Result {
    d.since(80)?;
    let name = d.needs(&["add", "min", "max", "and", "or", "xor"])?;
    let ty = d.ty(if matches!(name, "add" | "min" | "max") {
        &[U32, S32]
    } else {
        &[B32]
    })?;
    let combine: fn(i128, i128) -> i128 = match name {
        "add" => |a, b| a + b,
        "min" => i128::min,
        "max" => i128::max,
        "and" => |a, b| a & b,
        "or" => |a, b| a | b,
        _ => |a, b| a ^ b,
    };
    let [result, value, members] = d.exactly()?;
    let (value, result) = (d.source(value, ty)?, d.destination(result, ty)?);
    exchange(d, members, value, move |registers, lanes, exchange| {
        let total = each(exchange.present)
            .map(|lane| integer_value(exchange.values[lane], ty))
            .reduce(combine);
        registers.write(result, lanes, [total.unwrap_or(0) as u32; 32]);
    })
}

fn elect(d: &mut Decoder) -> Result {
    d.since(90)?;
    let [results, members] = d.exactly()?;
    let (result, Some(predicate)) = d.destinations(results, B32, Pred)? else {
        return Err("needs `d|p`".into());
    };
    let nothing = d.constant(0, false);
    exchange(d, members, nothing, move |registers, lanes, exchange| {
        let leader = first(exchange.present);
        registers.write(result, lanes, [leader as u32; 32]);
        registers.write(predicate, lanes, row_of(|lane| truth(lane == leader)));
    })
}

fn active_mask(d: &mut Decoder) -> Result {
    let ty = d.ty(&[B32])?;
    let (result, _) = d.slots(ty, &[])?;
    d.effect(move |context, lanes| {
        context.registers.write(result, lanes, [lanes; 32]);
        Ok(())
    });
    Ok(())
}
