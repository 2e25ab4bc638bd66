//! Lets the conditional accesses of an unrolled group share one address, as in a filter that skips an image's border.
//!
//! Such an address is normally computed inside its branch, and is right only there. This computes it in the loop's
//! header instead, from an index that is proved to fit in 32 bits whether or not the branch is taken. The later
//! iterations of a group then add a constant to the first one's address, which costs nothing.

use super::{Plan, Stride};
use crate::llvm::Value;
use crate::passes::ranges::{Aim, Loop, Polynomial, limits};
use crate::passes::specialise::twins::Twins;

/// Each address takes two registers for the whole group.
const MOST_ADDRESSES: usize = 4;

/// An access that only some iterations make.
pub struct Conditional {
    access: Value,
    /// Its address, computed in the header.
    address: Value,
    /// How far that moves in each iteration.
    bytes: i64,
}

/// The accesses among `accesses` whose addresses can be shared.
pub fn plan(twins: &mut Twins, each: &Loop, accesses: &[Value]) -> Vec<Conditional> {
    let mut starts = Vec::new();
    (accesses.iter())
        .filter_map(|&access| in_header(twins, each, access, &mut starts))
        .collect()
}

/// `starts` has the addresses so far, without their constants, each with its buffer and its offset.
fn in_header(
    twins: &mut Twins,
    each: &Loop,
    access: Value,
    starts: &mut Vec<(Value, Polynomial, Value)>,
) -> Option<Conditional> {
    let ranges = &mut twins.ranges;
    let ((buffer, offset), passes) = (ranges.offset_in_buffer(access)?, ranges.passes(each));
    let (step, first) = offset.polynomial.split(passes);
    let bytes = i32::try_from(step.as_constant()?)
        .ok()
        .filter(|&it| it != 0)?;
    (ranges.atoms.rank(&first) < ranges.rank_in(each.header)).then_some(())?;
    let constant = i32::try_from(first.constant_term()).ok()?;
    let varying = &offset.polynomial + -first.constant_term();
    let known = starts.iter().find(|it| it.0 == buffer && it.1 == varying);
    let (module, end) = (ranges.module, each.header.terminator());
    let start = match known {
        Some(&(.., start)) => start,
        None => {
            (starts.len() < MOST_ADDRESSES).then_some(())?;
            let unit = varying.common_factor();
            let (index, facts) = (varying.divide(&unit.into()).0, ranges.known_in(each.header));
            let fits = ranges.within(&index, limits(32, true), &facts, Aim::Address)?;
            let (index, builder) = (twins.emit(&index, 32, each.header)?, module.before(end));
            twins.ranges.rely(&fits);
            let start = builder.offset(buffer, builder.resize(index, 64, true), unit as u64);
            starts.push((buffer, varying, start));
            start
        }
    };
    twins.ranges.rely(&offset.needs);
    Some(Conditional {
        access,
        address: module.before(end).step(start, constant.into()),
        bytes: bytes.into(),
    })
}

/// Gives the accesses their new addresses, and adds them to `plan.strides`.
pub fn share(plan: &mut Plan) {
    for it in std::mem::take(&mut plan.conditional) {
        it.access
            .set_operand(it.access.address_operand(), it.address);
        plan.strides.push((it.access, Stride::Constant(it.bytes)));
    }
}
