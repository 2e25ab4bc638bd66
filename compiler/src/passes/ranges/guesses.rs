//! Guesses bounds for the variables of a loop, from its exit tests and from how each variable changes.
//!
//! `induction` proves each guess or drops it, so a wrong one costs only time.

use std::rc::Rc;

use super::Ranges;
use super::atoms::{Definition, Fact};
use super::conditions::{Condition, Less};
use super::forms::Form;
use super::idioms::{operands_of, quotient};
use super::induction::Loop;
use super::polynomial::{Atom, Polynomial};
use crate::llvm::{Binary, Integer, Opcode, Value};
use crate::passes::flow::sources;

impl Ranges<'_> {
    /// Polynomials that are probably at least 0 in each iteration. `known` holds before the loop.
    pub(super) fn likely_bounds(&mut self, each: &Loop, known: &[Rc<Fact>]) -> Vec<Option<Form>> {
        let passes = self.passes(each);
        let tests: Vec<_> = (each
            .exits
            .iter()
            .filter(|&&exit| self.dominators.dominates(exit, each.latch)))
        .filter_map(|&exit| {
            let stays = each.blocks.contains(&exit.branches()?[0]);
            Some(Condition::parts(exit.terminator().operand(0), stays))
        })
        .flatten()
        .collect();
        let mut bounds: Vec<_> = tests
            .iter()
            .map(|test| self.bound_on_passes(each, test, passes, known))
            .collect();
        for (_, phi) in self.unsteady(each) {
            bounds.extend(
                self.bounds_on(each, phi, &tests, known)
                    .into_iter()
                    .map(Some),
            );
            bounds.extend(self.bounds_on_choice(each, phi, known));
            bounds.push(self.bound_from_check(each, phi, known));
        }
        bounds
    }

    /// A guess at the polynomial for one side of an exit test. This must not compute the form of any value in the loop,
    /// because forms are cached and depend on the guesses.
    fn likely(
        &mut self,
        each: &Loop,
        value: Value,
        is_signed: bool,
        known: &[Rc<Fact>],
        depth: usize,
    ) -> Option<Form> {
        value.bits().filter(|_| depth < 16)?;
        if !self.is_in(each, value) {
            return Some(if depth > 0 || value.is_pointer() {
                self.form(value)
            } else {
                self.reading(value, is_signed, known)
            });
        }
        if let Some(form) = self.forms.get(&value) {
            return Some(form.clone());
        }
        let offset = self.module.offset(value);
        let mut part = |i| self.likely(each, value.operand(i), is_signed, known, depth + 1);
        if let Some(&[(_, bytes)]) = offset.as_ref().map(|offset| &offset.indices[..]) {
            let (base, index) = (part(0)?, part(1)?);
            return Some(base.with(
                &index,
                &base.polynomial + &index.polynomial.times(&i128::from(bytes).into())?,
            ));
        }
        let operation = match (value.origin(), value.part_of_checked()) {
            (_, Some((checked, false))) => {
                let mut failed = false;
                let form = self.checked(checked, |ranges, operand| {
                    let form = ranges.likely(each, operand, is_signed, known, depth + 1);
                    failed |= form.is_none();
                    form.unwrap_or_default()
                });
                return form.filter(|_| !failed);
            }
            (Some(Integer::Resized | Integer::SignExtended), _) => return part(0),
            (Some(Integer::Binary(operation)), _) => operation,
            _ => return None,
        };
        let (a, b) = (part(0)?, part(1)?);
        match operation {
            // The distance between two addresses, in elements.
            Binary::LShr if let Some(count @ 0..8) = b.polynomial.as_constant() => {
                Some(a.with(&b, a.polynomial.divide(&(1 << count).into()).0))
            }
            _ => a.combined(operation, &b),
        }
    }

    /// A guessed bound on the iteration number: the previous iteration passed `test`.
    fn bound_on_passes(
        &mut self,
        each: &Loop,
        test: &Condition,
        passes: Atom,
        known: &[Rc<Fact>],
    ) -> Option<Form> {
        let (
            Less {
                a,
                b,
                margin,
                is_signed,
            },
            may_turn,
        ) = match *test {
            Condition::Less(less) => (less, false),
            Condition::Unequal(a, b) => (
                Less {
                    a,
                    b,
                    margin: 1,
                    is_signed: a.seems_signed(),
                },
                true,
            ),
            _ => return None,
        };
        // A counter that starts at 0 cannot wrap either way, so it is the loop's guard that tells the signedness.
        let is_signed = is_signed || may_turn && self.is_known_as_signed(each, b, known);
        let (a, b) = (
            self.likely(each, a, is_signed, known, 0)?,
            self.likely(each, b, is_signed, known, 0)?,
        );
        let mut gap = &b.polynomial - &a.polynomial;
        if may_turn && self.atoms.interval(&gap.split(passes).0)[1] > 0 {
            gap = -&gap;
        }
        let (step, _) = gap.split(passes);
        let is_bound = self.atoms.latest(&gap) == Some(passes)
            && !step.has(passes)
            && self.atoms.interval(&step)[1] <= 0;
        is_bound.then(|| a.with(&b, &(&gap - &step) + -margin))
    }

    /// Whether `known` has a fact about the signed reading of a value from before the loop, where that is an atom.
    fn is_known_as_signed(&mut self, each: &Loop, value: Value, known: &[Rc<Fact>]) -> bool {
        if self.is_in(each, value) || value.bits() != Some(32) {
            return false;
        }
        let signed = Definition::Wrapped {
            of: self.form(value).polynomial,
            bits: 32,
            least: i32::MIN.into(),
        };
        let atom = self.atoms.find(&signed);
        atom.is_some_and(|atom| known.iter().any(|fact| fact.polynomial.has(atom)))
    }

    /// Guessed bounds for a variable with no fixed step: it passed an exit test, halving never makes it larger,
    /// doubling never makes it smaller, and a mask or a remainder limits it.
    fn bounds_on(
        &mut self,
        each: &Loop,
        phi: Value,
        tests: &[Condition],
        known: &[Rc<Fact>],
    ) -> Vec<Form> {
        let (unsteady, next) = (self.unsteady(each), phi.choice(each.latch));
        // The value that holds the previous iteration's `value`: itself if it is loop-invariant, or the variable that
        // it becomes.
        let earlier = |ranges: &Self, value: Value| match ranges.is_in(each, value) {
            true => unsteady
                .iter()
                .map(|&(_, phi)| phi)
                .find(|phi| phi.choice(each.latch) == value),
            false => Some(value),
        };
        let (mut bounds, first) = (Vec::new(), phi.choice(each.before));
        for test in tests {
            match *test {
                Condition::Less(Less { a, b, margin, .. }) if a == next => {
                    let variable = earlier(self, b).filter(|&b| self.is_in(each, b));
                    let ends = earlier(self, b)
                        .into_iter()
                        .chain(variable.map(|b| b.choice(each.before)));
                    bounds.extend(ends.map(|end| (phi, end, margin)));
                }
                // LLVM tests `2 * size < 256` as `size < 128`.
                Condition::Less(Less { a, b, margin, .. })
                    if a == phi
                        && let Some([doubled, count]) = operands_of(next, Binary::Shl)
                        && let (true, Some(count @ ..8), Some(end @ 1..0x1_0000_0000)) =
                            (doubled == phi, count.constant(), b.constant()) =>
                {
                    bounds.push((phi, b.with_value((end - margin as u64) << count), 0))
                }
                Condition::Less(Less { a, b, margin, .. }) if b == next => match earlier(self, a) {
                    // Two variables that close in on each other, as in a binary search.
                    Some(a) if self.is_in(each, a) => bounds.push((phi, first, 0)),
                    a => bounds.extend(a.map(|a| (a, phi, margin))),
                },
                Condition::Unequal(a, b) if a == next && b.constant() == Some(0) => {
                    bounds.push((b, phi, 1))
                }
                _ => {}
            }
        }
        let is_part = |part| quotient(part).is_some_and(|(whole, _)| whole == phi);
        let shifts = operands_of(next, Binary::LShr).is_some_and(|[whole, _]| whole == phi);
        let loses_part =
            operands_of(next, Binary::Sub).is_some_and(|[a, b]| a == phi && is_part(b));
        if shifts || is_part(next) || loses_part {
            bounds.push((phi, first, 0));
        }
        if operands_of(next, Binary::Shl).is_some_and(|[doubled, _]| doubled == phi)
            && !bounds.is_empty()
        {
            bounds.push((first, phi, 0));
        }
        let changed = self.only_change(each, phi).unwrap_or(next);
        for (operation, margin) in [(Binary::And, 0), (Binary::URem, 1)] {
            let ends = operands_of(changed, operation).into_iter().flatten();
            bounds
                .extend((ends.filter(|&end| !self.is_in(each, end))).map(|end| (phi, end, margin)));
        }
        let gap = |(a, b, margin): (Value, Value, i128)| {
            let (a, b) = (self.reading(a, false, known), self.reading(b, false, known));
            a.with(&b, &(&b.polynomial - &a.polynomial) + -margin)
        };
        bounds.into_iter().map(gap).collect()
    }

    /// Guessed bounds for a variable that an iteration either keeps or changes in one way. They are as many for each
    /// variable, so that a guess keeps its number.
    fn bounds_on_choice(
        &mut self,
        each: &Loop,
        phi: Value,
        known: &[Rc<Fact>],
    ) -> [Option<Form>; 2] {
        let Some(other) = self.only_change(each, phi) else {
            return [None, None];
        };
        let (passes, is_always) = (self.passes(each), other == phi.choice(each.latch));
        let added = operands_of(other, Binary::Add)
            .and_then(|[a, b]| [(a, b), (b, a)].into_iter().find(|it| it.0 == phi));
        let mut first = |phi: Value| self.reading(phi.choice(each.before), false, known);
        let most = match added {
            // A count gains at most the iteration number.
            Some((_, step))
                if step.constant() == Some(1) && !is_always
                    || matches!(step.opcode(), Opcode::Extend)
                        && step.operand(0).bits() == Some(1) =>
            {
                let start = first(phi);
                [
                    Some(start.with(&start, &start.polynomial + &Polynomial::atom(passes))),
                    None,
                ]
            }
            // The base of `core`'s binary search gains at most what its size loses.
            Some((_, step))
                if let Some((size, _)) = quotient(step)
                    && each.header.phis().contains(&size) =>
            {
                let (start, whole) = (first(phi), first(size));
                let end = start.with(&whole, &start.polynomial + &whole.polynomial);
                let size = self.form(size);
                [
                    Some(end.with(&size, &end.polynomial - &size.polynomial)),
                    Some(end),
                ]
            }
            // The index of the best element so far never passes the counter.
            _ => {
                let counter = self.likely(each, other, false, known, 0).filter(|it| {
                    self.atoms.latest(&it.polynomial) == Some(passes)
                        && self.atoms.interval(&it.polynomial.split(passes).0)[0] >= 0
                });
                [counter.filter(|_| !is_always), None]
            }
        };
        let own = self.form(phi);
        most.map(|most| most.map(|it| it.with(&own, &it.polynomial - &own.polynomial)))
    }

    /// A guessed bound on a variable that grows only after a check, as the depth of a stack does: the length that it is
    /// checked against.
    fn bound_from_check(&mut self, each: &Loop, phi: Value, known: &[Rc<Fact>]) -> Option<Form> {
        let is_near = |it: Value| {
            it == phi
                || operands_of(it, Binary::Add).is_some_and(|[a, b]| a == phi && b.is_constant())
        };
        let checks = each
            .blocks
            .iter()
            .filter_map(|&block| self.flow.check(block));
        let end = checks
            .flat_map(|(test, truth)| Condition::parts(test, truth))
            .find_map(|test| match test {
                Condition::Less(Less {
                    a,
                    b,
                    is_signed: false,
                    ..
                })
                | Condition::Unequal(a, b) => {
                    (is_near(a) && !self.is_in(each, b) && b.constant() != Some(0)).then_some(b)
                }
                _ => None,
            })?;
        let (own, end) = (self.form(phi), self.reading(end, false, known));
        Some(end.with(&own, &end.polynomial - &own.polynomial))
    }

    /// The value that `phi` takes in each iteration that changes it.
    pub(super) fn only_change(&self, each: &Loop, phi: Value) -> Option<Value> {
        let is_choice = |it: Value| {
            self.is_in(each, it)
                && (matches!(it.opcode(), Opcode::Select)
                    || matches!(it.opcode(), Opcode::Phi) && it.block() != each.header)
        };
        let next = phi.choice(each.latch);
        let choices = sources(vec![next], is_choice);
        let mut values = Vec::from_iter(choices.iter().flat_map(|it| it.operands()).chain([next]));
        values.retain(|it| *it != phi && it.bits() == phi.bits() && !choices.contains(it));
        let &first = values.first()?;
        values.iter().all(|&it| it == first).then_some(first)
    }
}
