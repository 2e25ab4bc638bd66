//! Recognises the loops that end whatever other threads do, and so need no poll.

use super::influence::Influence;
use crate::llvm::{Binary, Block, Integer, Opcode, Value};
use crate::passes::flow::{Loop, sources};
use crate::passes::ranges::idioms::{operands_of, quotient};
use crate::passes::ranges::{Condition, Less, limits};

/// A loop of more iterations than this is in practice infinite.
const MOST_PASSES: i128 = 1 << 24;

/// Whether the loop is sure to end, if each of its iterations reaches `exit`. `influence` marks the values that depend
/// on another thread.
pub fn is_sure(each: &Loop, exit: Block, influence: &Influence<bool>) -> bool {
    let Some([yes, _]) = exit.branches() else {
        return false;
    };
    let stays = Condition::of(exit.terminator().operand(0), each.body.contains(&yes));
    match (&stays, &each.latches[..]) {
        _ if is_counted(each, &stays).is_some() => true,
        (
            &Condition::Less(Less {
                a, b, margin: 1, ..
            }),
            &[latch],
        ) => is_bisection(each, latch, [a, b], influence).is_some(),
        (&Condition::Unequal(a, b), &[latch]) => {
            is_retry(each, latch, [a, b]) || is_retry(each, latch, [b, a])
        }
        _ => false,
    }
}

/// Whether the condition `stays` compares a counter with a constant, and is soon false. The counter must start at a
/// constant, and step by a constant. This tries the values that it has as it passes the bound, so it also finds a counter that
/// would step over the bound, or away from it.
fn is_counted(each: &Loop, stays: &Condition) -> Option<()> {
    let (sides, is_signed) = match *stays {
        Condition::Less(Less {
            a, b, is_signed, ..
        }) => ([a, b], is_signed),
        Condition::Equal(a, b) | Condition::Unequal(a, b) => ([a, b], true),
        _ => return None,
    };
    let at = sides.iter().position(|it| !it.is_constant())?;
    let (tested, bound) = (sides[at], sides[1 - at].signed_constant()?);
    let stepped = |value: Value| {
        let [counter, step] = operands_of(value, Binary::Add)?;
        Some((counter, i128::from(step.signed_constant()?)))
    };
    let (counter, ahead) = stepped(tested).unwrap_or((tested, 0));
    let (nexts, firsts): (Vec<_>, Vec<_>) =
        (counter.choices().into_iter()).partition(|(_, from)| each.body.contains(from));
    let (_, step) = stepped(nexts.first()?.0).filter(|&(_, step)| step != 0)?;
    (counter.block() == each.header
        && nexts
            .iter()
            .all(|&(next, _)| stepped(next) == Some((counter, step))))
    .then_some(())?;

    let [least, most] = limits(tested.bits()?, is_signed);
    let read = |number: i128| (number - least).rem_euclid(most - least + 1) + least;
    let leaves = |number: i128| {
        let mut both = [read(bound.into()); 2];
        both[at] = read(number);
        match *stays {
            Condition::Less(Less { margin, .. }) => both[0] + margin > both[1],
            Condition::Equal(..) => both[0] != both[1],
            _ => both[0] == both[1],
        }
    };
    let ends = |first: i128| {
        let distance = ((i128::from(bound) - first) * step.signum()).rem_euclid(most - least + 1);
        let passes = distance / step.abs();
        [0, passes, passes + 1]
            .into_iter()
            .any(|pass| pass <= MOST_PASSES && leaves(first + pass * step))
    };
    (firsts.iter().all(|(first, _)| {
        first
            .signed_constant()
            .is_some_and(|it| ends(i128::from(it) + ahead))
    }))
    .then_some(())
}

/// Whether `a` and `b` are the next `low` and `high` of a binary search: each iteration either raises `low` past their
/// middle or lowers `high` to it. Whatever the data, the gap then halves.
///
/// `(low + high) / 2` is their middle only if that sum does not wrap, so the first values must have their top bit clear.
/// A 64-bit variable is assumed to be below 2^63, as every index is, unless it comes from another thread.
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
