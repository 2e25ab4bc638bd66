//! Gives a kernel faster entries, which the launcher runs when it can check their assumptions in advance.
//!
//! Each faster entry is a copy of the general entry that is optimised under some assumptions. That is sound because
//! each assumption becomes a condition, and the launcher chooses an entry only if all of its conditions hold. A launch
//! that fits no faster entry gets the general one, which makes every check itself.
//!
//! For the *specialised* entry, `axes` drops the grid's unused axes, and `checks` moves two things to the launcher: the
//! bounds checks, and the test of whether a grid-stride loop makes only one iteration. Then both that entry and the
//! *narrow* entry are improved:
//!
//! - `narrow` and `addresses` do index arithmetic in 32 bits, with the help of `twins`.
//! - `neighbours` computes one address from another.
//! - `loops` hoists checks out of loops, and unrolls them.
//! - `early_loads` moves loads ahead of checks.
//! - `intervals` tests both ends of a range at once, and `selects` removes small nests of branches.
//! - `arguments` has the launcher compute the values that are the same in all threads.
//!
//! `wide` makes the *wide* entry from the specialised one, and `launcher` collects the conditions of all three.

mod addresses;
mod alignment;
mod any_grid;
mod arguments;
pub mod axes;
mod checks;
mod early_loads;
mod float_indices;
mod intervals;
mod launcher;
mod loops;
mod narrow;
mod neighbours;
mod selects;
mod twins;
mod wide;

use std::collections::{HashMap, HashSet};

use warpsmith_abi::annotations::{IS_WITHIN, LAUNCHER_CHECKED};
use warpsmith_abi::entry::{Check, Entries, Entry, Kind};

use super::job::Job;
use super::ranges::{Aim, Ranges, Terms};
use super::symbols::{ENTRY, entry};
use super::{cold, fusion};
use crate::error::Result;
use crate::llvm::{Machine, Module, Value};
use crate::ptx::parameter_room;
use arguments::{Arguments, Launcher};
use axes::Axis;
use early_loads::Move;
use launcher::{Conditions, Quantities, export};
use loops::Plan;
use narrow::Narrowing;
use twins::Twins;

/// The most instructions in a kernel that gets a narrow entry. A longer one gains too little to be worth compiling
/// again. The functions that it calls count, because `ptxas` compiles them once for each entry.
const MOST_FOR_NARROW: usize = 3000;

// None of these passes changes the result of a float operation.

/// Simplifies the code after an annotation has been replaced by a constant.
const SIMPLIFY: &str = "sccp,instcombine<no-verify-fixpoint>,simplifycfg,loop(loop-rotate),early-cse<memssa>,\
                        correlated-propagation,instcombine<no-verify-fixpoint>,adce,simplifycfg";
/// The optimisations that the removed checks were blocking. `sink` moves what was hoisted out of a grid-stride loop
/// back to its use, so that it holds no register until then.
const UNHINDERED: &str = "simplifycfg,loop(loop-rotate),loop-mssa(licm),gvn,dse,instcombine<no-verify-fixpoint>,adce,simplifycfg,sink";
/// Puts loops in the canonical form that copying them requires.
const CANONICAL: &str = "loop-simplify,lcssa";
/// The final clean-up. It has no `instcombine`, which would widen some arithmetic to 64 bits again.
const TIDY: &str =
    "instsimplify,adce,simplifycfg,early-cse<memssa>,loop-mssa(licm),instsimplify,adce,simplifycfg";

/// An entry in the making, in a module of its own.
#[derive(Clone)]
struct Draft<'a> {
    module: &'a Module<'a>,
    machine: &'a Machine,
    kind: Kind,
    terms: Terms,
    /// Whether a correct launch may well fail its conditions.
    takes_risk: bool,
    conditions: Conditions,
    arguments: Arguments,
    checks: Vec<Check>,
}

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
    let draft = |module, kind| Draft {
        module,
        machine,
        kind,
        takes_risk: false,
        terms: Terms {
            is_hopeful: kind != Kind::Narrow,
            is_cautious: kind == Kind::Cautious,
            fixed_block: job.description.options.fixed_block(),
        },
        conditions: Conditions::default(),
        arguments: Arguments::new(parameter_room(module.parameter_bytes(entry(module)))),
        checks: Vec::new(),
    };
    let (of_wide, of_narrow);
    let (of_specialised, of_cautious) = (module.copy(), module.copy());
    let mut specialised = draft(&of_specialised, Kind::Specialised);
    for function in module.functions() {
        if function.answer_calls(LAUNCHER_CHECKED, false) {
            module.run_passes_on(function, SIMPLIFY, Some(machine))?;
        }
    }
    // With more checks, a kernel that has been tuned to fit in its registers might spill.
    let is_short = !is_tuned && module.instructions().count() <= MOST_FOR_NARROW;
    if specialised.specialise(&mut quantities, axes)?
        && specialised.improve(&mut quantities, job)?
    {
        // The launcher may change the grid only if no check is left, because a panic must name a thread of the user's
        // grid.
        if specialised.checks.is_empty()
            && let Some(mut ranges) = draft(module, Kind::Narrow).analyse(None)?
            && let Some(end) = any_grid::indices(&mut ranges, entry(module))
            && quantities
                .require(&ranges, &end.needs, &mut specialised.conditions)
                .is_some()
        {
            entries.indices = quantities
                .of(&ranges, &end.polynomial)
                .as_ref()
                .and_then(export);
        }
        of_wide = of_specialised.copy();
        let mut wide = Draft {
            module: &of_wide,
            kind: Kind::Wide,
            ..specialised.clone()
        };
        if let Some(blocks) = wide::widen(&mut wide, &mut quantities)? {
            let entry = wide.finish(&mut quantities, &specialised.conditions)?;
            copies.extend(entry.zip(export(&blocks)).map(|(entry, blocks)| {
                (
                    Entry {
                        blocks: Some(blocks),
                        ..entry
                    },
                    &of_wide,
                )
            }));
        }
        let mut cautious = draft(&of_cautious, Kind::Cautious);
        let has_cautious = specialised.takes_risk && is_short;
        copies.extend(
            specialised
                .finish(&mut quantities, &Conditions::default())?
                .map(|it| (it, &of_specialised)),
        );
        if has_cautious
            && cautious.specialise(&mut quantities, axes)?
            && cautious.improve(&mut quantities, job)?
        {
            let entry = cautious.finish(&mut quantities, &Conditions::default())?;
            copies.extend(entry.map(|it| (it, &of_cautious)));
        }
    }
    if is_short {
        of_narrow = module.copy();
        let mut narrow = draft(&of_narrow, Kind::Narrow);
        if narrow.improve(&mut quantities, job)? {
            copies.extend(
                narrow
                    .finish(&mut quantities, &Conditions::default())?
                    .map(|it| (it, &of_narrow)),
            );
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

impl<'a> Draft<'a> {
    fn kernel(&self) -> Value {
        entry(self.module)
    }

    fn run(&self, passes: &str) -> Result<()> {
        self.module
            .run_passes_on(self.kernel(), passes, Some(self.machine))
    }

    fn analyse(&self, checks: Option<Aim>) -> Result<Option<Ranges<'a>>> {
        self.run(CANONICAL)?;
        Ok(Ranges::of(self.module, self.kernel(), self.terms, checks))
    }

    /// Turns the claims that the changes rely on into conditions. If that fails, the entry must be dropped.
    fn settle(&mut self, ranges: &Ranges, quantities: &mut Quantities) -> bool {
        self.takes_risk |= ranges.takes_risk;
        quantities
            .require(ranges, &ranges.relied_on, &mut self.conditions)
            .is_some()
    }

    /// Moves every check that it can to the launcher. Returns `false` if the entry must be dropped.
    fn specialise(&mut self, quantities: &mut Quantities, axes: &[Axis]) -> Result<bool> {
        if axes::flatten(self.kernel(), axes, quantities, &mut self.conditions).is_none() {
            return Ok(false);
        }
        if !self.kernel().calls_in(LAUNCHER_CHECKED).is_empty() {
            let Some(mut ranges) = self.analyse(None)? else {
                return Ok(false);
            };
            checks::answer(&mut ranges, self.kernel());
            if !self.settle(&ranges, quantities) {
                return Ok(false);
            }
        }
        self.run(SIMPLIFY)?;
        let Some(mut ranges) = self.analyse(Some(Aim::Check))? else {
            return Ok(false);
        };
        checks::remove_passed(&mut ranges);
        Ok(self.settle(&ranges, quantities))
    }

    fn improve(&mut self, quantities: &mut Quantities, job: &Job) -> Result<bool> {
        let (module, kernel) = (self.module, self.kernel());
        // An `llvm.assume` would keep alive the 64-bit value that it is about.
        kernel
            .calls_in("llvm.assume")
            .into_iter()
            .for_each(Value::erase);
        self.run(UNHINDERED)?;
        selects::drop_undefined(module, kernel);
        let casts = float_indices::casts(kernel);
        if !casts.is_empty()
            && let Some(mut ranges) = self.analyse(None)?
        {
            float_indices::narrow(&mut ranges, casts);
            if !self.settle(&ranges, quantities) {
                return Ok(false);
            }
        }
        let aim = if self.terms.is_hopeful {
            Aim::Check
        } else {
            Aim::Fits
        };
        let Some(ranges) = self.analyse(Some(aim))? else {
            return Ok(false);
        };
        let instructions: Vec<_> = ranges
            .flow
            .blocks
            .iter()
            .flat_map(|block| block.instructions())
            .collect();
        let mut twins = Twins::new(ranges, kernel);
        let left = checks::left(&twins.ranges, self.terms);
        let innermost: Vec<_> = twins
            .ranges
            .loops
            .iter()
            .filter(|each| each.is_innermost)
            .cloned()
            .collect();
        let mut launcher = Launcher {
            quantities,
            arguments: &mut self.arguments,
        };
        let plans: Vec<_> = innermost
            .iter()
            .filter_map(|each| loops::plan(&mut twins, each, &mut launcher))
            .collect();
        let mut others: HashSet<_> = twins.ranges.flow.blocks.iter().copied().collect();
        plans
            .iter()
            .flat_map(Plan::blocks)
            .for_each(|block| _ = others.remove(block));
        let moves = early_loads::plan(&mut twins.ranges, &others);
        let mut narrowing = Narrowing {
            twins: &mut twins,
            launcher,
        };
        let mut replacements: Vec<_> = instructions
            .iter()
            .filter_map(|&it| Some((it, narrowing.narrowed(it)?)))
            .collect();
        replacements.extend(
            instructions
                .iter()
                .filter_map(|&it| Some((it, addresses::narrowed(&mut twins, it)?))),
        );
        let blocks = twins.ranges.flow.blocks.clone().into_iter();
        let shortened = |block| Some((block, intervals::shortened(&mut twins.ranges, block)?));
        let tests: Vec<_> = blocks.filter_map(shortened).collect();
        let hoisted = plans.iter().flat_map(Plan::hoisted_past_checks);
        let hoisted = hoisted.chain(moves.iter().map(Move::load)).collect();
        let links = neighbours::link(&mut twins, &instructions, &hoisted, &replacements);
        if self.terms.is_hopeful {
            alignment::raise(&mut twins.ranges, &instructions);
        }
        checks::remove_passed(&mut twins.ranges);
        for (block, test) in tests {
            block.terminator().set_operand(0, test);
        }
        for (access, address) in links {
            access.set_operand(access.address_operand(), address);
        }
        replacements
            .into_iter()
            .for_each(|(old, new)| old.replace_uses_with(new));
        kernel
            .calls_in(IS_WITHIN)
            .into_iter()
            .for_each(Value::erase);
        moves.into_iter().for_each(|it| it.apply(module));
        let live = cold::needed_without_panics(&twins.ranges.flow);
        let cheaper: HashMap<_, _> = plans
            .into_iter()
            .flat_map(|plan| plan.apply(module, &live))
            .collect();
        self.checks = left
            .into_iter()
            .map(|(branch, check)| checks::describe(branch, check, &cheaper, job))
            .collect();
        // The optimiser could turn a mistake in these changes into valid but wrong code.
        module.verify()?;
        self.run(TIDY)?;
        Ok(self.settle(&twins.ranges, quantities))
    }

    /// Names the entry and gives it its extra parameters. The launcher considers it only if `given` holds, so
    /// conditions that follow from `given` are left out.
    fn finish(mut self, quantities: &mut Quantities, given: &Conditions) -> Result<Option<Entry>> {
        self.terms.is_hopeful = false;
        if let Some(mut ranges) = self.analyse(None)? {
            self.arguments.replace_uniform(&mut ranges, quantities);
        }
        let (kernel, kind) = (self.kernel(), self.kind);
        selects::flatten(self.module, kernel);
        self.run("unreachableblockelim,adce,simplifycfg")?;
        kernel.rename(&kind.name(ENTRY));
        let (arguments, checks) = (self.arguments.finish(self.module, kernel), self.checks);
        let conditions = quantities.finish(&self.conditions, given);
        Ok(conditions.map(|conditions| Entry {
            kind,
            conditions,
            arguments,
            blocks: None,
            checks,
        }))
    }
}
