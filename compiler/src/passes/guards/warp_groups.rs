//! Keeps the four warps of a warp group together, as `wgmma` and the device library's pipelines require.
//!
//! A branch on which those warps may diverge is a build error. It cannot be checked at run time, because nothing could
//! tell a warp that is late from a warp that has taken another path. `survivors` deals with a panic.

use warpsmith_abi::annotations::{
    DYNAMIC_SHARED, SAME_IN_WARP_GROUP, STAGE_MEMORY, WARP_GROUP_INDEX,
};
use warpsmith_abi::{Options, registers_for_block};

use super::inline_into_kernels;
use super::uniformity::{Differs, Uniformity};
use crate::error::{Error, Result};
use crate::llvm::{Module, Opcode, Value};
use crate::passes::flow::Flow;
use crate::passes::job::Job;
use crate::passes::spaces;
use crate::passes::symbols::entry;

/// Refuses a kernel that uses dynamic shared memory itself as well as for the pipeline stages of its warp groups.
pub fn claim_memory(module: &Module, job: &Job) -> Result<()> {
    match module.calls_of(DYNAMIC_SHARED).is_empty() || module.calls_of(STAGE_MEMORY).is_empty() {
        true => Ok(()),
        false => Err(Error::refusal(format!(
            "the kernel `{}` has `WarpGroups`, whose stages take all the dynamic shared memory\n  \
             = help: use `shared!` in the place of `dynamic_shared`",
            job.description.path
        ))),
    }
}

/// Has everything that is checked here inlined into the kernel.
pub fn prepare(module: &Module) {
    if module.function(STAGE_MEMORY).is_some() {
        inline_into_kernels(module, |it| {
            it.calls(SAME_IN_WARP_GROUP) || it.calls(STAGE_MEMORY)
        });
    }
}

/// Gives the pipeline stages their memory, and returns whether the kernel has warp groups. Run this after the inlining
/// that [`prepare`] asks for.
pub fn place(module: &Module, job: &Job) -> Result<bool> {
    let splits = module.calls_of(STAGE_MEMORY);
    let Some(&split) = splits.first() else {
        (module.calls_of(SAME_IN_WARP_GROUP).into_iter()).for_each(Value::erase);
        return Ok(false);
    };
    let refuse = |what: &str| Err(Error::refusal(job.sites.heading(split) + what));
    let loops = Flow::of(entry(module)).loops();
    let is_repeated = loops.iter().any(|each| each.body.contains(&split.block()));
    if splits.len() > 1 || is_repeated || !split.function().is_kernel() {
        return refuse("a kernel can call `WarpGroups::run` only once, and not in a loop");
    }
    let options = &job.description.options;
    if options.fixed_block().is_none() || options.registers != 0 {
        return refuse(
            "a kernel with `WarpGroups` must have their `THREADS` as its option `block`, and cannot have the option `registers`",
        );
    }
    split.replace_with(spaces::dynamic(module).cast_to_type_of(split));
    keep_in_registers(module)?;
    Ok(true)
}

/// Inlines the calls that are passed a local variable, and unrolls short loops, so that variables move to registers.
///
/// A value that goes through memory, such as an iterator or the array in `array::map`, looks divergent to `uniformity`.
/// A branch on it would make `meetings` add checks, and with their calls in the kernel `ptxas` serialises the products.
fn keep_in_registers(module: &Module) -> Result<()> {
    const DEEPEST: usize = 4;
    let takes_variable = |call: &Value| {
        let is_defined = |callee: Value| {
            callee.is_function() && !callee.is_declaration() && !callee.never_returns()
        };
        call.callee().is_some_and(is_defined)
            && (call.arguments().iter())
                .any(|it| it.is_pointer() && matches!(it.base().opcode(), Opcode::Alloca))
    };
    for _ in 0..DEEPEST {
        let calls = Vec::from_iter(
            entry(module)
                .instructions()
                .into_iter()
                .filter(takes_variable),
        );
        if calls.is_empty() {
            break;
        }
        calls.into_iter().for_each(Value::inline_call);
        module.run_passes(
            "always-inline,function(sroa,early-cse,jump-threading)",
            None,
        )?;
    }
    let unroll = "loop(loop-rotate,indvars,loop-unroll-full),sroa,instcombine<no-verify-fixpoint>,simplifycfg";
    module.run_passes_on(entry(module), unroll, None)
}

/// Refuses a branch on which a warp group may diverge. Run this after the optimiser, because until then a value that
/// goes through a small array looks divergent.
pub fn check_together(module: &Module, job: &Job) -> Result<()> {
    let kernel = entry(module);
    let influence = Uniformity::of(module).trace(kernel, &Flow::of(kernel), None);
    let parts = |level: Differs| level > Differs::BY_WARP_GROUP;
    let markers = module.calls_of(SAME_IN_WARP_GROUP);
    let may_part = |marker: &&Value| {
        let mut forks = influence.forks.values();
        marker.function() != kernel
            || parts(influence.level(marker.operand(0)))
            || forks.any(|fork| parts(fork.level) && fork.region.contains(&marker.block()))
    };
    if let Some(&marker) = markers.iter().find(may_part) {
        return Err(Error::refusal(format!(
            "{}the threads of a warp group may not all come here, or not with the same arguments\n  \
             = help: branches, loops and tiles may depend on parameters, the block and `group.index()`, but not on the thread or the warp",
            job.sites.heading(marker)
        )));
    }
    markers.into_iter().for_each(Value::erase);
    (module.calls_of(WARP_GROUP_INDEX).into_iter()).for_each(Value::pass_through);
    Ok(())
}

/// Makes the kernel start with the most registers that its block allows, because `setmaxnreg` can only redistribute the
/// registers that the block starts with.
pub fn claim_registers(module: &Module, options: &Options) {
    let [x, y, z] = options.fixed_block().expect("`place` has asked for it");
    entry(module).add_attribute("nvvm.maxnreg", &registers_for_block(x * y * z).to_string());
}
