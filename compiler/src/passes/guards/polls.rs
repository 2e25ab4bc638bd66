//! Ends the loops that could run for ever once another thread has panicked.
//!
//! A thread that panics just exits. It never releases its lock, sets its flag or fills its slot, so a loop that waits
//! for one of those, or that iterates on what it finds there, may never end. This pass makes such a loop poll the fault
//! record now and then, and exit if it is set.
//!
//! Threads can communicate only through an atomic, a volatile access (which every `Cells` access still is) or a
//! meeting. So a loop whose exits depend on none of those needs no poll. Nor does a loop that counts up to a constant,
//! or a binary search.

use std::collections::HashSet;

use warpsmith_abi::annotations::{FAULT_RECORD, LEAVE_CLUSTER};

use super::influence::{Influence, Rule};
use super::{guard, reaching};
use crate::error::Result;
use crate::llvm::{Binary, Block, Integer, Module, Opcode, Value};
use crate::passes::cells;
use crate::passes::flow::{Flow, Loop};
use crate::passes::guards::meetings::Meeting;
use crate::passes::ranges::idioms::{operands_of, quotient};
use crate::passes::ranges::{Condition, Less};
use crate::passes::symbols::entry;

pub const GUARD: &str = "warpsmith_poll";

/// A constant bound above this is treated as no bound, since such a loop is in practice infinite.
const MOST_PASSES: u64 = 1 << 24;

/// Adds the polls. Run this after the optimiser. The caller must inline the calls that this adds.
///
/// Returns whether a thread that does not panic can reach a loop that may be waiting on a cell.
pub fn add(module: &Module) -> Result<bool> {
    let listening = reaching(module, hears_others);
    // `told` holds the functions that are passed a value from another thread. All their parameters count as such
    // values.
    let (mut told, mut pending) = (HashSet::new(), module.functions());
    // A thread that panics also leaves its cluster, so the wait in `LEAVE_CLUSTER` always ends.
    pending.retain(|function| listening.contains(function) && function.name() != LEAVE_CLUSTER);
    let (mut headers, mut is_polled) = (Vec::new(), HashSet::new());
    let (loading, mut on_cells) = (reaching(module, cells::is_load), HashSet::new());
    while let Some(function) = pending.pop() {
        let flow = Flow::of(function);
        let hears =
            |it: Value| hears_others(it) || it.callee().is_some_and(|f| listening.contains(&f));
        let influence = trace(function, &flow, told.contains(&function), hears);
        for call in flow.instructions() {
            if let Some(callee) = call
                .callee()
                .filter(|f| f.is_function() && !f.is_declaration())
                && call
                    .arguments()
                    .iter()
                    .any(|&argument| influence.level(argument))
                && told.insert(callee)
            {
                pending.push(callee);
            }
        }
        let loops = flow.loops().into_iter();
        for each in loops.filter(|each| may_not_end(each, &flow, &influence)) {
            headers.extend(is_polled.insert(each.header).then_some(each.header));
            let may_load = |callee: Value| {
                loading.contains(&callee)
                    || !callee.is_function() && callee.inline_assembly().is_none()
            };
            let loads = |it: Value| {
                each.body.contains(&it.block())
                    && (cells::is_load(it) || it.callee().is_some_and(may_load))
            };
            if may_not_end(&each, &flow, &trace(function, &flow, false, loads)) {
                on_cells.insert(each.header);
            }
        }
    }
    let may_wait = !on_cells.is_empty() && can_come_to(entry(module), &on_cells);
    for header in headers {
        module.call_in_each_pass(header, guard(module, GUARD)?);
    }
    Ok(may_wait)
}

/// Whether `kernel` can run one of `blocks` without panicking. The code that formats a panic has loops too.
fn can_come_to(kernel: Value, blocks: &HashSet<Block>) -> bool {
    let (mut pending, mut seen) = (vec![kernel], HashSet::new());
    while let Some(function) = pending.pop() {
        for block in Flow::of(function).blocks {
            let callees = block.instructions().into_iter().filter_map(Value::callee);
            for callee in callees.filter(|callee| callee.inline_assembly().is_none()) {
                if !callee.is_function() {
                    return true;
                }
                pending.extend((!callee.is_declaration() && seen.insert(callee)).then_some(callee));
            }
            if blocks.contains(&block) {
                return true;
            }
        }
    }
    false
}

/// Whether the result of an instruction can be something that another thread of the launch has made.
fn hears_others(instruction: Value) -> bool {
    instruction.has_result()
        && match instruction.callee() {
            Some(callee) if callee.inline_assembly().is_some() => {
                // A copy of a register only hides a pointer from the optimiser.
                let text = callee.inline_assembly().unwrap_or_default();
                callee.has_side_effects() && !text.starts_with("mov.u64")
            }
            Some(callee) => !callee.is_function() || Meeting::of(instruction).is_some(),
            None => instruction.is_atomic() || instruction.is_volatile(),
        }
}

fn trace(
    function: Value,
    flow: &Flow,
    is_told: bool,
    hears: impl Fn(Value) -> bool,
) -> Influence<bool> {
    let given = function
        .parameters()
        .into_iter()
        .map(|parameter| (parameter, is_told));
    Influence::trace(flow, given.collect(), |instruction| {
        match instruction.opcode() {
            // A local variable holds whatever has been stored in it, or made by a call that was given it.
            Opcode::Alloca => Rule::From(false, accesses(instruction)),
            _ => Rule::AtLeast(hears(instruction)),
        }
    })
}

/// The stores and calls that are given an address within a local variable.
fn accesses(variable: Value) -> Vec<Value> {
    let users = variable.derived().into_iter().flat_map(Value::users);
    (users.filter(|user| matches!(user.opcode(), Opcode::Store) || user.callee().is_some()))
        .collect()
}

fn may_not_end(each: &Loop, flow: &Flow, influence: &Influence<bool>) -> bool {
    let exits = flow.exits(each);
    let forks = || (influence.forks.iter()).filter(|(block, _)| each.body.contains(block));
    let depends =
        |&exit: &Block| forks().any(|(&block, fork)| block == exit || fork.region.contains(&exit));
    // If the loop can be left only by a panic, any of its branches may be the one that it waits on.
    let waits = match exits[..] {
        [] => each
            .body
            .iter()
            .any(|block| influence.level(block.terminator())),
        _ => exits.iter().any(depends),
    };
    let looks = |block: &Block| {
        (block.instructions().into_iter()).any(|i| hears_others(i) && is_of_record(i, 6))
    };
    let counted = exits.iter().filter(|&&exit| {
        is_counted(each, exit, influence) || is_bisection(each, exit, influence).is_some()
    });
    let mut ends = counted.chain(each.body.iter().filter(|block| looks(block)));
    waits && !ends.any(|&block| flow.is_in_every_pass(each, block))
}

/// Whether `value` is computed from the fault record's address within `steps` instructions. Only the device library's
/// own waits read the record, and they already end after a panic.
fn is_of_record(value: Value, steps: u32) -> bool {
    let is_from = |operand| is_of_record(operand, steps - 1);
    value.is_instruction()
        && (value.calls(FAULT_RECORD) || steps > 0 && value.operands().into_iter().any(is_from))
}

/// Whether `exit` compares a counter that starts at a small constant with another small constant.
fn is_counted(each: &Loop, exit: Block, influence: &Influence<bool>) -> bool {
    let test = exit.terminator().operand(0);
    if exit.branches().is_none()
        || influence.level(test)
        || !matches!(test.opcode(), Opcode::Compare)
    {
        return false;
    }
    let is_fixed = |value: Value| !value.is_instruction() || !each.body.contains(&value.block());
    let stepped = |value: Value| {
        let adds = matches!(value.origin(), Some(Integer::Binary(Binary::Add)));
        let parts = adds.then(|| value.operands())?;
        let (fixed, moving): (Vec<_>, Vec<_>) = parts.into_iter().partition(|&part| is_fixed(part));
        (moving.len() == 1 && !fixed.is_empty()).then(|| moving[0])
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

/// Whether `exit` stays in the loop only while `low < high`, where each iteration either raises `low` past their middle
/// or lowers `high` to it. Whatever the data, the gap then halves. The first values must not come from another thread,
/// which could make them so large that their sum wraps.
fn is_bisection(each: &Loop, exit: Block, influence: &Influence<bool>) -> Option<()> {
    let stays = each.body.contains(&exit.branches()?[0]);
    let Condition::Less(Less {
        a, b, margin: 1, ..
    }) = Condition::of(exit.terminator().operand(0), stays)
    else {
        return None;
    };
    let &[latch] = &each.latches[..] else {
        return None;
    };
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
    (!firsts.any(|(first, _)| influence.level(first))).then_some(())?;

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
        half_of(it).is_some_and(|sum| is_sum(sum, [low, high]))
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
