//! The conditions under which a kernel's specialised entry may run.
//!
//! The compiler writes each as steps in postfix order. They compute with ranges, so that one pass speaks
//! for all the threads of a launch. Where a range cannot be given, the condition does not hold.

use warpsmith_ptx::Parameter;

use crate::host::backend::config::Shape;

/// The deepest stack that a condition may need.
const DEPTH: usize = 16;

/// A step, which takes its operands from a stack and leaves its result there. Truth is 1.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names of operators say it")]
pub enum Step {
    /// Takes no operand, like the next three.
    Number(i128),
    /// A parameter's index, an offset in it, and the bytes of an unsigned number there.
    Parameter(usize, usize, usize),
    /// The threads of a block along an axis.
    Block(usize),
    /// The blocks along an axis.
    Grid(usize),
    /// The low bits of one operand.
    Wrap(u32),
    /// Any number from the first operand up to, but not including, the second. Each is one number.
    Range,
    Add,
    Subtract,
    Multiply,
    /// This and the next three are only for operands that are not negative.
    Divide,
    Remainder,
    And,
    Or,
    Min,
    Max,
    Less,
    Equal,
}

/// All that must hold.
pub type Conditions = &'static [&'static [Step]];

/// The least and the greatest value.
type Bounds = [i128; 2];

/// What a condition can ask about.
pub struct Launch<'a> {
    pub shape: Shape,
    pub parameters: &'a [Parameter],
    pub bytes: &'a [u8],
}

impl Launch<'_> {
    pub fn meets(&self, condition: &[Step]) -> bool {
        self.evaluate(condition) == Some([1, 1])
    }

    fn evaluate(&self, steps: &[Step]) -> Option<Bounds> {
        let (mut stack, mut len) = ([[0; 2]; DEPTH], 0usize);
        for &step in steps {
            let mut pop = || {
                len = len.checked_sub(1)?;
                Some(stack[len])
            };
            let result = match step {
                Step::Number(number) => [number; 2],
                Step::Parameter(index, offset, size) => [self.parameter(index, offset, size)?; 2],
                Step::Block(axis) => [self.shape.block[axis].into(); 2],
                Step::Grid(axis) => [self.shape.grid[axis].into(); 2],
                Step::Wrap(bits) => wrap(pop()?, bits)?,
                _ => {
                    let second = pop()?;
                    combine(step, pop()?, second)?
                }
            };
            *stack.get_mut(len)? = result;
            len += 1;
        }
        (len == 1).then_some(stack[0])
    }

    fn parameter(&self, index: usize, offset: usize, size: usize) -> Option<i128> {
        let start = self.parameters.get(index)?.offset + offset;
        let bytes = self.bytes.get(start..start + size)?;
        Some((bytes.iter().rev()).fold(0, |number, &byte| number << 8 | i128::from(byte)))
    }
}

/// A range that wraps in its middle is not one any more.
fn wrap([low, high]: Bounds, bits: u32) -> Option<Bounds> {
    (low >> bits == high >> bits).then(|| [low, high].map(|end| end & ((1 << bits) - 1)))
}

fn combine(step: Step, [a, b]: Bounds, [c, d]: Bounds) -> Option<Bounds> {
    let is_exact = a == b && c == d;
    Some(match step {
        Step::Range if is_exact && a < d => [a, d - 1],
        Step::Add => [a.checked_add(c)?, b.checked_add(d)?],
        Step::Subtract => [a.checked_sub(d)?, b.checked_sub(c)?],
        Step::Multiply if is_exact => [a.checked_mul(c)?; 2],
        Step::Multiply => {
            let corners = [
                a.checked_mul(c)?,
                a.checked_mul(d)?,
                b.checked_mul(c)?,
                b.checked_mul(d)?,
            ];
            [corners.into_iter().min()?, corners.into_iter().max()?]
        }
        Step::Divide if c > 0 => [a / d, b / c],
        Step::Remainder if c > 0 && is_exact => [a % c; 2],
        Step::Remainder if c > 0 => [0, b.min(d - 1)],
        Step::And if is_exact => [a & c; 2],
        Step::And => [0, b.min(d)],
        Step::Or if is_exact => [a | c; 2],
        Step::Min => [a.min(c), b.min(d)],
        Step::Max => [a.max(c), b.max(d)],
        Step::Less => [(b < c).into(), (a < d).into()],
        Step::Equal => [(is_exact && a == c).into(), (a <= d && c <= b).into()],
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every range within `low..=high`.
    fn ranges(low: i128, high: i128) -> impl Iterator<Item = Bounds> + Clone {
        (low..=high).flat_map(move |a| (a..=high).map(move |b| [a, b]))
    }

    #[test]
    fn a_range_holds_every_result() {
        type Exact = fn(i128, i128) -> i128;
        let operations: [(Step, i128, Exact); 11] = [
            (Step::Add, -4, |x, y| x + y),
            (Step::Subtract, -4, |x, y| x - y),
            (Step::Multiply, -4, |x, y| x * y),
            (Step::Min, -4, i128::min),
            (Step::Max, -4, i128::max),
            (Step::Less, -4, |x, y| (x < y).into()),
            (Step::Equal, -4, |x, y| (x == y).into()),
            (Step::Divide, 0, |x, y| x / y),
            (Step::Remainder, 0, |x, y| x % y),
            (Step::And, 0, |x, y| x & y),
            (Step::Or, 0, |x, y| x | y),
        ];
        for (step, least, exact) in operations {
            for (first, second) in
                ranges(least, 7).flat_map(|a| ranges(least, 7).map(move |b| (a, b)))
            {
                let Some([low, high]) = combine(step, first, second) else {
                    let by_zero = matches!(step, Step::Divide | Step::Remainder) && second[0] == 0;
                    assert!(
                        by_zero
                            || matches!(step, Step::Or)
                                && (first[0], second[0]) != (first[1], second[1])
                    );
                    continue;
                };
                for (x, y) in
                    (first[0]..=first[1]).flat_map(|x| (second[0]..=second[1]).map(move |y| (x, y)))
                {
                    assert!(
                        (low..=high).contains(&exact(x, y)),
                        "{step:?} of {x} and {y}"
                    );
                }
            }
        }
    }

    #[test]
    fn a_range_wraps_whole_or_not_at_all() {
        assert_eq!(wrap([3, 255], 8), Some([3, 255]));
        assert_eq!(wrap([-2, -1], 8), Some([254, 255]));
        assert_eq!(wrap([-1, 3], 8), None);
        assert_eq!(wrap([255, 256], 8), None);
    }
}
