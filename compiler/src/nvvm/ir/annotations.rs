//! Carries out the annotations of the device library that need no analysis.

use warpsmith_abi::annotations::{
    BEFORE_EXIT, FAULT_RECORD, LAUNCH_TAG, LEAVE_CLUSTER, NEEDS, TARGET_IS_AT_LEAST,
};
use warpsmith_abi::{Feature, HIDDEN_PARAMETERS, Target};

use super::records::Kernel;
use super::text::Module;
use super::uses::{reach, reversed, uses};
use crate::error::{Error, Result};
use crate::ptx::refuse_unless_allowed;

/// Refuses a kernel that can reach something for which it lacks the option. Nothing is optimised yet, so a use in a
/// branch that is never taken counts too.
pub fn check_features(module: &Module, kernels: &[Kernel]) -> Result<()> {
    let users = reversed(&uses(module));
    for function in &module.functions {
        for arguments in function
            .body
            .iter()
            .filter_map(|line| line.arguments_of(NEEDS))
        {
            let feature = number(&arguments).and_then(|number| Feature::numbered(number.into()));
            let feature = feature.ok_or_else(|| Error::not_constant(NEEDS))?;
            let reaching = reach(&users, [&function.symbol().to_owned()]);
            let mut kernels = kernels
                .iter()
                .filter(|kernel| reaching.contains(&kernel.symbol));
            kernels.try_for_each(|kernel| refuse_unless_allowed(&kernel.description, feature))?;
        }
    }
    Ok(())
}

/// Returns the lowest compute capability, times ten, at which an answer would change.
///
/// Only libNVVM knows what it will inline, and it compiles all kernels at once. So this writes the instructions
/// that are right in the entry of a kernel with clusters, and `finish` adapts them everywhere else.
pub fn answer(module: &mut Module, target: Target) -> Result<u32> {
    let mut changes_at = u32::MAX;
    for function in &mut module.functions {
        function
            .body
            .retain(|line| line.arguments_of(NEEDS).is_none());
        for line in &mut function.body {
            let mut hidden = [(FAULT_RECORD, "i8*"), (LAUNCH_TAG, "i64")]
                .into_iter()
                .zip(HIDDEN_PARAMETERS);
            if let Some(arguments) = line.arguments_of(TARGET_IS_AT_LEAST) {
                let version =
                    number(&arguments).ok_or_else(|| Error::not_constant(TARGET_IS_AT_LEAST))?;
                line.code = format!("icmp ule i32 {version}, {}", target.version());
                changes_at = changes_at.min(if version > target.version() {
                    version
                } else {
                    u32::MAX
                });
            } else if let Some(((_, ty), name)) =
                hidden.find(|((annotation, _), _)| line.arguments_of(annotation).is_some())
            {
                line.code =
                    format!(r#"call {ty} asm sideeffect "ld.param.u64 $0, [{name}];", "=l"()"#);
            } else if line.arguments_of(BEFORE_EXIT).is_some() {
                line.code = format!(
                    r#"call void asm sideeffect "call {LEAVE_CLUSTER}, ();", "~{{memory}}"()"#
                );
            }
        }
    }
    Ok(changes_at)
}

fn number(arguments: &[&str]) -> Option<u32> {
    arguments.first()?.parse().ok()
}
