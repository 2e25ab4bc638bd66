//! Computes the address of an access from that of an earlier one, where the launcher knows the distance between them.
//!
//! A stencil reads `[x, y - 1]`, `[x, y]` and `[x, y + 1]`. Each address takes two or three instructions by itself, but
//! only one as the first address plus a multiple of the width, and none if the distance is a constant.
//!
//! The two offsets are polynomials that are exact in 64 bits, so their difference is too, once it is proved to fit in
//! 32.

use std::collections::HashSet;

use super::twins::Twins;
use crate::llvm::Value;
use crate::passes::flow::sources;
use crate::passes::ranges::{Aim, Form, KNOWN, Polynomial, limits};

/// Only this many of the latest addresses are tried, so that the time stays linear.
const MOST_TRIED: usize = 48;
/// The largest constant offset that a load or store instruction can hold.
const LARGEST_CONSTANT: i128 = 1 << 23;

struct Known {
    access: Value,
    buffer: Value,
    offset: Form,
    address: Value,
}

/// The accesses that can use another's address, each with its new address.
///
/// The loads in `hoisted` will move above checks, and an earlier address may be right only once those have passed, so
/// they keep their own. Each item of `replacements` is an instruction, and another that will take its uses.
pub fn link(
    twins: &mut Twins,
    instructions: &[Value],
    hoisted: &HashSet<Value>,
    replacements: &[(Value, Value)],
) -> Vec<(Value, Value)> {
    let replaced = replacements.iter().map(|&(old, _)| old).collect();
    let (mut known, mut links) = (Vec::new(), Vec::new());
    for &access in instructions.iter().filter(|it| it.is_plain_access()) {
        let Some((buffer, offset)) = twins.ranges.offset_in_buffer(access) else {
            continue;
        };
        let mut new = Known {
            access,
            buffer,
            offset,
            address: access.operand(access.address_operand()),
        };
        if !hoisted.contains(&access)
            && let Some(earlier) = nearest(twins, &known, &new)
            && let Some(address) = from(twins, earlier, &new, &replaced)
        {
            links.push((access, address));
            new.address = address;
        }
        known.push(new);
    }
    links
}

/// The earlier address whose distance from `new` is the simplest.
fn nearest<'a>(twins: &Twins, known: &'a [Known], new: &Known) -> Option<&'a Known> {
    let (ranges, block) = (&twins.ranges, new.access.block());
    let header = |block| ranges.innermost(block).map(|each| each.header);
    let cost = |earlier: &Known| {
        let from = earlier.access.block();
        (earlier.buffer == new.buffer && ranges.dominators.dominates(from, block)).then_some(())?;
        let distance = &new.offset.polynomial - &earlier.offset.polynomial;
        (header(from) == header(block) && ranges.atoms.rank(&distance) == KNOWN)
            .then(|| distance.variable_terms().len())
    };
    let latest = &known[known.len().saturating_sub(MOST_TRIED)..];
    let costs = latest.iter().filter_map(|it| Some((cost(it)?, it)));
    costs.min_by_key(|&(cost, _)| cost).map(|(_, it)| it)
}

fn from(
    twins: &mut Twins,
    earlier: &Known,
    new: &Known,
    replaced: &HashSet<Value>,
) -> Option<Value> {
    let (module, distance) = (
        twins.ranges.module,
        &new.offset.polynomial - &earlier.offset.polynomial,
    );
    let constant = Some(distance.constant_term()).filter(|it| it.abs() < LARGEST_CONSTANT)?;
    let (mut address, mut needs) = (earlier.address, earlier.offset.needs.and(&new.offset.needs));
    let varying = &distance + -constant;
    if !varying.terms().is_empty() {
        let bytes = Some(varying.common_factor()).filter(|&it| it < 1 << 31)?;
        let (count, facts) = (
            varying.divide(&bytes.into()).0,
            twins.ranges.known_at(new.access),
        );
        needs.add(
            &twins
                .ranges
                .within(&count, limits(32, true), &facts, Aim::Address)?,
        );
        let (count, builder) = (
            emit_before(twins, &count, new.access, replaced)?,
            module.before(new.access),
        );
        address = builder.offset(address, builder.resize(count, 64, true), bytes as u64);
    }
    twins.ranges.rely(&needs);
    Some(module.before(new.access).step(address, constant as i64))
}

/// Emits the low 32 bits of a polynomial that the launcher knows, so that `access` can use it.
fn emit_before(
    twins: &mut Twins,
    polynomial: &Polynomial,
    access: Value,
    replaced: &HashSet<Value>,
) -> Option<Value> {
    let value = twins.emit(polynomial, 32, access.block())?;
    let mut later = access.block().instructions();
    later.drain(..later.iter().position(|&it| it == access)?);
    let needed = sources(vec![value], |it| later.contains(&it));
    // An instruction's replacement would stay behind, after its new uses.
    let may_move = |it: &Value| it.is_speculatable() && !replaced.contains(it);
    needed.iter().all(may_move).then_some(())?;
    let builder = twins.ranges.module.before(access);
    (later.into_iter().filter(|it| needed.contains(it))).for_each(|it| builder.take(it));
    Some(value)
}
