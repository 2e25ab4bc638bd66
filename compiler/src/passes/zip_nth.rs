//! Turns `nth` on a zip of slices into one addition, as for `a.iter().zip(b).skip(lane).step_by(32)`.
//!
//! `core` does it in two loops. The first advances the index `i` by `skipped`, the smaller of `n` and `length - i`. The
//! second gives up if the index has reached `length`, and otherwise counts down `n - skipped` more elements. LLVM
//! removes only the first, and what is left hides the trip count of the user's loop.
//!
//! The second loop never makes a second iteration. If `i < length` and `n < length - i`, it starts at `i + n` with
//! nothing left to count. In any other case it starts at `length` or beyond, and gives up.

use super::flow::{Flow, Loop};
use super::ranges::idioms::operands_of;
use crate::llvm::{Binary, Module, Value};

/// Run this after inlining, and before the optimiser.
pub fn shorten(module: &Module) {
    for function in (module.functions().into_iter()).filter(|it| !it.is_declaration()) {
        let flow = Flow::of(function);
        for pair in flow.loops().windows(2) {
            rewrite(module, &flow, &pair[0], &pair[1]);
        }
    }
}

fn rewrite(module: &Module, flow: &Flow, first: &Loop, second: &Loop) -> Option<()> {
    use Binary::*;
    let ([position, end], [index, length]) = (bound(first)?, bound(second)?);
    let [found, _] = second.header.branches()?;
    let ([done, _], test) = (found.branches()?, found.terminator().operand(0));
    let [left, zero] = operands_of(test, Eq)?;
    let (i, [n, skipped]) = (
        start(first, position, 1)?,
        difference(start(second, left, -1)?)?,
    );
    let is_as_in_core = zero.constant() == Some(0)
        && flow.exits(first) == [first.header]
        && flow.previous(found) == [second.header]
        && flow.is_in_every_pass(second, found)
        && !second.body.contains(&done)
        && !first.body.contains(&second.header)
        && start(second, index, 1)? == position
        && operands_of(end, Add)? == [i, skipped]
        && operands_of(lesser_of(skipped, n)?, Sub)? == [length, i]
        && [length, n, skipped, end]
            .iter()
            .all(|it| is_before(flow, *it, first));
    is_as_in_core.then_some(())?;

    let branch = second.header.terminator();
    let builder = module.after(index, index.function());
    let is_within = builder.select(
        builder.binary(Ult, i, length),
        builder.binary(Ult, n, builder.binary(Sub, length, i)),
        test.with_value(0),
    );
    index.replace_uses_with(builder.select(is_within, builder.binary(Add, i, n), position));
    branch.set_operand(0, is_within);
    found.decide(true);
    Some(())
}

/// `a` and `b`, if the loop's header goes on only while `a < b`.
fn bound(each: &Loop) -> Option<[Value; 2]> {
    let [stay, leave] = each.header.branches()?;
    (each.body.contains(&stay) && !each.body.contains(&leave)).then_some(())?;
    operands_of(each.header.terminator().operand(0), Binary::Ult)
}

/// The first value of `counter`, if it is a variable of the loop that changes by `step`.
fn start(each: &Loop, counter: Value, step: i64) -> Option<Value> {
    let &[latch] = &each.latches[..] else {
        return None;
    };
    let [a, b] = <[_; 2]>::try_from(counter.choices()).ok()?;
    let (first, next) = if a.1 == latch { (b.0, a.0) } else { (a.0, b.0) };
    let [from, by] = operands_of(next, Binary::Add)?;
    (counter.block() == each.header && from == counter && by.signed_constant() == Some(step))
        .then_some(first)
}

/// `n` and `skipped`, if `left` is `n - skipped`. LLVM writes that as `skipped ^ n` if `n` is a mask of low bits.
fn difference(left: Value) -> Option<[Value; 2]> {
    operands_of(left, Binary::Sub).or_else(|| {
        let [skipped, n] = operands_of(left, Binary::Xor)?;
        (n.constant()?.checked_add(1)?.is_power_of_two()).then_some([n, skipped])
    })
}

/// `a`, if `least` is `a.min(b)`.
fn lesser_of(least: Value, b: Value) -> Option<Value> {
    match least.calls("llvm.umin.i64").then(|| least.arguments())?[..] {
        [a, other] | [other, a] if other == b => Some(a),
        _ => None,
    }
}

/// Whether `value` is computed before the loop, if it is computed at all.
fn is_before(flow: &Flow, value: Value, each: &Loop) -> bool {
    !value.is_instruction() || flow.place(value.block()) < flow.place(each.header)
}
