//! Checks that the loaded LLVM's numbers for opcodes, types and the like mean what the bindings assume.
//!
//! The C API is not stable across releases, and a changed number gives no error. LLVM 23 renumbered the branch
//! instruction, for example. Mistaking one instruction for another could drop a repair or a bounds check. So a small
//! module with known text is read through the bindings, changed through them, and printed again.

use super::{Context, Integer, Module, Opcode, Ordering, Value};
use crate::error::Error;

const SOURCE: &str = include_str!("probe.ll");

/// On failure, what LLVM does differently.
type Checked = Result<(), String>;

pub fn check() -> Checked {
    check_with(SOURCE)
}

fn check_with(source: &str) -> Checked {
    let context = Context::new();
    let module = context.parse_text(source).map_err(describe)?;
    let function = |name| (module.function(name)).ok_or(format!("it lost the function `{name}`"));
    instructions(function("kernel")?)?;
    values(&module, function("kernel")?)?;
    atomics(function("atomics")?)?;
    flow(function("flow")?)?;
    changes(&module, function("kernel")?, function("flow")?)?;
    attributes(&module, function("annotation")?)?;
    convergence(
        &module,
        function("barrier_between_tests")?,
        function("takes")?,
    )
}

fn describe(error: Error) -> String {
    error.to_string()
}

fn expect(holds: bool, what: &str) -> Checked {
    (holds.then_some(())).ok_or_else(|| format!("it differs in {what}"))
}

/// Checks opcodes. In `probe.ll`, each instruction is named after its [`Opcode`] and then, after a dot, its [`Integer`]
/// origin if it has one.
fn instructions(kernel: Value) -> Checked {
    let named = (kernel.instructions().into_iter()).filter(|value| !value.name().is_empty());
    for instruction in named {
        let name = instruction.name();
        let mut parts = name.split('.');
        let origin = match instruction.origin() {
            Some(Integer::Binary(operation)) => &format!("{operation:?}").to_lowercase(),
            Some(Integer::Resized) => "resized",
            Some(Integer::SignExtended) => "extended",
            Some(Integer::Choice) => "choice",
            Some(Integer::Element(_, 1)) => "element",
            Some(Integer::Call(_)) => "call",
            Some(Integer::Element(..) | Integer::Constant(_)) => "?",
            None => "",
        };
        let holds = parts.next() == Some(&format!("{:?}", instruction.opcode()))
            && parts.next().unwrap_or_default() == origin;
        expect(holds, &format!("`{}`", instruction.to_text().trim()))?;
    }
    Ok(())
}

fn values(module: &Module, kernel: Value) -> Checked {
    expect(kernel.is_kernel(), "the calling convention of kernels")?;
    let widths = |value: Value| (value.integer_bits(), value.float_bits());
    let types = kernel.parameters().into_iter().map(widths);
    let floats = [16, 32, 64].map(|bits| (None, Some(bits)));
    let expected = [(Some(32), None); 2].into_iter().chain(floats);
    expect(types.eq(expected.chain([(None, None); 2])), "kinds of type")?;
    let is_table = |table: &Value| table.is_unwritten() && table.section() == ".constant";
    expect(module.globals().iter().any(is_table), "constants")?;
    expect(kernel.parameters()[5].is_pointer(), "pointers")?;
    let linkage = |name| {
        module
            .global(name)
            .map(|global| (global.is_internal(), global.is_anonymous()))
    };
    let expected = [(false, false), (true, false), (true, true)].map(Some);
    expect(
        ["table", "static", "anonymous"].map(linkage) == expected,
        "linkage",
    )
}

/// Checks atomics. In `probe.ll`, each instruction after the store is named after its operation.
fn atomics(function: Value) -> Checked {
    let instructions = function.instructions();
    let (store, named) = (instructions[0], &instructions[1..instructions.len() - 1]);
    let is_store = matches!(store.opcode(), Opcode::Store) && !store.has_result();
    expect(
        is_store && store.is_atomic() && store.is_relaxed(),
        "atomic stores",
    )?;
    expect(
        named.iter().all(|each| each.operation() == each.name()),
        "atomic operations",
    )
}

fn flow(function: Value) -> Checked {
    let [start, yes, no, end] = function.blocks()[..] else {
        return expect(false, "basic blocks");
    };
    let chooses = start.branches() == Some([yes, no]) && yes.branches().is_none();
    expect(chooses, "branches")?;
    let condition = start.terminator().operand(0);
    expect(condition == function.parameters()[0], "conditions")?;
    let ends = |block: super::Block| (block.returns(), block.panics());
    let expected = [(false, false), (false, true), (true, false)];
    expect([yes, no, end].map(ends) == expected, "the ends of blocks")?;
    let [fence, call] = [0, 1].map(|i| start.instructions()[i]);
    let is_release = matches!(fence.ordering(), Ordering::Release);
    expect(
        matches!(fence.opcode(), Opcode::Fence) && is_release,
        "fences",
    )?;
    expect(call.argument_alignment(0) == 16, "attributes of arguments")
}

fn changes(module: &Module, kernel: Value, flow: Value) -> Checked {
    for instruction in kernel.instructions() {
        match instruction.opcode() {
            Opcode::FMul => instruction.allow_contraction(),
            Opcode::Shl => instruction.allow_signed_overflow(),
            Opcode::AtomicRmw => {
                expect(
                    matches!(instruction.ordering(), Ordering::Acquire),
                    "orderings",
                )?;
                instruction.relax();
                module.fence_around(instruction, Some(Ordering::SeqCst), Some(Ordering::AcqRel));
            }
            _ => {}
        }
    }
    flow.instructions()[0].order_for_all_threads();
    flow.internalize();
    kernel.merge_by_name();
    prints(
        module,
        &[
            "fmul contract float",
            "shl i32",
            "fence seq_cst",
            "i32 1 monotonic",
            "fence acq_rel",
            "fence release",
            "define internal void @flow",
            "define linkonce_odr ptx_kernel void @kernel",
        ],
    )
}

fn attributes(module: &Module, annotation: Value) -> Checked {
    annotation.mark_as_annotation();
    annotation.always_inline();
    let expected = "alwaysinline nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite)";
    prints(module, &[expected])
}

fn convergence(module: &Module, function: Value, barrier: Value) -> Checked {
    barrier.mark_convergent();
    (module.run_passes("function(jump-threading)", None)).map_err(describe)?;
    let calls = (function.instructions().into_iter()).filter(|call| call.callee() == Some(barrier));
    expect(calls.count() == 1, "copying a convergent call")
}

fn prints(module: &Module, expected: &[&str]) -> Checked {
    let text = module.to_text();
    (expected.iter()).try_for_each(|part| expect(text.contains(part), &format!("`{part}`")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Toolchain;

    /// An instruction under another's name is what a renumbered LLVM would look like.
    #[test]
    fn an_llvm_that_differs_is_found_out() {
        crate::llvm::load(&Toolchain::current().unwrap()).unwrap();
        for (from, to, difference) in [
            ("= frem", "= fdiv", "fdiv"),
            ("= icmp ult", "= icmp sle", "icmp sle"),
            ("or disjoint", "or", "= or i32"),
            ("label %yes, label %no", "label %no, label %yes", "branches"),
            ("ptx_kernel", "ptx_device", "calling convention"),
            ("i32 1 acquire", "i32 1 acq_rel", "orderings"),
        ] {
            let error = check_with(&SOURCE.replace(from, to)).unwrap_err();
            assert!(error.contains(difference), "{error}");
        }
    }
}
