//! Refuses a `shared!` that is reached again while the array from the previous time is still in use.
//!
//! Each `shared!` in the source is one array, however often it runs. That is what the programmer expects of a helper
//! that is called twice, or of a loop's body. But a function that returns the array, or a closure given to
//! `array::from_fn`, looks as though it made a new array each time, and its callers would overwrite each other's data.

use std::collections::{BTreeMap, HashSet};

use warpsmith_abi::annotations::DECLARES;

use super::guards::inline_into_kernels;
use crate::error::{Error, Result};
use crate::llvm::{Block, Module, Opcode, Value};
use crate::sites::Sites;

/// Marks for inlining each function that declares an array, so that all uses of the array are visible in the kernel.
pub fn prepare(module: &Module) {
    inline_into_kernels(module, |instruction| instruction.calls(DECLARES));
}

/// Makes the check, and removes the [`DECLARES`] annotations. Run this after inlining, once variables are in registers.
pub fn check(module: &Module, sites: &Sites) -> Result<()> {
    let calls = module.calls_of(DECLARES);
    let mut by_array = BTreeMap::<_, Vec<Value>>::new();
    for &call in &calls {
        let key = (call.function().name(), call.operand(0).to_text());
        by_array.entry(key).or_default().push(call);
    }
    for same in by_array.values() {
        if let Some(call) = same.iter().find(|&&call| outlives_another(call, same)) {
            return Err(Error::refusal(format!(
                "{}this `shared!` is reached again while its array is still in use, and it would give the same memory\n  \
                 = help: write one `shared!` for each array, or declare `shared![[T; N]; COUNT]` and take its `row(i)`",
                sites.heading(*call)
            )));
        }
    }
    for call in calls {
        call.replace_uses_with(call.operand(0));
        call.erase();
    }
    Ok(())
}

/// Whether the array that `call` returned can still be used after one of the calls in `same` has run.
fn outlives_another(call: Value, same: &[Value]) -> bool {
    // The address, what is computed from it, and the local variables that it is kept in.
    let mut holders = call.derived();
    let stores = holders.iter().flat_map(|holder| holder.users());
    let kept: Vec<_> = stores
        .filter(|user| matches!(user.opcode(), Opcode::Store) && holders.contains(&user.operand(0)))
        .map(|store| store.operand(1).base())
        .filter(|base| matches!(base.opcode(), Opcode::Alloca))
        .collect();
    holders.extend(kept.into_iter().flat_map(Value::derived));
    let later = after(call, |_| false);
    let agains: Vec<_> = same.iter().filter(|again| later.contains(again)).collect();
    holders.iter().any(|&holder| {
        let variable = matches!(holder.base().opcode(), Opcode::Alloca).then(|| holder.base());
        // A value dies when its instruction runs again, and a variable when its lifetime ends or restarts.
        let ends = |instruction: Value| match variable {
            Some(variable) => instruction.marks_lifetime_of(variable),
            None => instruction == holder,
        };
        let alive = after(if variable.is_some() { call } else { holder }, ends);
        let mut crossed = agains.iter().filter(|again| alive.contains(again));
        crossed.any(|&&again| {
            let rest = after(again, ends);
            // A `phi` uses a value at the end of the block that it takes it from.
            let is_use = |user: &Value| match user.opcode() {
                Opcode::Phi => (user.choices().iter())
                    .any(|(value, from)| *value == holder && rest.contains(&from.terminator())),
                _ => rest.contains(user),
            };
            holder.users().iter().any(is_use)
        })
    })
}

/// The instructions that can run after `start`, before any for which `stops` holds.
fn after(start: Value, stops: impl Fn(Value) -> bool) -> HashSet<Value> {
    let (mut found, mut entered) = (HashSet::new(), HashSet::<Block>::new());
    let mut pending = vec![(start.block(), Some(start))];
    while let Some((block, from)) = pending.pop() {
        let mut instructions = block.instructions().into_iter();
        if let Some(from) = from {
            instructions.find(|&instruction| instruction == from);
        }
        found.extend(instructions.take_while(|&instruction| !stops(instruction)));
        if found.contains(&block.terminator()) {
            let next = block
                .successors()
                .into_iter()
                .filter(|&next| entered.insert(next));
            pending.extend(next.map(|next| (next, None)));
        }
    }
    found
}
