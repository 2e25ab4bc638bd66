//! Atoms, the unknowns of the polynomials: what each stands for, and what is true of it wherever it has a value.
//!
//! Each atom has a *rank*, which says when its value becomes known: in the launcher, at the start of a thread, or in
//! some block. The *latest* atom of a polynomial is the one with the highest rank.

use std::collections::HashMap;
use std::ops::Index;
use std::rc::Rc;

use warpsmith_abi::condition::{Field, Operator};

use super::claims::Needs;
use super::polynomial::{Atom, Polynomial};
use crate::llvm::{Block, Value};

/// The least and the greatest value. An end at [`INFINITE`] or beyond is no bound.
pub type Interval = [i128; 2];
const INFINITE: i128 = 1 << 120;

/// The most that a size may be. It is a little below 2^31, so that a size plus a small constant still fits an `i32`.
pub const LARGEST_SIZE: i128 = (1 << 31) - (1 << 16);

/// The rank of the values that the launcher knows.
pub const KNOWN: usize = 0;
/// The rank of the other values that are fixed when a thread starts. A value that a block computes has this rank, plus
/// one, plus the block's index in reverse postorder.
pub const AT_START: usize = 1;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Definition {
    Field(Field),
    /// The size of the buffer that this parameter points to.
    Bytes(usize),
    /// The threads of a block along an axis.
    BlockShape(usize),
    GridShape(usize),
    /// The size of a block's dynamic shared memory.
    SharedBytes,
    /// The thread's position in its block along an axis.
    Thread(usize),
    Block(usize),
    Binary(Operator, Polynomial, Polynomial),
    /// A polynomial wrapped to `bits` bits, as a number that is at least `least`.
    Wrapped {
        of: Polynomial,
        bits: u32,
        least: i128,
    },
    /// An unconstrained number. To find an upper bound on a value, the prover asks what would make this at least that
    /// value.
    Limit,
    /// The number of completed iterations of the loop with this header.
    Passes(Block),
    /// For a `phi` or `select` of addresses: the offset, in elements, from the part that all its choices share.
    Elements(Value),
    /// A value about which nothing is known but its bits.
    Opaque(Value),
}

/// A polynomial that is at least 0, provided that some claims hold.
pub struct Fact {
    pub polynomial: Polynomial,
    pub needs: Needs,
    pub latest: Option<Atom>,
}

pub type Facts = Vec<Rc<Fact>>;

/// One of the values that an atom may have, and what is then true.
#[derive(Clone)]
pub struct Case {
    pub value: Polynomial,
    pub facts: Facts,
}

pub struct Unknown {
    pub definition: Definition,
    pub interval: Interval,
    /// When the value becomes known. An atom's definition never uses an atom of a higher rank.
    pub rank: usize,
    pub facts: Facts,
    /// If this is not empty, the atom has the value of one of these cases.
    pub cases: Vec<Case>,
    /// The IR values that equal this atom in their low bits, given the needs of their forms.
    pub values: Vec<Value>,
}

#[derive(Default)]
pub struct Atoms {
    all: Vec<Unknown>,
    numbers: HashMap<Definition, Atom>,
}

impl Index<Atom> for Atoms {
    type Output = Unknown;

    fn index(&self, atom: Atom) -> &Unknown {
        &self.all[usize::from(atom) - 1]
    }
}

impl Atoms {
    pub fn get_mut(&mut self, atom: Atom) -> &mut Unknown {
        &mut self.all[usize::from(atom) - 1]
    }

    pub fn find(&self, definition: &Definition) -> Option<Atom> {
        self.numbers.get(definition).copied()
    }

    /// The atom with this definition, which is added if it is new.
    pub fn add(&mut self, definition: Definition, interval: Interval, rank: usize) -> Atom {
        *self
            .numbers
            .entry(definition)
            .or_insert_with_key(|definition| {
                let (definition, facts, cases, values) =
                    (definition.clone(), Vec::new(), Vec::new(), Vec::new());
                self.all.push(Unknown {
                    definition,
                    interval,
                    rank,
                    facts,
                    cases,
                    values,
                });
                Atom::try_from(self.all.len())
                    .expect("`Ranges::of` refuses a kernel that is this long")
            })
    }

    /// The polynomial's atom with the highest rank. None of its other atoms is defined in terms of that one.
    pub fn latest(&self, polynomial: &Polynomial) -> Option<Atom> {
        let mut latest = (0, 0);
        for atom in polynomial.atoms() {
            let order = (self[atom].rank, atom);
            if order.0 > latest.0 || order.0 == latest.0 && order.1 > latest.1 {
                latest = order;
            }
        }
        (latest.1 != 0).then_some(latest.1)
    }

    pub fn rank(&self, polynomial: &Polynomial) -> usize {
        self.latest(polynomial)
            .map_or(KNOWN, |atom| self[atom].rank)
    }

    pub fn interval(&self, polynomial: &Polynomial) -> Interval {
        let (mut low, mut high) = (0, 0);
        for &(monomial, coefficient) in polynomial.terms() {
            let mut term = [coefficient; 2];
            for atom in monomial.atoms() {
                term = product(term, self[atom].interval);
            }
            low = if low <= -INFINITE || term[0] <= -INFINITE {
                -INFINITE
            } else {
                (low + term[0]).min(INFINITE)
            };
            high = if high >= INFINITE || term[1] >= INFINITE {
                INFINITE
            } else {
                (high + term[1]).max(-INFINITE)
            };
        }
        [low, high]
    }

    pub fn fact(&self, polynomial: Polynomial, needs: Needs) -> Rc<Fact> {
        let polynomial = polynomial.reduced();
        let latest = self.latest(&polynomial);
        Rc::new(Fact {
            polynomial,
            needs,
            latest,
        })
    }

    fn facts(&self, polynomials: impl IntoIterator<Item = Option<Polynomial>>) -> Facts {
        polynomials
            .into_iter()
            .flatten()
            .map(|each| self.fact(each, Needs::default()))
            .collect()
    }

    /// `a operator b`. Its interval holds for any operands. Its facts hold if a divisor is above 0, and if each
    /// operand of a bitwise operator and of a remainder is at least 0.
    pub fn binary(&mut self, operator: Operator, a: &Polynomial, b: &Polynomial) -> Polynomial {
        let definition = Definition::Binary(operator, a.clone(), b.clone());
        if let Some(known) = self.find(&definition) {
            return Polynomial::atom(known);
        }
        let interval = interval_of(operator, self.interval(a), self.interval(b));
        let atom = self.add(definition, interval, self.rank(a).max(self.rank(b)));
        let it = Polynomial::atom(atom);
        let facts = match operator {
            Operator::Divide => {
                let left = it.times(b).map(|whole| a - &whole);
                vec![left.as_ref().map(|left| &(b - left) + -1), left]
            }
            Operator::Remainder => {
                let quotient =
                    self.find(&Definition::Binary(Operator::Divide, a.clone(), b.clone()));
                let zero = quotient.and_then(|q| Some(&(a - &Polynomial::atom(q).times(b)?) - &it));
                vec![
                    Some(&(b - &it) + -1),
                    zero.as_ref().map(|zero| -zero),
                    zero.or(Some(a - &it)),
                ]
            }
            // In `i.min(last)`, the operand that is known earlier is usually the limit, so the search tries it first.
            Operator::Min if self.rank(b) < self.rank(a) => vec![Some(b - &it), Some(a - &it)],
            Operator::Min | Operator::And => vec![Some(a - &it), Some(b - &it)],
            Operator::Max => vec![Some(&it - a), Some(&it - b)],
            Operator::Or => vec![Some(&(a + b) - &it), Some(&it - a), Some(&it - b)],
            Operator::Xor => vec![Some(&(a + b) - &it)],
            Operator::Shift | Operator::Log | Operator::Reciprocal => Vec::new(),
        };
        self.get_mut(atom).facts = self.facts(facts);
        if let Operator::Min | Operator::Max = operator {
            let case = |value: &Polynomial, other: &Polynomial| Case {
                value: value.clone(),
                facts: self.facts([Some(if operator == Operator::Min {
                    other - value
                } else {
                    value - other
                })]),
            };
            self.get_mut(atom).cases = vec![case(a, b), case(b, a)];
        }
        it
    }

    /// The atom for `of` wrapped to `bits` bits, as a number that is at least `least`.
    pub fn wrapped(&mut self, of: &Polynomial, bits: u32, least: i128) -> Atom {
        let (period, [low, high]) = (1 << bits, self.interval(of));
        // The launcher computes in `i64`, so it cannot evaluate a wrap of more than 32 bits.
        let rank = self.rank(of).max(if bits > 32 { AT_START } else { KNOWN });
        let definition = Definition::Wrapped {
            of: of.clone(),
            bits,
            least,
        };
        let atom = self.add(definition, [least, least + period - 1], rank);
        let turns = (low - least).div_euclid(period)..=(high - least).div_euclid(period);
        if self[atom].cases.is_empty()
            && turns.end() - turns.start() < 2
            && low > -INFINITE
            && high < INFINITE
        {
            let case = |turn: i128| {
                let value = of + -(turn * period);
                let bounds = [&value + -least, &-&value + (least + period - 1)];
                let bounds =
                    bounds.map(|bound| Some(bound).filter(|bound| self.interval(bound)[0] < 0));
                Case {
                    value,
                    facts: self.facts(bounds),
                }
            };
            self.get_mut(atom).cases = turns.map(case).collect();
        }
        atom
    }
}

fn product([a, b]: Interval, [c, d]: Interval) -> Interval {
    let times = |x: i128, y: i128| match x.checked_mul(y) {
        Some(product) if product > -INFINITE && product < INFINITE => product,
        _ => x.signum() * y.signum() * INFINITE,
    };
    if c >= 0 {
        return [
            times(a, if a < 0 { d } else { c }),
            times(b, if b < 0 { c } else { d }),
        ];
    }
    let [p, q, r, s] = [times(a, c), times(a, d), times(b, c), times(b, d)];
    [p.min(q).min(r.min(s)), p.max(q).max(r.max(s))]
}

fn interval_of(operator: Operator, [a, b]: Interval, [c, d]: Interval) -> Interval {
    let ones = |most: i128| (1 << (i128::BITS - most.max(0).leading_zeros())) - 1;
    let (least, most) = (c.max(1), d.max(1));
    let over = |x: i128, y| {
        if x.abs() >= INFINITE {
            x
        } else {
            x.div_euclid(y)
        }
    };
    match operator {
        Operator::Divide => [
            over(a, if a < 0 { least } else { most }),
            over(b.max(0), least),
        ],
        Operator::Remainder if a >= 0 => [0, b.min(most - i128::from(most < INFINITE))],
        Operator::Remainder => [0, most - i128::from(most < INFINITE)],
        Operator::Min => [a.min(c), b.min(d)],
        Operator::Max => [a.max(c), b.max(d)],
        Operator::And => [0, b.min(d).max(0)],
        Operator::Or | Operator::Xor => [0, ones(b.max(d)).min(INFINITE)],
        Operator::Shift => product([a, b], [c, d].map(|count| 1 << count.clamp(0, 62))),
        Operator::Log => [0, 63],
        Operator::Reciprocal => [0, u32::MAX.into()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_holds_every_result() {
        use Operator::*;
        let intervals = || (-4..7).flat_map(|a| (a..7).map(move |b| [a, b]));
        for (first @ [a, b], second @ [c, d]) in
            intervals().flat_map(|a| intervals().map(move |b| (a, b)))
        {
            for (x, y) in (a..=b).flat_map(|x| (c..=d).map(move |y| (x, y))) {
                let [low, high] = product(first, second);
                assert!((low..=high).contains(&(x * y)));
                for operator in [Divide, Remainder, Min, Max, And, Or, Xor, Shift] {
                    let [low, high] = interval_of(operator, first, second);
                    let result = operator.apply(x as i64, y as i64).unwrap().into();
                    assert!(
                        (low..=high).contains(&result),
                        "{operator:?} of {x} and {y}"
                    );
                }
            }
        }
    }
}
