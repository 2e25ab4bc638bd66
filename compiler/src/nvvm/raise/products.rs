//! Corrects the overflow flag of an `i128` product, which the backend raises whenever a factor is negative.
//!
//! The backend multiplies pieces of 32 bits, in a fixed pattern of instructions. The factors are read back from that
//! pattern, and given to LLVM's intrinsic.

use crate::error::{Error, Result};
use crate::llvm::{Binary, Integer, Module, Opcode, Value};

const ADD: &str = "llvm.uadd.with.overflow.i64";

/// Corrects `flag`, a `select` of booleans, if it is such an overflow flag.
pub fn repair(module: &Module, flag: Value) -> Result<()> {
    let Some([low_by_high, high_by_low]) = cross_terms(flag).filter(|_| flag.is_used()) else {
        return Ok(());
    };
    let builder = module.before(flag);
    let Some(([p0, p1], [p2, p3])) = pieces(low_by_high).zip(pieces(high_by_low)) else {
        return Err(Error::refusal(format!(
            "`{:#}` multiplies two `i128` constants that depend on a generic parameter\n  \
             = note: the nvvm backend would report an overflow if one is negative\n  \
             = help: write the product within `const {{ .. }}`",
            rustc_demangle::demangle(&flag.function().name())
        )));
    };
    // Each factor is one operand of four products, which are listed from its highest piece down.
    let factors = [(0, [p3, p2, p1, p0]), (1, [p1, p0, p3, p2])].map(|(side, products)| {
        (products.iter()).fold(module.integer(128, 0), |above, product| {
            let above = builder.binary(Binary::Shl, above, module.integer(128, 32));
            builder.binary(
                Binary::Or,
                above,
                builder.resize(product.operand(side), 128, false),
            )
        })
    });
    let checked = builder.intrinsic("llvm.smul.with.overflow", &factors[..1], &factors);
    flag.replace_with(builder.field(checked, 1));
    Ok(())
}

/// The upper halves of the products of one factor's low half with the other's high half.
///
/// The flag is `select(sign, !all_ones | carry, !all_zeros | carry)`, where the upper bits come from a chain of sums.
fn cross_terms(flag: Value) -> Option<[Value; 2]> {
    let [_, carry] = operands_of(flag.operand(1), Binary::Or)?;
    let [not_zeros, same_carry] = operands_of(flag.operand(2), Binary::Or)?;
    (carry == same_carry && terms(carry).is_some()).then_some(())?;
    let [all_zeros, _] = operands_of(not_zeros, Binary::Xor)?;
    let [is_zero, _] = operands_of(all_zeros, Binary::And)?;
    let [upper, _] = operands_of(is_zero, Binary::Eq)?;
    terms(terms(terms(upper)?[0])?[0])
}

/// The product of the low pieces and that of the high pieces, from the upper half of a product of 64-bit numbers.
/// `None` if they have been folded.
fn pieces(upper: Value) -> Option<[Value; 2]> {
    let [sum, carry] = terms(upper)?;
    matches!(carry.opcode(), Opcode::Extend).then_some(())?;
    let products = [terms(carry.operand(0))?[0], terms(sum)?[0]];
    let is_product = |it| operands_of(it, Binary::Mul).is_some();
    products.into_iter().all(is_product).then_some(products)
}

/// What is added, if `part` is the sum or the carry of an addition.
fn terms(part: Value) -> Option<[Value; 2]> {
    (matches!(part.opcode(), Opcode::Repackage) && part.operand(0).calls(ADD)).then_some(())?;
    part.operand(0).arguments().try_into().ok()
}

fn operands_of(value: Value, operation: Binary) -> Option<[Value; 2]> {
    let is_it = matches!(value.origin(), Some(Integer::Binary(it)) if it == operation);
    is_it.then(|| [value.operand(0), value.operand(1)])
}
