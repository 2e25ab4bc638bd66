//! Makes atomics work on local variables.
//!
//! PTX has no atomic access to a thread's local memory. None is needed, since no other thread can reach that memory. So
//! an atomic on an address that is known to be local becomes plain loads and stores. If the address only may be local,
//! a test at run time chooses between the two forms. An atomic is left alone only if its address certainly comes from a
//! global or from a kernel parameter.

use std::collections::HashSet;

use crate::error::Result;
use crate::llvm::{Module, Opcode, Value};

#[derive(Clone, Copy, PartialEq)]
enum Memory {
    Local,
    NotLocal,
    Unknown,
}

/// The caller must inline the calls that this adds.
pub fn guard(module: &Module) -> Result<()> {
    let atomics: Vec<_> = module
        .instructions()
        .filter(|access| access.is_atomic())
        .collect();
    for access in atomics {
        let address = access.operand(access.address_operand());
        let memory = memory_of(address, access.function());
        if memory == Memory::NotLocal {
            continue;
        }
        let plain = module.outline(access);
        module.run_passes_on(plain, "lower-atomic", None)?;
        let function = match memory {
            Memory::Unknown if address.is_generic() => {
                module.choose_by_address(access.address_operand(), plain, module.outline(access))
            }
            Memory::Local => plain,
            Memory::Unknown | Memory::NotLocal => continue,
        };
        module.replace_with_call(access, function);
    }
    Ok(())
}

fn memory_of(address: Value, function: Value) -> Memory {
    let parameters = function.parameters();
    let (mut seen, mut pending, mut found) = (HashSet::from([address]), vec![address], None);
    while let Some(value) = pending.pop() {
        let sources = match value.opcode() {
            Opcode::Address => vec![value.operand(0)],
            Opcode::Repackage if value.operand(0).is_pointer() => vec![value.operand(0)],
            Opcode::Select => value.operands().split_off(1),
            Opcode::Phi => value.operands(),
            opcode => {
                let is_given = |index| function.is_kernel() && !function.takes_copy(index);
                let memory = match opcode {
                    Opcode::Alloca => Memory::Local,
                    _ if value.is_constant() => Memory::NotLocal,
                    _ if parameters
                        .iter()
                        .position(|&known| known == value)
                        .is_some_and(is_given) =>
                    {
                        Memory::NotLocal
                    }
                    _ => Memory::Unknown,
                };
                if *found.get_or_insert(memory) != memory {
                    return Memory::Unknown;
                }
                Vec::new()
            }
        };
        pending.extend(sources.into_iter().filter(|&source| seen.insert(source)));
    }
    found.unwrap_or(Memory::Unknown)
}
