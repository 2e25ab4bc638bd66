//! Makes the counter of a loop over `a..=b` or `chunks(n)` advance by the same amount in every iteration.
//!
//! `core` advances the counter by less in the last iteration, so that it cannot overflow. That hides from every
//! analysis that the loop is a counted one, so its bounds checks would stay and it would not be unrolled. Jump threading can
//! disguise the step further.
//!
//! The value that goes round the back edge is used only if another iteration follows. So it is sound to compute that
//! value on the assumption that the current iteration is not the last.

use super::flow::{Flow, Loop};
use super::ranges::Condition;
use super::ranges::idioms::operands_of;
use crate::error::Result;
use crate::llvm::{Binary, Block, Builder, Integer, Module, Opcode, Value};

/// How many instructions deep to search between the counter's test and the loop's branch.
const DEEPEST: usize = 5;

/// Run this after the optimiser.
pub fn count_plainly(module: &Module) -> Result<()> {
    for function in module.functions() {
        let blocks = function.blocks().into_iter();
        let rewrite = |block| inclusive(module, block).or_else(|| chunks(module, block));
        let loops = (!function.is_declaration()).then(|| Flow::of(function).loops());
        let untangled = (loops.iter().flatten())
            .filter_map(|each| untangle(module, each))
            .count();
        if untangled + blocks.filter_map(rewrite).count() > 0 {
            module.run_passes_on(
                function,
                "instcombine<no-verify-fixpoint>,constraint-elimination,instsimplify,adce",
                None,
            )?;
        }
    }
    Ok(())
}

/// Rewrites a loop over `a..=b`. It ends on `is_last || other`, so `other` can also assume that `is_last` is false.
fn inclusive(module: &Module, latch: Block) -> Option<()> {
    let (ways, branch) = (
        latch.branches().filter(|[a, b]| a != b)?,
        latch.terminator(),
    );
    let (truth, [first, second]) =
        [true, false].into_iter().find_map(|truth| {
            match Condition::of(branch.operand(0), truth) {
                Condition::Both(both) => Some((truth, both)),
                _ => None,
            }
        })?;
    let (builder, header) = (module.before(branch), ways[usize::from(!truth)]);
    let known @ [test, _] = [first.0, first.0.with_value(first.1.into())];
    let other = given(&builder, second.0, known, DEEPEST)?;
    go_round(&builder, [latch, header], known)?;
    // `other` may now be poison in the last iteration. A `select` ignores that, and an `or` would not.
    let ends = test.with_value((!truth).into());
    let [yes, no] = if first.1 {
        [other, ends]
    } else {
        [ends, other]
    };
    branch.set_operand(0, builder.select(test, yes, no));
    Some(())
}

/// Rewrites a loop over `a..=b` whose body tests the counter, as in `if dx == 0 { continue }`. Jump threading has then
/// given the counter's next value a `phi`, which has a constant wherever the counter is known.
fn untangle(module: &Module, each: &Loop) -> Option<()> {
    let [latch] = each.latches[..] else {
        return None;
    };
    let (ways, is_last) = (
        latch.branches().filter(|[a, b]| a != b)?,
        latch.terminator().operand(0),
    );
    let [counter, _] = operands_of(is_last, Binary::Eq)?;
    (ways[1] == each.header
        && is_last.block() == each.header
        && each.header.phis().contains(&counter))
    .then_some(())?;
    let next = Some(counter.choice(latch)).filter(|it| !it.choices().is_empty())?;
    let bits = counter.integer_bits().filter(|&bits| bits <= 64)?;
    let step = [1, -1]
        .map(|it| module.integer(bits, it))
        .into_iter()
        .find(|&step| advances(next, [counter, step, is_last], DEEPEST))?;
    counter.set_choice(
        latch,
        module
            .before(latch.terminator())
            .binary(Binary::Add, counter, step),
    );
    Some(())
}

/// Whether `value` is `counter + step` in each iteration in which `is_last` is false.
fn advances(value: Value, all @ [counter, step, is_last]: [Value; 3], depth: usize) -> bool {
    let is_right = |(choice, from): (Value, Block)| {
        let tests = tests_on_way(from, value.block());
        let gives_choice = |part: Condition| match part {
            Condition::Equal(a, b) if a == counter => {
                let sum = (b.signed_constant().zip(step.signed_constant()))
                    .and_then(|(b, step)| b.checked_add(step));
                sum.is_some() && sum == choice.signed_constant()
            }
            _ => false,
        };
        tests.contains(&(is_last, true))
            || (tests.iter())
                .any(|&(test, truth)| Condition::parts(test, truth).into_iter().any(gives_choice))
            || advances(choice, all, depth - 1)
    };
    let choices = value.choices();
    operands_of(value, Binary::Add) == Some([counter, step])
        || depth > 0
            && !choices.is_empty()
            && value.block() != counter.block()
            && choices.into_iter().all(is_right)
}

/// The conditions of the branches that a thread has just taken if it goes along this edge, each with its value.
fn tests_on_way(mut from: Block, mut to: Block) -> Vec<(Value, bool)> {
    let mut tests = Vec::new();
    for _ in 0..DEEPEST {
        if let Some([yes, _]) = from.branches().filter(|[yes, no]| yes != no) {
            tests.push((from.terminator().operand(0), to == yes));
        }
        let [earlier] = from.predecessors()[..] else {
            break;
        };
        (from, to) = (earlier, from);
    }
    tests
}

/// Rewrites a loop over `chunks(n)`. It ends when `left - min(n, left)` is 0, which is when `left` is at most `n`.
fn chunks(module: &Module, latch: Block) -> Option<()> {
    let (ways, branch) = (
        latch.branches().filter(|[a, b]| a != b)?,
        latch.terminator(),
    );
    let [rest, zero] = operands_of(branch.operand(0), Binary::Eq)?;
    let [left, taken] = operands_of(rest, Binary::Sub).filter(|_| zero.constant() == Some(0))?;
    let size = match taken.origin()? {
        Integer::Call(name) if name.starts_with("llvm.umin.") => match taken.arguments()[..] {
            [size, other] | [other, size] if other == left => size,
            _ => return None,
        },
        _ => return None,
    };
    let builder = module.before(branch);
    go_round(&builder, [latch, ways[1]], [taken, size])?;
    branch.set_operand(0, builder.binary(Binary::Ule, left, size));
    Some(())
}

/// Simplifies the values that `latch` passes to `header`, given that the two values in `same` are equal on that edge.
fn go_round(builder: &Builder, [latch, header]: [Block; 2], same: [Value; 2]) -> Option<()> {
    let moved = |phi: Value| Some((phi, given(builder, phi.choice(latch), same, DEEPEST)?));
    let counters: Vec<_> = header.phis().into_iter().filter_map(moved).collect();
    counters.first()?;
    counters
        .into_iter()
        .for_each(|(phi, next)| phi.set_choice(latch, next));
    Some(())
}

/// A simpler form of `value`, given that `old` equals `new`.
fn given(
    builder: &Builder,
    value: Value,
    known @ [old, new]: [Value; 2],
    depth: usize,
) -> Option<Value> {
    if value == old {
        return Some(new);
    }
    (depth > 0 && value.is_instruction() && value.is_speculatable()).then_some(())?;
    matches!(
        (value.origin(), value.opcode()),
        (Some(Integer::Binary(_) | Integer::Choice), _) | (_, Opcode::Extend | Opcode::Address)
    )
    .then_some(())?;
    let simpler = |operand| Some((operand, given(builder, operand, known, depth - 1)?));
    let changed: Vec<_> = value.operands().into_iter().filter_map(simpler).collect();
    changed.first()?;
    Some(builder.copy(value, |operand| {
        changed
            .iter()
            .find(|(old, _)| *old == operand)
            .map_or(operand, |&(_, new)| new)
    }))
}
