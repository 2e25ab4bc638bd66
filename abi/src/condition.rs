//! The conditions under which a kernel's specialised entry may run, and their evaluator.
//!
//! A condition is an expression over a launch's parameters and shape. It may also speak of an index, which
//! stands for all its values at once. So the evaluator computes with intervals: each term gives the least and
//! the greatest value that it can have in any thread. A condition holds only if that interval is exactly
//! `[1, 1]`. Where no interval can be given, it does not hold, and the launch gets the general entry.

use alloc::boxed::Box;
use alloc::vec::Vec;

use nanoserde::{DeBin, SerBin};

/// A term that must be 1 in every thread.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, SerBin, DeBin)]
pub struct Condition(pub Term);

/// A whole number that depends on the launch. Nothing wraps unless a term says so.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, SerBin, DeBin)]
pub enum Term {
    /// A constant.
    Number(i128),
    /// An unsigned number among the parameters.
    Field(Field),
    /// The threads of a block along an axis.
    Block(usize),
    /// The blocks of the grid along an axis.
    Grid(usize),
    /// This many of a term's low bits.
    Wrap(u32, Box<Term>),
    /// An operator, and its two operands.
    Binary(Operator, Box<Term>, Box<Term>),
}

/// Some bytes of a parameter of the entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, SerBin, DeBin)]
pub struct Field {
    /// The parameter's index.
    pub parameter: usize,
    /// Where in it the bytes start.
    pub offset: usize,
    /// How many they are.
    pub bytes: usize,
}

/// An operator on two whole numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, SerBin, DeBin)]
pub enum Operator {
    /// An index: any number from the first operand up to, but not including, the second. Each operand must be
    /// the same in every thread.
    Range,
    /// `a + b`.
    Add,
    /// `a - b`.
    Subtract,
    /// `a * b`.
    Multiply,
    /// `a / b`, for operands that are not negative.
    Divide,
    /// `a % b`, likewise.
    Remainder,
    /// `a & b`, likewise.
    And,
    /// `a | b`, likewise, and only if each is the same in every thread.
    Or,
    /// The smaller.
    Min,
    /// The larger.
    Max,
    /// 1 if `a < b`, or else 0.
    Less,
    /// 1 if `a == b`, or else 0.
    Equal,
}

/// What a condition can ask about.
pub trait Launch {
    /// The threads of a block.
    fn block(&self) -> [u32; 3];
    /// The blocks of the grid.
    fn grid(&self) -> [u32; 3];
    /// The bytes of a field, if there is such a one.
    fn field(&self, field: Field) -> Option<&[u8]>;
}

/// The least and the greatest value.
type Interval = [i128; 2];

impl Condition {
    /// Whether it is sure to hold in every thread of the launch.
    pub fn holds(&self, launch: &impl Launch) -> bool {
        self.0.evaluate(launch) == Some([1, 1])
    }
}

impl Term {
    /// `self operator other`.
    pub fn with(self, operator: Operator, other: Self) -> Self {
        Self::Binary(operator, Box::new(self), Box::new(other))
    }

    fn evaluate(&self, launch: &impl Launch) -> Option<Interval> {
        let number = match self {
            Self::Number(number) => *number,
            Self::Field(field) => {
                let bytes = launch.field(*field)?.iter().rev();
                bytes.fold(0, |number, &byte| number << 8 | i128::from(byte))
            }
            Self::Block(axis) => (*launch.block().get(*axis)?).into(),
            Self::Grid(axis) => (*launch.grid().get(*axis)?).into(),
            Self::Wrap(bits, term) => return wrap(term.evaluate(launch)?, *bits),
            Self::Binary(operator, a, b) => {
                return combine(*operator, a.evaluate(launch)?, b.evaluate(launch)?);
            }
        };
        Some([number; 2])
    }
}

/// An interval that wraps in its middle is not one any more.
fn wrap([low, high]: Interval, bits: u32) -> Option<Interval> {
    (low >> bits == high >> bits).then(|| [low, high].map(|end| end & ((1 << bits) - 1)))
}

fn combine(operator: Operator, [a, b]: Interval, [c, d]: Interval) -> Option<Interval> {
    let is_exact = a == b && c == d;
    let is_unsigned = a >= 0 && c >= 0;
    match operator {
        Operator::Range => (is_exact && a < d).then(|| [a, d - 1]),
        Operator::Add => Some([a.checked_add(c)?, b.checked_add(d)?]),
        Operator::Subtract => Some([a.checked_sub(d)?, b.checked_sub(c)?]),
        Operator::Multiply if is_exact => Some([a.checked_mul(c)?; 2]),
        Operator::Multiply => {
            let corners = [
                a.checked_mul(c)?,
                a.checked_mul(d)?,
                b.checked_mul(c)?,
                b.checked_mul(d)?,
            ];
            Some([corners.into_iter().min()?, corners.into_iter().max()?])
        }
        Operator::Divide => (is_unsigned && c > 0).then(|| [a / d, b / c]),
        Operator::Remainder => (is_unsigned && c > 0).then(|| match is_exact {
            true => [a % c; 2],
            false => [0, b.min(d - 1)],
        }),
        Operator::And => is_unsigned.then(|| match is_exact {
            true => [a & c; 2],
            false => [0, b.min(d)],
        }),
        Operator::Or => (is_unsigned && is_exact).then_some([a | c; 2]),
        Operator::Min => Some([a.min(c), b.min(d)]),
        Operator::Max => Some([a.max(c), b.max(d)]),
        Operator::Less => Some([(b < c).into(), (a < d).into()]),
        Operator::Equal => Some([(is_exact && a == c).into(), (a <= d && c <= b).into()]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every interval within `low..=high`.
    fn intervals(low: i128, high: i128) -> impl Iterator<Item = Interval> + Clone {
        (low..=high).flat_map(move |a| (a..=high).map(move |b| [a, b]))
    }

    #[test]
    fn an_interval_holds_every_result() {
        use Operator::*;
        type Exact = fn(i128, i128) -> i128;
        let operations: [(Operator, Exact); 11] = [
            (Add, |x, y| x + y),
            (Subtract, |x, y| x - y),
            (Multiply, |x, y| x * y),
            (Min, i128::min),
            (Max, i128::max),
            (Less, |x, y| (x < y).into()),
            (Equal, |x, y| (x == y).into()),
            (Divide, |x, y| x / y),
            (Remainder, |x, y| x % y),
            (And, |x, y| x & y),
            (Or, |x, y| x | y),
        ];
        let pairs = intervals(-4, 7).flat_map(|a| intervals(-4, 7).map(move |b| (a, b)));
        for (operator, exact) in operations {
            for (first @ [a, b], second @ [c, d]) in pairs.clone() {
                let has_none = match operator {
                    Divide | Remainder => a < 0 || c <= 0,
                    And => a < 0 || c < 0,
                    Or => a < 0 || c < 0 || (a, c) != (b, d),
                    _ => false,
                };
                let result = combine(operator, first, second);
                assert_eq!(
                    result.is_none(),
                    has_none,
                    "{operator:?} of {first:?} and {second:?}"
                );
                let Some([low, high]) = result else { continue };
                for (x, y) in (a..=b).flat_map(|x| (c..=d).map(move |y| (x, y))) {
                    assert!(
                        (low..=high).contains(&exact(x, y)),
                        "{operator:?} of {x} and {y}"
                    );
                }
            }
        }
    }

    #[test]
    fn an_interval_wraps_whole_or_not_at_all() {
        assert_eq!(wrap([3, 255], 8), Some([3, 255]));
        assert_eq!(wrap([-2, -1], 8), Some([254, 255]));
        assert_eq!(wrap([-1, 3], 8), None);
        assert_eq!(wrap([255, 256], 8), None);
    }
}
