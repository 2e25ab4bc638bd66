//! Has the specialised entry load its lengths and extents as 32 bits. `ptxas` then keeps each in one register, and
//! multiplies by it in one instruction. Each gets the condition that it is below 2^32, so no value changes.

use std::collections::BTreeSet;

use warpsmith_abi::condition::{Condition, Field, Operator, Term};

use super::formula::field;
use crate::llvm::{Module, Value};

/// The sizes are the 64-bit fields that the conditions use whole.
pub fn narrow(module: &Module, kernel: Value, conditions: &mut Vec<Condition>) {
    let mut sizes = BTreeSet::new();
    conditions
        .iter()
        .for_each(|Condition(term)| used_whole(term, &mut sizes));
    let (parameters, instructions) = (kernel.parameters(), kernel.instructions());
    let values = parameters
        .iter()
        .chain(&instructions)
        .filter(|value| value.is_used());
    let loads: Vec<_> = values
        .filter_map(|&value| Some((value, field(kernel, value)?)))
        .collect();
    for size in sizes
        .into_iter()
        .filter(|size| size.bytes == size_of::<u64>())
    {
        let uses: Vec<_> = (loads.iter().filter(|(_, field)| *field == size))
            .map(|&(value, _)| (value, value.users()))
            .collect();
        if uses.is_empty() {
            continue;
        }
        let low = module.low_half(
            kernel,
            parameters[size.parameter],
            (size.offset / size.bytes) as u32,
        );
        for (value, users) in uses {
            users
                .into_iter()
                .for_each(|user| user.replace_operand(value, low));
        }
        conditions.push(Condition(
            Term::Field(size).with(Operator::Less, Term::Number(1 << 32)),
        ));
    }
}

/// A field that is masked, shifted or cut is one of several values in a word, and no size.
fn used_whole(term: &Term, sizes: &mut BTreeSet<Field>) {
    match term {
        Term::Field(field) => drop(sizes.insert(*field)),
        Term::Number(_) | Term::Block(_) | Term::Grid(_) => {}
        Term::Wrap(_, inner) if matches!(**inner, Term::Field(_)) => {}
        Term::Wrap(_, inner) => used_whole(inner, sizes),
        Term::Binary(Operator::And | Operator::Divide, a, b)
            if matches!((&**a, &**b), (Term::Field(_), Term::Number(_))) => {}
        Term::Binary(_, a, b) => [a, b]
            .into_iter()
            .for_each(|operand| used_whole(operand, sizes)),
    }
}
