//! Adds 32-bit instructions beside a kernel's 64-bit ones, without changing the result of any original.
//!
//! The low half of a sum, a product or a `select` depends only on the low halves of its operands. So a 64-bit value can
//! have a *twin* that computes its low 32 bits, and that needs no proof at all.

use std::collections::HashMap;

use crate::llvm::{Binary, Block, Builder, Checked, Integer, Opcode, Value};
use crate::passes::flow::sources;
use crate::passes::ranges::{Atom, Definition, Form, Polynomial, Ranges, limits};

pub struct Twins<'a> {
    pub ranges: Ranges<'a>,
    kernel: Value,
    low: HashMap<Value, Value>,
    without_constant: HashMap<Value, (Value, i64)>,
    counters: HashMap<Block, Value>,
}

impl<'a> Twins<'a> {
    pub fn new(ranges: Ranges<'a>, kernel: Value) -> Self {
        let (low, without_constant, counters) = Default::default();
        Self {
            ranges,
            kernel,
            low,
            without_constant,
            counters,
        }
    }

    pub fn after(&self, value: Value) -> Builder {
        self.ranges.module.after(value, self.kernel)
    }

    /// Records `low` as the twin of `value`. It must be available wherever `value` is.
    pub fn set_low(&mut self, value: Value, low: Value) {
        self.low.insert(value, low);
    }

    /// The low 32 bits of an integer of 32 or 64, or of an address.
    pub fn low(&mut self, value: Value) -> Value {
        if let Some(&known) = self.low.get(&value) {
            return known;
        }
        let (module, operand) = (self.ranges.module, |i| value.operand(i));
        let twin = match value.origin() {
            _ if value.integer_bits() == Some(32) => return value,
            Some(Integer::Resized | Integer::SignExtended)
                if operand(0).integer_bits().is_some_and(|bits| bits <= 32) =>
            {
                self.after(value).resize(
                    operand(0),
                    32,
                    matches!(value.origin(), Some(Integer::SignExtended)),
                )
            }
            Some(Integer::Binary(operation)) if keeps_low_bits(operation, operand(1)) => {
                let [a, b] = [0, 1].map(|i| self.low(operand(i)));
                module.before(value).binary(operation, a, b)
            }
            _ if let Some((
                Checked {
                    call, operation, ..
                },
                false,
            )) = value.part_of_checked() =>
            {
                let [a, b] = [0, 1].map(|i| self.low(call.operand(i)));
                module.before(value).binary(operation, a, b)
            }
            Some(Integer::Choice) => {
                let [yes, no] = [1, 2].map(|i| self.low(operand(i)));
                module.before(value).select(operand(0), yes, no)
            }
            _ if value.is_instruction()
                && !value.is_pointer()
                && matches!(value.opcode(), Opcode::Phi) =>
            {
                let twin = module.phi(value.block(), module.word(0));
                self.low.insert(value, twin);
                value
                    .choices()
                    .into_iter()
                    .for_each(|(choice, from)| twin.add_choice(self.low(choice), from));
                twin
            }
            _ => self.after(value).resize(value, 32, false),
        };
        *self.low.entry(value).or_insert(twin)
    }

    /// Splits the twin of `value` into a variable part and a constant, whose sum is the twin.
    pub fn without_constant(&mut self, value: Value) -> (Value, i64) {
        if let Some(&known) = self.without_constant.get(&value) {
            return known;
        }
        let split = self
            .split(value)
            .filter(|&(_, constant)| constant != 0)
            .unwrap_or_else(|| (self.low(value), 0));
        self.without_constant.insert(value, split);
        split
    }

    fn split(&mut self, value: Value) -> Option<(Value, i64)> {
        let (module, operand) = (self.ranges.module, |i| value.operand(i));
        let operation = match value.origin()? {
            Integer::Constant(number) => return Some((module.word(0), (number as i32).into())),
            Integer::Resized | Integer::SignExtended
                if operand(0).integer_bits() == Some(32) && value.integer_bits() == Some(64) =>
            {
                return Some(self.without_constant(operand(0)));
            }
            Integer::Binary(operation @ (Binary::Add | Binary::Sub)) => operation,
            Integer::Binary(operation @ (Binary::Mul | Binary::Shl))
                if operand(1)
                    .constant()
                    .is_some_and(|n| n < 32 || operation == Binary::Mul) =>
            {
                operation
            }
            _ => return None,
        };
        let ((a, x), (mut b, y)) = (
            self.without_constant(operand(0)),
            self.without_constant(operand(1)),
        );
        let constant = match operation {
            Binary::Add => x + y,
            Binary::Sub => x - y,
            _ => {
                b = self.low(operand(1));
                if operation == Binary::Mul {
                    x * y
                } else {
                    x << y
                }
            }
        };
        let rest = match b.constant() {
            _ if constant == 0 => return None,
            Some(0) if operation != Binary::Mul => a,
            _ => module.before(value).binary(operation, a, b),
        };
        Some((rest, (constant as i32).into()))
    }

    /// Emits code for the low `bits` of a polynomial at the end of `block`. Fails if one of its atoms is not available
    /// there.
    pub fn emit(&mut self, polynomial: &Polynomial, bits: u32, block: Block) -> Option<Value> {
        let (module, mut sum, mut terms) = (self.ranges.module, None, Vec::new());
        let mut rest = polynomial.clone();
        while let Some((value, form, sign)) = self.largest_part(&rest, bits, block) {
            self.ranges.rely(&form.needs);
            rest = &rest - &form.polynomial.times(&sign.into())?;
            let value = if bits == 32 {
                self.low(value)
            } else {
                module.before(block.terminator()).resize(value, bits, false)
            };
            terms.push((vec![value], sign));
        }
        for &(monomial, coefficient) in rest.terms() {
            terms.push((
                monomial
                    .atoms()
                    .map(|atom| self.atom(atom, bits, block))
                    .collect::<Option<_>>()?,
                coefficient,
            ));
        }
        terms.sort_by_key(|(factors, coefficient)| (factors.is_empty(), *coefficient < 0));
        for (factors, coefficient) in terms {
            let builder = module.before(block.terminator());
            let times = (coefficient.abs() != 1 || factors.is_empty())
                .then(|| module.integer(bits, coefficient.abs()));
            let product = factors
                .into_iter()
                .chain(times)
                .reduce(|a, b| builder.binary(Binary::Mul, a, b))?;
            sum = Some(match (sum, coefficient < 0) {
                (None, false) => product,
                (Some(sum), false) => builder.binary(Binary::Add, sum, product),
                (sum, true) => {
                    builder.binary(Binary::Sub, sum.unwrap_or(module.integer(bits, 0)), product)
                }
            });
        }
        Some(sum.map_or(module.integer(bits, 0), |sum| self.without_poison(sum)))
    }

    /// Makes `value` agree with its form for all operands. It reuses values of the kernel, which may be poison where
    /// their own uses are not reached. LLVM writes the `k + 1` under `if k % 2 == 0` as `k | 1`, for example, and may
    /// then hoist that above the test.
    fn without_poison(&self, mut value: Value) -> Value {
        let is_step = |it: Value| it.is_speculatable() || matches!(it.opcode(), Opcode::Phi);
        let steps = sources(vec![value], is_step);
        steps.iter().for_each(|it| it.allow_any_operands());
        for or in steps.into_iter().filter(|it| it.is_disjoint_or()) {
            let builder = self.ranges.module.before(or);
            let sum = builder.binary(Binary::Add, or.operand(0), or.operand(1));
            or.replace_uses_with(sum);
            if value == or {
                value = sum;
            }
        }
        value
    }

    /// The available value that can supply the most terms of `polynomial`. All the non-constant terms of its form,
    /// times the returned 1 or -1, must be terms of `polynomial`.
    fn largest_part(
        &mut self,
        polynomial: &Polynomial,
        bits: u32,
        block: Block,
    ) -> Option<(Value, Form, i128)> {
        /// Only the latest values are tried, so that the time stays linear.
        const MOST_TRIED: usize = 200;
        let mut best = (1, None);
        for value in self
            .ranges
            .formed
            .iter()
            .rev()
            .take(MOST_TRIED)
            .copied()
            .collect::<Vec<_>>()
        {
            if value.bits() < Some(bits) || value.is_constant() || !self.is_at_hand(value, block) {
                continue;
            }
            let form = self.ranges.form(value);
            let terms = form.polynomial.variable_terms();
            // Only an address can supply the offset of a choice among addresses, so its other terms may be left over.
            let is_offset =
                |atom| matches!(self.ranges.atoms[atom].definition, Definition::Elements(_));
            let has_offset =
                self.ranges.atoms.latest(&form.polynomial).filter(|&it| {
                    is_offset(it) && form.polynomial.split(it).0.as_constant().is_some()
                });
            let is_part = |sign: &i128| {
                let mut needed = terms
                    .iter()
                    .filter(|(monomial, _)| has_offset.is_none_or(|it| monomial.atoms().eq([it])));
                needed.all(|&(monomial, c)| polynomial.terms().contains(&(monomial, sign * c)))
            };
            let size = terms
                .iter()
                .map(|(monomial, c)| monomial.atoms().count() + usize::from(*c != 1))
                .sum();
            if let Some(sign) = [1, -1].into_iter().find(is_part).filter(|_| size > best.0) {
                best = (size, Some((value, form, sign)));
            }
        }
        best.1
    }

    /// Whether `value` can be used at the end of `block`. A value from inside another loop cannot: in LCSSA form it may
    /// be used only through a `phi` at that loop's exit.
    fn is_at_hand(&self, value: Value, block: Block) -> bool {
        let ranges = &self.ranges;
        !value.is_instruction()
            || ranges.dominators.dominates(value.block(), block)
                && ranges
                    .innermost(value.block())
                    .is_none_or(|around| ranges.is_in(&around, block.terminator()))
    }

    fn atom(&mut self, atom: Atom, bits: u32, block: Block) -> Option<Value> {
        let (ranges, end) = (&self.ranges, block.terminator());
        let [low, high] = ranges.atoms[atom].interval;
        let fits = |width, is_signed| {
            limits(width, is_signed)[0] <= low && high <= limits(width, is_signed)[1]
        };
        if let Definition::Passes(header) = ranges.atoms[atom].definition {
            let counter = self.counter(header, block)?;
            return Some(if bits == 32 {
                self.low(counter)
            } else {
                counter
            });
        }
        let is_whole = |value: &Value| {
            value
                .bits()
                .is_some_and(|width| width >= bits || fits(width, low < 0))
        };
        let mut value = ranges.atoms[atom]
            .values
            .iter()
            .copied()
            .find(|value| self.is_at_hand(*value, block) && is_whole(value))?;
        let is_low = value.bits() == Some(64) && (bits == 32 || fits(32, low < 0));
        // The caller may have reached this atom through another value, and so may not have relied on this one's needs.
        let form = self.ranges.form(value);
        self.ranges.rely(&form.needs);
        if is_low {
            value = self.low(value);
        }
        Some(self.ranges.module.before(end).resize(value, bits, low < 0))
    }

    /// A counter of the completed iterations of a loop that contains `block`.
    fn counter(&mut self, header: Block, block: Block) -> Option<Value> {
        let (module, each) = (self.ranges.module, self.ranges.innermost(header)?);
        self.ranges.is_in(&each, block.terminator()).then_some(())?;
        if let Some(&known) = self.counters.get(&header) {
            return Some(known);
        }
        let zero = module.integer(64, 0);
        let counter = module.phi(header, zero);
        let next =
            module
                .before(each.latch.terminator())
                .binary(Binary::Add, counter, zero.with_value(1));
        counter.add_choice(zero, each.before);
        counter.add_choice(next, each.latch);
        self.counters.insert(header, counter);
        Some(counter)
    }
}

fn keeps_low_bits(operation: Binary, second: Value) -> bool {
    use Binary::*;
    matches!(operation, Add | Sub | Mul | And | Or | Xor)
        || operation == Shl && second.constant().is_some_and(|count| count < 32)
}
