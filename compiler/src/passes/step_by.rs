//! Removes the division from a loop over `(a..b).step_by(s)`.
//!
//! `core` starts such a loop by computing its trip count: `b - a` divided by `s`, rounded up. On a GPU that takes
//! dozens of instructions, and it hides that the index stays below `b`. This pass makes the loop count down the
//! remaining distance instead.
//!
//! The quotient is above 0 exactly if the distance is, and above 1 exactly if the distance is above `s`. So the loop
//! makes the same iterations.

use super::ranges::idioms::{operands_of, padded_quotient, quotient, rounded_up};
use crate::error::Result;
use crate::llvm::{Binary, Block, Integer, Module, Value};

/// The most instructions in a function that may be the set-up of a `step_by`, with its panic for a step of 0.
const LONGEST_SETUP: usize = 64;

/// A trip count, as a distance divided by a step.
struct Passes {
    distance: Value,
    step: Value,
    is_rounded_up: bool,
}

/// Run this after inlining, and before loops are rotated.
pub fn count_distance(module: &Module) -> Result<()> {
    let divides = |function: &Value| {
        function
            .instructions()
            .into_iter()
            .any(|it| quotient(it).is_some())
    };
    // The set-up is not inlined yet if several loops share it.
    let is_setup = |function: &Value| {
        let instructions = function.instructions();
        let remains = |&it: &Value| operands_of(it, Binary::URem).is_some();
        instructions.len() <= LONGEST_SETUP && divides(function) && instructions.iter().any(remains)
    };
    let setups = module.functions().into_iter().filter(is_setup);
    let calls: Vec<_> = setups.flat_map(Value::calls_of).collect();
    if !calls.is_empty() {
        calls.into_iter().for_each(Value::inline_call);
        module.run_passes("always-inline", None)?;
    }
    for function in module.functions().into_iter().filter(divides) {
        // `core` rounds up with a branch, which these passes turn into arithmetic.
        module.run_passes_on(
            function,
            "simplifycfg,instcombine<no-verify-fixpoint>",
            None,
        )?;
        for block in function.blocks() {
            block
                .phis()
                .into_iter()
                .for_each(|count| _ = rewrite(module, block, count));
        }
    }
    Ok(())
}

/// Rewrites the loop if `count` is its counter. That either counts down to 0, or counts up from 0 and has no other use.
fn rewrite(module: &Module, header: Block, count: Value) -> Option<()> {
    let (ways, test) = (header.branches()?, header.terminator().operand(0));
    let (change, exit, end) = match (
        operands_of(test, Binary::Eq),
        operands_of(test, Binary::Ult),
    ) {
        (Some([a, b]), _) if a == count && b.constant() == Some(0) => (-1, 0, None),
        (_, Some([a, end])) if a == count && count.users().len() == 2 => (1, 1, Some(end)),
        _ => return None,
    };
    let is_next = |value| {
        operands_of(value, Binary::Add)
            .is_some_and(|[a, b]| a == count && b.signed_constant() == Some(change))
    };
    let (latches, entries): (Vec<_>, Vec<_>) = count
        .choices()
        .into_iter()
        .partition(|&(value, _)| is_next(value));
    let (&[(first, before)], false) = (&entries[..], latches.is_empty()) else {
        return None;
    };
    // No path from the exit leads back to a latch, so every iteration that is counted has passed the test.
    let (beyond, ahead) = (
        ways[exit].reach(header),
        count.function().entry().reach(header),
    );
    latches
        .iter()
        .all(|(_, latch)| *latch != header && !beyond.contains(latch))
        .then_some(())?;
    end.is_none_or(|end| {
        first.constant() == Some(0) && end.is_instruction() && ahead.contains(&end.block())
    })
    .then_some(())?;
    let Passes {
        distance,
        step,
        is_rounded_up,
    } = passes(module, end.unwrap_or(first))?;

    let (left, goes_on) = (module.phi(header, count), module.phi(header, test));
    let least = if is_rounded_up {
        step.with_value(1)
    } else {
        step
    };
    left.add_choice(distance, before);
    goes_on.add_choice(
        module
            .before(before.terminator())
            .binary(Binary::Uge, distance, least),
        before,
    );
    for (_, latch) in latches {
        let builder = module.before(latch.terminator());
        let next = builder.binary(Binary::Sub, left, step);
        let has_more = if is_rounded_up {
            builder.binary(Binary::Ugt, left, step)
        } else {
            builder.binary(Binary::Uge, next, step)
        };
        left.add_choice(next, latch);
        goes_on.add_choice(has_more, latch);
    }
    let truth = module.before(header.terminator()).binary(
        Binary::Xor,
        goes_on,
        goes_on.with_value((exit == 0).into()),
    );
    header.terminator().set_operand(0, truth);
    Some(())
}

fn passes(module: &Module, count: Value) -> Option<Passes> {
    let plain = |count| {
        let ((distance, step), is_rounded_up) = rounded_up(count)
            .or_else(|| padded_quotient(count))
            .map(|it| (it, true))
            .or_else(|| Some((quotient(count)?, false)))?;
        Some(Passes {
            distance,
            step,
            is_rounded_up,
        })
    };
    // LLVM may have moved the division into the arm where the range is not empty.
    plain(count).or_else(|| {
        let is_select = matches!(count.origin(), Some(Integer::Choice));
        let arms = if is_select {
            count.operands().split_off(1)
        } else {
            count
                .choices()
                .into_iter()
                .map(|(value, _)| value)
                .collect()
        };
        let [arm] = arms
            .iter()
            .copied()
            .filter(|arm| arm.constant() != Some(0))
            .collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let of_arm = plain(arm).filter(|passes| passes.step.is_constant())?;
        let in_place = |value| if value == arm { of_arm.distance } else { value };
        let distance = if is_select {
            module.before(count).copy(count, in_place)
        } else {
            module.phi(count.block(), count)
        };
        count
            .choices()
            .into_iter()
            .for_each(|(value, from)| distance.add_choice(in_place(value), from));
        Some(Passes { distance, ..of_arm })
    })
}
