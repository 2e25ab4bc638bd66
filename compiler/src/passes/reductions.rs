//! Compiles an atomic update whose result is unused to `red`, for which the thread does not wait for a reply.
//!
//! `ptxas` does this itself, but not in a kernel that has a fence anywhere, and the report of a panic has one.
//!
//! `red` differs from `atom` only in that a later fence does not acquire through it. So an update is left alone if a
//! fence can follow it in a thread that does not panic.

use super::flow::Flow;
use crate::llvm::{Module, Opcode, Value};

/// How the device library writes the operands of an atomic update.
const OPERANDS: &str = " ${0}, [${1}], ${2};";

/// No optimiser may run after this.
pub fn select(module: &Module) {
    for kernel in module.functions().into_iter().filter(|it| it.is_kernel()) {
        let mut updates = kernel.instructions();
        updates.retain(|&it| reduction(it).is_some());
        if updates.is_empty() {
            continue;
        }
        let flow = Flow::of(kernel);
        let mut fences = flow.blocks.clone();
        fences.retain(|block| block.instructions().into_iter().any(may_fence));
        let before_fence = flow.leading_to(&fences, None);
        for update in updates {
            if flow.place(update.block()).is_some() && !before_fence.contains(&update.block()) {
                replace(module, update);
            }
        }
    }
}

/// The text of the `red` for an atomic update of global memory whose result is unused.
fn reduction(call: Value) -> Option<String> {
    let text = call
        .callee()
        .filter(|_| !call.is_used())?
        .inline_assembly()?;
    let name = text.strip_prefix("atom.relaxed.")?.strip_suffix(OPERANDS)?;
    (!name.contains(".shared") && !name.contains(".exch"))
        .then(|| format!("red.relaxed.{name} [$0], $1;"))
}

fn replace(module: &Module, update: Value) -> Option<()> {
    let class = match update.operand(1).integer_bits()? {
        16 => 'h',
        32 => 'r',
        64 => 'l',
        _ => return None,
    };
    let (text, registers) = (reduction(update)?, format!("l,{class},~{{memory}}"));
    (module.before(update)).assembly(&text, &registers, None, &update.arguments());
    update.erase();
    Some(())
}

fn may_fence(instruction: Value) -> bool {
    let Some(callee) = instruction.callee().filter(|_| !instruction.is_pure()) else {
        return matches!(instruction.opcode(), Opcode::Fence)
            || instruction.is_atomic() && !instruction.is_relaxed();
    };
    let name = callee.inline_assembly().or_else(|| {
        (callee.is_function() && callee.name().starts_with("llvm.")).then(|| callee.name())
    });
    name.is_none_or(|name| {
        ["fence", "membar", "acq"]
            .iter()
            .any(|it| name.contains(it))
    })
}
