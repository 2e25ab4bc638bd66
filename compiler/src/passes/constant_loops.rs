//! Fully unrolls the short loops that run from one constant to another.
//!
//! The optimiser misses the loops over `a..=b`, which have no trip count until `last_pass` has run, and its limit on
//! the result suits a CPU. On a GPU, unrolling also turns shifts, masks and offsets into constants that cost nothing.
//!
//! This pass only asks LLVM for more unrolling, so it changes no result.

use super::flow::{Flow, Loop};
use super::loops::ROLLED;
use super::ranges::idioms::operands_of;
use crate::error::Result;
use crate::llvm::{Binary, Machine, Module, Opcode, Value};

/// The most instructions that an unrolled loop may have, not counting those that usually fold away.
const MOST_WORK: usize = 640;
const MOST_PASSES: usize = 32;
/// No function grows past this many instructions, so that a kernel keeps its faster entries.
const MOST_INSTRUCTIONS: usize = 2000;
/// The deepest nest of loops that is unrolled.
const DEEPEST: usize = 3;

/// Run this after the optimiser.
pub fn unroll_short(module: &Module, machine: &Machine, function: Value) -> Result<()> {
    for _ in 0..DEEPEST {
        let (loops, mut length) = (Flow::of(function).loops(), function.instructions().len());
        let is_innermost = |each: &&Loop| {
            let is_within = |it: &Loop| it.header != each.header && each.body.contains(&it.header);
            !loops.iter().any(is_within)
        };
        let mut is_short = |each: &Loop| {
            let passes = passes(each).filter(|&passes| passes <= MOST_PASSES)?;
            let body = Vec::from_iter(each.body.iter().flat_map(|block| block.instructions()));
            let grown = length + passes * body.len();
            let work = passes * body.into_iter().filter(|&it| is_work(it)).count();
            (work <= MOST_WORK && grown <= MOST_INSTRUCTIONS).then(|| length = grown)
        };
        let chosen = loops.iter().filter(is_innermost);
        let chosen: Vec<_> = chosen.filter(|each| is_short(each).is_some()).collect();
        if chosen.is_empty() {
            break;
        }
        unroll(module, machine, function, &chosen)?;
    }
    Ok(())
}

pub fn unroll(module: &Module, machine: &Machine, function: Value, loops: &[&Loop]) -> Result<()> {
    for each in loops {
        let latches = Vec::from_iter(each.latches.iter().map(|latch| latch.terminator()));
        module.mark_loop(&latches, "llvm.loop.unroll.full");
    }
    let passes =
        "loop(loop-unroll-full),sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg";
    module.run_passes_on(function, passes, Some(machine))
}

fn is_work(instruction: Value) -> bool {
    use Opcode::*;
    !matches!(
        instruction.opcode(),
        Phi | Extend | Truncate | Repackage | Address
    ) && instruction != instruction.block().terminator()
}

/// The trip count, roughly.
fn passes(each: &Loop) -> Option<usize> {
    let of_counter =
        |counter| course(each, counter).map(|(distance, step)| distance.div_ceil(step));
    each.header
        .phis()
        .into_iter()
        .find_map(of_counter)?
        .try_into()
        .ok()
}

/// The distance that `counter` covers and the size of its step, if it runs from one constant to another and the loop
/// may be unrolled.
pub fn course(each: &Loop, counter: Value) -> Option<(u64, u64)> {
    let ([(a, _), (b, _)], [latch]) = (&counter.choices()[..], &each.latches[..]) else {
        return None;
    };
    let (first, next) = (a.signed_constant().map(|first| (first, *b)))
        .or_else(|| Some((b.signed_constant()?, *a)))?;
    let [_, step] = operands_of(next, Binary::Add).filter(|[from, _]| *from == counter)?;
    let step = step.signed_constant().filter(|&step| step != 0)?;
    latch
        .branches()
        .filter(|_| !latch.terminator().closes_loop_with(ROLLED))?;
    let test = latch.terminator().operand(0);
    (matches!(test.opcode(), Opcode::Compare) && [counter, next].contains(&test.operand(0)))
        .then_some(())?;
    // The counter may wrap, as a `u8` does at 128 if it is read as signed. So measure in the direction of its step.
    let ahead = i128::from(test.operand(1).signed_constant()?) - i128::from(first);
    let period = 1 << counter.integer_bits().filter(|&bits| bits <= 64)?;
    let least = i128::from(test.operand(0) == next);
    let distance = (ahead * i128::from(step.signum()) - least).rem_euclid(period) + least;
    Some((distance.min(u32::MAX.into()) as u64, step.unsigned_abs()))
}
