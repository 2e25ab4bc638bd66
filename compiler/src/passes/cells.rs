//! Turns the volatile accesses to `Cells` into plain loads and stores.
//!
//! The accesses start as volatile because other threads write the same memory. LLVM's optimiser would otherwise assume
//! that a value cannot change where it sees no store. But a volatile access is slow on a GPU: it bypasses the L1 cache,
//! and is never merged with its neighbours.
//!
//! Once the main optimiser has run, the accesses can be made plain. The remaining passes only remove or move an access
//! within the code between two barriers or fences, so a data race gives at worst a stale value, as the manual promises.
//!
//! Two kinds of access are left stronger:
//!
//! - A compiler may repeat a plain load, and under a race the two loads can differ. If one were bounds-checked and the
//!   other used as the index, the check would be worthless. So a load whose value can decide an address stays a single
//!   access.
//! - A load whose value can end a loop stays volatile, since the loop may be waiting for another thread. So do the
//!   stores in its function, which may be the signals that others wait for.

use std::collections::HashSet;

use warpsmith_abi::annotations::CELL;

use super::flow::{Flow, sources};
use crate::llvm::{Module, Opcode, Value};

const MARK: &str = "warpsmith.cell";

/// Marks each access to a cell, and removes the `CELL` annotations. Run this after inlining.
pub fn mark(module: &Module) {
    for call in module.calls_of(CELL) {
        let is_access =
            |user: &Value| user.is_volatile() && user.operand(user.address_operand()) == call;
        call.users()
            .into_iter()
            .filter(is_access)
            .for_each(|access| access.mark(MARK));
        call.pass_through();
    }
}

pub fn is_load(instruction: Value) -> bool {
    instruction.has_result() && instruction.is_volatile() && instruction.is_marked(MARK)
}

/// Makes the marked accesses plain. Run this after the optimiser, and only if no loop can wait on a cell for ever.
pub fn relax(module: &Module) {
    for function in module.functions() {
        let instructions = function.instructions();
        let accesses: Vec<_> = instructions
            .iter()
            .copied()
            .filter(|it| it.is_volatile() && it.is_marked(MARK))
            .collect();
        if accesses.is_empty() {
            continue;
        }
        let (flow, deciding) = (Flow::of(function), deciding(&instructions));
        let mut awaited = HashSet::new();
        for each in flow.loops() {
            let exits = flow.exits(&each).into_iter().map(|exit| exit.terminator());
            awaited.extend(sources(exits.collect(), |it| {
                each.body.contains(&it.block())
            }));
        }
        let waits = accesses.iter().any(|access| awaited.contains(access));
        for access in accesses {
            match access.opcode() {
                Opcode::Load if awaited.contains(&access) => {}
                Opcode::Store if waits => {}
                // An access to shared memory has a constant base, and is left to `secure_shared`.
                Opcode::Load
                    if deciding.contains(&access) && !access.operand(0).base().is_constant() =>
                {
                    if access.integer_bits().is_some_and(|bits| bits <= 64) {
                        access.make_single();
                    }
                }
                _ => access.make_plain(),
            }
        }
    }
}

/// Makes a load volatile again if it can decide an address and may be from a variable, such as a shared array.
/// Otherwise `ptxas` could repeat it, and use another value than the one that was checked. LLVM's passes since [`relax`]
/// only merge loads, which is harmless. No optimiser may run after this.
pub fn secure_shared(module: &Module) {
    let is_variable = |it: Value| it.variable().is_some_and(|it| !it.is_unwritten());
    for function in module.functions() {
        let mut loads = deciding(&function.instructions());
        loads.retain(|it| matches!(it.opcode(), Opcode::Load) && it.is_plain_access());
        for load in loads
            .into_iter()
            .filter(|it| it.operand(0).sole_buffer().is_none())
        {
            let steps = sources(vec![load], |it| {
                it == load || !matches!(it.opcode(), Opcode::Load)
            });
            if steps.into_iter().flat_map(Value::operands).any(is_variable) {
                load.make_volatile();
            }
        }
    }
}

/// The instructions whose value may decide an address: directly, through a branch on integers, or by going somewhere
/// that this analysis cannot follow.
fn deciding(instructions: &[Value]) -> HashSet<Value> {
    let mut sinks = Vec::new();
    for &instruction in instructions {
        match instruction.opcode() {
            Opcode::Store if matches!(instruction.operand(1).base().opcode(), Opcode::Alloca) => {
                sinks.extend(instruction.operands())
            }
            Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CompareExchange => {
                sinks.push(instruction.operand(instruction.address_operand()));
            }
            // Only tests of integers count, because no analysis derives an index's range from a comparison of floats.
            _ if instruction == instruction.block().terminator() => {
                let tests = sources(vec![instruction], |it| {
                    it == instruction || it.integer_bits() == Some(1)
                });
                let is_of_integers =
                    |test: &Value| matches!(test.opcode(), Opcode::Compare | Opcode::Truncate);
                sinks.extend(tests.into_iter().filter(is_of_integers));
                sinks.extend(
                    instruction
                        .block()
                        .branches()
                        .is_none()
                        .then_some(instruction),
                );
            }
            _ if instruction.is_pure()
                || super::guards::meetings::Meeting::of(instruction).is_some() => {}
            _ if instruction
                .callee()
                .and_then(Value::inline_assembly)
                .is_some() =>
            {
                let mut operands = instruction.arguments();
                // An atomic update only stores its other operands, as a store does.
                let is_update = instruction.is_atomic_update()
                    && operands.first().is_some_and(|it| it.is_pointer());
                operands.truncate(if is_update { 1 } else { usize::MAX });
                sinks.extend(operands.into_iter().filter(|it| it.float_bits().is_none()));
            }
            _ => sinks.push(instruction),
        }
    }
    sources(sinks, |_| true)
}
