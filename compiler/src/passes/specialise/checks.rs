//! Removes the checks that `ranges` has proved to pass, and records why the others remain, for
//! `cargo warpsmith inspect`.
//!
//! Removing a check is sound because the claims of its proof are relied on, and so become conditions of the entry.

use std::collections::{HashMap, HashSet};

use warpsmith_abi::annotations::LAUNCHER_CHECKED;
use warpsmith_abi::entry::{Check, Cost, Reason};

use crate::llvm::{Opcode, Value};
use crate::passes::job::Job;
use crate::passes::ranges::{Aim, Ranges};

/// Answers each `LAUNCHER_CHECKED` annotation, by which the device library asks whether the launcher guarantees a
/// condition. The answer is yes if the condition can be proved from claims.
pub fn answer(ranges: &mut Ranges, kernel: Value) {
    let mut calls = kernel.calls_in(LAUNCHER_CHECKED);
    calls.sort_by_key(|call| ranges.flow.place(call.block()));
    let mut granted = Vec::new();
    for &call in &calls {
        // A question in the `else` of one that has been granted is never asked, and must not add a condition.
        let is_moot = match ranges
            .flow
            .place(call.block())
            .map(|_| ranges.flow.previous(call.block()))
        {
            Some(&[above]) => above.branches().is_some_and(|[_, no]| {
                no == call.block() && granted.contains(&above.terminator().operand(0))
            }),
            _ => false,
        };
        let mut ensure =
            || ranges.ensure(call.operand(0), true, &ranges.known_at(call), Aim::Check);
        if let Some(needs) = (!is_moot).then(&mut ensure).flatten() {
            ranges.rely(&needs);
            granted.push(call);
        }
    }
    let answers = Vec::from_iter(calls.iter().map(|call| granted.contains(call)));
    calls
        .into_iter()
        .zip(answers)
        .for_each(|(call, answer)| call.answer(answer));
}

pub fn remove_passed(ranges: &mut Ranges) {
    for (block, needs) in std::mem::take(&mut ranges.passed) {
        ranges.rely(&needs);
        ranges
            .flow
            .check(block)
            .into_iter()
            .for_each(|(_, passes)| block.decide(passes));
    }
}

/// The branches of the remaining checks, each with whether it is in a loop and why it remains.
pub fn left(ranges: &Ranges) -> Vec<(Value, (bool, Reason))> {
    let passed: HashSet<_> = ranges.passed.iter().map(|(block, _)| *block).collect();
    let mut of_data = HashSet::new();
    // The second sweep follows values along back edges.
    for instruction in [&ranges.flow.blocks; 2]
        .into_iter()
        .flatten()
        .flat_map(|block| block.instructions())
    {
        let is_source = matches!(instruction.opcode(), Opcode::Load)
            || instruction.has_result() && !instruction.is_pure();
        if is_source
            || instruction
                .operands()
                .iter()
                .any(|operand| of_data.contains(operand))
        {
            of_data.insert(instruction);
        }
    }
    let blocks = ranges
        .flow
        .blocks
        .iter()
        .filter(|block| !passed.contains(block));
    let left = blocks.filter_map(|&block| {
        let reason = match of_data.contains(&ranges.flow.check(block)?.0) {
            true => Reason::Data,
            false if ranges.is_hopeful() => Reason::Unbounded,
            false => Reason::Fallback,
        };
        Some((
            block.terminator(),
            (ranges.innermost(block).is_some(), reason),
        ))
    });
    left.collect()
}

pub fn describe(
    branch: Value,
    (in_loop, reason): (bool, Reason),
    cheaper: &HashMap<Value, Cost>,
    job: &Job,
) -> Check {
    let cost = cheaper.get(&branch).copied().unwrap_or(Cost::EachTime);
    Check {
        place: [0, job.sites.users_site(branch)],
        in_loop,
        cost,
        reason,
    }
}
