//! Which multiplies and adds become one `fma`. Unless this module decides, the backend and `ptxas` do.

use super::llvm::{Module, Opcode, Value};
use crate::generator::UNFUSED_MARK;

/// Fuses all that may be fused in `function`, and leaves no choice to later steps.
pub fn fuse_now(module: &Module, function: Value) {
    let is_product =
        |value: Value| matches!(value.opcode(), Opcode::FMul) && value.allows_contraction();
    for sum in function.instructions() {
        if matches!(sum.opcode(), Opcode::FAdd | Opcode::FSub) && sum.allows_contraction() {
            let products = (0..2).filter(|&i| is_product(sum.operand(i)));
            // A product with no other use goes away.
            if let Some(i) = products.min_by_key(|&i| sum.operand(i).users().len()) {
                module.fuse(sum, i);
            }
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
