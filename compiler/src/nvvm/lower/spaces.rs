//! Gives each access its address space. libNVVM would infer that by itself, but cannot through inline PTX.

use crate::error::Result;
use crate::llvm::{Machine, Module, Opcode, UNCHANGING, Value};

const GLOBAL_MEMORY: u32 = 1;

pub fn name(module: &Module, machine: &Machine) -> Result<()> {
    for kernel in module
        .functions()
        .into_iter()
        .filter(|function| function.is_kernel())
    {
        let instructions = kernel.instructions();
        for &load in &instructions {
            let reads_input = || {
                load.operand(0)
                    .sole_buffer()
                    .is_some_and(Value::is_unchanging)
            };
            if matches!(load.opcode(), Opcode::Load) && load.is_plain_access() && reads_input() {
                load.mark(UNCHANGING);
            }
        }
        // The launcher gives addresses in global memory.
        for buffer in kernel
            .parameters()
            .into_iter()
            .filter(|it| it.is_buffer() && it.is_used())
        {
            let global = module.cast_to_space(instructions[0], buffer, GLOBAL_MEMORY);
            buffer.replace_uses_with(module.make_generic(instructions[0], global));
            global.set_operand(0, buffer);
        }
    }
    // The first pass does the same for globals.
    module.run_passes(
        "generic-to-nvvm,function(infer-address-spaces)",
        Some(machine),
    )
}
