//! Validates instructions against the PTX manual, to catch mistakes without running an assembler.
//!
//! `targets` knows every opcode and special register, and the architecture that each needs. `forms` knows the
//! types, modifiers and operands of the common ones. What neither knows is let through, so some invalid PTX is left
//! for the driver to find.

mod forms;
mod targets;

use crate::{Function, Instruction, Operand};
use warpsmith_abi::Target;

/// What is wrong with an instruction.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Mistake {
    /// Its opcode is not one of PTX.
    #[error("PTX has no instruction `{0}`")]
    Opcode(String),
    /// The instruction, or a special register in it, needs a later architecture.
    #[error("`{what}` needs {needed}")]
    Target {
        /// The instruction or the register.
        what: String,
        /// The first target that has it.
        needed: Target,
    },
    /// An operand is neither declared nor a special register.
    #[error("`{0}` is not defined")]
    Undefined(String),
    /// The opcode has no form with these types, modifiers or operands.
    #[error("`{name}` {problem}")]
    Form {
        /// The opcode with its modifiers.
        name: String,
        /// What it lacks, or cannot have.
        problem: String,
    },
}

impl Instruction {
    /// Checks an instruction of `function` for `target`. `is_defined` says whether the module declares a given
    /// name.
    pub fn check(
        &self,
        function: &Function,
        target: Target,
        is_defined: &dyn Fn(&str) -> bool,
    ) -> Result<(), Mistake> {
        let mut words = self.name.split('.');
        let (opcode, modifiers) = (words.next().unwrap_or_default(), Vec::from_iter(words));
        let needed = targets::of_instruction(opcode, &modifiers);
        let needed = needed.ok_or_else(|| Mistake::Opcode(opcode.to_owned()))?;
        forms::check(opcode, &modifiers, &self.operands, &function.registers).map_err(
            |problem| {
                let name = self.name.clone();
                Mistake::Form { name, problem }
            },
        )?;
        require(&self.name, needed, target)?;
        (self.operands.iter()).try_for_each(|operand| check_names(operand, target, is_defined))
    }
}

fn require(what: &str, needed: Target, target: Target) -> Result<(), Mistake> {
    match needed.is_within(target) {
        true => Ok(()),
        false => Err(Mistake::Target {
            what: what.to_owned(),
            needed,
        }),
    }
}

fn check_names(
    operand: &Operand,
    target: Target,
    is_defined: &dyn Fn(&str) -> bool,
) -> Result<(), Mistake> {
    match operand {
        Operand::Name(name) => match targets::of_special_register(name) {
            Some(needed) => require(name, needed, target),
            None if is_defined(name) => Ok(()),
            None => Err(Mistake::Undefined(name.clone())),
        },
        _ => (operand.parts().iter()).try_for_each(|part| check_names(part, target, is_defined)),
    }
}

/// Whether a list of words, with spaces between them, has this one.
fn lists(list: &str, word: &str) -> bool {
    list.contains(word) && list.split_ascii_whitespace().any(|each| each == word)
}
