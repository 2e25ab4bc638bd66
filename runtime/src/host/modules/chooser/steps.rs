//! The evaluator: arithmetic and comparisons on a list of 64-bit slots.

use std::prelude::rust_2024::*;

use warpsmith_abi::condition::Operator;

/// The index of a number among a kernel's slots. A slot holds an input, a constant, or the result of one step.
pub type Slot = u32;

/// What a step computes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operation {
    /// `a * b + c`. It fails if that overflows.
    Exact([Slot; 3]),
    /// The low 64 bits of `a * b + c`. Only an entry's arguments may depend on such a result.
    Wrapping([Slot; 3]),
    /// An operator on two slots. It fails if that overflows.
    Apply(Operator, [Slot; 2]),
}

/// A list of conditions, with the arithmetic that they need.
#[derive(Default)]
pub struct Test {
    /// Each operation, after the slot that takes its result. None may fail.
    pub steps: Vec<(Slot, Operation)>,
    /// In each pair, the first must be at most the second.
    pub comparisons: Vec<[Slot; 2]>,
    /// In each list, one test must pass.
    pub choices: Vec<Vec<Test>>,
}

impl Test {
    /// Whether the test passes. If it does, the slots of all its `steps` are filled.
    #[inline(always)]
    pub fn passes(&self, slots: &mut [i64]) -> bool {
        let is_ordered = |slots: &[i64], [a, b]: [Slot; 2]| slots[a as usize] <= slots[b as usize];
        (self.steps.is_empty() || compute(&self.steps, slots).is_some())
            && self.comparisons.iter().all(|&pair| is_ordered(slots, pair))
            && (self.choices.is_empty() || one_of_each_passes(&self.choices, slots))
    }
}

fn compute(steps: &[(Slot, Operation)], slots: &mut [i64]) -> Option<()> {
    for (result, operation) in steps {
        let get = |slot: &Slot| slots[*slot as usize];
        slots[*result as usize] = match operation {
            Operation::Exact([a, b, c]) => get(a).checked_mul(get(b))?.checked_add(get(c))?,
            Operation::Wrapping([a, b, c]) => get(a).wrapping_mul(get(b)).wrapping_add(get(c)),
            Operation::Apply(operator, [a, b]) => operator.apply(get(a), get(b))?,
        };
    }
    Some(())
}

fn one_of_each_passes(choices: &[Vec<Test>], slots: &mut [i64]) -> bool {
    (choices.iter()).all(|tests| tests.iter().any(|test| test.passes(slots)))
}
