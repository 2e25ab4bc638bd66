//! Assumes that two tensors have the same extent, if the kernel clamps one position to both.
//!
//! A stencil over several fields has a shape for each, so it would clamp every position once for each field, and
//! compute a separate offset. The fields nearly always lie on one grid, and the launcher can check that. A launch in
//! which they do not gets the cautious entry.

use std::collections::HashMap;

use warpsmith_abi::annotations::IS_WITHIN;

use crate::llvm::{Binary, Integer, Value};
use crate::passes::ranges::idioms::operands_of;
use crate::passes::ranges::{Claim, Ranges, field};

/// The pairs of extents that are probably equal. The second of each is to be replaced by the first.
pub fn alike(kernel: Value) -> Vec<[Value; 2]> {
    let walked = (kernel.calls_in(IS_WITHIN).into_iter()).map(|it| (it.operand(0), it.operand(2)));
    let mut bounds: HashMap<_, _> = walked
        .filter(|&(_, extent)| axis(extent).is_some())
        .collect();
    let mut pairs = Vec::<[Value; 2]>::new();
    for (position, extent) in kernel
        .calls_in("llvm.umin.i64")
        .into_iter()
        .filter_map(clamp)
    {
        let first = *bounds.entry(position).or_insert(extent);
        let first = (pairs.iter().find(|it| it[1] == first)).map_or(first, |it| it[0]);
        let is_new = !pairs.iter().flatten().any(|&it| field(it) == field(extent));
        if is_new && axis(first) == axis(extent) && field(first) != field(extent) {
            pairs.push([first, extent]);
        }
    }
    pairs
}

/// The position and the extent, if `least` is `position.min(extent - 1)`.
fn clamp(least: Value) -> Option<(Value, Value)> {
    let [extent, step] = operands_of(least.operand(1), Binary::Add)?;
    (step.signed_constant() == Some(-1) && axis(extent).is_some())
        .then(|| (least.operand(0), extent))
}

/// The index of `extent` in its array, if that is a parameter.
fn axis(extent: Value) -> Option<u32> {
    match extent.origin()? {
        Integer::Element(_, axis) => extent.operand(0).parameter_index().map(|_| axis),
        _ => None,
    }
}

/// Claims that each pair is equal, and uses only the first of it. `ranges` is then out of date.
pub fn unite(ranges: &mut Ranges, pairs: &[[Value; 2]]) {
    ranges.takes_risk = true;
    for pair in pairs {
        let [a, b] = pair.map(|it| ranges.form(it));
        for difference in [&a.polynomial - &b.polynomial, &b.polynomial - &a.polynomial] {
            let needs = ranges.claims.need(Claim::Holds(difference));
            ranges.rely(&needs.and(&a.needs).and(&b.needs));
        }
    }
    for &[kept, other] in pairs {
        let copies = other.operand(0).users().into_iter();
        for old in Vec::from_iter(copies.filter(|&it| field(it) == field(other))) {
            old.replace_uses_with(ranges.module.before(old).copy(kept, |it| it));
        }
    }
}
