//! Ends the loops that could run for ever once another thread has panicked.
//!
//! A thread that panics just exits. It never releases its lock, sets its flag or fills its slot, so a loop that waits
//! for one of those, or that iterates on what it finds there, may never end. This pass makes such a loop poll the fault
//! record now and then, and exit if it is set.
//!
//! Threads can communicate only through an atomic, a volatile access (which every `Cells` access still is) or a
//! meeting. So a loop whose exits depend on none of those needs no poll. Nor does one that `termination` recognises.

use std::collections::HashSet;

use warpsmith_abi::annotations::{FAULT_RECORD, LEAVE_CLUSTER};

use super::influence::{Influence, Rule};
use super::{guard, reaching, termination};
use crate::error::Result;
use crate::llvm::{Block, Module, Opcode, Value};
use crate::passes::flow::{Flow, Loop};
use crate::passes::guards::meetings::Meeting;
use crate::passes::symbols::entry;
use crate::passes::{cells, latches};

pub const GUARD: &str = "warpsmith_poll";

/// Adds the polls. Run this after the optimiser.
///
/// Returns whether a thread that does not panic can reach a loop that may be waiting on a cell.
pub fn add(module: &Module) -> Result<bool> {
    let listening = reaching(module, hears_others);
    // `told` holds the functions that are passed a value from another thread. All their parameters count as such
    // values.
    let (mut told, mut pending) = (HashSet::new(), module.functions());
    // A thread that panics also leaves its cluster, so the wait in `LEAVE_CLUSTER` always ends.
    pending.retain(|function| listening.contains(function) && function.name() != LEAVE_CLUSTER);
    let (mut polled, mut is_polled) = (Vec::new(), HashSet::new());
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
            polled.extend(is_polled.insert(each.header).then_some(each));
        }
    }
    let may_wait = !on_cells.is_empty() && can_come_to(entry(module), &on_cells);
    for each in &polled {
        let (instructions, zero) = (each.header.instructions(), module.word(0));
        let start = instructions[0].function().entry().instructions()[0];
        let passes = module.add_variable(start, zero);
        module.before(start).store(passes, zero);
        // On the way back, a poll costs the first iteration nothing. But `ptxas` then takes the lanes to be apart in the
        // whole loop, and needs more registers for one that has a barrier or a warp operation.
        let mut body = each.body.iter().flat_map(|block| block.instructions());
        let place = match body.any(|it| Meeting::of(it).is_some()) {
            true => instructions[each.header.phis().len()],
            false => latches::join_at(module, each.header, &each.latches).terminator(),
        };
        module.call_before(place, guard(module, GUARD)?, &[passes]);
    }
    if !polled.is_empty() {
        module.run_passes("always-inline,function(mem2reg)", None)?;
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
    let counted = exits
        .iter()
        .filter(|&&exit| termination::is_sure(each, exit, influence));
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
