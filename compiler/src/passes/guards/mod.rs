//! Finds where safe code could get junk or hang because of what other threads do, and guards those places.
//!
//! `influence` follows a property of values through a function, and `uniformity` uses it to find where threads can
//! differ. With that, `meetings` and `active` check that threads reach the same barriers, `warp_groups` that four warps
//! stay together. After a panic, `polls` ends loops, and `survivors` keeps threads from matrix instructions. Most guards
//! are Rust, in `warpsmith_device::generator::guards`.

mod active;
mod influence;
pub mod meetings;
pub mod polls;
pub mod survivors;
mod uniformity;
pub mod warp_groups;

use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::llvm::{Module, Value};

/// One of the device library's functions.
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

/// Has each of the functions [`reaching`] such an instruction inlined, but for kernels and guards.
pub fn inline_into_kernels(module: &Module, holds: impl Fn(Value) -> bool) {
    (reaching(module, holds).into_iter())
        .filter(|&function| !function.is_kernel() && !meetings::is_guard(function))
        .for_each(Value::inline_everywhere);
}
