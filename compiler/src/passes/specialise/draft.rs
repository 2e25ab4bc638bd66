//! One faster entry in the making, and the order of the passes that make it.

use std::collections::{HashMap, HashSet};

use warpsmith_abi::annotations::{IS_WITHIN, LAUNCHER_CHECKED};
use warpsmith_abi::entry::{Check, Entry, Kind};

use super::arguments::{Arguments, Launcher};
use super::axes::{self, Axis};
use super::early_loads::{self, Move};
use super::launcher::{Conditions, Quantities};
use super::loops::{self, Plan};
use super::narrow::Narrowing;
use super::twins::Twins;
use super::{
    addresses, alignment, checks, float_indices, intervals, neighbours, records, references, shapes,
};
use crate::error::Result;
use crate::llvm::{Machine, Module, Value};
use crate::passes::job::Job;
use crate::passes::ranges::{Aim, Ranges};
use crate::passes::symbols::{ENTRY, entry};
use crate::passes::{cold, latches, selects};
use crate::ptx::parameter_room;

// None of these passes changes the result of a float operation.

/// Simplifies the code after an annotation has been replaced by a constant.
pub const SIMPLIFY: &str = "sccp,instcombine<no-verify-fixpoint>,simplifycfg,loop(loop-rotate),early-cse<memssa>,\
                        correlated-propagation,instcombine<no-verify-fixpoint>,adce,simplifycfg";
/// The optimisations that the removed checks were blocking. `sink` moves what was hoisted out of a grid-stride loop
/// back to its use, so that it holds no register until then.
const UNHINDERED: &str = "simplifycfg,loop(loop-rotate),loop-mssa(licm),gvn,dse,instcombine<no-verify-fixpoint>,adce,simplifycfg,sink";
/// Puts loops in the canonical form that copying them requires.
const CANONICAL: &str = "loop-simplify,lcssa";
/// The final clean-up. It has no `instcombine`, which would widen some arithmetic to 64 bits again.
pub const TIDY: &str =
    "instsimplify,adce,simplifycfg,early-cse<memssa>,loop-mssa(licm),instsimplify,adce,simplifycfg";

/// An entry in the making, in a module of its own.
#[derive(Clone)]
pub struct Draft<'a> {
    pub module: &'a Module<'a>,
    pub machine: &'a Machine,
    pub kind: Kind,
    pub fixed_block: Option<[usize; 3]>,
    /// Whether a correct launch may well fail its conditions.
    pub takes_risk: bool,
    /// Whether a launch that fails a risky condition would get a cautious entry instead.
    pub has_cautious: bool,
    /// Whether a step has failed, so that the entry cannot be used.
    pub is_dropped: bool,
    pub conditions: Conditions,
    pub arguments: Arguments,
    pub checks: Vec<Check>,
}

impl<'a> Draft<'a> {
    pub fn new(module: &'a Module<'a>, machine: &'a Machine, kind: Kind, job: &Job) -> Self {
        Self {
            module,
            machine,
            kind,
            fixed_block: job.description.options.fixed_block(),
            takes_risk: false,
            has_cautious: false,
            is_dropped: false,
            conditions: Conditions::default(),
            arguments: Arguments::new(parameter_room(module.parameter_bytes(entry(module)))),
            checks: Vec::new(),
        }
    }

    /// Optimises the entry under the assumptions of its kind. Returns `None` if it must be dropped.
    pub fn make(
        mut self,
        quantities: &mut Quantities,
        axes: &[Axis],
        job: &Job,
    ) -> Result<Option<Self>> {
        if self.kind != Kind::Narrow {
            self.move_checks(quantities, axes)?;
        }
        self.tidy_up(quantities)?;
        let is_made = !self.is_dropped && self.improve(quantities, job)?;
        Ok(is_made.then_some(self))
    }

    pub fn kernel(&self) -> Value {
        entry(self.module)
    }

    pub fn run(&self, passes: &str) -> Result<()> {
        self.module
            .run_passes_on(self.kernel(), passes, Some(self.machine))
    }

    pub fn analyse(&self, checks: Option<Aim>) -> Result<Option<Ranges<'a>>> {
        self.analyse_as(self.kind, checks)
    }

    fn analyse_as(&self, kind: Kind, checks: Option<Aim>) -> Result<Option<Ranges<'a>>> {
        self.run(CANONICAL)?;
        Ok(Ranges::of(
            self.module,
            self.kernel(),
            kind,
            self.fixed_block,
            checks,
        ))
    }

    /// Turns the claims that the changes rely on into conditions. If that fails, the entry must be dropped.
    pub fn settle(&mut self, ranges: &Ranges, quantities: &mut Quantities) -> bool {
        self.takes_risk |= ranges.takes_risk;
        quantities
            .require(ranges, &ranges.relied_on, &mut self.conditions)
            .is_some()
    }

    /// Makes a change that needs an analysis of its own.
    fn change(
        &mut self,
        quantities: &mut Quantities,
        checks: Option<Aim>,
        make: impl FnOnce(&mut Ranges),
    ) -> Result<()> {
        if !self.is_dropped {
            self.is_dropped = !self.analyse(checks)?.is_some_and(|mut ranges| {
                make(&mut ranges);
                self.settle(&ranges, quantities)
            });
        }
        Ok(())
    }

    /// Moves every check that it can to the launcher.
    fn move_checks(&mut self, quantities: &mut Quantities, axes: &[Axis]) -> Result<()> {
        let kernel = self.kernel();
        self.is_dropped |= axes::flatten(kernel, axes, quantities, &mut self.conditions).is_none();
        if !kernel.calls_in(LAUNCHER_CHECKED).is_empty() {
            self.change(quantities, None, |ranges| checks::answer(ranges, kernel))?;
        }
        self.run(SIMPLIFY)?;
        self.change(quantities, Some(Aim::Check), checks::remove_passed)
    }

    /// Removes what would hinder `improve`. A step analyses the kernel only if it has found something to change.
    fn tidy_up(&mut self, quantities: &mut Quantities) -> Result<()> {
        if self.is_dropped {
            return Ok(());
        }
        let (module, kernel) = (self.module, self.kernel());
        // An `llvm.assume` would keep alive the 64-bit value that it is about.
        (kernel.calls_in("llvm.assume").into_iter()).for_each(Value::erase);
        let pairs = shapes::alike(kernel);
        if self.has_cautious && !pairs.is_empty() {
            self.change(quantities, None, |ranges| shapes::unite(ranges, &pairs))?;
        }
        self.run(UNHINDERED)?;
        selects::drop_undefined(module, kernel);
        let casts = float_indices::casts(kernel);
        if !casts.is_empty() {
            self.change(quantities, None, |ranges| {
                float_indices::narrow(ranges, casts)
            })?;
        }
        let loads = references::loads(module, kernel);
        if !loads.is_empty() {
            self.change(quantities, None, |ranges| references::follow(ranges, loads))?;
            self.run("early-cse,sccp")?;
            references::merge_variables(kernel);
            self.run(UNHINDERED)?;
        }
        let records = records::scattered(module, kernel);
        if self.kind != Kind::Narrow && !records.is_empty() {
            self.change(quantities, None, |ranges| records::gather(ranges, records))?;
            self.run("early-cse,simplifycfg")?;
        }
        Ok(())
    }

    /// Plans every change with one analysis, and then makes them. Returns `false` if the entry must be dropped.
    fn improve(&mut self, quantities: &mut Quantities, job: &Job) -> Result<bool> {
        let (module, kernel) = (self.module, self.kernel());
        let aim = if self.kind != Kind::Narrow {
            Aim::Check
        } else {
            Aim::Fits
        };
        latches::split_searches(module, kernel);
        let Some(ranges) = self.analyse(Some(aim))? else {
            return Ok(false);
        };
        let instructions: Vec<_> = ranges.flow.instructions().collect();
        let mut twins = Twins::new(ranges, kernel);
        let left = checks::left(&twins.ranges);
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
        if self.kind != Kind::Narrow {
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
    pub fn finish(
        mut self,
        quantities: &mut Quantities,
        given: &Conditions,
    ) -> Result<Option<Entry>> {
        // The conditions are settled, so the analysis may assume no more than the narrow entry's does.
        if let Some(mut ranges) = self.analyse_as(Kind::Narrow, None)? {
            self.arguments.replace_uniform(&mut ranges, quantities);
        }
        let (kernel, kind) = (self.kernel(), self.kind);
        selects::flatten_nests(self.module, kernel);
        self.run("unreachableblockelim,instsimplify,early-cse,adce,simplifycfg")?;
        // Given a block's size, `ptxas` may spill a few registers to fit in another block, and the checks of a narrow
        // entry push it to that. The launcher checks the size anyway, and that the entry's registers allow it.
        if kind == Kind::Narrow {
            kernel.remove_attribute("nvvm.reqntid");
        }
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
