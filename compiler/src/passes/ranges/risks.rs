//! Recognises the proofs of checks whose claims a correct launch may well fail.
//!
//! A claim is an upper bound, and some are much too high. The kernel gets a cautious entry without those, so that such
//! a launch pays for a few checks and no more. Either entry is correct, so a wrong guess costs only speed.

use std::collections::BTreeSet;

use warpsmith_abi::annotations::IS_WITHIN;
use warpsmith_abi::condition::Operator;

use super::atoms::{Definition, KNOWN};
use super::idioms::operands_of;
use super::{Aim, Atom, Condition, Less, Needs, Polynomial, Ranges};
use crate::llvm::{Binary, Block, Value};

impl Ranges<'_> {
    /// Whether `needs`, the claims that prove the `check` at the end of `block`, are risky.
    pub(super) fn is_risky(
        &mut self,
        block: Block,
        check @ (condition, passes): (Value, bool),
        needs: &Needs,
    ) -> bool {
        let mut atoms = BTreeSet::new();
        for part in Condition::parts(condition, passes) {
            if let Condition::Less(Less { a, b, .. }) = part {
                atoms.extend(
                    [a, b]
                        .iter()
                        .flat_map(|&it| Vec::from_iter(self.form(it).polynomial.atoms())),
                );
            }
        }
        let known = self.known_in(block);
        let has_tally =
            |atom| (self.roots(&Polynomial::atom(atom)).into_iter()).any(|it| self.is_tally(it));
        let is_untested = |atom| !known.iter().any(|fact| fact.latest == Some(atom));
        (atoms.iter())
            .any(|&atom| (self.is_bounded_by_bits(atom) || has_tally(atom)) && is_untested(atom))
            || self.ignores_guard(block, check, &atoms, needs)
    }

    /// Whether `atom` comes from memory, and is bounded only by how many bits it has. A table that a byte indexes often
    /// has fewer than 256 elements.
    fn is_bounded_by_bits(&self, atom: Atom) -> bool {
        let is_limited = matches!(
            self.atoms[atom].definition,
            Definition::Binary(Operator::Min | Operator::Max, ..)
        ) || matches!(&self.atoms[atom].definition, Definition::Binary(Operator::Remainder, _, by) if by.as_constant().is_none());
        !is_limited && self.is_loaded(&Polynomial::atom(atom))
    }

    /// Whether `atom` is a loop's variable that grows by no fixed step, as the length of a compressed output does. Its
    /// bound assumes that it grows in every iteration.
    fn is_tally(&self, atom: Atom) -> bool {
        let Definition::Opaque(phi) = self.atoms[atom].definition else {
            return false;
        };
        let is_step =
            |it: &Value| operands_of(*it, Binary::Add).is_some_and(|it| it.contains(&phi));
        let each = phi
            .is_instruction()
            .then(|| self.innermost(phi.block()))
            .flatten();
        each.is_some_and(|each| {
            each.header.phis().contains(&phi)
                && self.only_change(&each, phi).as_ref().is_some_and(is_step)
        })
    }

    /// Whether the proof is the same without the nearest test of something that `atoms` depend on. That test may be
    /// what keeps the access in bounds, in a way that the proof cannot follow.
    fn ignores_guard(
        &mut self,
        block: Block,
        (condition, passes): (Value, bool),
        atoms: &BTreeSet<Atom>,
        needs: &Needs,
    ) -> bool {
        let roots: BTreeSet<_> = (atoms.iter())
            .flat_map(|&atom| self.roots(&Polynomial::atom(atom)))
            .collect();
        let above = std::iter::successors(Some(block), |&it| self.dominators.above(it));
        // A grid-stride loop's `IS_WITHIN` gives the same bound as the test before the loop. A proof that uses one has
        // not ignored the other, so the search for a guard stops there.
        let has_promise = |it: &Block| {
            self.innermost(*it).is_some() && it.instructions().iter().any(|it| it.calls(IS_WITHIN))
        };
        let guard = above.take_while(|it| !has_promise(it)).find_map(|below| {
            let &[test] = self.flow.previous(below) else {
                return None;
            };
            let facts = self.added_on_way(test, below);
            let is_related = facts
                .iter()
                .any(|it| !self.roots(&it.polynomial).is_disjoint(&roots));
            (self.flow.next(test).len() > 1 && is_related).then(|| facts.to_vec())
        });
        let Some(guard) = guard else {
            return false;
        };
        let mut known = self.known_in(block).to_vec();
        known.retain(|fact| !guard.iter().any(|it| it.polynomial == fact.polynomial));
        self.ensure(condition, passes, &known, Aim::Check).as_ref() == Some(needs)
    }

    /// Whether `polynomial` depends on a value from memory.
    pub fn is_loaded(&self, polynomial: &Polynomial) -> bool {
        let is_load = |it: Value| {
            it.is_instruction() && (it.is_plain_access() || it.is_volatile() || it.is_atomic())
        };
        (self.roots(polynomial).into_iter()).any(
            |atom| matches!(self.atoms[atom].definition, Definition::Opaque(it) if is_load(it)),
        )
    }

    /// Whether `polynomial` depends only on the launch, the thread's position and the iterations of loops.
    pub(super) fn is_regular(&self, polynomial: &Polynomial) -> bool {
        let is_opaque = |atom| matches!(self.atoms[atom].definition, Definition::Opaque(_));
        !self.roots(polynomial).into_iter().any(is_opaque)
    }

    /// The atoms that `polynomial` is made of in the end, other than those that the launcher knows.
    fn roots(&self, polynomial: &Polynomial) -> BTreeSet<Atom> {
        let (mut pending, mut seen) = (Vec::from_iter(polynomial.atoms()), BTreeSet::new());
        let mut roots = BTreeSet::new();
        while let Some(atom) = pending.pop() {
            let unknown = &self.atoms[atom];
            match &unknown.definition {
                _ if unknown.rank == KNOWN || !seen.insert(atom) => {}
                Definition::Binary(_, a, b) => pending.extend(a.atoms().chain(b.atoms())),
                Definition::Wrapped { of, .. } => pending.extend(of.atoms()),
                _ => {
                    roots.insert(atom);
                    pending.extend(unknown.cases.iter().flat_map(|case| case.value.atoms()));
                }
            }
        }
        roots
    }
}
