//! Recognises the loops that end whatever other threads do, and so need no poll.

use super::influence::Influence;
use crate::llvm::{Binary, Block, Integer, Opcode, Value};
use crate::passes::flow::{Loop, sources};
use crate::passes::ranges::idioms::{operands_of, quotient};
use crate::passes::ranges::{Condition, Less};

/// A constant bound above this is treated as no bound, since such a loop is in practice infinite.
const MOST_PASSES: u64 = 1 << 24;

/// Whether the loop is sure to end, if each of its iterations reaches `exit`. `influence` marks the values that depend
/// on another thread.
pub fn is_sure(each: &Loop, exit: Block, influence: &Influence<bool>) -> bool {
    let (Some([yes, _]), &[latch]) = (exit.branches(), &each.latches[..]) else {
        return is_counted(each, exit, influence);
    };
    match Condition::of(exit.terminator().operand(0), each.body.contains(&yes)) {
        _ if is_counted(each, exit, influence) => true,
        Condition::Less(Less {
            a, b, margin: 1, ..
        }) => is_bisection(each, latch, [a, b], influence).is_some(),
        Condition::Unequal(a, b) => is_retry(each, latch, [a, b]) || is_retry(each, latch, [b, a]),
        _ => false,
    }
}

/// Whether `exit` compares a counter that starts at a small constant with another small constant. The step must be a
/// constant too, since any other may be 0.
fn is_counted(each: &Loop, exit: Block, influence: &Influence<bool>) -> bool {
    let test = exit.terminator().operand(0);
    if exit.branches().is_none()
        || influence.level(test)
        || !matches!(test.opcode(), Opcode::Compare)
    {
        return false;
    }
    let stepped = |value: Value| {
        let [counter, step] = operands_of(value, Binary::Add)?;
        step.constant().map(|_| counter)
    };
    let is_bound = |value: Value| value.constant().is_some_and(|n| n <= MOST_PASSES);
    let is_counter = |value: Value| {
        let counter = stepped(value).unwrap_or(value);
        let choices = counter.choices();
        !choices.is_empty()
            && counter.block() == each.header
            && choices
                .iter()
                .all(|&(value, from)| match each.body.contains(&from) {
                    true => stepped(value) == Some(counter),
                    false => is_bound(value),
                })
    };
    let [a, b] = [0, 1].map(|i| test.operand(i));
    is_counter(a) && is_bound(b) || is_counter(b) && is_bound(a)
}

/// Whether `a` and `b` are the next `low` and `high` of a binary search: each iteration either raises `low` past their
/// middle or lowers `high` to it. Whatever the data, the gap then halves.
///
/// `(low + high) / 2` is their middle only if that sum does not wrap, so the first values must have their top bit clear.
/// A 64-bit variable is taken to be an index, of which that is true, unless it comes from another thread.
fn is_bisection(
    each: &Loop,
    latch: Block,
    [a, b]: [Value; 2],
    influence: &Influence<bool>,
) -> Option<()> {
    let variable = |value: Value| {
        each.header
            .phis()
            .into_iter()
            .find(|phi| phi.choice(latch) == value)
    };
    let (low, high) = (variable(a)?, variable(b)?);
    let mut firsts = [low, high]
        .into_iter()
        .flat_map(Value::choices)
        .filter(|(_, from)| *from != latch);
    let sum_fits = firsts.all(|(first, _)| match first.constant() {
        Some(_) => first.signed_constant() >= Some(0),
        None if first.bits() == Some(64) => !influence.level(first),
        None => {
            matches!(first.opcode(), Opcode::Extend)
                && matches!(first.origin(), Some(Integer::Resized))
        }
    });

    let is_sum = |sum: Value, [x, y]: [Value; 2]| {
        operands_of(sum, Binary::Add).is_some_and(|both| both == [x, y] || both == [y, x])
    };
    let half_of = |half: Value| {
        quotient(half)
            .filter(|(_, by)| by.constant() == Some(2))
            .map(|(whole, _)| whole)
    };
    let is_middle = |it: Value| {
        let is_half_gap = |half: Value| {
            half_of(half).and_then(|gap| operands_of(gap, Binary::Sub)) == Some([high, low])
        };
        sum_fits && half_of(it).is_some_and(|sum| is_sum(sum, [low, high]))
            || it.is_instruction()
                && it
                    .operands()
                    .into_iter()
                    .any(|half| is_half_gap(half) && is_sum(it, [low, half]))
    };
    let is_step = |(next_low, next_high): (Value, Value)| {
        next_low == low && is_middle(next_high)
            || next_high == high
                && operands_of(next_low, Binary::Add)
                    .is_some_and(|[middle, one]| one.constant() == Some(1) && is_middle(middle))
    };
    let steps = match [a, b].map(|it| it.opcode()) {
        [Opcode::Select, Opcode::Select] if a.operand(0) == b.operand(0) => {
            Vec::from([1, 2].map(|i| (a.operand(i), b.operand(i))))
        }
        [Opcode::Phi, Opcode::Phi] if a.block() == b.block() && a.block() != each.header => {
            Vec::from_iter(
                a.choices()
                    .into_iter()
                    .map(|(value, from)| (value, b.choice(from))),
            )
        }
        _ => return None,
    };
    steps.into_iter().all(is_step).then_some(())
}

/// Whether the loop goes on only if a compare-and-swap has `found` something else than it `expected`, and then expects
/// that in the same place. Each failure shows that another thread has changed the cell, so it is not waiting for one.
/// That holds only if the loop itself writes nothing else, since any other address may be that of the same cell.
fn is_retry(each: &Loop, latch: Block, [found, expected]: [Value; 2]) -> bool {
    let text = |it: Value| {
        it.callee()
            .and_then(Value::inline_assembly)
            .unwrap_or_default()
    };
    let bits = |it: Value| match it.opcode() {
        Opcode::Reinterpret => it.operand(0),
        _ => it,
    };
    let is_fixed = |address: Value| {
        let steps = sources(vec![address], |it| each.body.contains(&it.block()));
        steps
            .into_iter()
            .all(|it| it.is_speculatable() || text(it).starts_with("cvta."))
    };
    let writes_nothing = |it: Value| {
        let harmless = ["cvta.", "fence.", "ld.", "nanosleep."];
        it.is_pure()
            || it.declares_scope()
            || it == it.block().terminator()
            || matches!(it.opcode(), Opcode::Load | Opcode::Fence)
            || it.calls("llvm.assume")
            || harmless.iter().any(|start| text(it).starts_with(start))
    };
    let mut body = each.body.iter().flat_map(|block| block.instructions());
    found.is_atomic_update()
        && text(found).contains(".cas.")
        && each.body.contains(&found.block())
        && found.operand(1) == expected
        && each.header.phis().contains(&bits(expected))
        && bits(bits(expected).choice(latch)) == found
        && is_fixed(found.operand(0))
        && body.all(|it| it == found || writes_nothing(it))
}
