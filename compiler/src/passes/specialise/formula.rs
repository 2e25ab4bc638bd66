//! Turns a condition in a kernel into a [`Condition`] that the launcher can work out.
//!
//! A value of the IR has a width and wraps; a term is a whole number and does not. So each value has two terms.
//! The congruent one has the same low bits as the value, which is all that a sum or a product needs. The unsigned
//! one is the very value, and is the congruent one with a `Wrap` around it where that may differ.
//!
//! Each operation has its own arm below. For any other there is no term, and the check stays in the kernel.

use warpsmith_abi::condition::{Condition, Field, Operator, Term};

use super::ranges::Range;
use crate::llvm::{Binary, Integer, Value};

/// Each launch evaluates the terms, so a condition that takes more values of the IR is left in the kernel.
const MOST_VALUES: usize = 64;

pub struct Formula<'a> {
    kernel: Value,
    ranges: &'a [Range],
    values: usize,
    /// The indices so far. An interval forgets that two uses are the same number, and the condition would then fail
    /// in launches that are fine. So each index may come only once.
    indices: Vec<Value>,
}

/// A term with the same low bits as a value.
struct Congruent {
    term: Term,
    /// Whether it can be negative, or too large for the value's type.
    may_wrap: bool,
}

fn exact(term: Term) -> Congruent {
    Congruent {
        term,
        may_wrap: false,
    }
}

fn wrapping(term: Term) -> Congruent {
    Congruent {
        term,
        may_wrap: true,
    }
}

fn not(truth: Term) -> Term {
    truth.with(Operator::Equal, Term::Number(0))
}

/// The bytes that `value` is, if that is a parameter of the kernel or an element of one.
pub fn field(kernel: Value, value: Value) -> Option<Field> {
    let bytes = value
        .integer_bits()
        .filter(|bits| [8, 16, 32, 64].contains(bits))? as usize
        / 8;
    let (whole, element) = match value.origin() {
        Some(Integer::Element(array, i)) => (array, i as usize),
        _ => (value, 0),
    };
    Some(Field {
        parameter: kernel
            .parameters()
            .iter()
            .position(|&known| known == whole)?,
        offset: element * bytes,
        bytes,
    })
}

impl<'a> Formula<'a> {
    /// What holds only if `condition` is `wanted` in every thread, unless the launcher cannot tell.
    pub fn condition(
        kernel: Value,
        ranges: &'a [Range],
        condition: Value,
        wanted: bool,
    ) -> Option<Condition> {
        let mut formula = Self {
            kernel,
            ranges,
            values: 0,
            indices: Vec::new(),
        };
        let truth = formula.unsigned(condition)?;
        Some(Condition(if wanted { truth } else { not(truth) }))
    }

    /// The very value, from 0 to its type's greatest.
    fn unsigned(&mut self, value: Value) -> Option<Term> {
        if let Some(number) = value.constant() {
            return Some(Term::Number(number.into()));
        }
        Some(match self.congruent(value)? {
            Congruent {
                term,
                may_wrap: true,
            } => Term::Wrap(value.integer_bits()?, Box::new(term)),
            Congruent {
                term,
                may_wrap: false,
            } => term,
        })
    }

    fn congruent(&mut self, value: Value) -> Option<Congruent> {
        self.values += 1;
        let bits = value
            .integer_bits()
            .filter(|&bits| bits <= 64 && self.values <= MOST_VALUES)?;
        if let Some(range) = self.ranges.iter().find(|range| range.is_of(value)) {
            self.first_use(range.index)?;
            return self
                .uniform(Operator::Range, range.start, range.end)
                .map(exact);
        }
        if let Some(field) = field(self.kernel, value) {
            return Some(exact(Term::Field(field)));
        }
        let operand = |i| value.operand(i);
        match value.origin()? {
            Integer::Constant(number) => {
                // LLVM subtracts by adding a negative number.
                let signed = (number << (64 - bits)).cast_signed() >> (64 - bits);
                Some(Congruent {
                    term: Term::Number(signed.into()),
                    may_wrap: signed < 0,
                })
            }
            Integer::Element(..) => None,
            Integer::Resized => Some(Congruent {
                term: self.unsigned(operand(0))?,
                may_wrap: operand(0).integer_bits()? > bits,
            }),
            Integer::Call(name) => self.call(&name, value).map(exact),
            // This is how LLVM writes `&&` and `||`.
            Integer::Choice => match [1, 2].map(|i| operand(i).constant().filter(|_| bits == 1)) {
                [_, Some(0)] => self
                    .binary(Operator::Min, operand(0), operand(1))
                    .map(exact),
                [Some(1), _] => self
                    .binary(Operator::Max, operand(0), operand(2))
                    .map(exact),
                _ => None,
            },
            Integer::Binary(operation) => self.operation(operation, operand(0), operand(1), bits),
        }
    }

    /// `bits` is the width of the result.
    fn operation(&mut self, operation: Binary, a: Value, b: Value, bits: u32) -> Option<Congruent> {
        let mut in_ring = |operator| {
            Some(wrapping(
                self.congruent(a)?
                    .term
                    .with(operator, self.congruent(b)?.term),
            ))
        };
        let power = || {
            Some(Term::Number(
                1 << b.constant().filter(|&count| count < bits.into())?,
            ))
        };
        let term = match operation {
            Binary::Add => return in_ring(Operator::Add),
            Binary::Sub => return in_ring(Operator::Subtract),
            Binary::Mul => return in_ring(Operator::Multiply),
            Binary::Shl => {
                return Some(wrapping(
                    self.unsigned(a)?.with(Operator::Multiply, power()?),
                ));
            }
            Binary::LShr => self.unsigned(a)?.with(Operator::Divide, power()?),
            Binary::UDiv => self.binary(Operator::Divide, a, b)?,
            Binary::URem => self.binary(Operator::Remainder, a, b)?,
            Binary::And if bits == 1 => self.binary(Operator::Min, a, b)?,
            Binary::Or if bits == 1 => self.binary(Operator::Max, a, b)?,
            Binary::And => self.binary(Operator::And, a, b)?,
            // The evaluator has no interval for an `|` of an index, so the condition would never hold.
            Binary::Or => self.uniform(Operator::Or, a, b)?,
            Binary::Eq => self.binary(Operator::Equal, a, b)?,
            Binary::Ne => not(self.binary(Operator::Equal, a, b)?),
            Binary::Ult => self.binary(Operator::Less, a, b)?,
            Binary::Ugt => self.binary(Operator::Less, b, a)?,
            Binary::Ule => not(self.binary(Operator::Less, b, a)?),
            Binary::Uge => not(self.binary(Operator::Less, a, b)?),
        };
        Some(exact(term))
    }

    /// Of the two as unsigned numbers.
    fn binary(&mut self, operator: Operator, a: Value, b: Value) -> Option<Term> {
        let before = self.indices.len();
        let first = self.unsigned(a)?;
        // Each side of an `&&` is a question of its own.
        if a.integer_bits() == Some(1) {
            self.indices.truncate(before);
        }
        Some(first.with(operator, self.unsigned(b)?))
    }

    /// The same, if both are the same for every thread.
    fn uniform(&mut self, operator: Operator, a: Value, b: Value) -> Option<Term> {
        let before = self.indices.len();
        self.binary(operator, a, b)
            .filter(|_| self.indices.len() == before)
    }

    fn call(&mut self, name: &str, call: Value) -> Option<Term> {
        if let Some(register) = name.strip_prefix("llvm.nvvm.read.ptx.sreg.") {
            let (register, axis) = register.split_once('.')?;
            let axis = ["x", "y", "z"].iter().position(|known| *known == axis)?;
            let mut below = |extent| {
                self.first_use(call.callee()?)?;
                Some(Term::Number(0).with(Operator::Range, extent))
            };
            return match register {
                "ntid" => Some(Term::Block(axis)),
                "nctaid" => Some(Term::Grid(axis)),
                "tid" => below(Term::Block(axis)),
                "ctaid" => below(Term::Grid(axis)),
                _ => None,
            };
        }
        let mut of_operands = |operator| self.binary(operator, call.operand(0), call.operand(1));
        match name.rsplit_once('.')?.0 {
            "llvm.umin" => of_operands(Operator::Min),
            "llvm.umax" => of_operands(Operator::Max),
            "llvm.usub.sat" => {
                Some(of_operands(Operator::Subtract)?.with(Operator::Max, Term::Number(0)))
            }
            _ => None,
        }
    }

    fn first_use(&mut self, index: Value) -> Option<()> {
        (!self.indices.contains(&index)).then(|| self.indices.push(index))
    }
}
