//! Computes an address as a base, plus a 32-bit index times a size, plus a constant.
//!
//! The GPU does the multiplication and the addition in one instruction, and the constant goes into the load or store
//! itself. Neighbours such as `x[i - 1]` and `x[i + 1]` then share one address.
//!
//! The index is built from `twins`, so its low 32 bits are right. It is used only if the analysis proves that the whole
//! index, without the constant, fits in 32 bits.

use super::twins::Twins;
use crate::llvm::{Binary, Block, Integer, Value};
use crate::passes::ranges::{Aim, Form, Polynomial, limits};

/// The largest constant offset that a load or store instruction can hold.
pub const LARGEST_CONSTANT: u64 = 1 << 23;

/// An address as `base + constant + index * bytes + ..`.
struct Sum {
    base: Value,
    constant: i64,
    terms: Vec<(Value, u64)>,
}

/// The replacement for `address`, if it can be narrowed.
pub fn narrowed(twins: &mut Twins, address: Value) -> Option<Value> {
    let (module, known) = (twins.ranges.module, twins.ranges.known_at(address));
    module.offset(address)?;
    if address.users().iter().all(|&user| {
        user.operand(0) == address && module.offset(user).is_some() && joins(twins, address, user)
    }) {
        return None;
    }
    let Sum {
        base,
        mut constant,
        terms,
    } = sum(twins, address)?;
    let unit = terms.iter().map(|&(_, bytes)| bytes).min()?;
    (unit > 0 && terms.iter().all(|(_, bytes)| bytes % unit == 0)).then_some(())?;
    let (mut index, mut parts) = (Form::default(), Vec::new());
    for (value, bytes) in terms {
        let (form, times) = (twins.ranges.form(value), i128::from(bytes / unit));
        let (low, taken) = Some(twins.without_constant(value))
            .filter(|(_, taken)| taken.unsigned_abs().saturating_mul(bytes) < LARGEST_CONSTANT)
            .unwrap_or_else(|| (twins.low(value), 0));
        constant = constant.wrapping_add(taken * bytes as i64);
        index = index.with(
            &form,
            &index.polynomial
                + &(&form.polynomial + i128::from(-taken)).times(&Polynomial::from(times))?,
        );
        parts.push((low, times));
    }
    let (needs, is_signed) = [false, true].into_iter().find_map(|is_signed| {
        Some((
            twins.ranges.within(
                &index.polynomial,
                limits(32, is_signed),
                &known,
                Aim::Address,
            )?,
            is_signed,
        ))
    })?;
    twins.ranges.rely(&index.needs.and(&needs));
    let builder = module.before(address);
    let scaled = |(low, times)| {
        if times == 1 {
            low
        } else {
            builder.binary(Binary::Mul, low, module.integer(32, times))
        }
    };
    let index = parts
        .into_iter()
        .rev()
        .map(scaled)
        .reduce(|a, b| builder.binary(Binary::Add, a, b))?;
    Some(builder.step(
        builder.offset(base, builder.resize(index, 64, is_signed), unit),
        constant,
    ))
}

/// Computes `buffer + offset` at the end of `block`, but for a constant, which is returned too. The access itself may
/// be in a later block that not all threads reach, so the index must be proved to fit without the facts of that one.
pub fn at_end_of(
    twins: &mut Twins,
    block: Block,
    buffer: Value,
    offset: &Form,
) -> Option<(Value, i32)> {
    let (ranges, constant) = (&mut twins.ranges, offset.polynomial.constant_term());
    let varying = &offset.polynomial + -constant;
    let (constant, unit) = (constant.try_into().ok()?, varying.common_factor());
    ((1..1 << 31).contains(&unit) && ranges.atoms.rank(&varying) <= ranges.rank_in(block))
        .then_some(())?;
    let (index, known) = (varying.divide(&unit.into()).0, ranges.known_in(block));
    let fits = ranges.within(&index, limits(32, true), &known, Aim::Address)?;
    let index = twins.emit(&index, 32, block)?;
    twins.ranges.rely(&fits.and(&offset.needs));
    let builder = twins.ranges.module.before(block.terminator());
    let address = builder.offset(buffer, builder.resize(index, 64, true), unit as u64);
    Some((address, constant))
}

/// Whether to fold the offset of `inner` into `outer`, an address that is computed from it.
fn joins(twins: &Twins, inner: Value, outer: Value) -> bool {
    let header = |value: Value| {
        twins
            .ranges
            .innermost(value.block())
            .map(|each| each.header)
    };
    let is_constant = |value: Value| {
        value.operands()[1..]
            .iter()
            .all(|index| index.is_constant())
    };
    inner.is_instruction()
        && (is_constant(inner) || inner.users().len() == 1 && header(inner) == header(outer))
}

fn sum(twins: &Twins, address: Value) -> Option<Sum> {
    let mut sum = Sum {
        base: address,
        constant: 0,
        terms: Vec::new(),
    };
    while let Some(offset) = twins
        .ranges
        .module
        .offset(sum.base)
        .filter(|_| sum.base == address || joins(twins, sum.base, address))
    {
        sum.base = offset.base;
        for (mut index, mut bytes) in offset.indices {
            (index.is_constant() || index.integer_bits() == Some(64)).then_some(())?;
            while let Some(Integer::Binary(operation)) = index.origin()
                && let Some(number) = index.operand(1).signed_constant()
            {
                match (operation, number) {
                    (Binary::Add, _) => {
                        sum.constant = sum.constant.wrapping_add(number.wrapping_mul(bytes as i64))
                    }
                    (Binary::Mul, 1..0x1_0000) if bytes < 1 << 16 => bytes *= number as u64,
                    (Binary::Shl, 0..16) if bytes < 1 << 16 => bytes <<= number,
                    _ => break,
                }
                index = index.operand(0);
            }
            match index.signed_constant() {
                Some(number) => {
                    sum.constant = sum.constant.wrapping_add(number.wrapping_mul(bytes as i64))
                }
                None => sum.terms.push((index, bytes)),
            }
        }
    }
    sum.terms
        .iter()
        .all(|&(_, bytes)| bytes < 1 << 31)
        .then_some(sum)
}
