//! Issues loads before a float division or a square root that they do not depend on.
//!
//! `ptxas` expands those two into code with a branch, and moves nothing past it. A load that follows one therefore
//! starts only after the loads that it uses have arrived, and the thread waits for memory twice.
//!
//! A load moves only within its block, past instructions with no side effects, so no result changes.

use super::flow::sources;
use crate::llvm::{Block, Module, Opcode, Value};

/// The most bytes that a block loads before its first such operation, since each value holds a register.
const MOST_HELD: usize = 32;

/// No optimiser may run after this.
pub fn hoist(module: &Module) {
    let kernels = module.functions().into_iter().filter(|it| it.is_kernel());
    for block in kernels.flat_map(Value::blocks) {
        hoist_in(module, block);
    }
}

fn hoist_in(module: &Module, block: Block) -> Option<()> {
    let instructions = block.instructions();
    let (before, after) = instructions.split_at(instructions.iter().position(|&it| is_slow(it))?);
    let is_input = |it: &&Value| {
        it.is_plain_access() && it.has_result() && it.operand(0).sole_buffer().is_some()
    };
    let size = |&load: &Value| module.size_of_value(load).max(4);
    let mut held: usize = before.iter().filter(is_input).map(size).sum();
    let is_harmless = |it: &&Value| it.is_pure() || it.is_plain_access() && it.has_result();
    let mut later: Vec<_> = after.iter().take_while(is_harmless).copied().collect();
    let builder = module.before(after[0]);
    for load in later.clone().iter().filter(is_input) {
        let needed = sources(vec![*load], |it| later.contains(&it));
        let is_quick = |it: &Value| it == load || it.is_speculatable() && !is_slow(*it);
        if held + size(load) <= MOST_HELD && needed.iter().all(is_quick) {
            held += size(load);
            (later.extract_if(.., |it| needed.contains(it))).for_each(|it| builder.take(it));
        }
    }
    Some(())
}

fn is_slow(instruction: Value) -> bool {
    let is_root = |callee: Value| callee.is_function() && callee.name().starts_with("llvm.sqrt.");
    matches!(instruction.opcode(), Opcode::FDiv) || instruction.callee().is_some_and(is_root)
}
