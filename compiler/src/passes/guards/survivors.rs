//! Stops the threads that survive a panic from running a matrix instruction, which is undefined unless all its threads
//! take part.
//!
//! For `wgmma`, the device library makes a *roll call* before each product, which ends the whole warp group if a thread
//! is missing. For the matrix instructions of a single warp, this pass adds a vote that does the same.
//!
//! A roll call or a vote is needed only at the first matrix instruction after a check that some of those threads can
//! fail without the others. The other roll calls are removed. The pass runs on each finished entry, because the faster
//! entries have fewer checks.

use std::collections::{HashMap, HashSet};

use warpsmith_abi::annotations::{BEFORE_EXIT, LEAVE_CLUSTER, ROLL_CALL};

use super::meetings::Meeting;
use super::reaching;
use super::uniformity::{Differs, Uniformity};
use crate::error::{Error, Result};
use crate::llvm::{Block, Machine, Module, Value};
use crate::passes::flow::Flow;
use crate::passes::job::Job;
use crate::passes::{hidden, wgmma};

const COUNT_LANES: &str = "warpsmith_count_lanes";

/// Makes a panicking thread let its asynchronous copies finish before it exits.
///
/// A block's shared memory is given to another block when its last thread ends, so no copy may still be using it. The
/// thread waits for its stores, and then sleeps for a millisecond to let its loads land. It cannot wait for the loads,
/// because their barrier may also be expecting data from another block that never comes.
pub fn settle_before_exit(module: &Module) {
    const TEXT: &str = "{
        .reg .pred early;
        .reg .b32 since, passed;
        cp.async.bulk.wait_group 0;
        mov.u32 since, %globaltimer_lo;
        AGAIN:
        nanosleep.u32 1000000;
        mov.u32 passed, %globaltimer_lo;
        sub.u32 passed, passed, since;
        setp.lt.u32 early, passed, 1000000;
        @early bra AGAIN;
        }";
    for call in module.calls_of(BEFORE_EXIT) {
        module.before(call).assembly(TEXT, "", None, &[]);
    }
}

/// Run this once the module has all its entries. The caller must inline the calls that this adds.
pub fn guard(module: &Module, machine: &Machine, job: &Job, has_warp_groups: bool) -> Result<()> {
    let needs_warp = |it: Value| Meeting::of(it) == Some(Meeting::FullWarp) || wgmma::is_wait(it);
    if !has_warp_groups && !module.instructions().any(needs_warp) {
        return Ok(());
    }
    let mut after_panics = Vec::new();
    for kernel in module.functions().into_iter().filter(|it| it.is_kernel()) {
        let is_roll_call = |it: Value| it.calls(ROLL_CALL);
        let of_warp = first_after_panics(module, kernel, Differs::BY_WARP, |it| {
            is_roll_call(it) || needs_warp(it)
        });
        after_panics.extend(of_warp.into_iter().filter(|&it| needs_warp(it)));
        if has_warp_groups {
            let is_site = |it| is_roll_call(it) || wgmma::is_start(it);
            let needed = first_after_panics(module, kernel, Differs::BY_WARP_GROUP, is_site);
            keep_roll_calls(kernel, &needed, job)?;
        }
    }
    if !after_panics.is_empty() {
        let count_lanes = add_count_of_lanes(module, job, has_warp_groups)?;
        for instruction in after_panics {
            module.call_before(instruction, count_lanes, &[]);
        }
    }
    for kernel in (module.functions().into_iter()).filter(|it| has_warp_groups && it.is_kernel()) {
        module.run_passes_on(kernel, "instsimplify,simplifycfg,adce", Some(machine))?;
        wgmma::check_running(kernel, job.sites)?;
    }
    // `ptxas` can fail to allocate registers for a call that a panic makes while a product is running.
    if has_warp_groups && let Some(leave) = module.function(LEAVE_CLUSTER) {
        leave.inline_everywhere();
    }
    Ok(())
}

/// Removes the roll calls that are not `needed`.
fn keep_roll_calls(kernel: Value, needed: &HashSet<Value>, job: &Job) -> Result<()> {
    if let Some(&product) = needed.iter().find(|&&it| wgmma::is_start(it)) {
        return Err(Error::refusal(format!(
            "{}a thread may panic right before this product, where its warp group would not notice",
            job.sites.heading(product)
        )));
    }
    for call in kernel.calls_in(ROLL_CALL) {
        let count = call.operand(0);
        if needed.contains(&call) {
            call.pass_through();
        } else {
            call.answer(true);
            if count.is_instruction() {
                count.erase();
            }
        }
    }
    Ok(())
}

/// Adds a function that ends the thread if a lane of its warp is missing. The missing lane has already reported its
/// panic.
fn add_count_of_lanes(module: &Module, job: &Job, has_warp_groups: bool) -> Result<Value> {
    module.absorb_text(&format!(
        r#"declare i32 @llvm.nvvm.vote.ballot.sync(i32, i1)
           declare void @{BEFORE_EXIT}()
           define void @{COUNT_LANES}() alwaysinline convergent {{
             %lanes = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 true)
             %is_whole = icmp eq i32 %lanes, -1
             br i1 %is_whole, label %whole, label %short
           short:
             call void @{BEFORE_EXIT}()
             call void asm sideeffect "exit;", "~{{memory}}"()
             unreachable
           whole:
             ret void
           }}"#
    ))?;
    if has_warp_groups {
        settle_before_exit(module);
    }
    hidden::leave_cluster_before_exit(module, job.description.options.fixed_cluster().is_some())?;
    let function = module.function(COUNT_LANES).expect("it was just added");
    function.internalize();
    Ok(function)
}

/// The instructions for which `is_site` holds that can be the first after a panic of only some threads of a group.
/// `together` says how large those groups are.
fn first_after_panics(
    module: &Module,
    kernel: Value,
    together: Differs,
    is_site: impl Fn(Value) -> bool,
) -> HashSet<Value> {
    let flow = Flow::of(kernel);
    let influence = Uniformity::of(module).trace(kernel, &flow, None);
    // A branch around a roll call cannot split a warp group, or `warp_groups` would have refused it.
    let with_roll_calls = Vec::from_iter(kernel.calls_in(ROLL_CALL).into_iter().map(Value::block));
    let parting = influence.forks.values().filter(|fork| {
        fork.level > together
            && !with_roll_calls
                .iter()
                .any(|block| fork.region.contains(block))
    });
    let apart: HashSet<Block> = parting
        .flat_map(|fork| fork.region.iter().copied())
        .collect();
    let some_panic = |block: Block| {
        flow.next(block).len() < block.successors().len()
            && (influence.level(block.terminator()) > together || apart.contains(&block))
    };
    let may_exit = reaching(module, |it| it.block().panics());
    let calls_exit = |it: Value| {
        it.callee().is_some_and(|callee| {
            may_exit.contains(&callee)
                || !callee.is_function() && callee.inline_assembly().is_none()
        })
    };

    let (mut first, mut entered) = (HashSet::new(), HashMap::new());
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
            if is_site(instruction) {
                first.extend(std::mem::take(&mut may_lack).then_some(instruction));
            }
            may_lack |= calls_exit(instruction);
        }
        may_lack |= some_panic(block);
        pending.extend(flow.next(block).iter().map(|&next| (next, may_lack)));
    }
    first
}
