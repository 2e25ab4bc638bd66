//! Moves the code that prepares a panic out of the code that runs when nothing panics.
//!
//! LLVM merges the calls that report panics, and so sets up their arguments before each check's branch, even inside a
//! hot loop. This pass gives each check its own failure block, and recomputes there the values that only the report
//! needs.
//!
//! The failure blocks then jump to one shared copy of the report, which is inlined. A real call would slow the whole
//! kernel: `ptxas` may then keep uniform values in ordinary registers, and copy them back before each load.
//!
//! No result changes, because a copy of a block does what the block did, and only instructions with no side effects are
//! recomputed. A report that formats its message on the device is left alone.

use std::collections::{HashMap, HashSet};

use super::flow::Flow;
use super::{joint_checks, pinned_loads};
use crate::error::Result;
use crate::llvm::{Block, Builder, Copies, Module, Opcode, Value};
use crate::panics::is_lean_report;

/// The most instructions in a report that is copied. A longer report formats its message on the device.
const LONGEST_REPORT: usize = 24;

/// The instructions that a thread needs if it does not panic: those with side effects, and all that they depend on.
pub fn needed_without_panics(flow: &Flow) -> HashSet<Value> {
    let mut pending: Vec<_> = flow.instructions().collect();
    pending.retain(|it| !it.is_pure());
    let mut needed: HashSet<_> = pending.iter().copied().collect();
    while let Some(instruction) = pending.pop() {
        pending.extend(
            instruction
                .operands()
                .into_iter()
                .filter(|&it| it.is_instruction() && needed.insert(it)),
        );
    }
    needed
}

pub fn set_apart(module: &Module) -> Result<()> {
    for kernel in module
        .functions()
        .into_iter()
        .filter(|function| function.is_kernel())
    {
        let flow = Flow::of(kernel);
        let (needed, mut reports) = (needed_without_panics(&flow), HashMap::new());
        for &block in &flow.blocks {
            let Some(report) = block
                .branches()
                .into_iter()
                .flatten()
                .find(|way| way.panics() && flow.place(*way).is_none())
            else {
                continue;
            };
            let instructions = report.instructions();
            if instructions.len() <= LONGEST_REPORT && instructions.iter().all(|&it| may_copy(it)) {
                reports.insert(block, copy_report(module, block, report, &needed));
            }
        }
        if !reports.is_empty() {
            joint_checks::join(module, &flow, &reports);
            module.run_passes_on(kernel, "unreachableblockelim,adce", None)?;
        }
    }
    let mut reports = module.functions();
    reports.retain(|function| is_lean_report(&function.name()));
    for report in reports {
        for kernel in module
            .functions()
            .into_iter()
            .filter(|function| function.is_kernel())
        {
            let mut calls = report.calls_of();
            calls.retain(|call| call.function() == kernel);
            if report.never_returns() && calls.len() > 1 {
                calls = vec![share_call(module, &calls)];
            }
            calls.into_iter().for_each(Value::inline_call);
        }
        report.internalize();
    }
    module.run_passes("always-inline,globaldce", None)
}

/// Replaces calls of a function that does not return by jumps to one call, and returns that.
fn share_call(module: &Module, calls: &[Value]) -> Value {
    let shared = module.block_before(calls[0].block());
    let builder = module.at_end(shared);
    let is_load_of_parameter = |value: Value| {
        value
            .callee()
            .and_then(Value::inline_assembly)
            .is_some_and(|text| text.starts_with("ld.param"))
    };
    let mut loads = Vec::new();
    let arguments = (0..).zip(calls[0].arguments()).map(|(i, first)| {
        if calls.iter().all(|call| {
            is_load_of_parameter(call.operand(i)) && call.operand(i).callee() == first.callee()
        }) {
            loads.extend(calls.iter().map(|call| call.operand(i)));
            return builder.copy(first, |operand| operand);
        }
        let phi = module.phi(shared, first);
        calls
            .iter()
            .for_each(|call| phi.add_choice(call.operand(i), call.block()));
        phi
    });
    let arguments: Vec<_> = arguments.collect();
    let call = builder.copy(calls[0], |operand| operand);
    (0..)
        .zip(arguments)
        .for_each(|(i, argument)| call.set_operand(i, argument));
    builder.unreachable();
    for old in calls {
        let block = old.block();
        block
            .instructions()
            .into_iter()
            .rev()
            .take_while(|it| it != old)
            .for_each(Value::erase);
        old.erase();
        module.at_end(block).jump(shared);
    }
    loads
        .into_iter()
        .collect::<HashSet<_>>()
        .into_iter()
        .filter(|load| !load.is_used())
        .for_each(Value::erase);
    module.move_to_end(shared);
    call
}

/// Whether an instruction may be duplicated. A barrier may not: in a cluster, a panicking thread first arrives at a
/// barrier, and all threads must use the same instruction for that.
fn may_copy(instruction: Value) -> bool {
    let text = instruction.callee().and_then(Value::inline_assembly);
    !text.is_some_and(|text| text.contains("barrier"))
}

fn copy_report(module: &Module, check: Block, report: Block, needed: &HashSet<Value>) -> Block {
    let (copy, mut copies) = (module.block_before(report), Copies::default());
    let (builder, mut computed) = (module.at_end(copy), HashMap::new());
    // Without a fence, LLVM's backend and `ptxas` move this block's instructions back in front of the branch.
    builder.assembly("membar.cta; // to a panic", "", None, &[]);
    pinned_loads::pin(module, check, &builder);
    for instruction in report.instructions() {
        let new = match instruction.opcode() {
            Opcode::Phi => compute(&builder, instruction.choice(check), needed, &mut computed),
            _ => {
                let operands = instruction
                    .operands()
                    .into_iter()
                    .filter(|it| !copies.values.contains_key(it));
                let operands: Vec<_> = operands
                    .map(|it| (it, compute(&builder, it, needed, &mut computed)))
                    .collect();
                copies.values.extend(operands);
                builder.copy(instruction, |operand| copies.value(operand))
            }
        };
        copies.values.insert(instruction, new);
    }
    check.redirect(report, copy);
    module.forget_way(report, check);
    module.move_to_end(copy);
    copy
}

fn compute(
    builder: &Builder,
    value: Value,
    needed: &HashSet<Value>,
    computed: &mut HashMap<Value, Value>,
) -> Value {
    const MOST_COMPUTED: usize = 32;
    if let Some(&known) = computed.get(&value) {
        return known;
    }
    if !value.is_instruction()
        || needed.contains(&value)
        || !value.is_speculatable()
        || computed.len() > MOST_COMPUTED
    {
        return value;
    }
    computed.insert(value, value);
    let operands: HashMap<_, _> = value
        .operands()
        .into_iter()
        .map(|it| (it, compute(builder, it, needed, computed)))
        .collect();
    let copy = builder.copy(value, |operand| operands[&operand]);
    computed.insert(value, copy);
    copy
}
