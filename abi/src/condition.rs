//! The expressions that the launcher evaluates for a kernel's faster entries: each entry's conditions, and its
//! extra arguments.
//!
//! Every expression is a polynomial in a few [`Quantity`]s, such as a length or the size of a block. The arithmetic
//! is on integers and never wraps. The launcher computes in 64 bits, and may count a condition as false if something
//! in it overflows.

use alloc::vec::Vec;

use nanoserde::{DeBin, SerBin};

/// The most quantities that a kernel has.
pub const MOST_QUANTITIES: usize = 128;

/// A number that is the same for every thread of a launch. It may be computed from the quantities before it in the
/// list.
#[derive(Clone, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub enum Quantity {
    /// An unsigned number among the parameters. It saturates at 2⁶³ − 1.
    Field(Field),
    /// The size of the buffer that the parameter with this index points to, or 0 if it points to none.
    Bytes(usize),
    /// The threads of a block along an axis.
    Block(usize),
    /// The blocks of the grid along an axis.
    Grid(usize),
    /// The size of a block's dynamic shared memory.
    SharedBytes,
    /// An operator, and its two operands.
    Binary(Operator, Polynomial, Polynomial),
}

/// An integer field within a parameter of the entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub struct Field {
    /// The parameter's index.
    pub parameter: usize,
    /// The field's offset in the parameter, in bytes.
    pub offset: usize,
    /// The field's size in bytes: 1, 2, 4 or 8.
    pub bytes: usize,
}

/// An operator on two integers. Each is defined for all operands, because the kernel may evaluate it only under an
/// `if`, whereas the launcher always evaluates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub enum Operator {
    /// `a / b`, rounded down. A `b` below 1 counts as 1.
    Divide,
    /// The remainder of that division, from 0 to `b - 1`.
    Remainder,
    /// The smaller.
    Min,
    /// The larger.
    Max,
    /// `a & b`. A negative operand counts as 0.
    And,
    /// `a | b`. A negative operand counts as 0.
    Or,
    /// `a ^ b`. A negative operand counts as 0.
    Xor,
    /// `a` times 2 to the power of `b`, which is clamped to 0..=62.
    Shift,
    /// The least `s` for which 2 to the power of `s` is at least `a`.
    Log,
    /// The `m` for which `x / a` is `((x * m >> 32) + x) >> Log(a)`, for every `x` below 2³². This is the method of
    /// Granlund and Montgomery. `a` is clamped to 1..2³².
    Reciprocal,
}

/// A constant and some terms, added up.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, SerBin, DeBin)]
pub struct Polynomial {
    /// The constant.
    pub constant: i64,
    /// The terms.
    pub terms: Vec<Term>,
}

/// A constant times some quantities.
#[derive(Clone, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub struct Term {
    coefficient: i64,
    /// The index of each factor's quantity, padded with [`ONE`].
    factors: [u8; 8],
}

/// A quantity index whose value is always 1.
const ONE: u8 = MOST_QUANTITIES as u8;

impl Term {
    /// The product of `coefficient` and the quantities with these indices. Returns `None` for more than eight
    /// factors.
    pub fn new(coefficient: i64, quantities: impl IntoIterator<Item = u8>) -> Option<Self> {
        let mut factors = [ONE; 8];
        for (i, quantity) in quantities.into_iter().enumerate() {
            *factors.get_mut(i)? = quantity;
        }
        Some(Self {
            coefficient,
            factors,
        })
    }

    /// The constant factor.
    pub fn coefficient(&self) -> i64 {
        self.coefficient
    }

    /// The index of each other factor's quantity.
    pub fn factors(&self) -> impl Iterator<Item = u8> {
        self.factors.into_iter().filter(|&factor| factor != ONE)
    }
}

/// A condition on a launch.
#[derive(Clone, Debug, PartialEq, Eq, SerBin, DeBin)]
pub enum Condition {
    /// The polynomial is at least 0.
    NotNegative(Polynomial),
    /// The quantity with this index is at most this limit. Most conditions have this form.
    AtMost(u8, i64),
    /// All the conditions of one of these lists hold.
    Any(Vec<Vec<Condition>>),
}

impl Operator {
    /// Its result, unless that overflows.
    #[inline]
    pub fn apply(self, a: i64, b: i64) -> Option<i64> {
        let log = |a: i64| i64::BITS - (a.max(1) - 1).leading_zeros();
        let divisor = b.max(1);
        // Use shifts for powers of two, which most divisors are. A division takes as long as computing ten other
        // quantities.
        let is_power = divisor.cast_unsigned().is_power_of_two();
        Some(match self {
            Self::Divide if is_power => a >> divisor.trailing_zeros(),
            Self::Divide => a.div_euclid(divisor),
            Self::Remainder if is_power => a & (divisor - 1),
            Self::Remainder => a.rem_euclid(divisor),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::And => a.max(0) & b.max(0),
            Self::Or => a.max(0) | b.max(0),
            Self::Xor => a.max(0) ^ b.max(0),
            Self::Shift => a.checked_mul(1 << b.clamp(0, 62))?,
            Self::Log => log(a).into(),
            Self::Reciprocal => {
                let a = a.clamp(1, u32::MAX.into());
                (((1 << log(a)) - a) << 32) / a + 1
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reciprocal_divides_exactly() {
        let edges = (0..32).flat_map(|bits| [-1, 0, 1].map(|step| (1i64 << bits) + step));
        let numbers: Vec<_> =
            (edges.chain(0..200).chain([u32::MAX.into(), 3_000_000_019])).collect();
        for &divisor in numbers.iter().filter(|&&divisor| divisor > 0) {
            let [m, s] = [Operator::Reciprocal, Operator::Log].map(|it| it.apply(divisor, 0));
            let m = u32::try_from(m.unwrap()).unwrap();
            let last = i64::from(u32::MAX) / divisor * divisor;
            for x in numbers.iter().copied().chain([last - 1, last]) {
                let high = (x as u64 * u64::from(m)) >> 32;
                assert_eq!(
                    (high as i64 + x) >> s.unwrap(),
                    x / divisor,
                    "{x} / {divisor}"
                );
            }
        }
    }

    #[test]
    fn a_quotient_is_rounded_down() {
        for (a, b) in (-9..9).flat_map(|a| (1..9).map(move |b| (a, b))) {
            let [q, r] = [Operator::Divide, Operator::Remainder].map(|it| it.apply(a, b).unwrap());
            assert!(q * b + r == a && (0..b).contains(&r), "{a} / {b}");
        }
    }

    #[test]
    fn a_term_has_at_most_eight_factors() {
        let factors = [127, 0, 0, 3, 4, 5, 6, 7];
        assert!(Term::new(1, factors).unwrap().factors().eq(factors));
        assert_eq!(Term::new(1, [0; 9]), None);
    }
}
