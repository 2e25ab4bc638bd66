//! Finds forms and bounds for the variables of a loop.
//!
//! A variable that changes by the same amount in each iteration equals its first value plus a multiple of the iteration
//! number. That is true of its low bits even if it wraps.
//!
//! Bounds are proved by induction. They are *guessed*, in `guesses`, and proved for the first iteration.
//! The body is then analysed on the assumption that they hold, and finally they are proved for the next iteration. If
//! that last step fails, the whole analysis starts again without the wrong guess, so no result rests on one.

use std::rc::Rc;

use super::Ranges;
use super::atoms::{Case, Definition, Fact};
use super::claims::Needs;
use super::forms::{Form, limits};
use super::polynomial::{Atom, Polynomial};
use super::proof::Aim;
use crate::llvm::Binary::{Sge, Sgt, Sle, Slt};
use crate::llvm::{Binary, Block, Integer, Value};

/// A loop with one entry edge and one back edge.
#[derive(Clone)]
pub struct Loop {
    pub header: Block,
    /// The preheader: the block that enters the loop, and has no other successor.
    pub before: Block,
    pub latch: Block,
    /// In reverse postorder.
    pub blocks: Vec<Block>,
    /// The blocks that can leave the loop other than by a panic.
    pub exits: Vec<Block>,
    pub is_innermost: bool,
}

/// Identifies a guess: a loop's header, and the guess's number within that loop.
pub(super) type Source = (Block, usize);

pub(super) struct Guess {
    pub source: Source,
    fact: Rc<Fact>,
    placeholder: Needs,
}

impl Ranges<'_> {
    pub fn is_in(&self, each: &Loop, value: Value) -> bool {
        let mut inner = value
            .is_instruction()
            .then(|| self.innermost(value.block()))
            .flatten();
        while let Some(around) = inner.as_ref().filter(|around| around.header != each.header) {
            inner = self.innermost(around.before);
        }
        inner.is_some()
    }

    /// Polynomials in [`passes`](Self::passes) that are all non-negative exactly when an iteration does not leave the
    /// loop at `exit`, and the claims needed. Each is a loop-invariant number, minus the iteration number times a
    /// non-negative step.
    pub fn bounds_at(&mut self, each: &Loop, exit: Block) -> Option<(Vec<Polynomial>, Needs)> {
        let (passes, ways) = (self.passes(each), exit.branches()?);
        let stays = each.blocks.contains(&ways[0]);
        let (mut bounds, mut needs) = (Vec::new(), Needs::default());
        let mut known = self.known_in(exit).to_vec();
        for fact in self.added_on_way(exit, ways[usize::from(!stays)]) {
            let (step, _) = fact.polynomial.split(passes);
            if fact.latest == Some(passes)
                && !step.has(passes)
                && self.atoms.interval(&step)[1] <= 0
                && !bounds.contains(&fact.polynomial)
            {
                bounds.push(fact.polynomial.clone());
                needs.add(&fact.needs);
                known.push(fact.clone());
            }
        }
        bounds.first()?;
        let suffice = self.ensure(exit.terminator().operand(0), stays, &known, Aim::Exact)?;
        Some((bounds, needs.and(&suffice)))
    }

    /// The atom for a loop's iteration number, which starts at 0.
    pub fn passes(&mut self, each: &Loop) -> Atom {
        let rank = self.rank_in(each.header);
        self.atoms
            .add(Definition::Passes(each.header), [0, 1 << 64], rank)
    }

    /// Gives the loop's variables their forms, and returns the guesses that hold in its first iteration.
    pub(super) fn enter(&mut self, each: &Loop) -> Vec<Guess> {
        let (passes, known) = (
            self.passes(each),
            self.known_on_way(each.before, each.header),
        );
        let variables: Vec<_> = each
            .header
            .phis()
            .into_iter()
            .filter(|phi| phi.bits().is_some())
            .collect();
        for &phi in &variables {
            let (first, next) = (phi.choice(each.before), phi.choice(each.latch));
            let form = self.step(each, phi, next, 0).and_then(|step| {
                let first = if phi.is_pointer() {
                    self.form(first)
                } else {
                    let is_signed = |user: Value| {
                        matches!(user.origin(), Some(Integer::Binary(Slt | Sle | Sgt | Sge)))
                    };
                    let mut users = phi.users().into_iter().chain(next.users());
                    self.reading(first, next.seems_signed() || users.any(is_signed), &known)
                };
                Some(first.with(
                    &step,
                    &first.polynomial + &step.polynomial.times(&Polynomial::atom(passes))?,
                ))
            });
            let form = form
                .or_else(|| self.exchanged(each, phi))
                .unwrap_or_else(|| self.opaque(phi, limits(phi.bits().unwrap_or_default(), false)));
            if let Some(atom) = form.polynomial.as_atom() {
                self.atoms.get_mut(atom).values.push(phi);
            }
            self.formed.push(phi);
            self.forms.insert(phi, form);
        }
        let bounds = self.likely_bounds(each, &known);
        (bounds.into_iter().enumerate())
            .filter_map(|(i, bound)| self.guess(each, (each.header, i), bound?, &known))
            .collect()
    }

    /// The form of a variable that is only ever swapped with another, such as the length of one of two ping-pong
    /// buffers. It always has the initial value of one of the two.
    fn exchanged(&mut self, each: &Loop, phi: Value) -> Option<Form> {
        let other = phi.choice(each.latch);
        (!phi.is_pointer()
            && each.header.phis().contains(&other)
            && other.choice(each.latch) == phi)
            .then_some(())?;
        let known = self.known_on_way(each.before, each.header);
        let [a, b] = [phi, other].map(|it| self.reading(it.choice(each.before), false, &known));
        let [high, other_high] = [&a, &b].map(|first| self.atoms.interval(&first.polynomial)[1]);
        let form = self.opaque(
            phi,
            [
                0,
                high.max(other_high).clamp(0, limits(phi.bits()?, false)[1]),
            ],
        );
        let cases = [&a, &b].map(|first| Case {
            value: first.polynomial.clone(),
            facts: Vec::new(),
        });
        self.atoms.get_mut(form.polynomial.as_atom()?).cases = cases.into();
        Some(a.with(&b, form.polynomial))
    }

    /// The loop's integer variables that do not change by the same amount in each iteration, with their atoms.
    pub(super) fn unsteady(&self, each: &Loop) -> Vec<(Atom, Value)> {
        let with_atom = |phi: Value| Some((self.atoms.find(&Definition::Opaque(phi))?, phi));
        each.header
            .phis()
            .into_iter()
            .filter(|phi| !phi.is_pointer())
            .filter_map(with_atom)
            .collect()
    }

    /// What `value` adds to `phi`, if that is the same in each iteration.
    fn step(&mut self, each: &Loop, phi: Value, value: Value, depth: usize) -> Option<Form> {
        if value == phi {
            return Some(Form::default());
        }
        (self.is_in(each, value) && depth < 256).then_some(())?;
        let (moving, added): (_, Vec<(Value, i128)>) = match (
            self.module.offset(value),
            value.origin(),
            value.part_of_checked(),
        ) {
            (Some(offset), ..) => (
                offset.base,
                offset
                    .indices
                    .into_iter()
                    .map(|(index, bytes)| (index, bytes.into()))
                    .collect(),
            ),
            (_, _, Some((checked, false))) => {
                summands(each, self, checked.call, checked.operation)?
            }
            (_, Some(Integer::Binary(operation)), _) => summands(each, self, value, operation)?,
            _ => return None,
        };
        let mut sum = self.step(each, phi, moving, depth + 1)?;
        for (value, factor) in added {
            (!self.is_in(each, value) && value.bits() == phi.bits()).then_some(())?;
            let term = self.form(value);
            sum = sum.with(
                &term,
                &sum.polynomial + &term.polynomial.times(&factor.into())?,
            );
        }
        Some(sum)
    }

    /// Proves that `bound` holds when the header is reached from `from`, and returns the claims needed.
    fn holds_on_way(
        &mut self,
        each: &Loop,
        bound: &Polynomial,
        from: Block,
        known: &[Rc<Fact>],
    ) -> Option<Needs> {
        let (passes, mut needs) = (self.passes(each), Needs::default());
        let mut values = vec![(
            passes,
            if from == each.latch {
                &Polynomial::atom(passes) + 1
            } else {
                0.into()
            },
        )];
        for (atom, phi) in self
            .unsteady(each)
            .into_iter()
            .filter(|&(atom, _)| bound.has(atom))
        {
            let value = self.reading(phi.choice(from), false, known);
            needs.add(&value.needs);
            values.push((atom, value.polynomial));
        }
        let goal = bound.with_all(&values)?;
        // The search would not use the test `low < high` to bound `low`, if `high` is the later atom.
        let proof = self.prove(goal.clone(), known, Aim::Exact).or_else(|| {
            let test = self.added_on_way(from, each.header).last()?.clone();
            Some(
                test.needs
                    .and(&self.prove(&goal - &test.polynomial, known, Aim::Exact)?),
            )
        });
        Some(needs.and(&proof?))
    }

    /// Proves that `bound` holds in the first iteration, separately for each of two paths that join just before the
    /// loop. `skip(n)` makes such paths, since it treats an `n` of 0 specially.
    fn holds_on_each_path(
        &mut self,
        each: &Loop,
        bound: &Polynomial,
        known: &[Rc<Fact>],
    ) -> Option<Needs> {
        let above = std::iter::successors(Some(each.before), |&it| self.dominators.above(it));
        let joint = above.take(3).find(|&it| self.flow.previous(it).len() > 1)?;
        let ways @ [_, _] = <[Block; 2]>::try_from(self.flow.previous(joint)).ok()?;
        let mut needs = Needs::default();
        for from in ways {
            (self.flow.place(from) < self.flow.place(joint)).then_some(())?;
            let known = [&self.known_on_way(from, joint), known].concat();
            needs.add(&self.holds_on_way(each, bound, each.before, &known)?);
        }
        Some(needs)
    }

    fn guess(
        &mut self,
        each: &Loop,
        source: Source,
        bound: Form,
        known: &[Rc<Fact>],
    ) -> Option<Guess> {
        (self.may_guess && !self.refuted.contains(&source)).then_some(())?;
        let base = (self.holds_on_way(each, &bound.polynomial, each.before, known))
            .or_else(|| self.holds_on_each_path(each, &bound.polynomial, known))?;
        let placeholder = self.claims.placeholder();
        let fact = self
            .atoms
            .fact(bound.polynomial, bound.needs.and(&base).and(&placeholder));
        // The fact is stored with the atom, so it also applies to the atom's value after the loop.
        self.atoms.get_mut(fact.latest?).facts.push(fact.clone());
        Some(Guess {
            source,
            fact,
            placeholder,
        })
    }

    /// The inductive step: whether a guess holds in the next iteration.
    pub(super) fn confirm(&mut self, each: &Loop, guess: &Guess) -> bool {
        let known = self.known_on_way(each.latch, each.header);
        let needs = self.holds_on_way(each, &guess.fact.polynomial, each.latch, &known);
        needs
            .map(|needs| self.claims.fill(&guess.placeholder, &needs))
            .is_some()
    }
}

/// The operand of a sum or a difference that changes in the loop, and the other with its sign.
fn summands(
    each: &Loop,
    ranges: &Ranges,
    sum: Value,
    operation: Binary,
) -> Option<(Value, Vec<(Value, i128)>)> {
    let [a, b] = [0, 1].map(|i| sum.operand(i));
    match operation {
        Binary::Add if !ranges.is_in(each, a) => Some((b, vec![(a, 1)])),
        Binary::Add => Some((a, vec![(b, 1)])),
        Binary::Sub => Some((a, vec![(b, -1)])),
        _ => None,
    }
}
