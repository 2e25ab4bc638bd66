//! Recognises operations that reach the IR as several instructions, such as `div_ceil`.

use crate::llvm::{Binary, Integer, Opcode, Value};

pub fn operands_of(value: Value, operation: Binary) -> Option<[Value; 2]> {
    matches!(value.origin()?, Integer::Binary(found) if found == operation)
        .then(|| [0, 1].map(|i| value.operand(i)))
}

/// The divisor, if `a - b` is `a - a / divisor * divisor` with this `division`, as LLVM writes a remainder beside a
/// quotient.
pub fn expanded_remainder(a: Value, b: Value, division: Binary) -> Option<Value> {
    let [x, y] = operands_of(b, Binary::Mul)?;
    let divides = |&(quotient, divisor): &(Value, Value)| {
        operands_of(quotient, division) == Some([a, divisor])
    };
    [(x, y), (y, x)]
        .into_iter()
        .find(divides)
        .map(|(_, divisor)| divisor)
}

/// The dividend and the divisor, if `count` is their quotient rounded up, as from `div_ceil`.
pub fn rounded_up(count: Value) -> Option<(Value, Value)> {
    let [a, b] = operands_of(count, Binary::Add)?;
    let (whole, has_rest) = if matches!(a.opcode(), Opcode::Extend) {
        (b, a)
    } else {
        (a, b)
    };
    matches!(
        (has_rest.opcode(), has_rest.origin()?),
        (Opcode::Extend, Integer::Resized)
    )
    .then_some(())?;
    let [rest, zero] = operands_of(has_rest.operand(0), Binary::Ne)?;
    (zero.constant() == Some(0)).then_some(())?;
    let (dividend, divisor) = quotient(whole)?;
    let mask = divisor
        .constant()
        .filter(|divisor| divisor.is_power_of_two())
        .map(|power| divisor.with_value(power - 1));
    let is_masked =
        mask.is_some_and(|mask| operands_of(rest, Binary::And) == Some([dividend, mask]));
    (is_masked || operands_of(rest, Binary::URem) == Some([dividend, divisor]))
        .then_some((dividend, divisor))
}

/// The dividend and the divisor, if `count` is `(dividend + divisor - 1) / divisor`, as LLVM writes `div_ceil` where
/// that cannot wrap.
pub fn padded_quotient(count: Value) -> Option<(Value, Value)> {
    let (sum, divisor) = quotient(count)?;
    let [dividend, padding] = operands_of(sum, Binary::Add).filter(|_| sum.is_unwrapped_sum())?;
    (padding.constant()? == divisor.constant()?.checked_sub(1)?).then_some((dividend, divisor))
}

/// The dividend and the divisor of an unsigned quotient, which may be written as a shift.
pub fn quotient(value: Value) -> Option<(Value, Value)> {
    operands_of(value, Binary::UDiv)
        .map(Into::into)
        .or_else(|| {
            let [dividend, shift] = operands_of(value, Binary::LShr)?;
            let count = shift
                .constant()
                .filter(|&count| Some(count as u32) < value.bits() && count < 64)?;
            Some((dividend, dividend.with_value(1 << count)))
        })
}
