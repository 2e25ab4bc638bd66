//! Atomics of 8 and 16 bits, which a GPU lacks.
//!
//! The backend would work on the word around one even where that reaches past the variable, and would mix
//! plain and atomic accesses of two sizes, whose order PTX leaves undefined. So every access becomes one to
//! the word, through a function of the device library, and memory is padded to whole words: a buffer by the
//! runtime, a static by `statics`, and a local variable here.

use super::guards::guard;
use crate::error::Result;
use crate::llvm::{Module, Opcode, Ordering, Value};

/// What the names of those functions start with.
const GUARD_PREFIX: &str = "warpsmith_narrow_";

const WORD_BYTES: u32 = 4;

pub fn is_guard(name: &str) -> bool {
    name.starts_with(GUARD_PREFIX)
}

/// Each access, with its width in bits.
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

/// Takes the optimised module. The calls that it adds are yet to be inlined.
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
