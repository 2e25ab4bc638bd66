//! Splits a 64-bit value for its two shuffles with one instruction.
//!
//! LLVM's backend takes each half by itself. Where the value is updated under a condition, as in a scan, `ptxas` then
//! keeps the halves apart from the whole, and copies them at each step.

use super::ranges::idioms::operands_of;
use crate::llvm::{Binary, Module, Opcode, Value};

/// No optimiser may run after this.
pub fn split(module: &Module) {
    let is_shuffle = |it: &Value| {
        it.callee()
            .is_some_and(|it| it.name().starts_with("llvm.nvvm.shfl.sync."))
    };
    let shuffles = Vec::from_iter(module.instructions().filter(is_shuffle));
    for &[low, high] in shuffles.array_windows() {
        if let Some(whole) = whole(low)
            && let Some([shifted, count]) =
                self::whole(high).and_then(|it| operands_of(it, Binary::LShr))
            && (shifted, count.constant(), high.block()) == (whole, Some(32), low.block())
        {
            let halves = module.before(low).assembly_on(
                "mov.b64 {$0, $1}, $2;",
                &[module.word(0); 2],
                &[whole],
                true,
            );
            low.set_operand(1, halves[0]);
            high.set_operand(1, halves[1]);
        }
    }
}

/// The 64-bit value whose low half `shuffle` passes.
fn whole(shuffle: Value) -> Option<Value> {
    let word = Some(shuffle.operand(1))
        .filter(|it| it.is_instruction() && matches!(it.opcode(), Opcode::Truncate))?;
    Some(word.operand(0)).filter(|it| it.integer_bits() == Some(64))
}
