//! Emulates atomics of 8 and 16 bits, which a GPU lacks.
//!
//! The backend has its own emulation, on the 32-bit word around the value, but it has two faults. The word may reach
//! past the end of the variable, and it mixes plain and atomic accesses of two sizes, whose order PTX leaves undefined.
//!
//! So this pass turns every narrow atomic access, even a load or a store, into an atomic on the whole word, through a
//! function of the device library. Memory is padded to whole words so that the word always exists: the runtime pads
//! buffers, `statics` pads statics, and this pass pads local variables.

use super::guards::guard;
use crate::error::Result;
use crate::llvm::{Module, Opcode, Ordering, Value};

/// The prefix of the device library's functions for narrow atomics.
const GUARD_PREFIX: &str = "warpsmith_narrow_";

const WORD_BYTES: u32 = 4;

pub fn is_guard(name: &str) -> bool {
    name.starts_with(GUARD_PREFIX)
}

/// Each narrow atomic access, with its width in bits.
fn accesses(module: &Module) -> impl Iterator<Item = (Value, u32)> {
    let instructions = module.instructions();
    instructions.filter(|i| i.is_atomic()).filter_map(|access| {
        let value = match access.opcode() {
            Opcode::Store => access.operand(0),
            Opcode::CompareExchange => access.operand(1),
            _ => access,
        };
        Some((access, value.integer_bits().filter(|&bits| bits < 32)?))
    })
}

pub fn are_used(module: &Module) -> bool {
    accesses(module).next().is_some()
}

/// Run this after the optimiser. The caller must inline the calls that this adds.
pub fn widen(module: &Module) -> Result<()> {
    let accesses: Vec<_> = accesses(module).collect();
    if accesses.is_empty() {
        return Ok(());
    }
    for (access, bits) in accesses {
        let (operand, zero) = (|i| access.operand(i), module.word(0));
        let (name, address, new, expected) = match access.opcode() {
            Opcode::Load => ("load", operand(0), zero, zero),
            Opcode::Store => ("xchg", operand(1), operand(0), zero),
            Opcode::CompareExchange => ("cmpxchg", operand(0), operand(2), operand(1)),
            _ => (access.operation(), operand(0), operand(1), zero),
        };
        if !access.is_relaxed() {
            module.fence_around(access, Some(Ordering::SeqCst), Some(Ordering::AcqRel));
        }
        let function = guard(module, &format!("{GUARD_PREFIX}{name}"))?;
        let arguments = [address, module.word((1 << bits) - 1), new, expected];
        let old = module.call_before(access, function, &arguments);
        module.replace_narrow_atomic(access, old);
    }
    for variable in module.instructions() {
        if matches!(variable.opcode(), Opcode::Alloca) {
            module.pad_variable(variable, WORD_BYTES);
        }
    }
    Ok(())
}
