//! The stack size for a kernel whose calls the driver cannot analyse. Those are calls through a pointer, as in
//! `core::fmt`, and recursive calls, as in `sort_unstable`. By default the driver gives such a kernel only 1024
//! bytes.

use warpsmith_ptx::{Error, Function, Operand, Stacks};

/// The recursion depth to allow for. The depth of `core`'s sort is at most twice the logarithm of the slice's
/// length.
const DEPTH: usize = 48;
/// The maximum extra stack for recursion, so large frames get fewer levels. A GPU reserves the stack for every
/// thread that can be resident.
const MOST_FOR_RECURSION: usize = 12 * 1024;

/// The stack bytes that the module's kernels need, or `None` if the driver can work that out itself.
pub fn needed(ptx: &str) -> Result<Option<usize>, Error> {
    let module = warpsmith_ptx::parse(ptx)?;
    // Any call through a pointer could recurse in principle, but those in formatting do not. So in a module that
    // has such calls, only direct recursion counts.
    let recurses = !ptx.contains(".callprototype") || module.functions.iter().any(calls_itself);
    let stacks = Stacks::of(&module);
    let kernels = (0..module.functions.len()).filter(|&i| module.functions[i].is_kernel);
    let needs = kernels
        .filter_map(|kernel| stacks.kernel(kernel))
        .map(|stack| {
            let deep = stack.bytes(if recurses { DEPTH } else { 1 });
            deep.min(stack.bytes(1) + MOST_FOR_RECURSION)
        });
    Ok(needs.max())
}

fn calls_itself(function: &Function) -> bool {
    let instructions = function.body.iter().flat_map(|body| &body.instructions);
    let calls = instructions.filter(|instruction| instruction.name.starts_with("call"));
    (calls.flat_map(|call| &call.operands))
        .any(|operand| matches!(operand, Operand::Name(name) if *name == function.name))
}
