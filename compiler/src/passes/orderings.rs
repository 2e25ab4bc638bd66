//! Expands `a.cmp(&b)` on integers into branches, so that a `match` on the result becomes two comparisons.
//!
//! Otherwise the GPU computes -1, 0 or 1 and then tests that number, and the range analysis cannot see how `a` and `b`
//! compare in each arm. The branches give the same three values, and where the result is used as a number, LLVM folds
//! them back together.

use crate::llvm::{Binary, Integer, Module};

/// Run this before jump threading.
pub fn branch(module: &Module) {
    for call in module.instructions().collect::<Vec<_>>() {
        let [greater, less] = match call.origin() {
            Some(Integer::Call(name)) if name.starts_with("llvm.ucmp.") => {
                [Binary::Ugt, Binary::Ult]
            }
            Some(Integer::Call(name)) if name.starts_with("llvm.scmp.") => {
                [Binary::Sgt, Binary::Slt]
            }
            _ => continue,
        };
        let (first, end) = (module.split_before(call), call.block());
        let [second, third] = [(); 2].map(|()| module.block_before(end));
        let ordering = module.phi(end, call);
        let tests = [greater, less].map(|test| {
            module
                .at_end(first)
                .binary(test, call.operand(0), call.operand(1))
        });
        module.at_end(first).branch(tests[0], end, second);
        module.at_end(second).branch(tests[1], end, third);
        module.at_end(third).jump(end);
        for (number, from) in [(1, first), (-1, second), (0, third)] {
            ordering.add_choice(call.with_value(i64::cast_unsigned(number)), from);
        }
        call.replace_uses_with(ordering);
        call.erase();
    }
}
