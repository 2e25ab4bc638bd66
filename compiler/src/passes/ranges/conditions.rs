//! Boolean values in the IR: the facts that follow from one, and how to prove one.

use std::rc::Rc;

use warpsmith_abi::condition::Operator;

use super::Ranges;
use super::atoms::{Definition, Fact, Facts};
use super::claims::Needs;
use super::forms::{Form, limits};
use super::idioms::operands_of;
use super::inputs::is_sliced_at;
use super::polynomial::Polynomial;
use super::proof::Aim;
use crate::llvm::{Binary, Checked, Integer, Value};

/// What it means for an `i1` value to have a given truth.
pub enum Condition {
    Constant(bool),
    /// Another value is true, or false.
    Same(Value, bool),
    Both([(Value, bool); 2]),
    Either([(Value, bool); 2]),
    Less(Less),
    Equal(Value, Value),
    Unequal(Value, Value),
    /// The operation does not overflow.
    InRange(Checked),
    Unknown,
}

/// `a + margin <= b`.
#[derive(Clone, Copy)]
pub struct Less {
    pub a: Value,
    pub b: Value,
    pub margin: i128,
    pub is_signed: bool,
}

impl Less {
    /// Splits a comparison such as `a < min(b, c)` into the two that LLVM merged to make it.
    fn halves(self) -> Option<[Self; 2]> {
        let of_call = |value: Value, name: &str| {
            let is_it = matches!(value.origin()?, Integer::Call(called) if called.starts_with(&format!("llvm.{}{name}.", if self.is_signed { 's' } else { 'u' })));
            is_it.then(|| [0, 1].map(|i| value.operand(i)))
        };
        let is_sign_test = self.is_signed
            && self
                .a
                .signed_constant()
                .is_some_and(|a| i128::from(a) + self.margin == 0);
        let is_bit_test = !self.is_signed
            && self
                .b
                .constant()
                .is_some_and(|b| (i128::from(b) + 1 - self.margin).count_ones() == 1);
        let above = operands_of(self.b, Binary::Or)
            .filter(|_| is_sign_test)
            .or_else(|| of_call(self.b, "min"));
        let below = || {
            operands_of(self.a, Binary::Or)
                .filter(|_| is_bit_test)
                .or_else(|| of_call(self.a, "max"))
        };
        above
            .map(|both| both.map(|b| Self { b, ..self }))
            .or_else(|| Some(below()?.map(|a| Self { a, ..self })))
    }
}

/// The instruction for `length - start`, if the kernel has one that looks like the length of `slice[start..]`. It is 0
/// only if the two are equal.
fn rest_of_slice(length: Value, start: Value) -> Option<Value> {
    (!length.is_constant() && length.bits() == Some(64)).then_some(())?;
    let is_rest = |it: &Value| it.seems_natural() && it.operands() == [length, start];
    length.users().into_iter().find(is_rest)
}

/// Deeper conditions come only from generated code.
const DEEPEST: usize = 12;

impl Condition {
    pub fn of(value: Value, truth: bool) -> Self {
        let operand = |i| value.operand(i);
        let pair = |is_and: bool, b| match is_and == truth {
            true => Self::Both([(operand(0), truth), (b, truth)]),
            false => Self::Either([(operand(0), truth), (b, truth)]),
        };
        if let Some((checked, true)) = value.part_of_checked() {
            return if truth {
                Self::Unknown
            } else {
                Self::InRange(checked)
            };
        }
        match value.origin() {
            Some(Integer::Constant(number)) => Self::Constant((number != 0) == truth),
            Some(Integer::Resized) if operand(0).bits() == Some(1) => Self::Same(operand(0), truth),
            Some(Integer::Binary(Binary::Xor)) if operand(1).constant() == Some(1) => {
                Self::Same(operand(0), !truth)
            }
            Some(Integer::Binary(Binary::And)) => pair(true, operand(1)),
            Some(Integer::Binary(Binary::Or)) => pair(false, operand(1)),
            // This is how LLVM writes `&&` and `||`.
            Some(Integer::Choice) if operand(2).constant() == Some(0) => pair(true, operand(1)),
            Some(Integer::Choice) if operand(1).constant() == Some(1) => pair(false, operand(2)),
            Some(Integer::Binary(predicate))
                if predicate.is_comparison() && operand(0).bits().is_some() =>
            {
                Self::comparison(predicate, operand(0), operand(1), truth)
            }
            _ => Self::Unknown,
        }
    }

    /// Conditions that all hold if `value` is `truth`.
    pub fn parts(value: Value, truth: bool) -> Vec<Self> {
        let (mut pending, mut parts) = (vec![(value, truth)], Vec::new());
        while let Some((value, truth)) = pending.pop().filter(|_| parts.len() < 2 * DEEPEST) {
            match parts.push_mut(Self::of(value, truth)) {
                Self::Same(value, truth) => pending.push((*value, *truth)),
                Self::Both(both) => pending.extend(both.iter().rev()),
                _ => {}
            }
        }
        parts
    }

    fn comparison(predicate: Binary, a: Value, b: Value, truth: bool) -> Self {
        use Binary::*;
        let (is_less, is_strict) = match predicate {
            Eq | Ne if (predicate == Eq) == truth => return Self::Equal(a, b),
            Eq | Ne => return Self::Unequal(a, b),
            _ => (
                matches!(predicate, Ult | Ule | Slt | Sle),
                matches!(predicate, Ult | Ugt | Slt | Sgt),
            ),
        };
        let (a, b) = if is_less == truth { (a, b) } else { (b, a) };
        Self::Less(Less {
            a,
            b,
            margin: (is_strict == truth).into(),
            is_signed: matches!(predicate, Slt | Sle | Sgt | Sge),
        })
    }
}

impl Ranges<'_> {
    /// The facts that follow if `value` is `truth`, given the facts `known`.
    pub(super) fn facts_of(&mut self, value: Value, truth: bool, known: &[Rc<Fact>]) -> Facts {
        self.facts_from(Condition::parts(value, truth), known)
    }

    pub(super) fn facts_from(&mut self, mut parts: Vec<Condition>, known: &[Rc<Fact>]) -> Facts {
        // `a != b` gives a fact only once it is known which is the greater, so those parts go last.
        parts.sort_by_key(|part| matches!(part, Condition::Unequal(..)));
        let mut all = known.to_vec();
        for part in parts {
            for Form { polynomial, needs } in self.consequences(part, &all).unwrap_or_default() {
                let fact = self.atoms.fact(polynomial, needs);
                all.extend(self.without_quotient(&fact));
                all.push(fact);
            }
        }
        all.split_off(known.len())
    }

    fn consequences(&mut self, condition: Condition, known: &[Rc<Fact>]) -> Option<Vec<Form>> {
        let proven = |form: Form, needs: Needs| Form {
            needs: form.needs.and(&needs),
            ..form
        };
        Some(match condition {
            Condition::Less(less) => {
                let all = [less]
                    .into_iter()
                    .chain(less.halves().into_iter().flatten());
                all.flat_map(|less| self.consequences_of_less(less, known))
                    .collect()
            }
            Condition::Equal(a, b) => {
                let (zero, most) = (self.difference(a, b), limits(a.bits()?, false)[1]);
                let needs = self.within(&zero.polynomial, [-most, most], known, Aim::Fits)?;
                vec![
                    proven(zero.with(&zero, -&zero.polynomial), needs.clone()),
                    proven(zero, needs),
                ]
            }
            Condition::Unequal(a, b) => {
                let gap = self.difference(a, b);
                // An iterator never passes its end, though the check that shows it may have moved to the launcher.
                let is_start =
                    (is_sliced_at(a, b) || is_sliced_at(b, a)) && self.is_regular(&gap.polynomial);
                let aim = match a.is_pointer() {
                    true => Aim::Exact,
                    false if self.is_hopeful() && is_start => Aim::Check,
                    false => Aim::Certain,
                };
                let mut above = |gap: Polynomial| Some((&gap + -1, self.prove(gap, known, aim)?));
                match above(gap.polynomial.clone()).or_else(|| above(-&gap.polynomial)) {
                    Some((polynomial, needs)) => vec![proven(gap.with(&gap, polynomial), needs)],
                    None if b.constant() == Some(0) => {
                        let number = self.reading(a, false, known);
                        vec![number.with(&number, &number.polynomial + -1)]
                    }
                    None if let Some(rest) = rest_of_slice(a, b) => {
                        let number = self.reading(rest, false, known);
                        vec![number.with(&number, &number.polynomial + -1)]
                    }
                    None => {
                        let gap = self.signed_difference(a, b, known)?;
                        let needs = self.prove(gap.polynomial.clone(), known, Aim::Certain)?;
                        vec![proven(gap.with(&gap, &gap.polynomial + -1), needs)]
                    }
                }
            }
            Condition::InRange(checked) => {
                let ([least, most], result) = self.unlimited(checked, known)?;
                [&result.polynomial + -least, &-&result.polynomial + most]
                    .map(|it| result.with(&result, it))
                    .into()
            }
            _ => Vec::new(),
        })
    }

    fn consequences_of_less(
        &mut self,
        Less {
            a,
            b,
            margin,
            is_signed,
        }: Less,
        known: &[Rc<Fact>],
    ) -> Vec<Form> {
        let bits = a.bits().unwrap_or_default();
        let gap = |a: &Form, b: &Form| a.with(b, &(&b.polynomial - &a.polynomial) + -margin);
        let ([least, most], low, high) = (limits(bits, true), self.form(a), self.form(b));
        // LLVM tests both ends of a range in one unsigned comparison, of a number that may be negative.
        if !is_signed
            && a.signed_constant() < Some(0)
            && a.is_constant()
            && let Some(needs) = self.within(&high.polynomial, [least, most], known, Aim::Fits)
        {
            let (low, high) = (
                self.reading(a, true, known),
                Form {
                    needs: high.needs.and(&needs),
                    ..high
                },
            );
            return vec![gap(&low, &high), high.with(&high, &-&high.polynomial + -1)];
        }
        let high = self.reading(b, is_signed, known);
        if !is_signed
            && self
                .prove(low.polynomial.clone(), known, Aim::Certain)
                .is_none()
            && let Some(small) = self.prove(&-&high.polynomial + most, known, Aim::Fits)
            && let Some(needs) =
                self.within(&low.polynomial, [least, 2 * most + 1], known, Aim::Fits)
        {
            let low = Form {
                needs: low.needs.and(&needs).and(&small).and(&high.needs),
                ..low
            };
            return vec![gap(&low, &high), low];
        }
        vec![gap(&self.reading(a, is_signed, known), &high)]
    }

    /// Turns a bound on a quotient into a bound on its dividend.
    fn without_quotient(&self, fact: &Fact) -> Option<Rc<Fact>> {
        let atom = fact.latest?;
        let Definition::Binary(Operator::Divide, a, b) = &self.atoms[atom].definition else {
            return None;
        };
        let (factor, rest) = fact.polynomial.split(atom);
        let multiple = if factor.as_constant()? > 0 {
            a.clone()
        } else {
            &(a - b) + 1
        };
        Some(self.atoms.fact(
            &factor.times(&multiple)? + &rest.times(b)?,
            fact.needs.clone(),
        ))
    }

    fn difference(&mut self, a: Value, b: Value) -> Form {
        let (x, y) = (self.form(a), self.form(b));
        x.with(&y, &x.polynomial - &y.polynomial)
    }

    /// `b - a` for signed readings, if that is not the difference of their forms. It is how far a counter `a` is from
    /// an end `b` that was loaded as an `i32`.
    fn signed_difference(&mut self, a: Value, b: Value, known: &[Rc<Fact>]) -> Option<Form> {
        (a.bits() == Some(32)).then_some(())?;
        let [x, y] = [a, b].map(|it| self.reading_for(Aim::Certain, it, true, known));
        let gap = x.with(&y, &y.polynomial - &x.polynomial);
        (gap.polynomial != self.difference(b, a).polynomial).then_some(gap)
    }

    /// The range of a checked operation's type, and the operation's exact result without wrapping.
    fn unlimited(
        &mut self,
        checked @ Checked {
            call, is_signed, ..
        }: Checked,
        known: &[Rc<Fact>],
    ) -> Option<([i128; 2], Form)> {
        let result = self.checked(checked, |ranges, operand| {
            ranges.reading(operand, is_signed, known)
        })?;
        Some((limits(call.operand(0).bits()?, is_signed), result))
    }

    /// Proves that `value` is `truth`, given the facts `known`, and returns the claims that the proof needs.
    pub fn ensure(
        &mut self,
        value: Value,
        truth: bool,
        known: &[Rc<Fact>],
        aim: Aim,
    ) -> Option<Needs> {
        self.ensure_within((value, truth), known, aim, DEEPEST)
    }

    fn ensure_within(
        &mut self,
        (value, truth): (Value, bool),
        known: &[Rc<Fact>],
        aim: Aim,
        depth: usize,
    ) -> Option<Needs> {
        let depth = depth.checked_sub(1)?;
        match Condition::of(value, truth) {
            Condition::Constant(holds) => holds.then(Needs::default),
            Condition::Same(value, truth) => self.ensure_within((value, truth), known, aim, depth),
            Condition::Both([a, b]) => Some(
                self.ensure_within(a, known, aim, depth)?
                    .and(&self.ensure_within(b, known, aim, depth)?),
            ),
            Condition::Either([a, b]) => {
                let mut unless = |goal, (other, truth): (Value, bool)| {
                    let known = [known, &self.facts_of(other, !truth, known)].concat();
                    self.ensure_within(goal, &known, aim, depth / 2)
                };
                let choices = [unless(b, a), unless(a, b)];
                self.claims.any(choices.into_iter().flatten().collect())
            }
            Condition::Less(less) => self.ensure_less(less, known, aim).or_else(|| {
                let [a, b] = less.halves()?;
                Some(
                    self.ensure_less(a, known, aim)?
                        .and(&self.ensure_less(b, known, aim)?),
                )
            }),
            Condition::Equal(a, b) => {
                let gap = self.difference(a, b);
                Some(
                    gap.needs
                        .and(&self.within(&gap.polynomial, [0, 0], known, aim)?),
                )
            }
            Condition::Unequal(a, b) => {
                // The two values differ if their exact difference is not 0 and is less than the modulus of their type.
                let (gap, most) = (self.difference(a, b), limits(a.bits()?, false)[1]);
                let mut above = |gap: Polynomial| {
                    Some(self.prove(&gap + -1, known, aim)?.and(&self.prove(
                        &-&gap + most,
                        known,
                        Aim::Fits,
                    )?))
                };
                let choices = [above(gap.polynomial.clone()), above(-&gap.polynomial)];
                match self.claims.any(choices.into_iter().flatten().collect()) {
                    Some(needs) => Some(gap.needs.and(&needs)),
                    None => {
                        let gap = self.signed_difference(a, b, known)?;
                        Some(
                            gap.needs
                                .and(&self.prove(&gap.polynomial + -1, known, aim)?),
                        )
                    }
                }
            }
            Condition::InRange(checked) => {
                let (range, result) = self.unlimited(checked, known)?;
                Some(
                    result
                        .needs
                        .and(&self.within(&result.polynomial, range, known, aim)?),
                )
            }
            // LLVM may have moved a comparison into the predecessors of a `phi`.
            Condition::Unknown => {
                let mut needs = Needs::default();
                for (choice, known) in self.ways_into(value)? {
                    needs.add(&self.ensure_within((choice, truth), &known, aim, depth / 2)?);
                }
                Some(needs)
            }
        }
    }

    fn ensure_less(
        &mut self,
        Less {
            a,
            b,
            margin,
            is_signed,
        }: Less,
        known: &[Rc<Fact>],
        aim: Aim,
    ) -> Option<Needs> {
        let (bits, high) = (a.bits()?, self.reading(b, is_signed, known));
        // If the form of `a` lies between the type's minimum and `b`, it has not wrapped, and so it equals `a`.
        let between = |ranges: &mut Self, low: &Form, high: &Form| {
            let above = ranges.prove(&low.polynomial + -limits(bits, is_signed)[0], known, aim)?;
            let below =
                ranges.prove(&(&high.polynomial - &low.polynomial) + -margin, known, aim)?;
            Some(above.and(&below).and(&low.needs).and(&high.needs))
        };
        let (low, mut unwrapped) = (self.form(a), self.form(b));
        let mut needs = between(self, &low, &high);
        // Likewise, if the form of `b` lies between `a` and the type's maximum, it equals `b`.
        if needs.is_none() && unwrapped.polynomial != high.polynomial {
            let room = &-&unwrapped.polynomial + limits(bits, is_signed)[1];
            needs = self.prove(room, known, Aim::Fits).and_then(|fits| {
                unwrapped.needs.add(&fits);
                between(self, &low, &unwrapped)
            });
        }
        needs.or_else(|| {
            let reading = self.reading(a, is_signed, known);
            (reading.polynomial != low.polynomial).then(|| between(self, &reading, &high))?
        })
    }
}
