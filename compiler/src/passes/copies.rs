//! Writes the loop for a long copy or fill, as in `copy_from_slice`, `copy_within` or `fill(0)`.
//!
//! LLVM's backend would write one that moves a byte at a time, with a 64-bit counter. This one moves a whole word if the
//! alignment allows, and it exists early enough for `specialise` to narrow and unroll it. It moves the same bytes.

use super::flow::Flow;
use super::repairs::LONGEST_WIDE_COPY;
use super::symbols::entry;
use crate::error::Result;
use crate::llvm::{Binary, Builder, Integer, Machine, Module, Value};

/// The backend makes a copy of a constant size without a loop, if it has fewer bytes than this.
const SHORTEST_LOOP: u64 = 128;
const WIDEST_WORD: u64 = 8;
/// How many instructions deep to search for the size of an element.
const DEEPEST: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Copy,
    /// A copy whose ranges may overlap.
    Move,
    Fill,
}

/// Run this after the optimiser, which finds the sizes that are constant.
pub fn expand(module: &Module, machine: &Machine) -> Result<()> {
    let calls = Vec::from_iter(Flow::of(entry(module)).instructions());
    if calls
        .into_iter()
        .filter_map(|call| replace(module, call))
        .count()
        == 0
    {
        return Ok(());
    }
    let tidy = "instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm),early-cse";
    module.run_passes_on(entry(module), tidy, Some(machine))
}

fn replace(module: &Module, call: Value) -> Option<()> {
    let kind = match call.callee().filter(|it| it.is_function())?.name().as_str() {
        "llvm.memcpy.p0.p0.i64" => Kind::Copy,
        "llvm.memmove.p0.p0.i64" => Kind::Move,
        "llvm.memset.p0.i64" => Kind::Fill,
        _ => return None,
    };
    let (bytes, is_volatile) = (call.operand(2), call.operand(3));
    let addresses = 0..if kind == Kind::Fill { 1 } else { 2 };
    let alignment = addresses.map(|i| call.argument_alignment(i).max(1)).min()?;
    let is_wide = |it| kind == Kind::Copy && alignment >= 16 && it <= LONGEST_WIDE_COPY;
    let is_short = bytes
        .constant()
        .is_some_and(|it| it < SHORTEST_LOOP || is_wide(it));
    (is_volatile.constant() == Some(0) && !is_short).then_some(())?;

    let word = 1
        << (alignment | WIDEST_WORD)
            .trailing_zeros()
            .min(low_zeros(bytes, DEEPEST));
    let (to, from, builder) = (call.operand(0), call.operand(1), module.before(call));
    let count = builder.binary(
        Binary::LShr,
        bytes,
        bytes.with_value(u64::ilog2(word).into()),
    );
    let is_backward = (kind == Kind::Move).then(|| builder.binary(Binary::Ugt, to, from));
    repeat(module, call, count, |builder, mut index| {
        if let Some(is_backward) = is_backward {
            let last = builder.binary(Binary::Sub, count, count.with_value(1));
            index = builder.select(is_backward, builder.binary(Binary::Sub, last, index), index);
        }
        let like = module.integer(8 * word as u32, 0);
        let value = match kind {
            Kind::Fill => {
                let byte = builder.resize(from, 8 * word as u32, false);
                builder.binary(
                    Binary::Mul,
                    byte,
                    like.with_value((u64::MAX >> (64 - 8 * word)) / 0xff),
                )
            }
            _ => builder.load_together(builder.offset(from, index, word), &[like], word as u32)[0],
        };
        builder.store_together(builder.offset(to, index, word), &[value], word as u32);
    });
    call.erase();
    Some(())
}

/// How many of the lowest bits of `number` are sure to be 0.
fn low_zeros(number: Value, depth: usize) -> u32 {
    let of = |it| depth.checked_sub(1).map_or(0, |depth| low_zeros(it, depth));
    let operand = |i| of(number.operand(i));
    match number.origin() {
        Some(Integer::Constant(it)) => it.trailing_zeros(),
        Some(Integer::Binary(Binary::Shl)) => {
            operand(0)
                + number
                    .operand(1)
                    .constant()
                    .map_or(0, |it| it.min(64) as u32)
        }
        Some(Integer::Binary(Binary::Mul)) => operand(0) + operand(1),
        Some(Integer::Binary(Binary::And)) => operand(0).max(operand(1)),
        Some(Integer::Binary(Binary::Add | Binary::Sub)) => operand(0).min(operand(1)),
        Some(Integer::Resized | Integer::SignExtended) => operand(0),
        Some(Integer::Choice) => operand(1).min(operand(2)),
        _ => (number.choices().into_iter().map(|(it, _)| of(it)).min()).unwrap_or(0),
    }
}

/// Emits a loop before `place` that runs `body` for each index below `count`.
fn repeat(module: &Module, place: Value, count: Value, body: impl Fn(&Builder, Value)) {
    let (before, after) = (module.split_before(place), place.block());
    let (start, block) = (module.at_end(before), module.block_before(after));
    start.branch(start.binary(Binary::Eq, count, count.zero()), after, block);
    let (index, builder) = (module.phi(block, count), module.at_end(block));
    body(&builder, index);
    let next = builder.binary(Binary::Add, index, index.with_value(1));
    builder.branch(builder.binary(Binary::Eq, next, count), after, block);
    index.add_choice(count.zero(), before);
    index.add_choice(next, block);
}
