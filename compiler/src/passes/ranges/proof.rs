//! Proves that a polynomial, the *goal*, is at least 0.
//!
//! Each step eliminates the goal's latest atom, either by subtracting a multiple of a fact about that atom, or by going
//! through its cases one by one. The new goal always implies the old one, which makes the search sound. It ends at a
//! goal that interval arithmetic settles, or at one that the launcher or a test before a loop can check, which becomes
//! a [`Claim`].
//!
//! A fact is used only if its latest atom is also the goal's. So a proof never rests on anything that the kernel
//! computes later than the goal's atoms. `early_loads` depends on that.

use std::collections::BTreeSet;
use std::rc::Rc;

use warpsmith_abi::condition::Operator;

use super::Ranges;
use super::atoms::{AT_START, Definition, Fact, KNOWN, LARGEST_SIZE};
use super::claims::{Claim, Needs};
use super::polynomial::{Atom, Polynomial};

/// Which claims a proof may leave. The choice affects only speed: a launch that fails a claim just gets a slower entry.
/// So each aim allows only claims that ordinary launches meet.
#[derive(Clone, Copy, PartialEq)]
pub enum Aim {
    /// No claims.
    Certain,
    /// Claims that a product of sizes fits in 31 bits.
    Fits,
    /// Claims that an offset in memory fits in 31 bits, which only a huge buffer would break.
    Address,
    /// Claims that arithmetic does not wrap.
    Exact,
    /// Any claim that the launcher can check.
    Check,
    /// Any claim whose rank is below this, so that the kernel can test it before a loop.
    Before(usize),
}

/// The steps that one search may take.
const FUEL: usize = 240;
const MOST_STEPS_DEEP: usize = 20;
/// The most alternatives that a claim gets.
const MOST_WAYS: usize = 3;

/// One successful path of the search: the goal that remains to be claimed, if any, and what the steps to it need.
struct Way {
    left: Option<Polynomial>,
    needs: Needs,
}

struct Search<'a> {
    known: &'a [Rc<Fact>],
    aim: Aim,
    /// Whether the first goal is the same in all threads.
    is_uniform: bool,
    ways: Vec<Way>,
    is_done: bool,
}

impl Ranges<'_> {
    /// Proves that `goal` is at least 0, given the facts `known`. Returns the claims that the proof needs, not counting
    /// the needs of the forms that `goal` was made from.
    pub fn prove(&mut self, goal: Polynomial, known: &[Rc<Fact>], aim: Aim) -> Option<Needs> {
        self.fuel = FUEL.min(self.total_fuel);
        let given = self.fuel;
        let needs = self.search(goal, known, aim, 0);
        self.total_fuel -= given - self.fuel;
        needs
    }

    fn search(
        &mut self,
        goal: Polynomial,
        known: &[Rc<Fact>],
        aim: Aim,
        depth: usize,
    ) -> Option<Needs> {
        let mut search = Search {
            known,
            aim,
            is_uniform: depth == 0 && self.atoms.rank(&goal) == KNOWN,
            ways: Vec::new(),
            is_done: false,
        };
        self.explore(&mut search, goal, Needs::default(), depth);
        let mut choices = Vec::new();
        // A grid may have more threads than the kernel uses, so a bound that rests on it is the least likely to hold.
        let is_of_grid = |atom| matches!(self.atoms[atom].definition, Definition::GridShape(_));
        let (of_grid, mut others): (Vec<_>, Vec<_>) = (search.ways.into_iter())
            .partition(|way| way.left.iter().flat_map(Polynomial::atoms).any(is_of_grid));
        // A bound that brings in more sizes has probably used a test that is about another buffer.
        others.sort_by_key(|way| {
            BTreeSet::from_iter(way.left.iter().flat_map(Polynomial::atoms)).len()
        });
        for Way { left, mut needs } in others
            .into_iter()
            .take(MOST_WAYS)
            .chain(of_grid.into_iter().take(1))
        {
            if let Some(left) = left {
                let claim = if let Aim::Before(_) = aim {
                    Claim::Tested(left)
                } else {
                    Claim::Holds(left)
                };
                needs.add(&self.claims.need(claim));
            }
            choices.push(needs);
        }
        self.claims.any(choices)
    }

    fn explore(&mut self, search: &mut Search, goal: Polynomial, needs: Needs, depth: usize) {
        let [low, high] = self.atoms.interval(&goal);
        if low >= 0 {
            (search.ways, search.is_done) = (vec![Way { left: None, needs }], true);
            return;
        }
        let goal = goal.reduced();
        let Some(atom) = self.atoms.latest(&goal).filter(|_| high >= 0) else {
            return;
        };
        let is_left = match search.aim {
            Aim::Certain => false,
            Aim::Before(rank) => self.atoms[atom].rank < rank,
            _ => self.atoms[atom].rank == KNOWN,
        };
        if is_left {
            if let Some(more) = self.search(goal.clone(), search.known, Aim::Certain, depth) {
                return self.explore(search, 0.into(), needs.and(&more), depth);
            }
            if let Some(left) = self.as_claim(&goal, search.aim, search.is_uniform) {
                return self.keep(
                    search,
                    Way {
                        left: Some(left),
                        needs,
                    },
                );
            }
        }
        if self.fuel > 0 && depth < MOST_STEPS_DEEP {
            self.fuel -= 1;
            self.eliminate(search, &goal, atom, needs, depth + 1);
        }
    }

    /// Records a successful path, unless a known one needs a weaker claim.
    fn keep(&self, search: &mut Search, way: Way) {
        let asks_less = |a: &Way, b: &Way| {
            (a.left.as_ref().zip(b.left.as_ref()))
                .is_some_and(|(a, b)| self.atoms.interval(&(a - b))[0] >= 0)
        };
        if !search.ways.iter().any(|known| asks_less(known, &way)) {
            search.ways.retain(|known| !asks_less(&way, known));
            search.ways.push(way);
        }
        search.is_done = !matches!(search.aim, Aim::Check | Aim::Before(_));
    }

    fn eliminate(
        &mut self,
        search: &mut Search,
        goal: &Polynomial,
        atom: Atom,
        mut needs: Needs,
        depth: usize,
    ) {
        // This is most likely a `u16` from memory. Few tables have 65,536 elements, so a claim for its whole range
        // would fail.
        if self.atoms[atom].interval == [0, u16::MAX.into()]
            && let (
                Aim::Check | Aim::Before(_),
                Definition::Binary(..) | Definition::Wrapped { .. },
            ) = (search.aim, &self.atoms[atom].definition)
            && self.atoms[atom].rank > AT_START
            && self.atoms.interval(&goal.split(atom).0)[0] < 0
            && !search.known.iter().any(|fact| fact.latest == Some(atom))
        {
            return;
        }
        let ((factor, _), found) = (goal.split(atom), search.ways.len());
        let is_of_atom = |fact: &&Rc<Fact>| fact.latest == Some(atom);
        let of_place: Vec<_> = search
            .known
            .iter()
            .rev()
            .filter(is_of_atom)
            .cloned()
            .collect();
        let sign = self.sign(&factor, search.known, depth).map(|(sign, more)| {
            needs.add(&more);
            sign
        });
        let of_quotient = (sign == Some(-1))
            .then(|| self.bound_on_quotient(search, goal, atom, depth))
            .flatten();
        let mut facts = [&of_place[..], &self.atoms[atom].facts].concat();
        let is_by_constant = matches!(&self.atoms[atom].definition, Definition::Binary(_, _, by) if by.as_constant().is_some());
        of_quotient.into_iter().for_each(|fact| {
            facts.insert(
                if is_by_constant {
                    facts.len()
                } else {
                    of_place.len()
                },
                fact,
            )
        });
        for fact in facts {
            if let Some(next) = self.subtract(goal, &factor, sign, &fact, atom) {
                self.explore(search, next, needs.and(&fact.needs), depth);
            }
            if search.is_done {
                return;
            }
        }
        if let Aim::Check | Aim::Before(_) = search.aim {
            for fact in &of_place {
                if let Some(next) = self.trade(goal, fact, atom) {
                    self.explore(search, next, needs.and(&fact.needs), depth);
                }
            }
        }
        if search.ways.len() == found
            && let Some(more) = self.by_cases(search, goal, atom, &of_place, depth)
        {
            search.is_done = !matches!(search.aim, Aim::Check | Aim::Before(_));
            return search.ways.push(Way {
                left: None,
                needs: needs.and(&more),
            });
        }
        // A value from memory is bounded only by its type. Few tables are long enough for that, unless it is a byte.
        let [low, high] = self.atoms[atom].interval;
        let is_data = matches!(self.atoms[atom].definition, Definition::Opaque(_))
            && self.atoms[atom].cases.is_empty();
        let end = match (sign, search.aim) {
            (None, _) => return,
            (Some(1), Aim::Check | Aim::Before(_)) if self.is_rounding(goal, atom) => return,
            (Some(1), _) => low,
            (_, Aim::Check)
                if is_data && (high > u8::MAX.into() || factor.as_constant().is_none()) =>
            {
                return;
            }
            (_, Aim::Before(_)) if is_data => return,
            _ => high,
        };
        if search.ways.len() == found
            && let Some(less) = factor.times(&(&Polynomial::atom(atom) + -end))
        {
            self.explore(search, goal - &less, needs, depth);
        }
    }

    /// Whether `atom` is the part that `goal` takes off a number to round it down, as in `i - (i & mask)`. A
    /// butterfly's index stays in bounds only because of that, so a claim that ignores it would fail.
    fn is_rounding(&self, goal: &Polynomial, atom: Atom) -> bool {
        let Definition::Binary(Operator::And, a, b) = &self.atoms[atom].definition else {
            return false;
        };
        let latest = [a, b].into_iter().filter_map(|it| self.atoms.latest(it));
        (latest.filter(|&it| self.atoms[it].rank != KNOWN))
            .max_by_key(|&it| self.atoms[it].rank)
            .is_some_and(|number| self.atoms.interval(&goal.split(number).0)[0] < 0)
    }

    /// An upper bound on a quotient that suits the aim better than the facts from its definition.
    fn bound_on_quotient(
        &mut self,
        search: &Search,
        goal: &Polynomial,
        atom: Atom,
        depth: usize,
    ) -> Option<Rc<Fact>> {
        let Definition::Binary(Operator::Divide, dividend, divisor) =
            self.atoms[atom].definition.clone()
        else {
            return None;
        };
        let (quotient, (factor, rest)) = (Polynomial::atom(atom), goal.split(atom));
        // An index such as `i / plane * other_plane` fits only because of how large the quotient really gets.
        let is_scaled = self.is_hopeful()
            && matches!(search.aim, Aim::Exact | Aim::Address)
            && factor.as_constant().is_none()
            && !divisor
                .terms()
                .iter()
                .any(|term| factor.terms().iter().any(|it| it.0 == term.0));
        if search.aim != Aim::Check && !is_scaled {
            let is_loose_enough = divisor.as_constant().is_none()
                && factor.as_constant().is_some()
                && rest.constant_term() >= LARGEST_SIZE;
            return (is_loose_enough && self.atoms.interval(&dividend)[0] >= 0)
                .then(|| self.atoms.fact(&dividend - &quotient, Needs::default()));
        }
        // Where other terms vary too, a bound that is not rounded down can be too high by a whole step of the quotient.
        let is_alone = factor.as_constant() == Some(-1) && self.atoms.rank(&rest) == KNOWN;
        (!is_alone && self.atoms[atom].rank != KNOWN && self.atoms.rank(&divisor) == KNOWN)
            .then_some(())?;
        let limit = self
            .atoms
            .add(Definition::Limit, [-1 << 100, 1 << 100], KNOWN);
        let mut inner = Search {
            ways: Vec::new(),
            is_done: false,
            is_uniform: false,
            aim: Aim::Check,
            ..*search
        };
        self.explore(
            &mut inner,
            &Polynomial::atom(limit) - &dividend,
            Needs::default(),
            depth,
        );
        let Way { left, needs } = inner.ways.into_iter().next()?;
        let (times, negated) = left?.split(limit);
        // The smallest limit that satisfies the remaining goal is an upper bound on the dividend.
        let most = self.atoms.binary(
            Operator::Divide,
            &(&(&times - &negated) + -1),
            &times.times(&divisor)?,
        );
        let is_positive = self.search(&times + -1, search.known, Aim::Exact, depth)?;
        Some(self.atoms.fact(&most - &quotient, needs.and(&is_positive)))
    }

    /// 1 if `factor` is never below 0, and -1 if it is never above.
    fn sign(
        &mut self,
        factor: &Polynomial,
        known: &[Rc<Fact>],
        depth: usize,
    ) -> Option<(i128, Needs)> {
        match self.atoms.interval(factor) {
            [low, _] if low >= 0 => Some((1, Needs::default())),
            [_, high] if high <= 0 => Some((-1, Needs::default())),
            _ => [(1, factor.clone()), (-1, -factor)]
                .into_iter()
                .find_map(|(sign, goal)| {
                    Some((sign, self.search(goal, known, Aim::Exact, depth)?))
                }),
        }
    }

    /// Subtracts a multiple of `fact` to lower the degree of `atom` in `goal`. The result, together with `fact`,
    /// implies `goal`.
    fn subtract(
        &self,
        goal: &Polynomial,
        factor: &Polynomial,
        sign: Option<i128>,
        fact: &Fact,
        atom: Atom,
    ) -> Option<Polynomial> {
        let (of_fact, _) = fact.polynomial.split(atom);
        let (times, rest) = factor.divide(&of_fact);
        if rest.terms().is_empty() && self.atoms.interval(&times)[0] >= 0 {
            return Some(goal - &times.times(&fact.polynomial)?);
        }
        // With `p` and `q` at least 0, `p * (goal + 1) >= 1 + q * fact` makes the whole number `goal + 1` positive.
        let sign = Polynomial::from(sign?);
        let (p, q) = (of_fact.times(&sign)?, factor.times(&sign)?);
        (self.atoms.interval(&p)[0] >= 0).then_some(())?;
        Some(&(&p.times(&(goal + 1))? - &q.times(&fact.polynomial)?) + -1)
    }

    /// Uses a fact that bounds `atom` from the wrong side to eliminate an earlier atom instead. For example, `t < half`
    /// turns a bound on `t + half` into a bound on `2 * half`.
    fn trade(&self, goal: &Polynomial, fact: &Fact, atom: Atom) -> Option<Polynomial> {
        let factors = |atom| {
            goal.split(atom)
                .0
                .as_constant()
                .zip(fact.polynomial.split(atom).0.as_constant())
        };
        factors(atom).filter(|(of_goal, of_fact)| of_goal.signum() != of_fact.signum())?;
        let earlier = self
            .atoms
            .latest(&fact.polynomial.split(atom).1)
            .filter(|&it| self.atoms[it].rank != KNOWN)?;
        let times = factors(earlier)
            .filter(|(a, b)| a.signum() == b.signum() && a % b == 0)
            .map(|(a, b)| a / b)?;
        Some(goal - &fact.polynomial.times(&times.into())?)
    }

    /// Proves `goal` for each case of `atom`. `of_atom` are the known facts whose latest atom is `atom`.
    fn by_cases(
        &mut self,
        search: &Search,
        goal: &Polynomial,
        atom: Atom,
        of_atom: &[Rc<Fact>],
        depth: usize,
    ) -> Option<Needs> {
        let (cases, mut needs) = (self.atoms[atom].cases.clone(), Needs::default());
        cases.first()?;
        for case in cases {
            let (mut known, mut impossible) = ([search.known, &case.facts].concat(), None);
            for fact in of_atom {
                let in_case = fact.polynomial.with(atom, &case.value)?;
                if self.atoms.interval(&in_case)[1] < 0 {
                    impossible = Some(fact.needs.clone());
                }
                known.push(self.atoms.fact(in_case, fact.needs.clone()));
            }
            let proof = || self.search(goal.with(atom, &case.value)?, &known, search.aim, depth);
            needs.add(&impossible.or_else(proof)?);
        }
        Some(needs)
    }

    /// A claim that implies `goal`, if `aim` allows one that ordinary launches are likely to meet.
    fn as_claim(&self, goal: &Polynomial, aim: Aim, is_uniform: bool) -> Option<Polynomial> {
        /// A larger factor of an index is more likely part of a hash than the size of a record or a tile.
        const LARGEST_FACTOR: i128 = 1 << 12;
        /// A claim that a length is above a larger constant than this is unlikely to hold.
        const LARGEST_TABLE: i128 = 1 << 24;
        let (constant, terms) = (goal.constant_term(), goal.variable_terms());
        /// A claim that a size is below a smaller constant than this is unlikely to hold, unless the kernel itself
        /// tests that.
        const SMALLEST_TABLE: i128 = 8;
        let mut signs = terms.iter().map(|&(_, coefficient)| coefficient > 0);
        let is_small = constant >= -LARGEST_TABLE
            && terms
                .iter()
                .all(|(_, coefficient)| coefficient.abs() <= LARGEST_TABLE);
        if let Aim::Check | Aim::Before(_) = aim {
            return (is_small
                && (is_uniform || constant >= SMALLEST_TABLE || signs.any(|grows| grows)))
            .then(|| goal.clone());
        }
        if constant < LARGEST_SIZE / LARGEST_FACTOR / 8 {
            let grows = if is_uniform {
                signs.any(|grows| grows)
            } else {
                signs.all(|grows| grows)
            };
            // A larger constant comes from the limit on a grid's size, which says nothing about an ordinary launch.
            let is_modest = is_small && constant >= -LARGEST_FACTOR;
            return (aim == Aim::Exact && self.is_hopeful() && grows && is_modest)
                .then(|| goal.clone());
        }
        // Strengthen the claim to a standard form, so that many claims become the same one. Round the constant down,
        // and drop the terms that are never negative or that the constant has room for.
        let (mut constant, mut taken) = (constant, Polynomial::default());
        for &(monomial, coefficient) in terms {
            let term = Polynomial::term(monomial, coefficient);
            match self.atoms.interval(&term)[0] {
                0.. => {}
                least if constant + least >= LARGEST_SIZE => constant += least,
                _ => taken = &taken + &term,
            }
        }
        let is_of_shape = |atom| {
            matches!(
                self.atoms[atom].definition,
                Definition::BlockShape(_) | Definition::GridShape(_)
            )
        };
        let is_likely =
            (self.is_hopeful() || aim == Aim::Address || taken.atoms().all(is_of_shape))
                && taken
                    .terms()
                    .iter()
                    .all(|&(_, coefficient)| -coefficient <= LARGEST_FACTOR);
        is_likely.then(|| &taken + constant.min(LARGEST_SIZE))
    }
}
