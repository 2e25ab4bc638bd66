//! Gives the panic path the two things that only the entry knows: the hidden parameters, and whether it is in a
//! cluster.
//!
//! A panic needs the kernel's two hidden parameters, the address of the fault record and the launch's number. Code in
//! the entry loads them where it needs them, which costs nothing until a thread panics. A function that was not inlined
//! cannot see the entry's parameters, so a kernel that reaches such a function starts by copying them to shared memory.
//! That needs no barrier, because every thread stores the same two values before it can load them, and the accesses are
//! atomic.
//!
//! Through a writable static, a kernel can get a pointer to another kernel's function, which may panic. So all the
//! kernels of a module use the same shared copy, and a kernel that has such a static fills the copy if it makes any
//! indirect call.

use warpsmith_abi::HIDDEN_PARAMETERS;
use warpsmith_abi::annotations::{BEFORE_EXIT, FAULT_RECORD, LAUNCH_TAG, LEAVE_CLUSTER};

use super::symbols::entry;
use crate::error::{Error, Result};
use crate::generator::HIDDEN_COPY;
use crate::llvm::{Module, Opcode, Value};

/// Makes a thread that exits early leave its cluster first, as a thread that returns does.
pub fn leave_cluster_before_exit(module: &Module, in_clusters: bool) -> Result<()> {
    for call in module.calls_of(BEFORE_EXIT) {
        if in_clusters {
            let leave = module
                .function(LEAVE_CLUSTER)
                .ok_or_else(|| Error::no_helper(LEAVE_CLUSTER))?;
            module.call_before(call, leave, &[]);
        }
        call.erase();
    }
    Ok(())
}

/// Replaces the requests for the hidden parameters. The caller must inline the calls that this adds.
pub fn load_parameters(module: &Module, has_writable_static: bool) -> Result<()> {
    let annotations = [(FAULT_RECORD, "ptr"), (LAUNCH_TAG, "i64")]
        .into_iter()
        .zip(HIDDEN_PARAMETERS);
    let mut ir =
        format!("@{HIDDEN_COPY} = weak_odr addrspace(3) global [2 x i64] undef, align 8\n");
    for (i, ((_, ty), name)) in annotations.clone().enumerate() {
        let copy = format!(
            "ptr addrspace(3) getelementptr (i64, ptr addrspace(3) @{HIDDEN_COPY}, i64 {i}) syncscope(\"block\") monotonic, align 8"
        );
        // `sideeffect` stops LLVM from hoisting the load out of the panic path.
        ir += &format!(
            r#"define {ty} @{name}.parameter() alwaysinline {{
                 %value = call {ty} asm sideeffect "ld.param.u64 $0, [{name}];", "=l"()
                 ret {ty} %value
               }}
               define {ty} @{name}.copy() alwaysinline {{
                 %value = load atomic {ty}, {copy}
                 ret {ty} %value
               }}
               define void @{name}.store() alwaysinline {{
                 %value = call {ty} @{name}.parameter()
                 store atomic {ty} %value, {copy}
                 ret void
               }}
            "#
        );
    }
    module.absorb_text(&ir)?;
    module
        .global(HIDDEN_COPY)
        .into_iter()
        .for_each(Value::merge_by_name);

    let mut instructions = entry(module).instructions().into_iter();
    let start = instructions
        .find(|first| !matches!(first.opcode(), Opcode::Alloca))
        .expect("a block has an end");
    let functions = |name| {
        ["parameter", "copy", "store"].map(|end| {
            module
                .function(&format!("{name}.{end}"))
                .expect("it was just added")
        })
    };
    let is_indirect = |call: Value| {
        call.callee()
            .is_some_and(|callee| !callee.is_function() && callee.inline_assembly().is_none())
    };
    let may_call_others = has_writable_static && module.instructions().any(is_indirect);
    // `start` may be one of the calls, so the stores go in first.
    for ((annotation, _), name) in annotations.clone() {
        if may_call_others
            || module
                .calls_of(annotation)
                .iter()
                .any(|call| !call.function().is_kernel())
        {
            module.call_before(start, functions(name)[2], &[]);
        }
    }
    for ((annotation, _), name) in annotations {
        let all @ [parameter, copy, _] = functions(name);
        for call in module.calls_of(annotation) {
            module.replace_with_call(
                call,
                if call.function().is_kernel() {
                    parameter
                } else {
                    copy
                },
            );
        }
        all.into_iter().for_each(|function| function.internalize());
    }
    Ok(())
}
