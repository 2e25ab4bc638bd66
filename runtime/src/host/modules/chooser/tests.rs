//! Compares the chooser with unbounded integer arithmetic, on random conditions and launches.

use std::prelude::rust_2024::*;

use fastrand::Rng;
use num_bigint::BigInt;
use warpsmith_abi::condition::{Condition, Field, Operator, Polynomial, Quantity, Term};
use warpsmith_abi::entry::{Entries, Entry, Kind, WIDE_BLOCK};

use super::Chooser;
use crate::host::backend::config::Shape;
use crate::host::order::history::{Access, Mode};
use crate::host::order::spans::Span;

/// The number of parameters, each of 8 bytes.
const PARAMETERS: usize = 4;
const OPERATORS: [Operator; 10] = {
    use Operator::*;
    [
        Divide, Remainder, Min, Max, And, Or, Xor, Shift, Log, Reciprocal,
    ]
};

/// Makes random plans and launches.
struct Generator {
    rng: Rng,
    /// One number in this many is near a power of two, up to 2⁶⁴. The others are small, so that comparisons often tie.
    rarity: u32,
    /// The conditions so far. Some are used again, as the compiler's are.
    conditions: Vec<Condition>,
}

struct Launch {
    parameters: [u64; PARAMETERS],
    buffers: [Span; 2],
    shape: Shape,
    shared_bytes: usize,
    /// Whether each [`Kind`] is accepted.
    fits: [bool; Kind::ALL.len()],
}

impl Generator {
    fn natural(&mut self) -> u64 {
        match self.rng.u32(..self.rarity) {
            0 => {
                let power = self.rng.choice([16, 21, 31, 32, 62, 63, 64]).unwrap();
                ((1i128 << power) + self.rng.i128(-2..2)) as u64
            }
            _ => self.rng.u64(..5),
        }
    }

    fn integer(&mut self) -> i64 {
        (self.natural() as i64).wrapping_mul(self.rng.choice([1, 1, -1]).unwrap())
    }

    fn list<T>(&mut self, most: usize, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.rng.usize(..=most)).map(|_| item(self)).collect()
    }

    fn polynomial(&mut self, quantities: u8) -> Polynomial {
        let term = |it: &mut Self| {
            let most = it.rng.choice([2, 2, 3, 8]).unwrap();
            let coefficient = [1, -1, it.integer()][it.rng.usize(..3)];
            Term::new(coefficient, it.list(most, |it| it.rng.u8(..quantities))).unwrap()
        };
        Polynomial {
            constant: self.integer(),
            terms: self.list(3, term),
        }
    }

    fn quantity(&mut self, earlier: u8) -> Quantity {
        let (parameter, axis) = (self.rng.usize(..PARAMETERS), self.rng.usize(..3));
        match self.rng.u8(..if earlier == 0 { 7 } else { 12 }) {
            0..3 => {
                let bytes = self.rng.choice([1, 2, 4, 8, 8]).unwrap();
                let offset = self.rng.choice([0, 0, 8 - bytes]).unwrap();
                Quantity::Field(Field {
                    parameter,
                    offset,
                    bytes,
                })
            }
            3 => Quantity::Bytes(parameter),
            4 => Quantity::Block(axis),
            5 => Quantity::Grid(axis),
            6 => Quantity::SharedBytes,
            _ => {
                let operator = self.rng.choice(OPERATORS).unwrap();
                Quantity::Binary(operator, self.polynomial(earlier), self.polynomial(earlier))
            }
        }
    }

    fn conditions(&mut self, quantities: u8, depth: u32) -> Vec<Condition> {
        self.list(3, |it| {
            let condition = match it.rng.u8(..6) {
                0 if !it.conditions.is_empty() => it.rng.choice(&it.conditions).unwrap().clone(),
                1 | 2 if depth > 0 => {
                    Condition::Any(it.list(3, |it| it.conditions(quantities, depth - 1)))
                }
                3 => Condition::AtMost(it.rng.u8(..quantities), it.integer()),
                _ => Condition::NotNegative(it.polynomial(quantities)),
            };
            it.conditions.push(condition.clone());
            condition
        })
    }

    fn plan(&mut self) -> Entries {
        let count = self.rng.u8(1..10);
        let mut kinds = Kind::ALL;
        self.rng.shuffle(&mut kinds);
        let entries = self.rng.choice([1, 2, 3, 4, 4]).unwrap();
        let entry = |&kind| Entry {
            kind,
            conditions: self.conditions(count, 2),
            arguments: self.list(3, |it| it.polynomial(count)),
            blocks: (kind == Kind::Wide).then(|| self.polynomial(count)),
            checks: Vec::new(),
        };
        Entries {
            all: kinds[..entries].iter().map(entry).collect(),
            quantities: (0..count).map(|earlier| self.quantity(earlier)).collect(),
            indices: Some(self.polynomial(count)),
        }
    }

    fn launch(&mut self) -> Launch {
        let [grid, block] = [(); 2].map(|()| [(); 3].map(|()| self.natural() as u32));
        Launch {
            parameters: [(); _].map(|()| self.natural()),
            buffers: [(); _].map(|()| {
                let start = self.natural();
                Span {
                    start,
                    end: start.saturating_add(self.natural()),
                }
            }),
            shape: Shape { grid, block },
            shared_bytes: self.natural() as usize,
            fits: [(); _].map(|()| self.rng.u8(..8) != 0),
        }
    }
}

/// The parameter bytes, which end with the hidden parameters.
fn bytes_of(parameters: &[u64]) -> Vec<u8> {
    let all = parameters.iter().chain(&[u64::MAX; 2]);
    all.flat_map(|parameter| parameter.to_le_bytes()).collect()
}

/// The meaning of a plan in one launch, straight from the definitions in `warpsmith_abi::condition`.
struct Exact {
    quantities: Vec<BigInt>,
    /// Whether 64 bits could overflow in some order of evaluation of what has been evaluated so far.
    may_overflow: bool,
}

impl Exact {
    fn new(plan: &Entries, launch: &Launch) -> Self {
        let mut exact = Self {
            quantities: Vec::new(),
            may_overflow: false,
        };
        let input = |value: u64| BigInt::from(value.min(i64::MAX as u64));
        for quantity in &plan.quantities {
            let value = match *quantity {
                Quantity::Field(Field {
                    parameter,
                    offset,
                    bytes,
                }) => {
                    let field = &launch.parameters[parameter].to_le_bytes()[offset..][..bytes];
                    input(
                        field
                            .iter()
                            .rfold(0, |high, &byte| high << 8 | u64::from(byte)),
                    )
                }
                Quantity::Bytes(parameter) => {
                    let own = (launch.buffers.iter())
                        .filter(|it| it.start == launch.parameters[parameter]);
                    input(own.map(|it| it.end - it.start).max().unwrap_or(0))
                }
                Quantity::Block(axis) => launch.shape.block[axis].into(),
                Quantity::Grid(axis) => launch.shape.grid[axis].into(),
                Quantity::SharedBytes => input(launch.shared_bytes as u64),
                Quantity::Binary(operator, ref a, ref b) => {
                    apply(operator, exact.of(a), exact.of(b))
                }
            };
            exact.may_overflow |= value.bits() > 63;
            exact.quantities.push(value);
        }
        exact
    }

    fn of(&mut self, polynomial: &Polynomial) -> BigInt {
        let mut sum = BigInt::from(polynomial.constant);
        let mut bound = sum.magnitude().clone();
        for term in &polynomial.terms {
            let mut factors = vec![BigInt::from(term.coefficient())];
            factors.extend(
                term.factors()
                    .map(|i| self.quantities[usize::from(i)].clone()),
            );
            sum += factors.iter().product::<BigInt>();
            factors.retain(|factor| *factor != BigInt::ZERO);
            bound += factors.iter().product::<BigInt>().magnitude();
        }
        self.may_overflow |= bound.bits() > 63;
        sum
    }

    fn meets(&mut self, conditions: &[Condition]) -> bool {
        conditions.iter().all(|condition| match condition {
            Condition::NotNegative(polynomial) => self.of(polynomial) >= BigInt::ZERO,
            &Condition::AtMost(i, most) => self.quantities[usize::from(i)] <= most.into(),
            Condition::Any(lists) => lists.iter().any(|list| self.meets(list)),
        })
    }

    /// The entries that may run, from the best down.
    fn allowed(&mut self, plan: &Entries, launch: &Launch) -> Vec<(Kind, Shape)> {
        let [narrow, cautious, specialised, wide] = Kind::ALL.map(|kind| {
            let entry = entry_of(plan, kind)?;
            let shape = match &entry.blocks {
                Some(blocks) => Shape {
                    grid: [self.of(blocks).try_into().ok()?, 1, 1],
                    block: [WIDE_BLOCK, 1, 1],
                },
                None => launch.shape,
            };
            (launch.fits[kind as usize] && self.meets(&entry.conditions)).then_some((kind, shape))
        });
        [specialised.and(wide), specialised, cautious, narrow]
            .into_iter()
            .flatten()
            .collect()
    }
}

fn entry_of(plan: &Entries, kind: Kind) -> Option<&Entry> {
    plan.all.iter().find(|entry| entry.kind == kind)
}

fn apply(operator: Operator, a: BigInt, b: BigInt) -> BigInt {
    let one = || BigInt::from(1);
    let log = |a: &BigInt| (0u32..).find(|&s| one() << s >= *a).unwrap();
    let natural = |value: BigInt| value.max(BigInt::ZERO);
    let divisor = b.clone().max(one());
    let remainder = (&a % &divisor + &divisor) % &divisor;
    match operator {
        Operator::Divide => (a - remainder) / divisor,
        Operator::Remainder => remainder,
        Operator::Min => a.min(b),
        Operator::Max => a.max(b),
        Operator::And => natural(a) & natural(b),
        Operator::Or => natural(a) | natural(b),
        Operator::Xor => natural(a) ^ natural(b),
        Operator::Shift => a << u32::try_from(b.clamp(0.into(), 62.into())).unwrap(),
        Operator::Log => log(&a).into(),
        Operator::Reciprocal => {
            let a = a.clamp(one(), u32::MAX.into());
            (one() << (32 + log(&a))) / a - (one() << 32) + 1
        }
    }
}

#[test]
fn a_choice_is_always_allowed_and_is_the_best_unless_something_overflows() {
    // The launches that got each kind and none, and those for which an overflow did and did not cost the best entry.
    let (mut outcomes, mut overflows) = ([0; Kind::ALL.len() + 1], [0; 2]);
    for seed in 0..2000 {
        let mut generator = Generator {
            rng: Rng::with_seed(seed),
            rarity: [2, 6, 30][seed as usize % 3],
            conditions: Vec::new(),
        };
        let plan = generator.plan();
        let chooser = Chooser::new(&plan, |parameter| 8 * parameter);
        // All the launches share these, so that a slot which is left from an earlier one would show.
        let values = &mut chooser.values();
        for _ in 0..8 {
            let launch = generator.launch();
            let (shape, shared_bytes) = (&launch.shape, launch.shared_bytes);
            let bytes = bytes_of(&launch.parameters);
            let accesses = launch.buffers.map(|span| Access {
                allocation: 0,
                span,
                mode: Mode::Read,
            });
            chooser.read(values, &bytes, &accesses);
            let indices = chooser.indices(values, shape, shared_bytes);
            let kind = chooser.best(values, shape, shared_bytes, |kind| {
                launch.fits[kind as usize]
            });
            // The choice must also survive a launch that finds the parameters unchanged.
            assert!(!chooser.read(values, &bytes, &accesses), "seed {seed}");
            let mut arguments = Vec::new();
            let chosen = kind.map(|kind| (kind, chooser.finish(values, kind, &mut arguments)));

            let mut exact = Exact::new(&plan, &launch);
            let count = exact.of(plan.indices.as_ref().unwrap()).try_into().ok();
            assert!(
                indices == count || indices.is_none() && exact.may_overflow,
                "seed {seed}"
            );
            let allowed = exact.allowed(&plan, &launch);
            let is_best = chosen.as_ref() == allowed.first();
            assert!(is_best || exact.may_overflow, "seed {seed}");
            overflows[usize::from(is_best)] += u32::from(exact.may_overflow);
            outcomes[kind.map_or(Kind::ALL.len(), |kind| kind as usize)] += 1;
            if let Some(choice @ (kind, _)) = chosen {
                assert!(allowed.contains(&choice), "seed {seed}");
                let low_bits = |it| u32::try_from(exact.of(it) & BigInt::from(u32::MAX)).unwrap();
                let expected = entry_of(&plan, kind)
                    .unwrap()
                    .arguments
                    .iter()
                    .map(low_bits);
                assert_eq!(
                    arguments,
                    Vec::from_iter(expected.flat_map(u32::to_le_bytes)),
                    "seed {seed}"
                );
            }
        }
    }
    let is_common = |&count: &u32| count > 300;
    assert!(
        outcomes.iter().chain(&overflows).all(is_common),
        "{outcomes:?} {overflows:?}"
    );
}

/// A plan whose only entry has these conditions and arguments, in the first two parameters.
fn chooser_for(conditions: Vec<Condition>, arguments: Vec<Polynomial>) -> Chooser {
    let field = |parameter| {
        Quantity::Field(Field {
            parameter,
            offset: 0,
            bytes: 8,
        })
    };
    let plan = Entries {
        quantities: vec![field(0), field(1)],
        all: vec![Entry {
            kind: Kind::Narrow,
            conditions,
            arguments,
            blocks: None,
            checks: Vec::new(),
        }],
        indices: None,
    };
    Chooser::new(&plan, |parameter| 8 * parameter)
}

#[test]
fn an_overflow_in_one_alternative_or_in_an_argument_does_not_cost_the_entry() {
    let cube = Polynomial {
        constant: 5,
        terms: vec![Term::new(1, [0; 3]).unwrap()],
    };
    let either = [
        Condition::NotNegative(cube.clone()),
        Condition::AtMost(1, 7),
    ];
    let chooser = chooser_for(
        vec![Condition::Any(either.map(|it| vec![it]).into())],
        vec![cube],
    );
    let shape = Shape {
        grid: [1; 3],
        block: [1; 3],
    };
    let (values, mut arguments) = (&mut chooser.values(), Vec::new());
    // The cube of 2²² wraps to 0.
    for (second, expected) in [(8, None), (7, Some(Kind::Narrow))] {
        chooser.read(values, &bytes_of(&[1 << 22, second]), &[]);
        assert_eq!(chooser.best(values, &shape, 0, |_| true), expected);
    }
    assert_eq!(chooser.finish(values, Kind::Narrow, &mut arguments), shape);
    assert_eq!(arguments, [5, 0, 0, 0]);
}

#[test]
fn only_a_change_in_a_quantity_counts() {
    let chooser = chooser_for(Vec::new(), Vec::new());
    let values = &mut chooser.values();
    let launches = [[1, 2, 3], [1, 2, 4], [9, 2, 4], [9, 1 << 40, 4]];
    let changes = launches.map(|parameters| chooser.read(values, &bytes_of(&parameters), &[]));
    assert_eq!(changes, [true, false, true, true]);
}
