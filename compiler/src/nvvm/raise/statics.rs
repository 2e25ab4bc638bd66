//! Gives statics generic addresses, which is what Rust's pointers are.
//!
//! The backend puts an immutable static in the global address space, and a `constant!` in the constant one. It then
//! stores such an address to memory and loads it back as a generic address, with no conversion.

use crate::llvm::{Module, Opcode, Value};
use crate::passes::CONSTANT_SECTION;

const CONSTANT_MEMORY: u32 = 4;

/// Moves every static to the generic address space, and returns whether there were any to move.
pub fn make_generic(module: &Module) -> bool {
    let mut placed = module.globals();
    placed.retain(|global| !global.is_generic() && !global.is_declaration());
    for &global in &placed {
        let is_in_constant_memory = global.address_space() == CONSTANT_MEMORY;
        let moved = module.move_global(global, 0);
        if is_in_constant_memory {
            moved.set_section(CONSTANT_SECTION);
        }
    }
    (module.globals().into_iter()).for_each(|global| module.make_contents_generic(global));
    !placed.is_empty()
}

/// Converts an address before the instruction turns it into bits.
pub fn keep_generic(module: &Module, instruction: Value) {
    for (i, operand) in (0..).zip(instruction.operands()) {
        let becomes_bits = || {
            i == 0
                && matches!(
                    instruction.opcode(),
                    Opcode::Store | Opcode::AddressToInteger
                )
        };
        if operand.is_pointer() {
            if !operand.is_generic() && becomes_bits() {
                instruction.set_operand(i, module.make_generic(instruction, operand));
            }
        } else if let Some(number) = module.generic_number(operand) {
            instruction.set_operand(i, number);
        }
    }
}
