//! Claims: the assumptions that a proof makes, which the launcher or the kernel must then check.

use std::collections::HashMap;
use std::ops::Index;

use super::polynomial::{Atom, Polynomial};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Claim {
    /// This field is at most `LARGEST_SIZE`, as its atom's interval says.
    Size(Atom),
    /// This polynomial of what the launcher knows is at least 0.
    Holds(Polynomial),
    /// This polynomial is at least 0, and the kernel tests that before a loop.
    Tested(Polynomial),
    /// At least one of these sets of claims holds.
    Any(Vec<Needs>),
    /// All of these hold.
    All(Needs),
}

/// A set of claims, as a sorted list of their numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Needs(Vec<usize>);

#[derive(Default)]
pub struct Claims {
    all: Vec<Claim>,
    numbers: HashMap<Claim, usize>,
}

impl Needs {
    pub fn of(claim: usize) -> Self {
        Self(vec![claim])
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().copied()
    }

    pub fn add(&mut self, other: &Self) {
        for &claim in &other.0 {
            if let Err(place) = self.0.binary_search(&claim) {
                self.0.insert(place, claim);
            }
        }
    }

    pub fn and(&self, other: &Self) -> Self {
        let mut both = self.clone();
        both.add(other);
        both
    }
}

impl Index<usize> for Claims {
    type Output = Claim;

    fn index(&self, number: usize) -> &Claim {
        &self.all[number]
    }
}

impl Claims {
    pub fn need(&mut self, claim: Claim) -> Needs {
        let number = self.numbers.entry(claim).or_insert_with_key(|claim| {
            self.all.push(claim.clone());
            self.all.len() - 1
        });
        Needs(vec![*number])
    }

    /// The needs that are met if any one of `choices` is. Claims that all the choices share are factored out.
    pub fn any(&mut self, mut choices: Vec<Needs>) -> Option<Needs> {
        let is_common = |claim: &usize| choices.iter().all(|choice| choice.0.contains(claim));
        let common = Needs(choices.first()?.iter().filter(is_common).collect());
        choices
            .iter_mut()
            .for_each(|choice| choice.0.retain(|claim| !common.0.contains(claim)));
        Some(match choices.iter().any(|choice| choice.0.is_empty()) {
            true => common,
            false => common.and(&self.need(Claim::Any(choices))),
        })
    }

    /// Whether some part of a claim is for the kernel to test.
    pub fn is_tested(&self, number: usize) -> bool {
        match &self.all[number] {
            Claim::Any(choices) => choices
                .iter()
                .flat_map(Needs::iter)
                .any(|part| self.is_tested(part)),
            claim => matches!(claim, Claim::Tested(_)),
        }
    }

    /// An empty claim, to be filled later with the needs of a proof by induction.
    pub fn placeholder(&mut self) -> Needs {
        self.all.push(Claim::All(Needs::default()));
        Needs(vec![self.all.len() - 1])
    }

    pub fn fill(&mut self, placeholder: &Needs, needs: &Needs) {
        if let Claim::All(all) = &mut self.all[placeholder.0[0]] {
            all.add(needs);
        }
    }
}
