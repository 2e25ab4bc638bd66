//! Attributes each instruction to one source line: the innermost of its inlined frames that is in the user's code.
//!
//! Profilers and the simulator's reports then show the user's line, and not one in `core`. No code changes.

use std::iter;

use warpsmith_abi::MATH_COLUMN;

use crate::llvm::Module;
use crate::sites::Sites;

pub fn attribute_to_users(module: &Module, sites: &Sites) {
    for function in module.functions() {
        // A library function that was not inlined keeps its own lines. Library code in an entry that no line of the
        // user's calls gets no line.
        let is_entry = function.is_kernel();
        for instruction in function.instructions() {
            if let Some(innermost) = instruction.frame() {
                let mut frames = iter::successors(Some(innermost), |frame| frame.caller());
                let in_math = frames.any(|frame| frame.column() == MATH_COLUMN);
                match sites
                    .users_frame(instruction)
                    .or((!is_entry).then_some(innermost))
                {
                    Some(frame) if in_math => instruction.set_line(frame.line(), MATH_COLUMN),
                    Some(frame) => instruction.set_line(frame.line(), frame.column()),
                    None => instruction.set_line(0, 0),
                }
            }
        }
    }
}
