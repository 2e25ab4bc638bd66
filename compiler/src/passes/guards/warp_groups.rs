//! Keeps the four warps of a warp group together, as `wgmma` and the device library's pipelines need.
//!
//! Threads can part by a branch or by a panic. A branch is refused: no check at run time could tell a warp that is late
//! from one that has gone another way. Against a panic, the device library has a roll call before each product, which
//! ends the whole group if a thread is missing. Most of those follow no possible panic, and are removed.

use std::collections::{HashMap, HashSet};

use warpsmith_abi::annotations::{
    BEFORE_EXIT, DYNAMIC_SHARED, ROLL_CALL, SAME_IN_WARP_GROUP, STAGE_MEMORY, WARP_GROUP_INDEX,
};
use warpsmith_abi::{Options, registers_for_block};

use super::inline_into_kernels;
use super::uniformity::{Differs, Uniformity};
use crate::error::{Error, Result};
use crate::llvm::{Block, Machine, Module, Opcode, Value};
use crate::passes::flow::{Flow, sources};
use crate::passes::job::Job;
use crate::passes::symbols::entry;
use crate::passes::{spaces, wgmma};

/// Refuses a kernel whose own dynamic shared memory would be the stages of its warp groups.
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

/// Takes the module once that is done. Gives the stages their memory, and returns whether the kernel has any.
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

/// What goes through memory, such as an iterator or the array of an `array::map`, looks as though each thread had its
/// own. A branch on it would earn the kernel the checks of `meetings`, and with their calls in it `ptxas` runs its
/// products one at a time. So this inlines the calls that are given a local variable, and unrolls the short loops.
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

/// Refuses a branch that may part a warp group. It takes the optimised module: before that, a value that goes through
/// a small array looks as though each thread had its own.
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

/// `setmaxnreg` deals out the registers that the block starts with, so that must be all that it can have.
pub fn claim_registers(module: &Module, options: &Options) {
    let [x, y, z] = options.fixed_block().expect("`place` has asked for it");
    entry(module).add_attribute("nvvm.maxnreg", &registers_for_block(x * y * z).to_string());
}

/// A block's shared memory goes to another block when its last thread ends. So a thread that panics first waits for its
/// stores, and gives a millisecond to its loads. It cannot wait for those, whose barrier may lack another block's share.
pub fn settle_before_exit(module: &Module) {
    for call in module.calls_of(BEFORE_EXIT) {
        let text = "cp.async.bulk.wait_group 0;\n\tnanosleep.u32 1000000;";
        module.before(call).assembly(text, "", None, &[]);
    }
}

/// Takes the module once it has all its entries, each with only the checks that it needs.
pub fn finish(module: &Module, machine: &Machine, job: &Job) -> Result<()> {
    for kernel in module.functions().into_iter().filter(|it| it.is_kernel()) {
        let needed = needed_roll_calls(module, kernel, job)?;
        for call in kernel.calls_in(ROLL_CALL) {
            let count = call.operand(0);
            if needed.contains(&call) {
                call.pass_through();
                continue;
            }
            call.answer(true);
            if count.is_instruction() && count.callee().and_then(Value::inline_assembly).is_some() {
                count.erase();
            }
        }
        module.run_passes_on(kernel, "instsimplify,simplifycfg,adce", Some(machine))?;
        wgmma::check_running(kernel, job.sites)?;
    }
    Ok(())
}

/// The roll calls that are the first after some place where a thread can end.
fn needed_roll_calls(module: &Module, kernel: Value, job: &Job) -> Result<HashSet<Value>> {
    let flow = Flow::of(kernel);
    let may_exit = super::reaching(module, |it| it.block().panics());
    let calls_exit = |it: Value| {
        it.callee().is_some_and(|callee| {
            may_exit.contains(&callee)
                || !callee.is_function() && callee.inline_assembly().is_none()
        })
    };
    // All threads of a group fail a roll call together.
    let is_roll_call = |block: Block| {
        let mut tested = sources(vec![block.terminator()], |it| !it.calls(ROLL_CALL)).into_iter();
        tested.all(|it| {
            it == block.terminator()
                || matches!(it.opcode(), Opcode::Compare) && it.operand(0).calls(ROLL_CALL)
        }) && block.terminator().operand(0).is_instruction()
    };
    let (mut needed, mut entered) = (HashSet::new(), HashMap::new());
    let mut pending: Vec<_> = flow.blocks.iter().map(|&block| (block, false)).collect();
    while let Some((block, mut may_lack)) = pending.pop() {
        if entered
            .get(&block)
            .is_some_and(|&before| before >= may_lack)
        {
            continue;
        }
        entered.insert(block, may_lack);
        for instruction in block.instructions() {
            if instruction.calls(ROLL_CALL) {
                needed.extend(std::mem::take(&mut may_lack).then_some(instruction));
            } else if may_lack && wgmma::is_start(instruction) {
                return Err(Error::refusal(format!(
                    "{}a thread may panic right before this product, where its warp group would not notice",
                    job.sites.heading(instruction)
                )));
            }
            may_lack |= calls_exit(instruction);
        }
        may_lack |= flow.next(block).len() < block.successors().len() && !is_roll_call(block);
        pending.extend(flow.next(block).iter().map(|&next| (next, may_lack)));
    }
    Ok(needed)
}
