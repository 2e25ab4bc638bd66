//! Hoists the checks out of innermost loops, and unrolls those loops.
//!
//! `plan` makes every decision that needs the range analysis, with the help of `counting`, and emits the values that
//! are computed before the loop. The plan is applied after the kernel has been narrowed. `version` removes the checks
//! that one test before the loop can cover, and keeps a copy of the loop with its checks for when that test fails.
//! `unroll` then puts unrolled groups of iterations in front of the loop.
//!
//! A check that fails is always reached in a loop that still has it, so a kernel panics exactly where it did before.

mod conditional;
mod counting;
mod foresight;
mod plan;
mod pointers;
mod unroll;

use std::collections::HashSet;
use std::rc::Rc;

use warpsmith_abi::entry::Cost;

pub use plan::plan;

use crate::llvm::{Block, Copies, Module, Value};
use crate::passes::loops::ROLLED;
use crate::passes::ranges::Loop;
use conditional::Conditional;
use counting::Count;

pub struct Plan {
    each: Rc<Loop>,
    /// A test before the loop that is true only if the checks in `covered` pass in every iteration.
    test: Option<Value>,
    covered: Vec<Check>,
    /// Whether any check remains.
    has_checks: bool,
    /// The checks that remain, and that run in every iteration.
    unavoidable: Vec<Check>,
    /// Other checks that remain, each with the branches that lead to it and the way that each must go.
    guarded: Vec<(Check, Vec<Check>)>,
    count: Option<Count>,
    /// The accesses that every iteration makes, and how far their addresses move from one iteration to the next.
    strides: Vec<(Value, Stride)>,
    /// Other accesses whose addresses move by a constant.
    conditional: Vec<Conditional>,
    /// The variables that `pointers` has added.
    pointers: Vec<Value>,
    /// Whether one of those accesses is a load from a buffer.
    reads_buffer: bool,
    /// The loads that may be hoisted. Once their iteration is known to happen, they cannot fault, and give the same
    /// value at any time.
    early: Vec<Value>,
    /// The other loads that a check depends on, each with the number of unavoidable checks before it. Once those have
    /// passed, it may be hoisted too.
    gathers: Vec<(Value, usize)>,
    /// The early loads that read consecutive elements, and a test that each starts at a multiple of 16 bytes.
    aligned: Option<(Vec<Value>, Value)>,
    /// The early loads whose address is the same in a whole block, and a zero that `ptxas` thinks differs between
    /// threads. Unless that zero is added, `ptxas` keeps the address in a uniform register, and copies it to ordinary
    /// registers for each load.
    uniform: Option<(Vec<Value>, Value)>,
}

/// A block that ends in a check, and the value of its condition when the check passes.
type Check = (Block, bool);

#[derive(Clone, Copy)]
enum Stride {
    Constant(i64),
    /// Bytes, as a 64-bit number.
    Variable(Value),
}

impl Plan {
    /// The branches that lead to a check, if it does not run in every iteration.
    fn guards(&self, check: Check) -> &[Check] {
        let found = self.guarded.iter().find(|(it, _)| *it == check);
        found.map_or(&[], |(_, guards)| guards)
    }

    /// The blocks that it may copy.
    pub fn blocks(&self) -> &[Block] {
        match self.count.is_some() || self.test.is_some() {
            true => &self.each.blocks,
            false => &[],
        }
    }

    /// The loads that it may move above a check.
    pub fn hoisted_past_checks(&self) -> impl Iterator<Item = Value> {
        let gathers = self.gathers.iter().map(|(load, _)| load);
        let all = self.early.iter().chain(gathers).copied();
        all.filter(|_| self.has_checks)
    }

    /// Transforms the loop. `live` are the instructions that a thread needs if it does not panic. Returns the checks
    /// that now cost less.
    pub fn apply(mut self, module: &Module, live: &HashSet<Value>) -> Vec<(Value, Cost)> {
        let mut cheaper: Vec<_> = self
            .covered
            .iter()
            .map(|(block, _)| (block.terminator(), Cost::BeforeLoop))
            .collect();
        if let Some(test) = self.test {
            self.version(module, test);
        }
        let grouped = unroll::unroll(module, &mut self, live);
        cheaper.extend(
            grouped
                .into_iter()
                .map(|(block, _)| (block.terminator(), Cost::Grouped)),
        );
        cheaper
    }

    /// Removes the covered checks, and runs a copy of the loop if `test` is false. The copy keeps the checks, so it
    /// panics exactly where the original did.
    fn version(&self, module: &Module, test: Value) {
        let Loop {
            before,
            latch,
            blocks,
            ..
        } = &*self.each;
        let (front, mut copies) = (module.split_before(before.terminator()), Copies::default());
        module.copy_blocks(
            &[&[*before], &blocks[..]].concat(),
            *before,
            None,
            &mut copies,
        );
        module
            .at_end(front)
            .branch(test, *before, copies.block(*before));
        module.mark_loop(&[copies.block(*latch).terminator()], ROLLED);
        self.covered
            .iter()
            .for_each(|&(block, passes)| block.decide(passes));
    }
}
