//! Instructions among the lanes of a warp.

use super::{Opcodes, integer_value};
use crate::lanes::dispatch::versioned;
use crate::lanes::{Mask, Registers, Slot, blend, each, first, has, mask_where, row_of};
use crate::machine::{Collective, Exchange};
use crate::memory::JUNK;
use crate::program::{Action, Decoder, Result};
use warpsmith_ptx::Operand;
use warpsmith_ptx::Type::*;

pub const OPCODES: Opcodes = &[
    (&["shfl"], shuffle),
    (&["vote"], vote),
    (&["match"], match_values),
    (&["redux"], reduce),
    (&["elect"], elect),
    (&["activemask"], active_mask),
];

/// Emits a warp collective: each member contributes `value`, and `finish` then computes the results.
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

#[inline(always)]
fn truth(holds: bool) -> u32 {
    u32::from(holds).wrapping_neg()
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Up,
    Down,
    Butterfly,
    Index,
}

struct Shuffle {
    direction: Direction,
    which: Slot,
    /// The operand `c` of `shfl`: the segment mask in bits 8 to 12, and the clamp value in bits 0 to 4.
    segment: Slot,
    result: Slot,
    predicate: Option<Slot>,
}

versioned! {
    fn shuffler[](shuffle: &Shuffle, registers: Registers, lanes: Mask, exchange: &Exchange) -> () {
        let (which, segment) = (registers.row::<u32>(shuffle.which), registers.row::<u32>(shuffle.segment));
        let (by, mask) = (|lane: usize| which[lane] as i32 & 31, |lane: usize| (segment[lane] >> 8 & 31) as i32);
        let sources = match shuffle.direction {
            Direction::Up => row_of(|lane| lane as i32 - by(lane)),
            Direction::Down => row_of(|lane| lane as i32 + by(lane)),
            Direction::Butterfly => row_of(|lane| lane as i32 ^ by(lane)),
            Direction::Index => row_of(|lane| lane as i32 & mask(lane) | by(lane) & !mask(lane)),
        };
        let inside = mask_where(|lane| {
            let bound = lane as i32 & mask(lane) | segment[lane] as i32 & 31 & !mask(lane);
            (sources[lane] == bound) | ((sources[lane] > bound) == (shuffle.direction == Direction::Up))
        });
        let sources = blend(inside, &row_of(|lane| sources[lane] as u32), &row_of(|lane| lane as u32));
        // The value of a non-participating lane is undefined, so return garbage rather than something plausible.
        let junk = [u32::from_ne_bytes([JUNK; 4]); 32];
        let offered = blend(exchange.present, &row_of(|lane| exchange.values[lane] as u32), &junk);
        registers.write(shuffle.result, lanes, row_of(|lane| offered[sources[lane] as usize % 32]));
        if let Some(predicate) = shuffle.predicate {
            registers.write(predicate, lanes, row_of(|lane| truth(has(inside, lane))));
        }
    }
}

fn shuffle(d: &mut Decoder) -> Result {
    d.ty(&[B32])?;
    let direction = match d.needs(&["up", "down", "bfly", "idx"])? {
        "up" => Direction::Up,
        "down" => Direction::Down,
        "bfly" => Direction::Butterfly,
        _ => Direction::Index,
    };
    let [results, value, which, segment, members] = d.exactly()?;
    let (value, which, segment) = (
        d.source(value, B32)?,
        d.source(which, B32)?,
        d.source(segment, B32)?,
    );
    let (result, predicate) = d.destinations(results, B32, Pred)?;
    let (run, shuffle) = (
        shuffler(),
        Shuffle {
            direction,
            which,
            segment,
            result,
            predicate,
        },
    );
    exchange(d, members, value, move |registers, lanes, exchange| {
        // SAFETY: `shuffler` picked a version that this CPU has.
        unsafe { run(&shuffle, registers, lanes, exchange) }
    })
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
