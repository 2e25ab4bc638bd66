//! Makes each tensor map a grid constant: 128 bytes among the kernel's parameters, aligned to 64, and used in place.
//!
//! Neither front end can declare a parameter with that alignment, and both would copy the parameter to local memory in
//! order to take its address. So the device library passes a map as a one-word placeholder, whose only use is an
//! annotation that asks for the map's address. This pass gives the placeholder the map's size and alignment, and
//! answers with the address of the parameter itself. No code ever loads the map, so no later pass or back end has a
//! reason to copy it.

use warpsmith_abi::annotations::TENSOR_MAP;
use warpsmith_abi::tensor_map::{ALIGN, SIZE};

use super::symbols::entry;
use super::tables::parameter_address;
use crate::error::{Error, Result};
use crate::llvm::Module;

/// Run this after inlining, when each request refers directly to a parameter of the entry.
pub fn place(module: &Module) -> Result<()> {
    let (parameters, mut maps) = (entry(module).parameters(), Vec::new());
    for request in module.calls_of(TENSOR_MAP) {
        let slot = request.operand(0);
        let number = (parameters.iter().position(|&parameter| parameter == slot))
            .filter(|_| slot.users() == [request])
            .ok_or_else(|| Error::not_constant(TENSOR_MAP))?;
        request.replace_uses_with(parameter_address(module, request, number));
        request.erase();
        maps.push(number);
    }
    if !maps.is_empty() {
        module.make_blocks_of_parameters(entry(module), &maps, SIZE, ALIGN);
    }
    Ok(())
}
