//! Tests `0 <= x && x < width` in one comparison, as at the edge of an image.
//!
//! If `width` is not negative, which the launcher can check, a negative `x` is above it as an unsigned number.

use crate::llvm::{Binary, Block, Value};
use crate::passes::ranges::idioms::operands_of;
use crate::passes::ranges::{Aim, Condition, KNOWN, Less, Ranges, limits};

/// The most tests in one branch that are looked at.
const MOST_TESTS: usize = 12;

/// A shorter condition for the branch that ends `block`, if there is one.
pub fn shortened(ranges: &mut Ranges, block: Block) -> Option<Value> {
    (block.branches().is_some() && ranges.flow.next(block).len() == 2).then_some(())?;
    let branch = block.terminator();
    [true, false].into_iter().find_map(|truth| {
        let mut tests = Vec::new();
        split((branch.operand(0), truth), &mut tests)?;
        let (mut natural, mut others) = (Vec::new(), Vec::new());
        for test in tests {
            match sign_test(test) {
                Some(number) => natural.extend(parts(number)),
                None => others.push(test),
            }
        }
        let mut upper = Vec::new();
        for number in natural {
            let is_end = |&test: &_| end(ranges, test, number, block);
            let (at, end) = others
                .iter()
                .map(is_end)
                .enumerate()
                .find_map(|(at, end)| Some((at, end?)))?;
            others.remove(at);
            upper.push((number, end));
        }
        upper.first()?;
        // Each test is now made even where an earlier one fails, and may be poison there.
        let builder = ranges.module.before(branch);
        let equals = |test: Value, truth: bool| match truth {
            true => test,
            false => builder.binary(Binary::Xor, test, test.with_value(1)),
        };
        let rank = |value: Value| {
            value
                .is_instruction()
                .then(|| ranges.rank_in(value.block()))
        };
        let within = |(number, end)| (rank(number), builder.binary(Binary::Ult, number, end));
        let mut all: Vec<_> = upper.into_iter().map(within).collect();
        all.extend(
            others
                .into_iter()
                .map(|(test, truth)| (rank(test), equals(test, truth))),
        );
        // The tests that a loop does not change go first, so that they can be hoisted together.
        all.sort_by_key(|&(rank, _)| rank);
        let frozen = all.into_iter().map(|(_, test)| builder.freeze(test));
        Some(equals(
            frozen.reduce(|a, b| builder.binary(Binary::And, a, b))?,
            truth,
        ))
    })
}

/// Collects tests that all hold exactly if `whole` does.
fn split(whole: (Value, bool), tests: &mut Vec<(Value, bool)>) -> Option<()> {
    match Condition::of(whole.0, whole.1) {
        Condition::Both([a, b]) => split(a, tests).and_then(|()| split(b, tests)),
        _ => (tests.len() < MOST_TESTS).then(|| tests.push(whole)),
    }
}

/// `x`, if the test is `x >= 0` on 32 bits.
fn sign_test((test, truth): (Value, bool)) -> Option<Value> {
    let Condition::Less(Less {
        a,
        b,
        margin,
        is_signed: true,
    }) = Condition::of(test, truth)
    else {
        return None;
    };
    (i128::from(a.signed_constant()?) + margin == 0 && b.bits() == Some(32)).then_some(b)
}

/// The numbers whose signs LLVM has merged into one `or`.
fn parts(number: Value) -> Vec<Value> {
    operands_of(number, Binary::Or).map_or(vec![number], Vec::from)
}

/// `width`, if the test is `number < width` and the launcher can see that `width` is not negative.
fn end(
    ranges: &mut Ranges,
    (test, truth): (Value, bool),
    number: Value,
    block: Block,
) -> Option<Value> {
    let Condition::Less(Less {
        a,
        b,
        margin: 1,
        is_signed: true,
    }) = Condition::of(test, truth)
    else {
        return None;
    };
    let (form, known) = (
        (a == number).then(|| ranges.form(b))?,
        ranges.known_in(block),
    );
    (ranges.atoms.rank(&form.polynomial) == KNOWN).then_some(())?;
    let needs = ranges.within(
        &form.polynomial,
        [0, limits(32, true)[1]],
        &known,
        Aim::Exact,
    )?;
    ranges.rely(&needs.and(&form.needs));
    Some(b)
}
