//! Carries out the annotations of the device library that need no analysis.

use warpsmith_abi::annotations::{
    BEFORE_EXIT, FAULT_RECORD, LAUNCH_TAG, LEAVE_CLUSTER, NEEDS, TARGET_IS_AT_LEAST,
};
use warpsmith_abi::{HIDDEN_PARAMETERS, Target};

use super::text::Module;
use crate::error::{Error, Result};

/// A call of a function that stands for the feature with this number, and that nothing defines. It is in a kernel's
/// PTX only if libNVVM could not rule out the use. `finish` then checks the kernel's options, and removes it.
pub fn call_for_feature(number: u32) -> String {
    format!("call {NEEDS}_{number}, ();")
}

/// Returns the lowest compute capability, times ten, at which an answer would change.
///
/// Only libNVVM knows what it will inline, and it compiles all kernels at once. So this writes the instructions
/// that are right in the entry of a kernel with clusters, and `finish` adapts them everywhere else.
pub fn answer(module: &mut Module, target: Target) -> Result<u32> {
    let mut changes_at = u32::MAX;
    for function in &mut module.functions {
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
            } else if let Some(arguments) = line.arguments_of(NEEDS) {
                let call =
                    call_for_feature(number(&arguments).ok_or_else(|| Error::not_constant(NEEDS))?);
                line.code = format!(r#"call void asm sideeffect "{call}", ""()"#);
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
