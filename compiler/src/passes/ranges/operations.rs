//! The forms of arithmetic: sums, products, quotients, shifts, masks and intrinsics.

use std::rc::Rc;

use warpsmith_abi::condition::Operator;

use super::Ranges;
use super::atoms::{Definition, Fact, Facts, KNOWN};
use super::forms::{Form, limits};
use super::idioms::{expanded_remainder, rounded_up};
use super::polynomial::Polynomial;
use super::proof::Aim;
use crate::llvm::{Binary, Checked, Value};

impl Ranges<'_> {
    /// The exact result, without wrapping, of a call of an intrinsic such as `llvm.uadd.with.overflow`.
    pub(super) fn checked(
        &mut self,
        Checked {
            call, operation, ..
        }: Checked,
        mut read: impl FnMut(&mut Self, Value) -> Form,
    ) -> Option<Form> {
        call.operand(0).bits()?;
        let (a, b) = (read(self, call.operand(0)), read(self, call.operand(1)));
        a.combined(operation, &b)
    }

    pub(super) fn operation(
        &mut self,
        operation: Binary,
        value: Value,
        bits: u32,
        known: &[Rc<Fact>],
    ) -> Option<Form> {
        let [a, b] = [0, 1].map(|i| value.operand(i));
        let constant = b.signed_constant().map(i128::from);
        match operation {
            Binary::Sub if let Some(divisor) = expanded_remainder(a, b, Binary::UDiv) => {
                self.quotient(Operator::Remainder, a, divisor, false, known)
            }
            Binary::Sub
                if let Some(divisor) = expanded_remainder(a, b, Binary::SDiv)
                    && let Some(form) =
                        self.quotient(Operator::Remainder, a, divisor, true, known) =>
            {
                Some(form)
            }
            Binary::Add if let Some((dividend, divisor)) = rounded_up(value) => {
                let (x, y) = (
                    self.reading(dividend, false, known),
                    self.reading(divisor, false, known),
                );
                Some(x.with(
                    &y,
                    self.divide(
                        Operator::Divide,
                        &(&(&x.polynomial + &y.polynomial) + -1),
                        &y.polynomial,
                    ),
                ))
            }
            Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl => {
                let x = self.form_as_tested(a, known);
                let y = if operation == Binary::Shl {
                    self.power(b, bits, known)?
                } else {
                    self.form_as_tested(b, known)
                };
                x.combined(
                    if operation == Binary::Shl {
                        Binary::Mul
                    } else {
                        operation
                    },
                    &y,
                )
            }
            Binary::LShr | Binary::AShr => {
                let (x, y) = (
                    self.reading(a, operation == Binary::AShr, known),
                    self.power(b, bits, known)?,
                );
                Some(x.with(
                    &y,
                    self.divide(Operator::Divide, &x.polynomial, &y.polynomial),
                ))
            }
            Binary::UDiv | Binary::SDiv => {
                self.quotient(Operator::Divide, a, b, operation == Binary::SDiv, known)
            }
            Binary::URem | Binary::SRem => {
                self.quotient(Operator::Remainder, a, b, operation == Binary::SRem, known)
            }
            Binary::Xor if constant == Some(-1) => {
                let x = self.form(a);
                Some(x.with(&x, &-&x.polynomial + -1))
            }
            // LLVM writes `ones - x` as `x ^ ones`, where `ones` is a mask of low bits.
            Binary::Xor
                if let Some(ones) =
                    constant.filter(|&ones| ones > 0 && (ones + 1).count_ones() == 1)
                    && let x = self.form(a)
                    && let Some(needs) =
                        self.within(&x.polynomial, [0, ones], known, Aim::Certain) =>
            {
                Some(Form {
                    polynomial: &-&x.polynomial + ones,
                    needs: needs.and(&x.needs),
                })
            }
            Binary::And
                if let Some(mask) = constant
                    && let Some(form) = self.masked(a, mask, bits, known) =>
            {
                Some(form)
            }
            // LLVM writes `x % 32 - 32` as `x | -32`.
            Binary::Or
                if let Some(high @ ..-1) = constant
                    && let Some(low) = self.masked(a, !high, bits, known) =>
            {
                Some(low.with(&low, &low.polynomial + high))
            }
            Binary::And | Binary::Or | Binary::Xor => {
                let [x, y] = [a, b].map(|operand| {
                    // Bits are often meant to wrap, but a mask of `length - 1` is not.
                    let form = self.form(operand).polynomial;
                    let is_mask = operation == Binary::And
                        && self.atoms.rank(&form) == KNOWN
                        && (&form + 1).as_atom().is_some();
                    let aim = if is_mask { Aim::Exact } else { Aim::Certain };
                    self.reading_for(aim, operand, false, known)
                });
                let operator = match operation {
                    Binary::And => Operator::And,
                    Binary::Or => Operator::Or,
                    _ => Operator::Xor,
                };
                Some(x.with(
                    &y,
                    self.atoms.binary(operator, &x.polynomial, &y.polynomial),
                ))
            }
            _ => None,
        }
    }

    /// `value & mask`, if the mask is one run of bits.
    fn masked(&mut self, value: Value, mask: i128, bits: u32, known: &[Rc<Fact>]) -> Option<Form> {
        let mask = mask & ((1 << bits) - 1);
        let (low, high) = (
            1i128 << mask.trailing_zeros().min(bits),
            mask + (mask & -mask),
        );
        (high.count_ones() == 1).then_some(())?;
        let mut x = self.form(value);
        // The form agrees with the value in all the bits up to the top of the mask.
        match self.within(&x.polynomial, [0, high - 1], known, Aim::Certain) {
            Some(needs) => x.needs.add(&needs),
            None => {
                let (_, rest) = x.polynomial.divide(&high.into());
                x.polynomial = match self.atoms.interval(&rest)[0] {
                    0.. => self.divide(Operator::Remainder, &x.polynomial, &high.into()),
                    _ => Polynomial::atom(self.atoms.wrapped(&rest, high.ilog2(), 0)),
                };
            }
        }
        let whole = self.divide(Operator::Divide, &x.polynomial, &low.into());
        Some(x.with(&x, whole.times(&low.into())?))
    }

    /// 2 to the power of the count of a shift.
    fn power(&mut self, count: Value, bits: u32, known: &[Rc<Fact>]) -> Option<Form> {
        let mut count = self.reading_for(Aim::Certain, count, false, known);
        if let Some(n) = count.polynomial.as_constant() {
            return (n < bits.into()).then(|| count.with(&count, (1 << n).into()));
        }
        let aim = if self.is_hopeful() {
            Aim::Check
        } else {
            Aim::Certain
        };
        count.needs.add(&self.prove(
            &-&count.polynomial + i128::from(bits.min(63) - 1),
            known,
            aim,
        )?);
        Some(
            count.with(
                &count,
                self.atoms
                    .binary(Operator::Shift, &1.into(), &count.polynomial),
            ),
        )
    }

    /// `known`, plus the fact that `divisor` is not 0, which holds at any division. That fact shows that
    /// `(i + n - 1) % n` does not wrap.
    pub fn with_divisor(&mut self, divisor: Value, known: &[Rc<Fact>]) -> Facts {
        let Form { polynomial, needs } = self.reading(divisor, false, known);
        [known, &[self.atoms.fact(&polynomial + -1, needs)]].concat()
    }

    /// The form of a quotient or a remainder. Division by 0 is undefined, so the divisor is at least 1 wherever this
    /// has a value.
    fn quotient(
        &mut self,
        operator: Operator,
        a: Value,
        b: Value,
        is_signed: bool,
        known: &[Rc<Fact>],
    ) -> Option<Form> {
        // The dividend of a remainder is often a hash, which is meant to wrap, so do not ask the launcher to rule that
        // out.
        let aim = if operator == Operator::Divide || is_signed {
            Aim::Exact
        } else {
            Aim::Certain
        };
        let y = self.reading(b, is_signed, known);
        let mut needs = self.prove(y.polynomial.clone(), known, Aim::Exact)?;
        let known = &self.with_divisor(b, known);
        let x = self.reading_for(aim, a, is_signed, known);
        match self.prove(x.polynomial.clone(), known, Aim::Exact) {
            Some(more) => needs.add(&more),
            // The remainder of a negative number is that of its magnitude, negated.
            None if operator == Operator::Remainder => {
                let [plus, minus] = [x.polynomial.clone(), -&x.polynomial]
                    .map(|it| self.atoms.binary(Operator::Max, &it, &0.into()));
                let [plus, minus] =
                    [plus, minus].map(|it| self.atoms.binary(operator, &it, &y.polynomial));
                return Some(Form {
                    needs: needs.and(&x.needs).and(&y.needs),
                    polynomial: &plus - &minus,
                });
            }
            None => return None,
        }
        let form = x.with(&y, self.divide(operator, &x.polynomial, &y.polynomial));
        Some(Form {
            needs: needs.and(&form.needs),
            ..form
        })
    }

    /// The quotient or the remainder. The terms of `a` that are multiples of `b` need no atom.
    fn divide(&mut self, operator: Operator, a: &Polynomial, b: &Polynomial) -> Polynomial {
        let (quotient, rest) = a.divide(b);
        // With the quotient as an atom, a bound on `i - i % n` is a multiple of `n` too.
        if operator == Operator::Remainder
            && b.as_constant().is_none()
            && self.atoms.rank(b) == KNOWN
        {
            self.divide(Operator::Divide, a, b);
        }
        if self.atoms.interval(&rest)[0] < 0 {
            return self.atoms.binary(operator, a, b);
        }
        match (operator, self.atoms.interval(&(b - &rest))[0] > 0) {
            (Operator::Divide, true) => quotient,
            (Operator::Divide, false) => &quotient + &self.atoms.binary(operator, &rest, b),
            (_, true) => rest,
            (_, false) => self.atoms.binary(operator, &rest, b),
        }
    }

    pub(super) fn call(&mut self, name: &str, call: Value, known: &[Rc<Fact>]) -> Option<Form> {
        if let Some(register) = name.strip_prefix("llvm.nvvm.read.ptx.sreg.") {
            return self.register(register).map(Form::from);
        }
        if call.callee()?.inline_assembly().as_deref() == Some("mov.u32 ${0}, %dynamic_smem_size;")
        {
            // A block's shared memory has addresses of 24 bits.
            return Some(
                Polynomial::atom(self.atoms.add(Definition::SharedBytes, [0, 1 << 24], KNOWN))
                    .into(),
            );
        }
        let (name, _) = name.strip_prefix("llvm.")?.rsplit_once('.')?;
        if let "uadd.sat" | "sadd.sat" = name {
            let is_signed = name.starts_with('s');
            let sum = self.checked(
                Checked {
                    call,
                    operation: Binary::Add,
                    is_signed,
                },
                |ranges, it| ranges.reading(it, is_signed, known),
            )?;
            let range = limits(call.bits()?, is_signed);
            let fits = self.within(&sum.polynomial, range, known, Aim::Certain)?;
            return Some(Form {
                needs: sum.needs.and(&fits),
                ..sum
            });
        }
        let operator = match name {
            "umin" | "smin" => Operator::Min,
            "umax" | "smax" | "usub.sat" | "abs" => Operator::Max,
            _ => return None,
        };
        let x = self.reading(call.operand(0), !name.starts_with('u'), known);
        let y = if name == "abs" {
            x.clone()
        } else {
            self.reading(call.operand(1), !name.starts_with('u'), known)
        };
        let (a, b) = match name {
            "usub.sat" => (&x.polynomial - &y.polynomial, 0.into()),
            "abs" => (x.polynomial.clone(), -&x.polynomial),
            _ => (x.polynomial.clone(), y.polynomial.clone()),
        };
        let result = self.atoms.binary(operator, &a, &b);
        // The claim that `length - 1` does not wrap also keeps `i.min(length - 1)` from being negative.
        if name == "umin" && self.atoms.interval(&result)[0] < 0 {
            self.record(result.clone(), &[], Aim::Exact);
        }
        Some(x.with(&y, result))
    }
}
