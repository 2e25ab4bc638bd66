//! Translates the claims and polynomials of `ranges` into conditions that the launcher can evaluate.
//!
//! The launcher evaluates them at each launch, so a condition that follows from another is left out.

use std::collections::HashSet;

use warpsmith_abi::condition::{self, Condition, MOST_QUANTITIES, Operator, Quantity, Term};

use crate::passes::ranges::{
    Atom, Claim, Definition, LARGEST_SIZE, Monomial, Needs, Polynomial, Ranges,
};

/// The values that the launcher computes for all the entries of one kernel. In a polynomial, the quantity at index `i`
/// is atom `i + 1`.
#[derive(Default)]
pub struct Quantities {
    pub all: Vec<Quantity>,
    /// The least value that each can have.
    least: Vec<i128>,
}

/// Some conditions, in atoms of [`Quantities`].
#[derive(Clone, Default, PartialEq)]
pub struct Conditions {
    /// None of these is negative.
    polynomials: Vec<Polynomial>,
    /// In each list, at least one item holds.
    choices: Vec<Vec<Conditions>>,
}

impl Quantities {
    pub fn add(&mut self, quantity: Quantity, least: i128) -> Option<Polynomial> {
        let index = self
            .all
            .iter()
            .position(|known| *known == quantity)
            .unwrap_or(self.all.len());
        if index == self.all.len() {
            (index < MOST_QUANTITIES).then_some(())?;
            self.all.push(quantity);
            self.least.push(least);
        }
        Some(Polynomial::atom(index as Atom + 1))
    }

    pub fn binary(
        &mut self,
        operator: Operator,
        a: &Polynomial,
        b: &Polynomial,
    ) -> Option<Polynomial> {
        let [a_is_natural, b_is_natural] = [a, b].map(|operand| self.is_natural(operand));
        let is_natural = match operator {
            Operator::Divide | Operator::Shift => a_is_natural,
            Operator::Min => a_is_natural && b_is_natural,
            Operator::Max => a_is_natural || b_is_natural,
            _ => true,
        };
        self.add(
            Quantity::Binary(operator, export(a)?, export(b)?),
            if is_natural { 0 } else { i64::MIN.into() },
        )
    }

    /// Translates a polynomial from `ranges`, if the launcher knows all its atoms.
    pub fn of(&mut self, ranges: &Ranges, polynomial: &Polynomial) -> Option<Polynomial> {
        let mut sum = Polynomial::default();
        for &(monomial, coefficient) in polynomial.terms() {
            let times = |product: Polynomial, atom| product.times(&self.atom(ranges, atom)?);
            sum = &sum + &monomial.atoms().try_fold(coefficient.into(), times)?;
        }
        Some(sum)
    }

    fn atom(&mut self, ranges: &Ranges, atom: Atom) -> Option<Polynomial> {
        match &ranges.atoms[atom].definition {
            &Definition::Field(field) => self.add(Quantity::Field(field), 0),
            &Definition::Bytes(parameter) => self.add(Quantity::Bytes(parameter), 0),
            &Definition::BlockShape(axis) => self.add(Quantity::Block(axis), 1),
            &Definition::GridShape(axis) => self.add(Quantity::Grid(axis), 1),
            Definition::SharedBytes => self.add(Quantity::SharedBytes, 0),
            Definition::Binary(operator, a, b) => {
                let (a, b) = (self.of(ranges, a)?, self.of(ranges, b)?);
                self.binary(*operator, &a, &b)
            }
            Definition::Wrapped { of, bits, least } => {
                let shifted = &self.of(ranges, of)? + -least;
                Some(&self.binary(Operator::Remainder, &shifted, &(1 << bits).into())? + *least)
            }
            Definition::Thread(_) | Definition::Block(_) | Definition::Passes(_) => None,
            Definition::Limit | Definition::Elements(_) | Definition::Opaque(_) => None,
        }
    }

    /// Whether it is at least 0 in any launch.
    fn is_natural(&self, polynomial: &Polynomial) -> bool {
        let mut least = polynomial.constant_term();
        for &(monomial, coefficient) in polynomial.variable_terms() {
            match monomial
                .atoms()
                .map(|atom| self.least[usize::from(atom) - 1])
                .min()
            {
                Some(factor @ 0..) if coefficient > 0 => least += factor * coefficient,
                _ => return false,
            }
        }
        least >= 0
    }

    /// Adds all that `needs` asks of the launcher to `conditions`.
    pub fn require(
        &mut self,
        ranges: &Ranges,
        needs: &Needs,
        conditions: &mut Conditions,
    ) -> Option<()> {
        self.gather(ranges, needs, conditions, &mut HashSet::new())
    }

    /// `seen` holds the claims that are already required, at this level or an enclosing one.
    fn gather(
        &mut self,
        ranges: &Ranges,
        needs: &Needs,
        conditions: &mut Conditions,
        seen: &mut HashSet<usize>,
    ) -> Option<()> {
        let (mut pending, mut choices) = (Vec::from_iter(needs.iter()), Vec::new());
        while let Some(number) = pending.pop() {
            match &ranges.claims[number] {
                _ if !seen.insert(number) => {}
                Claim::Size(atom) => conditions.add(&-&self.atom(ranges, *atom)? + LARGEST_SIZE),
                Claim::Holds(polynomial) => conditions.add(self.of(ranges, polynomial)?),
                Claim::Tested(_) => return None,
                Claim::All(all) => pending.extend(all.iter()),
                Claim::Any(any) => choices.push(any),
            }
        }
        for any in choices {
            let choice = |needs| {
                let mut choice = Conditions::default();
                self.gather(ranges, needs, &mut choice, &mut seen.clone())
                    .map(|()| choice)
            };
            conditions
                .choices
                .push(any.iter().filter_map(choice).collect());
        }
        Some(())
    }

    /// Exports `conditions`, leaving out those that follow from `given` or from each other.
    pub fn finish(&self, conditions: &Conditions, given: &Conditions) -> Option<Vec<Condition>> {
        let implies = |known: &Polynomial, other: &Polynomial| self.is_natural(&(other - known));
        let mut kept = Vec::<&Polynomial>::new();
        for polynomial in conditions
            .polynomials
            .iter()
            .filter(|polynomial| !self.is_natural(polynomial))
        {
            if !given
                .polynomials
                .iter()
                .chain(kept.iter().copied())
                .any(|known| implies(known, polynomial))
            {
                kept.retain(|known| !implies(polynomial, known));
                kept.push(polynomial);
            }
        }
        let mut known = given.clone();
        known.polynomials.extend(kept.iter().copied().cloned());
        let mut all = kept
            .into_iter()
            .map(not_negative)
            .collect::<Option<Vec<_>>>()?;
        for choices in &conditions.choices {
            let lists: Vec<_> = choices
                .iter()
                .filter_map(|choice| self.finish(choice, &known))
                .collect();
            let any = Condition::Any(lists.clone());
            if !lists.iter().any(Vec::is_empty) && !all.contains(&any) {
                all.push(any);
            }
        }
        Some(all)
    }
}

impl Conditions {
    /// Adds the condition that `polynomial` is not negative.
    pub fn add(&mut self, polynomial: Polynomial) {
        self.polynomials.push(polynomial);
    }
}

fn not_negative(polynomial: &Polynomial) -> Option<Condition> {
    let most = polynomial.constant_term();
    Some(match (&-polynomial + most).as_atom() {
        Some(atom) => Condition::AtMost((atom - 1) as u8, most.try_into().ok()?),
        None => Condition::NotNegative(export(polynomial)?),
    })
}

/// Converts a polynomial in atoms of [`Quantities`] to the runtime's type.
pub fn export(polynomial: &Polynomial) -> Option<condition::Polynomial> {
    let term = |&(monomial, coefficient): &(Monomial, i128)| {
        let factors = monomial.atoms().map(|atom| (atom - 1) as u8);
        Term::new(coefficient.try_into().ok()?, factors)
    };
    Some(condition::Polynomial {
        constant: polynomial.constant_term().try_into().ok()?,
        terms: polynomial
            .variable_terms()
            .iter()
            .map(term)
            .collect::<Option<_>>()?,
    })
}
