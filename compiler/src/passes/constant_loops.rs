//! Fully unrolls the short loops that run from one constant to another.
//!
//! The optimiser misses the loops over `a..=b`, which have no trip count until `last_pass` has run, and its limit on
//! the result suits a CPU. On a GPU, unrolling also turns shifts, masks and offsets into constants that cost nothing.
//!
//! This pass only asks LLVM for more unrolling, so it changes no result.

use super::flow::{Flow, Loop, sources};
use super::loops::ROLLED;
use crate::error::Result;
use crate::llvm::{Builder, Integer, Machine, Module, Opcode, Value};

/// The most instructions that an unrolled loop may have, not counting those that usually fold away.
const MOST_WORK: usize = 640;
const MOST_PASSES: usize = 32;
/// No function grows past this many instructions, so that a kernel keeps its faster entries.
const MOST_INSTRUCTIONS: usize = 2000;
/// `MOST_WORK` and `MOST_INSTRUCTIONS` are this many times higher if unrolling lets a local array live in registers. Its
/// loads, stores and indices then fold away. If too few do, the kernel loses its narrow entry, which costs less than
/// local memory does.
const FOR_ARRAYS: usize = 4;
/// A larger array would take too many registers.
const LARGEST_ARRAY: usize = 320;
/// The deepest nest of loops that is unrolled.
const DEEPEST: usize = 4;

/// Run this after the optimiser.
pub fn unroll_short(module: &Module, machine: &Machine, function: Value) -> Result<()> {
    for _ in 0..DEEPEST {
        let (loops, mut length) = (Flow::of(function).loops(), function.instructions().len());
        let mut is_short = |each: &Loop| {
            let mut counters = each.header.phis().into_iter();
            let passes = counters.find_map(|it| passes_by(module, each, it, MOST_PASSES))?;
            let is_within = |it: &&Loop| it.header != each.header && each.body.contains(&it.header);
            let inner: Vec<_> = loops.iter().filter(is_within).collect();
            (inner.iter().all(|it| is_triangular(it, each))).then_some(())?;
            let (mut grown, mut work) = (length, 0);
            for block in &each.body {
                let depth = inner.iter().filter(|it| it.body.contains(block)).count();
                let copies = passes * passes.div_ceil(2).pow(depth.min(DEEPEST) as u32);
                let instructions = block.instructions();
                grown += copies * instructions.len();
                work += copies * instructions.into_iter().filter(|&it| is_work(it)).count();
            }
            let factor = if indexes_small_array(module, each) {
                FOR_ARRAYS
            } else {
                1
            };
            (work <= factor * MOST_WORK && grown <= factor * MOST_INSTRUCTIONS)
                .then(|| length = grown)
        };
        let chosen = Vec::from_iter(loops.iter().filter(|each| is_short(each).is_some()));
        if chosen.is_empty() {
            break;
        }
        unroll(module, machine, function, &chosen)?;
    }
    Ok(())
}

/// Whether the trip count of `inner` follows from the counters of the loops around it, up to `outer`, as in
/// `for k in 0..j`. It becomes a constant once those loops are unrolled.
fn is_triangular(inner: &Loop, outer: &Loop) -> bool {
    let [latch] = inner.latches[..] else {
        return false;
    };
    let steps = sources(vec![latch.terminator()], |it| {
        outer.body.contains(&it.block())
    });
    let is_known = |step: &Value| {
        let mut operands = step.operands().into_iter().filter(|it| it.has_result());
        *step == latch.terminator()
            || step.is_pure()
                && operands.all(|it| it.is_constant() || steps.contains(&it) || it.is_function())
    };
    latch.branches().is_some()
        && steps.iter().all(is_known)
        && steps
            .iter()
            .any(|it| it.block() == outer.header && matches!(it.opcode(), Opcode::Phi))
}

/// Whether the loop indexes a small local array by its counters alone.
fn indexes_small_array(module: &Module, each: &Loop) -> bool {
    let instructions = each.body.iter().flat_map(|block| block.instructions());
    instructions
        .filter(|it| matches!(it.opcode(), Opcode::Address))
        .any(|address| {
            let (array, indices) = (address.base(), address.operands().split_off(1));
            let is_small = || {
                module
                    .size_of_variable(array)
                    .is_some_and(|it| it <= LARGEST_ARRAY)
            };
            let is_counted = || {
                let steps = sources(indices, |_| true);
                !steps.is_empty()
                    && steps
                        .iter()
                        .all(|it| it.is_pure() && each.body.contains(&it.block()))
            };
            matches!(array.opcode(), Opcode::Alloca) && is_small() && is_counted()
        })
}

pub fn unroll(module: &Module, machine: &Machine, function: Value, loops: &[&Loop]) -> Result<()> {
    for each in loops {
        let latches = Vec::from_iter(each.latches.iter().map(|latch| latch.terminator()));
        module.mark_loop(&latches, "llvm.loop.unroll.full");
    }
    // An array's indices are constants only once `instcombine` has run.
    let passes = "loop(loop-unroll-full),instcombine<no-verify-fixpoint>,simplifycfg,sroa,early-cse<memssa>,\
                  instcombine<no-verify-fixpoint>,simplifycfg";
    module.run_passes_on(function, passes, Some(machine))
}

fn is_work(instruction: Value) -> bool {
    use Opcode::*;
    !matches!(
        instruction.opcode(),
        Phi | Extend | Truncate | Repackage | Address
    ) && instruction != instruction.block().terminator()
}

/// The trip count, if it is at most `most`, the loop may be unrolled, and its latch tests only `counter`, which starts
/// at a constant. This runs the counter, so it may count up or down, double or halve.
pub fn passes_by(module: &Module, each: &Loop, counter: Value, most: usize) -> Option<usize> {
    let ([(a, _), (b, _)], &[latch]) = (&counter.choices()[..], &each.latches[..]) else {
        return None;
    };
    let (mut now, next) = [(*a, *b), (*b, *a)]
        .into_iter()
        .find(|(first, _)| first.constant().is_some())?;
    let ([yes, _], branch) = (latch.branches()?, latch.terminator());
    (!branch.closes_loop_with(ROLLED)).then_some(())?;
    let builder = module.before(branch);
    for passes in 1..=most {
        let test = evaluate(&builder, branch.operand(0), [counter, now], 3)?;
        if (test.constant()? != 0) != (yes == each.header) {
            return Some(passes);
        }
        now = evaluate(&builder, next, [counter, now], 2)?;
    }
    None
}

/// `value` as a constant, if at most `depth` steps compute it from constants and from `counter`, which is `now`. The
/// builder folds an operation on constants, and so adds no instruction.
fn evaluate(
    builder: &Builder,
    value: Value,
    known @ [counter, now]: [Value; 2],
    depth: usize,
) -> Option<Value> {
    match value.origin()? {
        Integer::Constant(_) => Some(value),
        Integer::Binary(operation) => {
            let operand = |i| match value.operand(i) {
                it if it == counter => Some(now),
                it => evaluate(builder, it, known, depth.checked_sub(1)?),
            };
            Some(builder.binary(operation, operand(0)?, operand(1)?))
                .filter(|it| it.constant().is_some())
        }
        _ => None,
    }
}
