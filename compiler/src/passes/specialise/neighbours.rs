//! Computes the address of an access from that of an earlier one, where the launcher knows the distance between them.
//!
//! A stencil reads `[x, y - 1]`, `[x, y]` and `[x, y + 1]`. Each address takes two or three instructions by itself, but
//! only one as the first address plus a multiple of the width, and none if the distance is a constant.
//!
//! The two offsets are polynomials that are exact in 64 bits, so their difference is too, once it is proved to fit in
//! 32.

use std::collections::HashSet;

use super::addresses::{self, LARGEST_CONSTANT};
use super::twins::Twins;
use crate::llvm::{Block, Value};
use crate::passes::flow::sources;
use crate::passes::ranges::{Aim, Form, KNOWN, Polynomial, Ranges, limits};

/// Only this many of the latest addresses are tried, so that the time stays linear.
const MOST_TRIED: usize = 48;

/// An address that is available in `block`, and in the blocks that it dominates.
#[derive(Clone)]
struct Known {
    block: Block,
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
    let with_address = |&access: &Value| {
        let (buffer, offset) = twins.ranges.offset_in_buffer(access)?;
        let (block, address) = (access.block(), access.operand(access.address_operand()));
        Some((
            access,
            Known {
                block,
                buffer,
                offset,
                address,
            },
        ))
    };
    let accesses = instructions.iter().filter(|it| it.is_plain_access());
    let all: Vec<_> = accesses.filter_map(with_address).collect();
    let (mut known, mut links) = (Vec::new(), Vec::new());
    for (i, (access, mut new)) in all.iter().cloned().enumerate() {
        if !hoisted.contains(&access) {
            let earlier = (nearest(twins, &known, &new).cloned()).or_else(|| {
                Some(
                    known
                        .push_mut(before_branch(twins, &new, &all[i + 1..])?)
                        .clone(),
                )
            });
            if let Some(earlier) = earlier
                && let Some(address) = from(twins, &earlier, (access, &new), &replaced)
            {
                links.push((access, address));
                new.address = address;
            }
        }
        known.push(new);
    }
    links
}

/// Computes the address of a conditional access before its branch, if that lets two of the `later` accesses share it,
/// as in a stencil that tests each neighbour against the border.
fn before_branch(twins: &mut Twins, new: &Known, later: &[(Value, Known)]) -> Option<Known> {
    let (ranges, later) = (&twins.ranges, &later[..later.len().min(MOST_TRIED)]);
    let mut above = std::iter::successors(Some(new.block), |&it| ranges.dominators.above(it));
    let block = above.find(|&it| it != new.block && ranges.flow.next(it).len() > 1)?;
    let shared = Known {
        block,
        ..new.clone()
    };
    let gains = |(_, it): &&(Value, Known)| {
        cost(ranges, &shared, it).is_some() && cost(ranges, new, it).is_none()
    };
    cost(ranges, &shared, new).and(later.iter().filter(gains).nth(1))?;
    let (address, constant) = addresses::at_end_of(twins, block, new.buffer, &new.offset)?;
    let polynomial = &new.offset.polynomial + -i128::from(constant);
    Some(Known {
        address,
        offset: new.offset.with(&new.offset, polynomial),
        ..shared
    })
}

/// The earlier address whose distance from `new` is the simplest.
fn nearest<'a>(twins: &Twins, known: &'a [Known], new: &Known) -> Option<&'a Known> {
    let latest = &known[known.len().saturating_sub(MOST_TRIED)..];
    let costs = latest
        .iter()
        .filter_map(|it| Some((cost(&twins.ranges, it, new)?, it)));
    costs.min_by_key(|&(cost, _)| cost).map(|(_, it)| it)
}

/// The terms in the distance between two addresses, if `new` can be computed from `earlier`.
fn cost(ranges: &Ranges, earlier: &Known, new: &Known) -> Option<usize> {
    let header = |it: &Known| ranges.innermost(it.block).map(|each| each.header);
    (earlier.buffer == new.buffer && ranges.dominators.dominates(earlier.block, new.block))
        .then_some(())?;
    let distance = &new.offset.polynomial - &earlier.offset.polynomial;
    (header(earlier) == header(new) && ranges.atoms.rank(&distance) == KNOWN)
        .then(|| distance.variable_terms().len())
}

fn from(
    twins: &mut Twins,
    earlier: &Known,
    (access, new): (Value, &Known),
    replaced: &HashSet<Value>,
) -> Option<Value> {
    let (module, distance) = (
        twins.ranges.module,
        &new.offset.polynomial - &earlier.offset.polynomial,
    );
    let constant =
        Some(distance.constant_term()).filter(|it| it.abs() < LARGEST_CONSTANT.into())?;
    let (mut address, mut needs) = (earlier.address, earlier.offset.needs.and(&new.offset.needs));
    let varying = &distance + -constant;
    if !varying.terms().is_empty() {
        let bytes = Some(varying.common_factor()).filter(|&it| it < 1 << 31)?;
        let (count, facts) = (
            varying.divide(&bytes.into()).0,
            twins.ranges.known_at(access),
        );
        needs.add(
            &twins
                .ranges
                .within(&count, limits(32, true), &facts, Aim::Address)?,
        );
        let (count, builder) = (
            emit_before(twins, &count, access, replaced)?,
            module.before(access),
        );
        address = builder.offset(address, builder.resize(count, 64, true), bytes as u64);
    }
    twins.ranges.rely(&needs);
    Some(module.before(access).step(address, constant as i64))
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
