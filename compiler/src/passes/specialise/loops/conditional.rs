//! Lets the conditional accesses of an unrolled group share one address, as in a filter that skips an image's border.
//!
//! Such an address is normally computed inside its branch, and is right only there. This computes it in the loop's
//! header instead, from an index that is proved to fit in 32 bits whether or not the branch is taken. The later
//! iterations of a group then add a constant to the first one's address, which costs nothing.

use std::collections::HashSet;

use super::{Plan, Stride};
use crate::llvm::Value;
use crate::passes::ranges::Loop;
use crate::passes::specialise::addresses;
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
    let mut starts = HashSet::new();
    let in_header = |&access: &Value| {
        let ranges = &mut twins.ranges;
        let ((buffer, offset), passes) = (ranges.offset_in_buffer(access)?, ranges.passes(each));
        let (step, first) = offset.polynomial.split(passes);
        let bytes = (i32::try_from(step.as_constant()?).ok()).filter(|&it| it != 0)?;
        (ranges.atoms.rank(&first) < ranges.rank_in(each.header)).then_some(())?;
        starts.insert((buffer, &offset.polynomial + -first.constant_term()));
        (starts.len() <= MOST_ADDRESSES).then_some(())?;
        let (start, constant) = addresses::at_end_of(twins, each.header, buffer, &offset)?;
        let builder = twins.ranges.module.before(each.header.terminator());
        Some(Conditional {
            access,
            address: builder.step(start, constant.into()),
            bytes: bytes.into(),
        })
    };
    accesses.iter().filter_map(in_header).collect()
}

/// Gives the accesses their new addresses, and adds them to `plan.strides`.
pub fn share(plan: &mut Plan) {
    for it in std::mem::take(&mut plan.conditional) {
        it.access
            .set_operand(it.access.address_operand(), it.address);
        plan.strides.push((it.access, Stride::Constant(it.bytes)));
    }
}
