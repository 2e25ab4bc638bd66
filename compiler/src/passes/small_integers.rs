//! Computes `min`, `max`, `abs`, `abs_diff` and range tests of 8- and 16-bit integers in 32 bits.
//!
//! A GPU has only 32-bit registers, and a load extends its value for free. But LLVM does these operations in 16 bits,
//! and `ptxas` then needs further instructions to extend each result.
//!
//! Extending both operands in the way that an operation reads them gives the extension of its result.

use std::collections::HashMap;

use super::ranges::idioms::operands_of;
use crate::llvm::{Binary, Builder, Integer, Module, Opcode, Value};

/// For each small integer that has been replaced: its 32-bit form, and whether that is its signed extension.
type Extended = HashMap<Value, (Value, bool)>;

/// No optimiser may run after this.
pub fn widen(module: &Module) {
    for magnitude in module.calls_of("llvm.abs.i32") {
        select_distance(module, magnitude);
    }
    for test in Vec::from_iter(module.instructions()) {
        widen_range(module, test);
    }
    let mut extended = Extended::new();
    let is_small = |it: &Value| matches!(it.integer_bits(), Some(8 | 16));
    for small in Vec::from_iter(module.instructions().filter(is_small)) {
        let builder = module.before(small);
        let Some((wide, is_signed)) = widened(&builder, small, &extended) else {
            continue;
        };
        for user in small.users() {
            if matches!(user.opcode(), Opcode::Extend)
                && matches!(user.origin(), Some(Integer::SignExtended)) == is_signed
                && let Some(bits @ 32..) = user.integer_bits()
            {
                user.replace_uses_with(module.before(user).resize(wide, bits, is_signed));
            }
        }
        let low = builder.resize(wide, small.integer_bits().unwrap_or_default(), false);
        small.replace_uses_with(low);
        extended.insert(low, (wide, is_signed));
    }
}

fn widened(builder: &Builder, small: Value, extended: &Extended) -> Option<(Value, bool)> {
    let extend = |value: Value, is_signed| match extended.get(&value) {
        Some(&(wide, known)) if known == is_signed => wide,
        _ => builder.resize(value, 32, is_signed),
    };
    let Integer::Call(name) = small.origin()? else {
        return None;
    };
    let (name, _) = name.rsplit_once('.')?;
    let (arguments, is_signed) = match name {
        "llvm.umin" | "llvm.umax" | "llvm.smin" | "llvm.smax" => {
            let is_signed = name.starts_with("llvm.s");
            (
                [0, 1].map(|i| extend(small.operand(i), is_signed)),
                is_signed,
            )
        }
        // The magnitude of the least number fits only as an unsigned one.
        "llvm.abs" => (
            [
                extend(small.operand(0), true),
                small.operand(1).with_value(0),
            ],
            false,
        ),
        _ => return None,
    };
    Some((
        builder.intrinsic(name, &[arguments[0]], &arguments),
        is_signed,
    ))
}

/// Tests a range such as `b'0'..=b'9'` in 32 bits. LLVM writes it as `x - first < count`, which would need a mask after
/// the subtraction. The answer is the same if the range does not wrap around.
fn widen_range(module: &Module, test: Value) -> Option<()> {
    let (predicate, count) = match test.origin()? {
        Integer::Binary(it @ Binary::Ult) => (it, test.operand(1).constant()?),
        Integer::Binary(it @ Binary::Ugt) => (it, test.operand(1).constant()?.checked_add(1)?),
        _ => return None,
    };
    let [number, added] = operands_of(test.operand(0), Binary::Add)?;
    let numbers = 1
        << number
            .integer_bits()
            .filter(|bits| [8, 16].contains(bits))?;
    let first = (numbers - added.constant()?) % numbers;
    (first + count <= numbers).then_some(())?;
    let builder = module.before(test);
    let [number, limit] = [number, test.operand(1)].map(|it| builder.resize(it, 32, false));
    let distance = builder.binary(Binary::Sub, number, number.with_value(first));
    test.replace_with(builder.binary(predicate, distance, limit));
    Some(())
}

/// Replaces the magnitude of the difference of two extended small integers by `sad`, which can add it to a sum too.
/// LLVM's backend would narrow it to a 16-bit `max` minus a `min`.
fn select_distance(module: &Module, magnitude: Value) -> Option<()> {
    let [a, b] = operands_of(magnitude.operand(0), Binary::Sub)?;
    let is_small =
        |it: Value| matches!(it.opcode(), Opcode::Extend) && it.operand(0).bits() <= Some(16);
    (is_small(a) && is_small(b)).then_some(())?;
    let (replaced, added) = match magnitude.users()[..] {
        [sum] if let Some([x, y]) = operands_of(sum, Binary::Add) => {
            (sum, if x == magnitude { y } else { x })
        }
        _ => (magnitude, magnitude.zero()),
    };
    let text = "sad.s32 $0, $1, $2, $3;";
    replaced.replace_with(module.before(replaced).assembly(
        text,
        "=r,r,r,r",
        Some(a),
        &[a, b, added],
    ));
    Some(())
}
