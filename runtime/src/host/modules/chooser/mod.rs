//! Evaluates the conditions of a kernel's faster entries, and the extra arguments of the entry that is chosen.
//!
//! An entry may have no bounds checks, so it must never be chosen unless its conditions hold in exact arithmetic. All
//! arithmetic here is 64-bit, and a test in which anything overflows fails. That can only lead to a more general
//! entry.
//!
//! `translate` turns the compiler's polynomials into the flat lists of `steps` when the kernel is loaded. At each
//! launch, `inputs` fills the first slots, and the steps fill the others.

mod inputs;
mod steps;
#[cfg(test)]
mod tests;
mod translate;

use std::prelude::rust_2024::*;

use warpsmith_abi::entry::{Entries, Kind, WIDE_BLOCK};

use crate::host::backend::config::Shape;
use crate::host::order::history::Access;
use inputs::Inputs;
use steps::{Slot, Test};
use translate::{Scope, Translator};

/// A kernel's conditions, ready to evaluate.
pub struct Chooser {
    blank: Values,
    inputs: Inputs,
    /// Computes [`Entries::indices`] into this slot.
    indices: Option<(Test, Slot)>,
    /// The entry of each [`Kind`], in the order of that enum.
    candidates: [Option<Candidate>; Kind::ALL.len()],
}

/// The slots of one [`Chooser`], which hold the values from the kernel's latest launch.
#[derive(Clone)]
pub struct Values(Box<[i64]>);

/// One faster entry.
struct Candidate {
    conditions: Test,
    /// Computes `arguments` and `blocks`, once `conditions` has passed.
    preparation: Test,
    arguments: Vec<Slot>,
    blocks: Option<Slot>,
}

impl Chooser {
    /// `offset_of` gives the offset in the parameter bytes of the parameter with an index.
    pub fn new(plan: &Entries, offset_of: impl Fn(usize) -> usize) -> Self {
        let (mut translator, nothing) = (Translator::new(&plan.quantities), Scope::default());
        let mut candidate = |kind, scope: &_| {
            let entry = plan.all.iter().find(|entry| entry.kind == kind)?;
            let (conditions, scope, ()) =
                translator.test(scope, |it| it.require(&entry.conditions));
            let (preparation, _, (blocks, arguments)) = translator.test(&scope, |it| {
                let blocks = entry.blocks.as_ref().map(|blocks| it.exact_u32(blocks));
                (
                    blocks,
                    entry
                        .arguments
                        .iter()
                        .map(|each| it.low_bits(each))
                        .collect(),
                )
            });
            Some((
                Candidate {
                    conditions,
                    preparation,
                    arguments,
                    blocks,
                },
                scope,
            ))
        };
        let (narrow, _) = candidate(Kind::Narrow, &nothing).unzip();
        let (cautious, _) = candidate(Kind::Cautious, &nothing).unzip();
        let (specialised, scope) = candidate(Kind::Specialised, &nothing).unzip();
        // The wide entry lists only the conditions that it adds.
        let (wide, _) = scope
            .and_then(|scope| candidate(Kind::Wide, &scope))
            .unzip();
        let indices = plan.indices.as_ref().map(|indices| {
            let (test, _, slot) = translator.test(&nothing, |it| it.exact_u32(indices));
            (test, slot)
        });
        Self {
            blank: Values(translator.slots.into()),
            inputs: Inputs::new(&plan.quantities, offset_of),
            indices,
            candidates: [narrow, cautious, specialised, wide],
        }
    }

    /// The values to pass to the other methods.
    pub fn values(&self) -> Values {
        self.blank.clone()
    }

    /// Reads the parameters for the calls that follow, and returns whether any that matters has changed.
    #[inline]
    pub fn read(&self, Values(slots): &mut Values, bytes: &[u8], accesses: &[Access]) -> bool {
        self.inputs.read(slots, bytes, accesses)
    }

    /// The value of [`Entries::indices`] in such a launch, if it fits.
    #[inline]
    pub fn indices(
        &self,
        Values(slots): &mut Values,
        shape: &Shape,
        shared_bytes: usize,
    ) -> Option<u32> {
        let (test, slot) = self.indices.as_ref()?;
        inputs::set_launch(slots, shape, shared_bytes);
        test.passes(slots).then(|| slots[*slot as usize] as u32)
    }

    /// The best entry whose conditions hold in such a launch, among those that `fits` accepts.
    #[inline]
    pub fn best(
        &self,
        Values(slots): &mut Values,
        shape: &Shape,
        shared_bytes: usize,
        fits: impl Fn(Kind) -> bool,
    ) -> Option<Kind> {
        inputs::set_launch(slots, shape, shared_bytes);
        let allowed = |kind, slots: &mut _| {
            (self.candidates[kind as usize].as_ref())
                .filter(|entry| fits(kind) && entry.conditions.passes(slots))
        };
        let is_ready = |entry: Option<&Candidate>, slots: &mut _| {
            entry.is_some_and(|it| it.preparation.passes(slots))
        };
        let specialised = allowed(Kind::Specialised, slots);
        if specialised.is_some() && is_ready(allowed(Kind::Wide, slots), slots) {
            Some(Kind::Wide)
        } else if is_ready(specialised, slots) {
            Some(Kind::Specialised)
        } else {
            let mut others = [Kind::Cautious, Kind::Narrow].into_iter();
            others.find(|&kind| is_ready(allowed(kind, slots), slots))
        }
    }

    /// Appends the extra arguments of an entry to `bytes`, and returns the shape to launch it with. The entry must
    /// be the result of the latest call to [`best`](Self::best).
    #[inline]
    pub fn finish(&self, Values(slots): &Values, kind: Kind, bytes: &mut Vec<u8>) -> Shape {
        let entry = self.candidates[kind as usize]
            .as_ref()
            .expect("it was chosen");
        let low_bits = |slot: Slot| slots[slot as usize] as u32;
        for &argument in &entry.arguments {
            bytes.extend_from_slice(&low_bits(argument).to_le_bytes());
        }
        match entry.blocks {
            Some(blocks) => Shape {
                grid: [low_bits(blocks), 1, 1],
                block: [WIDE_BLOCK, 1, 1],
            },
            None => inputs::shape(slots),
        }
    }
}
