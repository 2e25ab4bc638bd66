//! Does 64-bit index arithmetic in 32 bits, because a GPU takes two or more instructions for each 64-bit operation.
//!
//! The low 32 bits of a sum or a product can be computed with no proof; see `twins`. A proof is needed only at a *use*
//! that depends on the high bits: a comparison, a quotient or an address. If the operands of such a use are proved to
//! fit in 32 bits, the use is redone on their twins, and the 64-bit values become dead. Nothing is replaced until
//! everything has been decided, so the analysis always sees the original kernel.

use warpsmith_abi::condition::Operator;

use super::arguments::Launcher;
use super::twins::Twins;
use crate::llvm::{Binary, Builder, Integer, Opcode, Value};
use crate::passes::ranges::idioms::operands_of;
use crate::passes::ranges::{Aim, KNOWN, Needs, limits};

pub struct Narrowing<'a, 'b> {
    pub twins: &'b mut Twins<'a>,
    pub launcher: Launcher<'b>,
}

impl Narrowing<'_, '_> {
    /// The 32-bit replacement for an instruction, if it can have one.
    pub fn narrowed(&mut self, value: Value) -> Option<Value> {
        use Binary::*;
        let (module, operand) = (self.twins.ranges.module, |i| value.operand(i));
        let is_wide = |value: Value| value.integer_bits() == Some(64);
        if let Some((_, true)) = value.part_of_checked() {
            return self.answer(value, false);
        }
        let (result, is_signed) = match (value.origin(), value.opcode()) {
            (Some(Integer::Binary(operation @ (UDiv | URem | SDiv | SRem))), _) => {
                return self.division(operation, value);
            }
            (Some(Integer::Binary(predicate)), Opcode::Compare) if is_wide(operand(0)) => {
                let simpler = (self.decided(value)).or_else(|| self.without_sum(predicate, value));
                if simpler.is_some() {
                    return simpler;
                }
                // Sign extension preserves unsigned order too, so either kind of fit will do for an unsigned
                // comparison.
                let signs: &[_] = if matches!(predicate, Slt | Sle | Sgt | Sge) {
                    &[true]
                } else {
                    &[false, true]
                };
                let [a, b] = match self.fitting([operand(0), operand(1)], value, signs) {
                    Some((both, _)) => both,
                    None if signs.len() == 2 => self.index_and_size(value)?,
                    None => return None,
                };
                return Some(module.before(value).binary(predicate, a, b));
            }
            (Some(Integer::Resized), Opcode::Truncate)
                if is_wide(operand(0)) && value.integer_bits() <= Some(32) =>
            {
                let low = self.twins.low(operand(0));
                return Some(
                    module
                        .before(value)
                        .resize(low, value.integer_bits()?, false),
                );
            }
            (_, Opcode::UnsignedToFloat | Opcode::SignedToFloat) if is_wide(operand(0)) => {
                let ([low], _) = self.fitting(
                    [operand(0)],
                    value,
                    &[matches!(value.opcode(), Opcode::SignedToFloat)],
                )?;
                let copy = module.before(value).copy(value, |_| low);
                // The twin's top bit may be set, so it cannot be marked as non-negative.
                copy.allow_any_operands();
                return Some(copy);
            }
            _ if !is_wide(value) => return None,
            (Some(Integer::Binary(shift @ (LShr | AShr))), _) => {
                let [count] = self.fitting_in([operand(1)], value, [0, 31])?;
                let ([low], is_signed) = self.fitting([operand(0)], value, &[shift == AShr])?;
                (module.before(value).binary(shift, low, count), is_signed)
            }
            (Some(Integer::Call(name)), _) => self.intrinsic(name.strip_suffix(".i64")?, value)?,
            // A 64-bit product still takes only one instruction if its factors fit in 32 bits.
            (Some(Integer::Binary(Mul)), _) => {
                let (low, is_signed) =
                    self.fitting([operand(0), operand(1)], value, &[false, true])?;
                let builder = module.before(value);
                let [a, b] = low.map(|low| builder.resize(low, 64, is_signed));
                return Some(builder.binary(Mul, a, b));
            }
            // Narrow a `phi` itself. Otherwise a single 64-bit use would keep a second copy of a loop's variable alive.
            (_, Opcode::Phi) => {
                let ([low], is_signed) = self.fitting([value], value, &[false, true])?;
                (low, is_signed)
            }
            _ => return None,
        };
        self.twins.set_low(value, result);
        Some(self.twins.after(value).resize(result, 64, is_signed))
    }

    /// The result of a comparison with a constant, if it is always the same. Many such tests only ask whether a number
    /// is negative or huge.
    fn decided(&mut self, test: Value) -> Option<Value> {
        let constant = test.operand(1).signed_constant()?;
        (!(1..=i32::MAX.into()).contains(&constant)).then_some(())?;
        self.answer(test, true).or_else(|| self.answer(test, false))
    }

    /// `truth` as a constant, if `test` always has that value.
    fn answer(&mut self, test: Value, truth: bool) -> Option<Value> {
        let ranges = &mut self.twins.ranges;
        let needs = ranges.ensure(test, truth, &ranges.known_at(test), Aim::Fits)?;
        ranges.rely(&needs);
        Some(test.with_value(truth.into()))
    }

    /// The check of `x[i + 1]` as a comparison of `i` with a number from the launcher. The address needs no sum either.
    fn without_sum(&mut self, predicate: Binary, test: Value) -> Option<Value> {
        use Binary::*;
        let [sum, size] = match predicate {
            Ult | Uge => [0, 1],
            Ugt | Ule => [1, 0],
            _ => return None,
        };
        let ([index, added], ranges) =
            (operands_of(test.operand(sum), Add)?, &mut self.twins.ranges);
        let (added, length) = (
            added.constant().filter(|&it| it < 1 << 16)?,
            ranges.form(test.operand(size)),
        );
        let is_checked = ranges.flow.check(test.block())?.0 == test;
        (is_checked && ranges.atoms.rank(&length.polynomial) == KNOWN).then_some(())?;
        let [index, _] = self.fitting_in([index, test.operand(size)], test, limits(32, false))?;
        let (ranges, mut operands) = (&mut self.twins.ranges, [index; 2]);
        let rest = &length.polynomial + -i128::from(added);
        let rest = ranges.atoms.binary(Operator::Max, &rest, &0.into());
        let builder = ranges.module.before(test);
        operands[size as usize] = self.launcher.argument(ranges, &builder, &rest)?;
        Some(builder.binary(predicate, operands[0], operands[1]))
    }

    /// The twins for an unsigned comparison of a size with a number that may be negative, or may take all 32 bits. In
    /// both cases that number is above the size in either width.
    fn index_and_size(&mut self, test: Value) -> Option<[Value; 2]> {
        let [a, b] = [0, 1].map(|i| test.operand(i));
        let mut low = |index, size| {
            let [index] = self.fitting_in([index], test, [i32::MIN.into(), u32::MAX.into()])?;
            let [size] = self.fitting_in([size], test, [0, i32::MAX.into()])?;
            Some([index, size])
        };
        low(a, b).or_else(|| low(b, a).map(|[b, a]| [a, b]))
    }

    fn intrinsic(&mut self, name: &str, call: Value) -> Option<(Value, bool)> {
        let (builder, operands) = (self.twins.ranges.module.before(call), || {
            [0, 1].map(|i| call.operand(i))
        });
        let (arguments, is_signed) = match name {
            // A saturating sum that fits has not saturated.
            "llvm.uadd.sat" | "llvm.sadd.sat" => {
                let ([_], is_signed) = self.fitting([call], call, &[false, true])?;
                let [a, b] = operands().map(|it| self.twins.low(it));
                return Some((builder.binary(Binary::Add, a, b), is_signed));
            }
            "llvm.umin" if let Some(lesser) = self.lesser(call) => return Some((lesser, false)),
            "llvm.umin" | "llvm.umax" => (self.fitting(operands(), call, &[false, true]))
                .or_else(|| Some((self.fitting_as_read(operands(), call)?, false)))?,
            "llvm.smin" | "llvm.smax"
                if let Some(both) = self.fitting(operands(), call, &[true]) =>
            {
                both
            }
            "llvm.smax" => return Some((self.clamped_sum(call)?, false)),
            "llvm.usub.sat" => match self.fitting_in(operands(), call, [0, i32::MAX.into()]) {
                // This form folds the subtraction into a sum that comes before it.
                Some([a, b]) => {
                    let difference = builder.binary(Binary::Sub, a, b);
                    return Some((
                        builder.intrinsic("llvm.smax", &[a], &[difference, a.with_value(0)]),
                        false,
                    ));
                }
                None => self.fitting(operands(), call, &[false])?,
            },
            "llvm.abs" => {
                let ([a], _) = self.fitting([call.operand(0)], call, &[true])?;
                return Some((
                    builder.intrinsic(name, &[a], &[a, call.operand(1).with_value(0)]),
                    false,
                ));
            }
            _ => return None,
        };
        Some((
            builder.intrinsic(name, &[arguments[0]], &arguments),
            is_signed,
        ))
    }

    /// The twin of a `umin`'s first operand, if that is never the greater, as when a position is clamped to its own grid.
    fn lesser(&mut self, call: Value) -> Option<Value> {
        let ranges = &mut self.twins.ranges;
        let known = ranges.known_at(call);
        let [a, b] = [0, 1].map(|i| ranges.reading(call.operand(i), false, &known));
        let needs = ranges.prove(&b.polynomial - &a.polynomial, &known, Aim::Certain)?;
        let ([low], _) = self.fitting([call.operand(0)], call, &[false])?;
        self.twins.ranges.rely(&needs.and(&a.needs).and(&b.needs));
        Some(low)
    }

    /// `max(position + step, 0)`, where the sum takes 33 bits because the step may be any `i32`. It equals
    /// `position + max(step, -position)`.
    fn clamped_sum(&mut self, call: Value) -> Option<Value> {
        let sum = call.operand(0);
        let [a, b] =
            operands_of(sum, Binary::Add).filter(|_| call.operand(1).constant() == Some(0))?;
        let ([position], [step]) = [[a, b], [b, a]].into_iter().find_map(|[position, step]| {
            let position = self.fitting_in([position], call, [0, i32::MAX.into()])?;
            Some((position, self.fitting([step], call, &[true])?.0))
        })?;
        let builder = self.twins.ranges.module.before(call);
        let least = builder.binary(Binary::Sub, position.zero(), position);
        let step = builder.intrinsic("llvm.smax", &[step], &[step, least]);
        Some(builder.binary(Binary::Add, position, step))
    }

    /// Narrows a division of non-negative numbers that fit. If the launcher knows the divisor, the division becomes a
    /// multiplication by a reciprocal.
    fn division(&mut self, operation: Binary, value: Value) -> Option<Value> {
        let bits = value
            .integer_bits()
            .filter(|bits| [32, 64].contains(bits))?;
        let (operands, builder) = (
            [0, 1].map(|i| value.operand(i)),
            self.twins.ranges.module.before(value),
        );
        let (is_signed, is_remainder) = (
            matches!(operation, Binary::SDiv | Binary::SRem),
            matches!(operation, Binary::URem | Binary::SRem),
        );
        let small = self.fitting_in(operands, value, [0, i32::MAX.into()]);
        let [a, b] = match small {
            Some(small) => small,
            None if bits == 32 && !is_signed => operands,
            None if bits == 32 => return None,
            None => self.fitting(operands, value, &[false])?.0,
        };
        let result = match self.by_reciprocal(&builder, value, a, small.is_some()) {
            Some(quotient) if is_remainder => {
                builder.binary(Binary::Sub, a, builder.binary(Binary::Mul, quotient, b))
            }
            Some(quotient) => quotient,
            None => builder.binary(
                if is_remainder {
                    Binary::URem
                } else {
                    Binary::UDiv
                },
                a,
                b,
            ),
        };
        self.twins.set_low(value, result);
        Some(builder.resize(result, bits, false))
    }

    /// `dividend` divided by the divisor of `division`, using a reciprocal from the launcher. `is_small` says that both
    /// are below 2^31.
    fn by_reciprocal(
        &mut self,
        builder: &Builder,
        division: Value,
        dividend: Value,
        is_small: bool,
    ) -> Option<Value> {
        let ranges = &mut self.twins.ranges;
        let known = ranges.known_at(division);
        let (of_dividend, divisor) = (
            ranges.form(division.operand(0)),
            ranges.reading(division.operand(1), false, &known),
        );
        let is_launchers = |polynomial| ranges.atoms.rank(polynomial) == KNOWN;
        (!division.operand(1).is_constant()
            && is_launchers(&divisor.polynomial)
            && !is_launchers(&of_dividend.polynomial))
        .then_some(())?;
        let [factor, shift] = [Operator::Reciprocal, Operator::Log].map(|operator| {
            let wanted = ranges
                .atoms
                .binary(operator, &divisor.polynomial, &0.into());
            self.launcher.argument(ranges, builder, &wanted)
        });
        let (factor, shift) = (factor?, shift?);
        ranges.rely(&divisor.needs);
        let wide = |value| builder.resize(value, 64, false);
        let product = builder.binary(Binary::Mul, wide(dividend), wide(factor));
        let high = builder.binary(Binary::LShr, product, product.with_value(32));
        let [high, dividend, shift] = [high, dividend, shift]
            .map(|it| builder.resize(it, if is_small { 32 } else { 64 }, false));
        let quotient = builder.binary(
            Binary::LShr,
            builder.binary(Binary::Add, high, dividend),
            shift,
        );
        Some(builder.resize(quotient, 32, false))
    }

    /// The twins of `values`, if at `user` they all fit in 32 bits with one of the signednesses in `signs`. Also
    /// returns that signedness.
    fn fitting<const N: usize>(
        &mut self,
        values: [Value; N],
        user: Value,
        signs: &[bool],
    ) -> Option<([Value; N], bool)> {
        signs.iter().find_map(|&is_signed| {
            Some((
                self.fitting_in(values, user, limits(32, is_signed))?,
                is_signed,
            ))
        })
    }

    /// The twins of `values`, if they fit as unsigned numbers once the launcher has ruled out that they wrap, as
    /// `length - 1` would for a length of 0.
    fn fitting_as_read(&mut self, values: [Value; 2], user: Value) -> Option<[Value; 2]> {
        let ranges = &mut self.twins.ranges;
        let (mut needs, known) = (Needs::default(), ranges.known_at(user));
        for value in values {
            let number = ranges.reading(value, false, &known);
            let room = &-&number.polynomial + i128::from(u32::MAX);
            needs.add(&number.needs.and(&ranges.prove(room, &known, Aim::Fits)?));
        }
        ranges.rely(&needs);
        Some(values.map(|value| self.twins.low(value)))
    }

    fn fitting_in<const N: usize>(
        &mut self,
        values: [Value; N],
        user: Value,
        range: [i128; 2],
    ) -> Option<[Value; N]> {
        let ranges = &mut self.twins.ranges;
        let (mut needs, mut known) = (Needs::default(), ranges.known_at(user));
        if let Opcode::UnsignedDivision | Opcode::SignedDivision = user.opcode() {
            known = ranges.with_divisor(user.operand(1), &known).into();
        }
        for value in values {
            let form = ranges.form(value);
            needs.add(&form.needs.and(&ranges.within(
                &form.polynomial,
                range,
                &known,
                Aim::Fits,
            )?));
        }
        ranges.rely(&needs);
        Some(values.map(|value| self.twins.low(value)))
    }
}
