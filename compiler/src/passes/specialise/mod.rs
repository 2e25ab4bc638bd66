//! Gives a kernel a second entry, for the launches that have a thread for each index.
//!
//! In it the loop over `owned()` is gone, and so are the bounds checks that the launcher can make once for all
//! threads. That is sound because each thing that the entry takes for granted becomes a [`Condition`], and the
//! launcher chooses the entry only if all of them hold. A launch that fails one gets the general entry, which
//! makes every check itself. A check that cannot be put as a condition stays where it is.
//!
//! `formula` turns a value of the IR into a term, with the `ranges` of indices. `hoist` picks the checks, and
//! `sizes` then narrows lengths to 32 bits.

mod formula;
mod hoist;
mod ranges;
mod sizes;

use warpsmith_abi::annotations::{IS_WITHIN, LAUNCHER_CHECKED};
use warpsmith_abi::condition::Condition;

use super::fusion;
use super::symbols::entry;
use crate::error::Result;
use crate::llvm::{Machine, Module, Value};
use formula::Formula;

/// A longer kernel would gain too little to be worth compiling twice.
const MOST_INSTRUCTIONS: usize = 2000;

/// What follows from an answer. None of these passes changes the result of a float operation.
const SIMPLIFY: &str = "sccp,instcombine<no-verify-fixpoint>,simplifycfg,loop(loop-rotate),early-cse<memssa>,\
                        correlated-propagation,instcombine<no-verify-fixpoint>,adce,simplifycfg";

/// Takes the optimised module, and leaves no annotation in it. Returns the conditions of the new entry, if it adds one.
pub fn add_entry(module: &Module, machine: &Machine) -> Result<Option<Vec<Condition>>> {
    let mut conditions = questions(entry(module));
    if let Some(conditions) = &mut conditions {
        // The two entries must give the same bits, so nothing about fusing is left for later.
        fusion::fuse_now(module, entry(module));
        // The C API copies only whole modules. All but the entry merges with its original again.
        let mut shared = module.symbols();
        shared.retain(|symbol| symbol.is_internal() && !symbol.name().is_empty());
        shared.iter().for_each(|symbol| symbol.merge_by_name());
        let copy = module.copy();
        specialise(&copy, conditions, machine)?;
        module.absorb(copy)?;
        shared.into_iter().for_each(Value::internalize);
    }
    for function in module.functions() {
        if function.answer_calls(LAUNCHER_CHECKED, false) | forget_ranges(function) {
            module.run_passes_on(function, SIMPLIFY, Some(machine))?;
        }
    }
    Ok(conditions)
}

/// What a kernel asks the launcher to check, if it asks, and all of that can be done.
fn questions(kernel: Value) -> Option<Vec<Condition>> {
    let calls = kernel.calls_in(LAUNCHER_CHECKED);
    let condition = |call: &Value| Formula::condition(kernel, &[], call.operand(0), true);
    (!calls.is_empty() && kernel.instructions().len() <= MOST_INSTRUCTIONS)
        .then(|| calls.iter().map(condition).collect())?
}

fn specialise(module: &Module, conditions: &mut Vec<Condition>, machine: &Machine) -> Result<()> {
    let kernel = entry(module);
    kernel.rename("warpsmith_specialised");
    kernel.answer_calls(LAUNCHER_CHECKED, true);
    module.run_passes_on(kernel, SIMPLIFY, Some(machine))?;
    conditions.extend(hoist::checks(kernel));
    forget_ranges(kernel);
    // What was hoisted out of the walk's loop goes back to its use, and holds no register until then.
    module.run_passes_on(kernel, &format!("{SIMPLIFY},sink"), Some(machine))?;
    sizes::narrow(module, kernel, conditions);
    conditions.sort();
    conditions.dedup();
    Ok(())
}

/// Says whether there were any.
fn forget_ranges(function: Value) -> bool {
    let ranges = function.calls_in(IS_WITHIN);
    ranges.iter().for_each(|call| call.erase());
    !ranges.is_empty()
}
