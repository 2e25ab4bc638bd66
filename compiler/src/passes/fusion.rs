//! Decides which multiplications and additions are fused into one `fma`.
//!
//! Fusing skips one rounding, so it is the one way in which a kernel's arithmetic may differ from the host's. nvcc does
//! the same by default. Nothing is fused in a kernel with `fma = false`, nor in the standard library and `libm`, whose
//! algorithms rely on each rounding.
//!
//! [`allow`] only gives permission, and leaves the choice to the backend and `ptxas`. [`fuse_now`] makes the choice.

use std::collections::HashSet;

use warpsmith_abi::Options;

use crate::llvm::{Module, Opcode, Value};

/// The attribute of a function whose arithmetic may be fused: any that is not from the standard library or `libm`.
pub const MAY_FUSE: &str = "warpsmith-may-fuse";

pub fn allow(module: &Module, options: &Options) {
    let functions = module
        .functions()
        .into_iter()
        .filter(|function| options.fma && function.has_attribute(MAY_FUSE));
    for instruction in functions.flat_map(Value::instructions) {
        if let Opcode::FAdd | Opcode::FSub | Opcode::FMul = instruction.opcode() {
            instruction.allow_contraction();
        }
    }
}

/// Fuses what is worth fusing in `function`, and forbids the backend and `ptxas` to fuse anything else.
///
/// A product that is also used by something other than a sum is not fused. It must be computed anyway, and all its uses
/// then see the same rounded number, so that `p - p.min(limit)` can be exactly zero.
pub fn fuse_now(module: &Module, function: Value) {
    let is_product =
        |value: Value| matches!(value.opcode(), Opcode::FMul) && value.allows_contraction();
    let is_sum = |value: &Value| {
        matches!(value.opcode(), Opcode::FAdd | Opcode::FSub) && value.allows_contraction()
    };
    let instructions = function.instructions();
    let only_summed: HashSet<_> = (instructions.iter().copied())
        .filter(|&product| is_product(product) && product.users().iter().all(is_sum))
        .collect();
    for sum in instructions.into_iter().filter(is_sum) {
        let products = (0..2).filter(|&i| only_summed.contains(&sum.operand(i)));
        if let Some(i) = products.min_by_key(|&i| sum.operand(i).users().len()) {
            module.fuse(sum, i);
        }
    }
    for product in function
        .instructions()
        .into_iter()
        .filter(|&i| is_product(i))
    {
        module.forbid_contraction(product);
    }
}
