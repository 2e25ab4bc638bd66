//! Translates conditions and polynomials into [`Test`]s, once, when a kernel is loaded.
//!
//! A test computes only the quantities that it needs, and computes no product twice. It also reuses the results of
//! the tests that must have passed before it runs, which are those of its [`Scope`]. It never reads a result of any
//! other test, because that slot may be left from an earlier launch.

use std::collections::HashMap;
use std::mem::take;
use std::prelude::rust_2024::*;

use warpsmith_abi::condition::{Condition, Polynomial, Quantity};

use super::inputs;
use super::steps::{Operation, Slot, Test};

/// What is known at one point of an evaluation.
#[derive(Clone, Default)]
pub struct Scope<'a> {
    /// The slot of each operation that has been computed.
    results: HashMap<Operation, Slot>,
    /// The slot of each [`Quantity::Binary`] that has been computed.
    quantities: HashMap<u8, Slot>,
    conditions: Vec<&'a Condition>,
}

/// A coefficient, and the indices of the quantities that it multiplies.
type Product = (i64, Vec<u8>);
/// [`Operation::Exact`] or [`Operation::Wrapping`].
type Arithmetic = fn([Slot; 3]) -> Operation;

pub struct Translator<'a> {
    quantities: &'a [Quantity],
    /// The value of each slot before the first launch. Only those of the constants matter.
    pub slots: Vec<i64>,
    constants: HashMap<i64, Slot>,
    /// The test that is being written.
    test: Test,
    scope: Scope<'a>,
}

impl<'a> Translator<'a> {
    pub fn new(quantities: &'a [Quantity]) -> Self {
        Self {
            quantities,
            slots: vec![0; inputs::slot_count(quantities)],
            constants: HashMap::new(),
            test: Test::default(),
            scope: Scope::default(),
        }
    }

    /// Has `write` fill a new test, which may run only where `scope` is known. Also returns what is known once that
    /// test has passed, and the result of `write`.
    pub fn test<T>(
        &mut self,
        scope: &Scope<'a>,
        write: impl FnOnce(&mut Self) -> T,
    ) -> (Test, Scope<'a>, T) {
        let outer = (take(&mut self.test), take(&mut self.scope));
        self.scope = scope.clone();
        let result = write(self);
        let inner = (take(&mut self.test), take(&mut self.scope), result);
        (self.test, self.scope) = outer;
        inner
    }

    /// Makes the test fail unless all the conditions hold.
    pub fn require(&mut self, conditions: &'a [Condition]) {
        let mut choices = Vec::new();
        for condition in conditions {
            if self.scope.conditions.contains(&condition) {
                continue;
            }
            let comparison = match condition {
                Condition::NotNegative(polynomial) => self.sides(polynomial),
                &Condition::AtMost(index, most) => [self.quantity(index), self.constant(most)],
                Condition::Any(lists) => {
                    choices.push((condition, lists));
                    continue;
                }
            };
            self.test.comparisons.push(comparison);
            self.scope.conditions.push(condition);
        }
        // The choices are evaluated last and in this order, so each can rely on all that is in scope by now.
        for (condition, lists) in choices {
            let scope = self.scope.clone();
            let tests = (lists.iter()).map(|list| self.test(&scope, |it| it.require(list)).0);
            let tests = tests.collect();
            self.test.choices.push(tests);
            self.scope.conditions.push(condition);
        }
    }

    /// The slot of a polynomial's value. The test fails unless that fits a `u32`.
    pub fn exact_u32(&mut self, polynomial: &Polynomial) -> Slot {
        let slot = self.exact(polynomial);
        let [least, most] = [0, u32::MAX].map(|end| self.constant(end.into()));
        self.test.comparisons.extend([[least, slot], [slot, most]]);
        slot
    }

    /// The slot of a polynomial's value. The test fails if that overflows.
    fn exact(&mut self, polynomial: &Polynomial) -> Slot {
        self.sum(polynomial.constant, products(polynomial), Operation::Exact)
    }

    /// The slot of the low 64 bits of a polynomial's value. The test fails only if a quantity overflows.
    pub fn low_bits(&mut self, polynomial: &Polynomial) -> Slot {
        self.sum(
            polynomial.constant,
            products(polynomial),
            Operation::Wrapping,
        )
    }

    /// Two slots whose difference is the polynomial: the second minus the first. With the negative terms on a side of
    /// their own, most conditions compare slots that are there already.
    fn sides(&mut self, polynomial: &Polynomial) -> [Slot; 2] {
        let split = |number: i64| match number.checked_neg() {
            Some(negated @ 1..) => [negated, 0],
            _ => [0, number],
        };
        [0, 1].map(|side| {
            let products =
                products(polynomial).map(|(number, factors)| (split(number)[side], factors));
            self.sum(split(polynomial.constant)[side], products, Operation::Exact)
        })
    }

    fn sum(
        &mut self,
        constant: i64,
        products: impl Iterator<Item = Product>,
        arithmetic: Arithmetic,
    ) -> Slot {
        let [zero, one, mut sum] = [0, 1, constant].map(|value| self.constant(value));
        for (coefficient, factors) in products.filter(|&(coefficient, _)| coefficient != 0) {
            let mut factors = Vec::from_iter(factors.into_iter().map(|index| self.quantity(index)));
            if coefficient != 1 {
                factors.push(self.constant(coefficient));
            }
            let last = factors.pop().unwrap_or(one);
            let others = (factors.into_iter()).reduce(|a, b| self.step(arithmetic([a, b, zero])));
            sum = match others {
                None if sum == zero => last,
                _ => self.step(arithmetic([others.unwrap_or(one), last, sum])),
            };
        }
        sum
    }

    fn quantity(&mut self, index: u8) -> Slot {
        if let Some(&slot) = self.scope.quantities.get(&index) {
            return slot;
        }
        let quantity = &self.quantities[usize::from(index)];
        let Quantity::Binary(operator, a, b) = quantity else {
            return inputs::slot_of(index, quantity);
        };
        let operands = [a, b].map(|operand| self.exact(operand));
        let slot = self.step(Operation::Apply(*operator, operands));
        self.scope.quantities.insert(index, slot);
        slot
    }

    fn step(&mut self, operation: Operation) -> Slot {
        // An exact result also has the right low bits.
        let exact = match operation {
            Operation::Wrapping(operands) => Operation::Exact(operands),
            Operation::Exact(_) | Operation::Apply(..) => operation,
        };
        let results = &mut self.scope.results;
        if let Some(&slot) = results.get(&exact).or(results.get(&operation)) {
            return slot;
        }
        let slot = add(&mut self.slots, 0);
        results.insert(operation, slot);
        self.test.steps.push((slot, operation));
        slot
    }

    fn constant(&mut self, value: i64) -> Slot {
        *(self.constants.entry(value)).or_insert_with(|| add(&mut self.slots, value))
    }
}

fn add(slots: &mut Vec<i64>, value: i64) -> Slot {
    slots.push(value);
    Slot::try_from(slots.len() - 1).expect("a kernel's conditions have far fewer terms")
}

fn products(polynomial: &Polynomial) -> impl Iterator<Item = Product> {
    (polynomial.terms.iter()).map(|term| (term.coefficient(), term.factors().collect()))
}
