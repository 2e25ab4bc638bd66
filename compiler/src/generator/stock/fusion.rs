//! Carries out `#[kernel(fma = false)]`.
//!
//! Only the backend fuses, so this can wait until inlining has given each kernel its own copy of most
//! of what it calls. A function that is still shared is then unfused for all its callers.

use super::llvm::{Module, Opcode, Value};
use crate::generator::UNFUSED_MARK;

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
