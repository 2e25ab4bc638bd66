//! Finds the kernels that cannot observe which thread handles which index.
//!
//! Such a kernel is a single grid-stride loop, whose iterations depend neither on the thread nor on each other. It
//! gives the same result on any grid, so the launcher may use one thread for each index whatever grid the user asked
//! for. A launch with few threads, or with two-dimensional blocks, can then still use the specialised entry.

use std::collections::HashMap;

use warpsmith_abi::annotations::IS_WITHIN;

use super::wide::{computed_from, data, keeps_to_itself, register};
use crate::llvm::{Binary, Block, Value};
use crate::passes::ranges::idioms::operands_of;
use crate::passes::ranges::{Condition, Form, KNOWN, Less, Loop, Needs, Polynomial, Ranges};

/// If the general entry `kernel` is such a kernel, the number of indices that its loop covers.
pub fn indices(ranges: &mut Ranges, kernel: Value) -> Option<Form> {
    let [promise] = kernel.calls_in(IS_WITHIN)[..] else {
        return None;
    };
    let (index, end, walk) = (
        promise.operand(0),
        promise.operand(2),
        ranges.innermost(promise.block())?,
    );
    (walk.header.phis() == [index]
        && walk.exits == [walk.latch]
        && ranges.innermost(walk.before).is_none())
    .then_some(())?;
    let instructions: Vec<_> = ranges.flow.instructions().collect();
    let is_allowed = |&it: &Value| {
        let has_effect = it.is_plain_access() && !it.has_result();
        it == promise
            || it.calls("llvm.assume")
            || keeps_to_itself(it) && (!has_effect || ranges.is_in(&walk, it))
    };
    instructions.iter().all(is_allowed).then_some(())?;

    // The loop must start at the thread's number, step by the number of threads, and run only while the index is below
    // its end.
    let (first, next) = (index.choice(walk.before), index.choice(walk.latch));
    let (number, threads) = number_and_threads(ranges)?;
    let step = operands_of(next, Binary::Add)
        .filter(|both| both.contains(&index))?
        .into_iter()
        .find(|&it| it != index)?;
    let steps = [(first, number), (step, threads)]
        .into_iter()
        .all(|(value, wanted)| {
            let form = ranges.form(value);
            form.polynomial == wanted && form.needs == Needs::default()
        });
    let entered_from = *ranges
        .flow
        .previous(walk.before)
        .first()
        .filter(|_| ranges.flow.previous(walk.before).len() == 1)?;
    let goes_on_below_end = |from: Block, to, value| {
        let test = from
            .branches()
            .map(|[yes, _]| Condition::of(from.terminator().operand(0), yes == to));
        matches!(test, Some(Condition::Less(Less { a, b, margin: 1, is_signed: false })) if (a, b) == (value, end))
    };
    (steps
        && goes_on_below_end(entered_from, walk.before, first)
        && goes_on_below_end(walk.latch, walk.header, next))
    .then_some(())?;

    // Nothing else may depend on the thread or on the launch's shape, and nothing after the loop may panic.
    let registers: Vec<_> = instructions
        .iter()
        .copied()
        .filter(|&it| register(it).is_some())
        .collect();
    let own = [index, entered_from.terminator(), walk.latch.terminator()];
    let is_apart = computed_from(&registers, |it| own.contains(&it))
        .iter()
        .all(|it| it.is_pure());
    let after = ranges
        .flow
        .reach(entered_from, None)
        .into_iter()
        .filter(|block| *block != entered_from && !walk.blocks.contains(block));
    let just_returns = after.into_iter().all(|block| block.successors().len() <= 1);
    let form = ranges.form(end);
    (is_apart && just_returns && ranges.atoms.rank(&form.polynomial) == KNOWN).then_some(())?;
    are_independent(ranges, &walk, &instructions, index).then_some(form)
}

/// `thread::index()` and `grid::threads()`.
fn number_and_threads(ranges: &mut Ranges) -> Option<(Polynomial, Polynomial)> {
    let (mut number, mut threads) = (Polynomial::default(), Polynomial::from(1));
    for (position, axis) in ["tid", "ctaid"]
        .into_iter()
        .flat_map(|position| ["x", "y", "z"].map(|axis| (position, axis)))
    {
        let extent = ranges.register(&format!("n{position}.{axis}"))?;
        if extent.as_constant() != Some(1) {
            number = &number
                + &ranges
                    .register(&format!("{position}.{axis}"))?
                    .times(&threads)?;
        }
        threads = threads.times(&extent)?;
    }
    Some((number, threads))
}

/// Whether no iteration touches what another one writes. For an `Out`, its type guarantees that. In any other buffer,
/// each iteration must keep to the element with its own index.
fn are_independent(ranges: &mut Ranges, walk: &Loop, instructions: &[Value], index: Value) -> bool {
    let (mut records, index) = (HashMap::new(), ranges.form(index));
    instructions
        .iter()
        .filter(|it| it.is_plain_access())
        .all(|&access| {
            let Some((buffer, offset)) = ranges.offset_in_buffer(access) else {
                return access.has_result() && access.operand(0).base().is_table();
            };
            let size = ranges.module.size_of_value(data(access)) as i128;
            let (within, bytes) = (
                offset.polynomial.constant_term(),
                offset.polynomial.common_factor(),
            );
            let is_own = index.polynomial.times(&bytes.into())
                == Some(&offset.polynomial + -within)
                && offset.needs == index.needs
                && (0..=bytes - size).contains(&within);
            buffer.is_exclusive()
                || is_own
                    && ranges.is_in(walk, access)
                    && *records.entry(buffer).or_insert(bytes) == bytes
        })
}
