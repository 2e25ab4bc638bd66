//! Corrects the backend's IR to mean what rustc's own code generator would have written, so that the same passes serve
//! both.
//!
//! This runs before any LLVM pass, which would optimise on the basis of the backend's mistakes. `arithmetic` and
//! `products` restore Rust's results, `atomics` builds the atomic instructions that the patched `core` asks for, and
//! `statics` gives statics generic addresses. The rest of this file only adds guarantees that Rust makes and LLVM 7
//! cannot express.

mod arithmetic;
mod atomics;
mod products;
mod statics;

use crate::error::Result;
use crate::llvm::{Module, Opcode};

pub fn run(module: &Module) -> Result<()> {
    let has_moved_statics = statics::make_generic(module);
    for function in module.functions() {
        for instruction in function.instructions() {
            if has_moved_statics {
                statics::keep_generic(module, instruction);
            }
            match instruction.opcode() {
                // LLVM 7 has typed pointers, and its casts between them are now no-ops.
                Opcode::Reinterpret if instruction.is_same_type(instruction.operand(0)) => {
                    instruction.pass_through()
                }
                _ if instruction
                    .callee()
                    .is_some_and(|it| it.inline_assembly().is_some()) =>
                {
                    instruction.describe_assembly();
                }
                Opcode::Select if instruction.integer_bits() == Some(1) => {
                    products::repair(module, instruction)?
                }
                _ => arithmetic::repair(module, instruction),
            }
        }
    }
    arithmetic::use_intrinsics(module);
    arithmetic::flatten_remainder(module);
    atomics::build(module)
}
