//! Which multiplies and adds become one `fma`. Unless this module decides, the backend and `ptxas` do.

use std::collections::HashSet;

use super::llvm::{Module, Opcode, Value};
use crate::generator::UNFUSED_MARK;

/// Fuses what is worth fusing in `function`, and leaves no choice to later steps.
///
/// A product that has any other use must be computed anyway. Left alone, it is also the same number in each
/// use, so that `p - p.min(limit)` can be zero.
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

/// Carries out `#[kernel(fma = false)]`. It waits until inlining has given each kernel its own copy of most
/// of what it calls. A function that is still shared is then unfused for all its callers.
pub fn forbid_where_asked(module: &Module) {
    let functions = module.functions();
    let callees = |function: Value| {
        function
            .instructions()
            .into_iter()
            .filter_map(Value::callee)
    };
    let asks = |&function: &Value| {
        (callees(function).filter_map(Value::inline_assembly)).any(|text| text == UNFUSED_MARK)
    };
    let is_pointed_to = |&function: &Value| {
        (function.users().into_iter())
            .any(|user| user.callee() != Some(function) || user.arguments().contains(&function))
    };
    let pointed_to: Vec<_> = functions.iter().copied().filter(is_pointed_to).collect();

    let mut pending: Vec<_> = functions.into_iter().filter(asks).collect();
    let mut done = Vec::new();
    while let Some(function) = pending.pop() {
        if done.contains(&function) {
            continue;
        }
        done.push(function);
        for instruction in function.instructions() {
            if let Opcode::FMul = instruction.opcode() {
                module.forbid_contraction(instruction);
            }
        }
        for callee in callees(function) {
            if callee.is_function() {
                pending.push(callee);
            } else if callee.inline_assembly().is_none() {
                pending.extend(&pointed_to);
            }
        }
    }
}
