//! Shortens `total_cmp`, the usual way to find the greatest of some floats.
//!
//! `core` turns the bits of each float into a key, by flipping all but the sign bit if the float is negative, and
//! compares the keys as signed integers. That takes seven instructions. But if the first float is not negative, the
//! bits themselves compare as the keys do. If it is negative, they compare in the opposite order as unsigned integers.

use super::ranges::idioms::operands_of;
use crate::llvm::{Binary, Integer, Module, Value};

/// No optimiser may run after this.
pub fn select(module: &Module) {
    for test in module.instructions() {
        if let Some(shorter) = shortened(module, test) {
            test.replace_uses_with(shorter);
        }
    }
}

fn shortened(module: &Module, test: Value) -> Option<Value> {
    use Binary::*;
    let Integer::Binary(signed) = test.origin()? else {
        return None;
    };
    let (_, opposite) = [(Slt, Ugt), (Sle, Uge), (Sgt, Ult), (Sge, Ule)]
        .into_iter()
        .find(|&(known, _)| known == signed)?;
    let (a, b) = (bits_of(test.operand(0))?, bits_of(test.operand(1))?);
    let builder = module.before(test);
    Some(builder.select(
        builder.binary(Slt, a, a.with_value(0)),
        builder.binary(opposite, a, b),
        builder.binary(signed, a, b),
    ))
}

/// The bits that `key` is made from, if it is `bits ^ (bits >> 31) as u32 >> 1`, or the same in another width.
fn bits_of(key: Value) -> Option<Value> {
    let [a, b] = operands_of(key, Binary::Xor)?;
    let flips = |&(mask, bits): &(Value, Value)| {
        let sign = bits.with_value((bits.bits().unwrap_or(1) - 1).into());
        operands_of(mask, Binary::LShr).is_some_and(|[signs, one]| {
            one.constant() == Some(1) && operands_of(signs, Binary::AShr) == Some([bits, sign])
        })
    };
    [(a, b), (b, a)]
        .into_iter()
        .find(flips)
        .map(|(_, bits)| bits)
}
