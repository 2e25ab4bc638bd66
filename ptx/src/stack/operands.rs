//! The little that the analysis has to know about instructions: what they read and write.

use crate::{Function, Instruction, Operand};

pub fn opcode(instruction: &Instruction) -> &str {
    instruction.name.split('.').next().unwrap_or_default()
}

/// Whether it has this modifier, with or without a `::` qualifier.
pub fn has(instruction: &Instruction, modifier: &str) -> bool {
    let mut words = instruction.name.split(['.', ':']).skip(1);
    words.any(|word| word == modifier)
}

/// Whether the first operand is a result. In a doubtful case it counts as read, which errs on the side of keeping
/// it live.
pub fn first_is_written(instruction: &Instruction) -> bool {
    match (opcode(instruction), instruction.operands.first()) {
        (
            _,
            None
            | Some(
                Operand::Address(..)
                | Operand::Element(..)
                | Operand::Indexed(_)
                | Operand::Selected(..),
            ),
        ) => false,
        ("call", first) => matches!(first, Some(Operand::List(_))),
        ("bar" | "barrier", _) => has(instruction, "red"),
        ("brx" | "nanosleep" | "stackrestore" | "wgmma" | "tcgen05", _) => false,
        _ => true,
    }
}

/// Visits the values in an operand by their numbers: the function's `registers` come first, and
/// then its variables.
pub fn visit(operand: &Operand, registers: usize, found: &mut impl FnMut(usize)) {
    match operand {
        Operand::Register(index) => found(*index),
        Operand::Variable(index) => found(registers + index),
        other => (other.parts().iter()).for_each(|part| visit(part, registers, found)),
    }
}

/// The words that hold the value with this number. A predicate is saved in a word too.
pub fn words(function: &Function, value: usize) -> usize {
    let bytes = match value.checked_sub(function.registers.len()) {
        Some(variable) => function.variables[variable].size,
        None => function.registers[value].ty.size(),
    };
    bytes.div_ceil(4).max(1)
}
