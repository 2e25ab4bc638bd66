//! Removes a conditional swap of the operands of a commutative operation.
//!
//! A reduction passes two lanes' values to its closure in the order of the lanes, which takes two `select`s. LLVM
//! removes them if the closure is `a + b`. It does not if the values are pairs, such as a sum and a sum of squares,
//! because rustc packs a pair into one integer.

use crate::llvm::{Binary, Builder, Integer, Module, Opcode, Value};

/// The most instructions that take a field out of a packed value.
const DEEPEST: usize = 3;

/// Run this after the optimiser.
pub fn remove(module: &Module) {
    for it in Vec::from_iter(module.instructions().filter(|&it| is_commutative(it))) {
        if let Some([a, b]) = unswapped(&module.before(it), [0, 1].map(|i| it.operand(i)), DEEPEST)
        {
            it.set_operand(0, a);
            it.set_operand(1, b);
        }
    }
}

fn is_commutative(instruction: Value) -> bool {
    use Binary::*;
    let calls = |callee: Value| {
        let name = callee.name();
        let operation = name.strip_prefix("llvm.").and_then(|it| it.split_once('.'));
        matches!(
            operation,
            Some(("minnum" | "maxnum" | "smin" | "smax" | "umin" | "umax", _))
        )
    };
    matches!(instruction.opcode(), Opcode::FAdd | Opcode::FMul)
        || matches!(
            instruction.origin(),
            Some(Integer::Binary(Add | Mul | And | Or | Xor))
        )
        || instruction.callee().is_some_and(calls)
}

/// `[f(a), f(b)]`, if `x` is `f(select(c, a, b))` and `y` is `f(select(c, b, a))`.
fn unswapped(builder: &Builder, [x, y]: [Value; 2], depth: usize) -> Option<[Value; 2]> {
    (x.is_instruction() && y.is_instruction()).then_some(())?;
    match (x.opcode(), y.opcode()) {
        (Opcode::Select, Opcode::Select) => {
            let [test, a, b] = [0, 1, 2].map(|i| x.operand(i));
            (y.operands() == [test, b, a] && test.integer_bits() == Some(1)).then_some([a, b])
        }
        (Opcode::Truncate, Opcode::Truncate)
        | (Opcode::Reinterpret, Opcode::Reinterpret)
        | (Opcode::LShr, Opcode::LShr) => {
            (x.operands()[1..] == y.operands()[1..]).then_some(())?;
            let wholes = unswapped(
                builder,
                [x, y].map(|it| it.operand(0)),
                depth.checked_sub(1)?,
            )?;
            Some(wholes.map(|whole| {
                let part = builder.copy(x, |it| it);
                part.set_operand(0, whole);
                part.allow_any_operands();
                part
            }))
        }
        _ => None,
    }
}
