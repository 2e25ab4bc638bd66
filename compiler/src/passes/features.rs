//! Refuses a kernel that uses a feature without the `#[kernel]` option for it, such as `grid::sync` without
//! `cooperative`.
//!
//! The check runs on the optimised module, so a use in a branch that can never be taken does not count.

use warpsmith_abi::annotations::NEEDS;
use warpsmith_abi::{Description, Feature};

use crate::error::{Error, Result};
use crate::llvm::{Module, Value};
use crate::ptx::refuse_unless_allowed;

pub fn prepare(module: &Module) {
    module
        .function(NEEDS)
        .into_iter()
        .for_each(Value::forbid_merging);
}

pub fn check(module: &Module, kernel: &Description) -> Result<()> {
    for call in module.calls_of(NEEDS) {
        let feature = call.operand(0).constant().and_then(Feature::numbered);
        refuse_unless_allowed(kernel, feature.ok_or_else(|| Error::not_constant(NEEDS))?)?;
        call.erase();
    }
    Ok(())
}
