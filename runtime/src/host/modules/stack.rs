//! The stack of a kernel whose calls the driver cannot follow: those through a pointer, as in `core::fmt`, and
//! recursive ones, as in `sort_unstable`. Left to itself, it gives such a kernel 1024 bytes.

use warpsmith_ptx::{Error, Function, Operand, Stacks};

/// `core`'s sort goes at most twice as deep as the logarithm of its length.
const DEPTH: usize = 48;
/// A GPU sets the stack aside for each thread that it can hold, so large frames get fewer levels.
const MOST_FOR_RECURSION: usize = 12 * 1024;

/// The bytes that the module's kernels need, if the driver must be told.
pub fn needed(ptx: &str) -> Result<Option<usize>, Error> {
    let module = warpsmith_ptx::parse(ptx)?;
    // Every call through a pointer looks as though it could recurse, but those of formatting do not.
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
