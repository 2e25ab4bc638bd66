//! Gives each `Constant` parameter a variable in constant memory.
//!
//! The parameter itself is the address of a buffer. The device library calls an annotation to ask for that buffer's
//! copy in constant memory, and this pass answers with a variable that the runtime fills from the buffer before a
//! launch.
//!
//! The variable never changes while the kernel runs, so it is marked constant. It is also marked as externally
//! initialised, so that LLVM folds no load from it. Its linkage is never internal, so the optimiser cannot split it,
//! and all of the kernel's entries share it.

use warpsmith_abi::ConstantParameter;
use warpsmith_abi::annotations::CONSTANT_COPY;

use super::spaces::CONSTANT;
use super::symbols::entry;
use crate::error::{Error, Result};
use crate::llvm::Module;

/// Creates the variables. Run this after inlining, when each request refers directly to a parameter of the entry.
/// `name` is the entry's final name.
pub fn place(module: &Module, name: &str) -> Result<Vec<ConstantParameter>> {
    let mut placed = Vec::new();
    for request in module.calls_of(CONSTANT_COPY) {
        let mut parameters = entry(module).parameters().into_iter();
        let parameter = parameters.position(|parameter| parameter == request.operand(0));
        let [size, align] = [1, 2].map(|i| request.operand(i).constant());
        let (Some(parameter), Some(size), Some(align)) = (parameter, size, align) else {
            return Err(Error::not_constant(CONSTANT_COPY));
        };
        let symbol = format!("{name}_constant_{parameter}");
        let variable = module.global(&symbol).unwrap_or_else(|| {
            let bytes = module.add_bytes(&symbol, Some(size), align as u32, 0);
            let variable = module.move_global(bytes, CONSTANT);
            variable.hide_initial_value();
            variable.merge_by_name();
            placed.push(ConstantParameter { parameter, symbol });
            variable
        });
        request.replace_uses_with(variable.cast_to_type_of(request));
        request.erase();
    }
    placed.sort_by_key(|constant| constant.parameter);
    Ok(placed)
}

/// Exports to the driver the variables that survived optimisation, and returns them. No optimiser may run after this.
pub fn publish(module: &Module, mut placed: Vec<ConstantParameter>) -> Vec<ConstantParameter> {
    placed.retain(|constant| {
        module
            .global(&constant.symbol)
            .inspect(|variable| variable.export())
            .is_some()
    });
    placed
}
