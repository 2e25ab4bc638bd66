//! Finds where safe code could get a wrong result or hang because of what other threads do, and guards those places.
//!
//! `influence` propagates a property of values through a function, and `uniformity` uses it to find where threads can
//! diverge. On top of that:
//!
//! - `meetings` and `active` make sure that threads reach the same barriers and warp operations.
//! - `warp_groups` makes sure that the four warps of a warp group stay together.
//! - `polls` ends waiting loops after another thread has panicked.
//! - `survivors` stops the remaining threads from running a matrix instruction after a panic.
//!
//! Most of the guards that these passes add calls to are Rust functions in `warpsmith_device::generator::guards`.

mod active;
mod influence;
pub mod meetings;
pub mod polls;
pub mod survivors;
mod termination;
pub mod uniformity;
pub mod warp_groups;

use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::llvm::{Module, Value};

/// Finds a guard function of the device library, and marks it to be inlined.
pub fn guard(module: &Module, name: &str) -> Result<Value> {
    let function = module
        .function(name)
        .ok_or_else(|| Error::no_helper(name))?;
    function.always_inline();
    Ok(function)
}

/// The functions that have an instruction for which `holds` is true, or that call one that does.
pub fn reaching(module: &Module, holds: impl Fn(Value) -> bool) -> HashSet<Value> {
    let mut pending = module.functions();
    pending.retain(|function| function.instructions().into_iter().any(&holds));
    let mut found: HashSet<_> = pending.iter().copied().collect();
    while let Some(function) = pending.pop() {
        let callers = function.calls_of().into_iter().map(Value::function);
        pending.extend(callers.filter(|&caller| found.insert(caller)));
    }
    found
}

/// Marks for inlining every function [`reaching`] such an instruction, except kernels and guards.
pub fn inline_into_kernels(module: &Module, holds: impl Fn(Value) -> bool) {
    (reaching(module, holds).into_iter())
        .filter(|&function| !function.is_kernel() && !meetings::is_guard(function))
        .for_each(Value::inline_everywhere);
}
