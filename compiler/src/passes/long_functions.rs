//! Keeps the optimiser's running time from growing with the cube of a kernel's length.
//!
//! LLVM remembers each branch that compares a value with a constant, and goes through them all whenever it asks
//! anything about that value. A debug build of `x[i + 1] + x[i + 2] + ..` has such a branch on `i` for each overflow
//! check, and 2,000 of them take over a minute.
//!
//! Where one value has hundreds of checks, this pass makes them test a copy that LLVM cannot see through. The copy has
//! the same bits, so the checks give the same results. The cost is that none of them is optimised away.

use std::collections::HashMap;

use crate::llvm::{Binary, Integer, Module, Opcode, Value};

/// More checks than this on one value come only from generated code.
const MOST_CHECKS: usize = 256;

/// Run this once variables are in registers.
pub fn hide_checked_values(module: &Module) {
    for function in module.functions() {
        let blocks = function.blocks();
        if blocks.len() <= MOST_CHECKS {
            continue;
        }
        let checks = blocks.into_iter().filter(|block| {
            block
                .branches()
                .is_some_and(|ways| ways.iter().any(|way| way.panics()))
        });
        let checks: Vec<_> = checks
            .filter_map(|block| checked_operand(block.terminator().operand(0)))
            .collect();
        let mut counts = HashMap::<_, usize>::new();
        for &(comparison, operand) in &checks {
            *counts.entry(comparison.operand(operand)).or_default() += 1;
        }
        for (comparison, operand) in checks {
            let value = comparison.operand(operand);
            if let (Some(bits @ ..=64), true) = (
                value.integer_bits(),
                counts.get(&value) > Some(&MOST_CHECKS),
            ) {
                module.conceal(comparison, operand, if bits > 32 { 64 } else { 32 });
            }
        }
    }
}

/// If `test` is the overflow check of a value plus or minus a constant: the comparison, and which operand is that
/// value.
fn checked_operand(test: Value) -> Option<(Value, u32)> {
    if !matches!(test.opcode(), Opcode::Compare) {
        return None;
    }
    let [a, b] = [0, 1].map(|i| test.operand(i));
    let is_sum = matches!(a.origin(), Some(Integer::Binary(Binary::Add)))
        && a.operand(0) == b
        && a.operand(1).is_constant();
    (is_sum || b.is_constant()).then_some((test, is_sum.into()))
}
