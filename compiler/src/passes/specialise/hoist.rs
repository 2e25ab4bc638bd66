//! Moves checks from each thread to the launcher.
//!
//! A branch to a panic is removed only together with a condition which says that no thread takes it. That condition
//! may use an index's range only where every way to the branch goes through the block from which the range holds.

use warpsmith_abi::condition::Condition;

use super::formula::Formula;
use super::ranges;
use crate::llvm::{Binary, Block, Integer, Value};

/// Removes the kernel's branches to a panic that the launcher can rule out, and returns the conditions.
///
/// It takes only those that every thread with an index comes to. For any other, the condition might fail
/// in launches that never panic, and those would all get the slower entry.
pub fn checks(kernel: Value) -> Vec<Condition> {
    let blocks = kernel.blocks();
    let (entry, mut ranges) = (blocks[0], ranges::promised(kernel));
    let mut starts: Vec<_> = ranges
        .iter()
        .map(|range| range.block)
        .chain([entry])
        .collect();
    let follows = |start: Block, block: Block| !entry.reach(start).contains(&block);
    let is_unavoidable = |starts: &[Block], block: Block| {
        (starts.iter()).any(|&start| {
            follows(start, block) && !start.reach(block).iter().any(|other| other.returns())
        })
    };
    for (range, before) in blocks.iter().filter_map(|&block| ranges::counted(block)) {
        // The way around a loop with no passes does not count.
        let skips = |block: &&Block| {
            block.branches().is_some_and(|ways| ways.contains(&before)) && tests_count(**block)
        };
        let mut ways_in = blocks
            .iter()
            .filter(skips)
            .chain([&range.block])
            .chain(Some(&before).filter(|&&b| tests_count(b)));
        if ways_in.any(|&block| is_unavoidable(&starts, block)) {
            starts.push(range.block);
            ranges.push(range);
        }
    }
    let hoist = |&block: &Block| {
        let passes_if = match block.branches()?.map(Block::panics) {
            [false, true] => true,
            [true, false] => false,
            _ => return None,
        };
        is_unavoidable(&starts, block).then_some(())?;
        let known: Vec<_> = ranges
            .iter()
            .copied()
            .filter(|range| follows(range.block, block))
            .collect();
        let (branch, condition) = (block.terminator(), block.terminator().operand(0));
        let formula = Formula::condition(kernel, &known, condition, passes_if)?;
        branch.set_operand(0, condition.with_value(passes_if.into()));
        Some(formula)
    };
    blocks.iter().filter_map(hoist).collect()
}

/// Whether the block ends by asking if a number is zero, as LLVM does before a loop.
fn tests_count(block: Block) -> bool {
    let test = block.branches().map(|_| block.terminator().operand(0));
    test.is_some_and(|test| {
        matches!(
            test.origin(),
            Some(Integer::Binary(Binary::Eq | Binary::Ne))
        ) && test.operand(1).constant() == Some(0)
    })
}
