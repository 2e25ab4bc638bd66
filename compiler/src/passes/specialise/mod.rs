//! Gives a kernel faster entries, which the launcher runs when it can check their assumptions in advance.
//!
//! Each faster entry is a copy of the general entry that is optimised under some assumptions. That is sound because
//! each assumption becomes a condition, and the launcher chooses an entry only if all of its conditions hold. A launch
//! that fits no faster entry gets the general one, which makes every check itself.
//!
//! For the *specialised* entry, `axes` drops the grid's unused axes, and `checks` moves two things to the launcher: the
//! bounds checks, and the test of whether a grid-stride loop makes only one iteration. The *cautious* entry is made in
//! the same way, but assumes nothing that a correct launch may well fail: it keeps the checks with a loose bound, and
//! the loops that `small_grids` finds. Then `draft` improves both, and the *narrow* entry too:
//!
//! - `narrow`, `float_indices` and `addresses` do index arithmetic in 32 bits, with the help of `twins`.
//! - `neighbours` computes one address from another, and `shapes` lets tensors on one grid share theirs.
//! - `references` keeps the best element of a search in a register, and `records` loads a struct's fields together.
//! - `loops` hoists checks out of loops, and unrolls them.
//! - `early_loads` moves loads ahead of checks.
//! - `intervals` tests both ends of a range at once.
//! - `arguments` has the launcher compute the values that are the same in all threads.
//!
//! `wide` makes the *wide* entry from the specialised one, and `launcher` collects the conditions of all four.

mod addresses;
mod alignment;
mod any_grid;
mod arguments;
pub mod axes;
mod checks;
mod draft;
mod early_loads;
mod float_indices;
mod intervals;
mod launcher;
mod loops;
mod narrow;
mod neighbours;
mod records;
mod references;
mod shapes;
mod small_grids;
mod twins;
mod wide;

use warpsmith_abi::annotations::{IS_WITHIN, LAUNCHER_CHECKED};
use warpsmith_abi::condition::Polynomial;
use warpsmith_abi::entry::{Entries, Entry, Kind};

use super::fusion;
use super::job::Job;
use super::symbols::entry;
use crate::error::Result;
use crate::llvm::{Machine, Module, Value};
use axes::Axis;
use draft::{Draft, SIMPLIFY};
use launcher::{Conditions, Quantities, export};

/// The most instructions in a kernel that gets a narrow or a cautious entry. A longer one gains too little to be worth
/// compiling again. The functions that it calls count, because `ptxas` compiles them once for each entry.
const MOST_FOR_NARROW: usize = 3000;

/// Adds the faster entries, and removes the annotations that they use. Run this after the optimiser.
pub fn add_entries(
    module: &Module,
    machine: &Machine,
    job: &Job,
    axes: &[Axis],
    is_tuned: bool,
) -> Result<Entries> {
    // All entries must give the same bits, so nothing about fusing is left for later.
    fusion::fuse_now(module, entry(module));
    // The C API can copy only a whole module. Everything in a copy but its entry is merged with the original again, by
    // name.
    let mut shared = module.symbols();
    shared.retain(|symbol| symbol.is_internal() && !symbol.name().is_empty());
    shared.iter().for_each(|symbol| symbol.merge_by_name());
    let (mut entries, mut quantities, mut copies) =
        (Entries::default(), Quantities::default(), Vec::new());
    let draft = |module, kind| Draft::new(module, machine, kind, job);
    // With more checks, a kernel that has been tuned to fit in its registers might spill.
    let is_short = || !is_tuned && module.instructions().count() <= MOST_FOR_NARROW;
    let (of_specialised, nothing) = (module.copy(), &Conditions::default());
    let of_wide;
    let specialised = Draft {
        has_cautious: is_short(),
        ..draft(&of_specialised, Kind::Specialised)
    };
    let specialised = specialised.make(&mut quantities, axes, job)?;
    let takes_risk = specialised.as_ref().is_some_and(|it| it.takes_risk);
    let keeps_walks = small_grids::are_likely(entry(module));
    let of_cautious = ((takes_risk || keeps_walks) && is_short()).then(|| module.copy());
    if let (Some(copy), true) = (&of_cautious, keeps_walks) {
        let questions = small_grids::questions(entry(copy));
        questions.into_iter().for_each(|call| call.answer(false));
    }
    for function in module.functions() {
        if function.answer_calls(LAUNCHER_CHECKED, false) {
            module.run_passes_on(function, SIMPLIFY, Some(machine))?;
        }
    }
    if let Some(mut specialised) = specialised {
        entries.indices = indices(
            &draft(module, Kind::Narrow),
            &mut specialised,
            &mut quantities,
        )?;
        of_wide = of_specialised.copy();
        let mut wide = Draft {
            module: &of_wide,
            kind: Kind::Wide,
            ..specialised.clone()
        };
        if let Some(blocks) = wide::widen(&mut wide, &mut quantities)?
            && let Some(entry) = wide.finish(&mut quantities, &specialised.conditions)?
            && let blocks @ Some(_) = export(&blocks)
        {
            copies.push((Entry { blocks, ..entry }, &of_wide));
        }
        let entry = specialised.finish(&mut quantities, nothing)?;
        copies.extend(entry.map(|it| (it, &of_specialised)));
    }
    let of_narrow = is_short().then(|| module.copy());
    for (copy, kind) in [(&of_cautious, Kind::Cautious), (&of_narrow, Kind::Narrow)] {
        if let Some(copy) = copy
            && let Some(made) = draft(copy, kind).make(&mut quantities, axes, job)?
        {
            copies.extend(made.finish(&mut quantities, nothing)?.map(|it| (it, copy)));
        }
    }
    for (entry, copy) in copies {
        module.absorb(*copy)?;
        entries.all.push(entry);
    }
    module
        .calls_of(IS_WITHIN)
        .into_iter()
        .for_each(Value::erase);
    shared.into_iter().for_each(Value::internalize);
    entries.quantities = quantities.all;
    Ok(entries)
}

/// [`Entries::indices`]. What that assumes is added to the conditions of `specialised`.
fn indices(
    general: &Draft,
    specialised: &mut Draft,
    quantities: &mut Quantities,
) -> Result<Option<Polynomial>> {
    // The launcher may change the grid only if no check is left, because a panic must name a thread of the user's grid.
    if specialised.checks.is_empty()
        && let Some(mut ranges) = general.analyse(None)?
        && let Some(end) = any_grid::indices(&mut ranges, general.kernel())
        && let Some(()) = quantities.require(&ranges, &end.needs, &mut specialised.conditions)
    {
        return Ok(quantities
            .of(&ranges, &end.polynomial)
            .as_ref()
            .and_then(export));
    }
    Ok(None)
}
