//! Merges consecutive checks into one branch.
//!
//! A load cannot be issued until the check before it has passed, so separate checks serialise the loads between them.
//! After merging, those loads can all be in flight together.
//!
//! A check joins the previous one only if nothing between them has a side effect, and if its condition and its report
//! need only instructions that are safe to execute speculatively. When the merged branch fails, the conditions are
//! tested again in order, so the panic that is reported is the same.

use std::collections::{HashMap, HashSet};

use super::flow::Flow;
use crate::llvm::{Binary, Block, Module, Value};

/// The most checks in one branch. Each holds a predicate register until the branch, and a GPU has seven.
const MOST_JOINED: usize = 6;

/// Merges checks. `reports` maps each check's block to its own failure block, which has no `phi` and no successor.
pub fn join(module: &Module, flow: &Flow, reports: &HashMap<Block, Block>) {
    let mut joined = HashSet::new();
    for &first in flow.blocks.iter().filter(|it| reports.contains_key(it)) {
        let (mut last, mut between, mut failed) = (first, Vec::new(), reports[&first]);
        let mut count = if joined.contains(&first) {
            MOST_JOINED
        } else {
            1
        };
        while let Some(next) = flow.only_after(last).filter(|_| count < MOST_JOINED) {
            let instructions = next.instructions();
            let has_no_effect =
                |it: &Value| it.is_pure() || it.is_plain_access() && it.has_result();
            if !instructions.iter().rev().skip(1).all(has_no_effect) {
                break;
            }
            between.push(next);
            last = next;
            let Some(&report) = reports.get(&next) else {
                if next.successors().len() == 1 {
                    continue;
                }
                break;
            };
            let inputs = report.instructions().into_iter().flat_map(Value::operands);
            let inputs = inputs.chain([next.terminator().operand(0)]).collect();
            if !move_up(module, inputs, &between, first, |_| false) {
                break;
            }
            failed = add(module, [first, failed], [next, report]);
            joined.insert(next);
            count += 1;
        }
    }
}

/// Hoists to the end of `first` every instruction that `values` need from the blocks `between`, which follow `first` in
/// a straight line. If one of them is neither speculatable nor `is_safe`, this moves nothing and returns `false`.
pub fn move_up(
    module: &Module,
    mut values: Vec<Value>,
    between: &[Block],
    first: Block,
    is_safe: impl Fn(Value) -> bool,
) -> bool {
    let mut moved = HashSet::new();
    while let Some(value) = values.pop() {
        if value.is_instruction() && between.contains(&value.block()) && moved.insert(value) {
            if !value.is_speculatable() && !is_safe(value) {
                return false;
            }
            values.extend(value.operands());
        }
    }
    let builder = module.before(first.terminator());
    let in_order: Vec<_> = between
        .iter()
        .flat_map(|block| block.instructions())
        .collect();
    in_order
        .into_iter()
        .filter(|it| moved.contains(it))
        .for_each(|it| builder.take(it));
    true
}

/// Merges the check in `next` into the check in `first`. Each comes with its failure block, and the result is the
/// failure block of the merged check.
fn add(module: &Module, [first, failed]: [Block; 2], [next, report]: [Block; 2]) -> Block {
    let (branch, choice) = (first.terminator(), module.block_before(report));
    let passes = |block: Block, failed| block.branches().is_some_and(|[_, no]| no == failed);
    let (builder, truth) = (module.before(branch), passes(first, failed));
    // The second condition may be poison where the first check fails.
    let [earlier, mut later] = [
        branch.operand(0),
        builder.freeze(next.terminator().operand(0)),
    ];
    if passes(next, report) != truth {
        later = builder.binary(Binary::Xor, later, later.with_value(1));
    }
    branch.set_operand(
        0,
        builder.binary(if truth { Binary::And } else { Binary::Or }, earlier, later),
    );
    first.redirect(failed, choice);
    let [yes, no] = if truth {
        [report, failed]
    } else {
        [failed, report]
    };
    module.at_end(choice).branch(earlier, yes, no);
    let (old, onward) = (
        next.terminator(),
        next.successors().into_iter().find(|&way| way != report),
    );
    module
        .before(old)
        .jump(onward.expect("a check has a way on"));
    old.erase();
    choice
}
