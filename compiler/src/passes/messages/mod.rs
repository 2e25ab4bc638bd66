//! Moves the formatting of panic messages to the host, which keeps `core::fmt` and its stack out of a kernel.
//!
//! The pass interprets each call that does not return, at compile time. It follows the call through `core`'s helpers to
//! `panic_fmt`, and from there through the format string into the `fmt` function of each argument. That yields the
//! message as a list of parts, and the loads that fetch its values. The call is replaced by those loads, and by calls
//! that put the values in the fault record. All of these go in the call's own block, which still ends in `unreachable`.
//!
//! This is sound because the interpreted code may only compute, read memory, write its own local variables, and call
//! those functions of `core::fmt` whose output the parts describe. So its only effect is the message, and the same
//! loads in the same place give the same values.
//!
//! If anything else turns up, such as a loop, an indirect call, or code from a version of `core` that the pass does not
//! know, the call is left alone and the device formats the message. Only such calls are changed, so `println!` and
//! `write!` are unaffected.
//!
//! `trace` holds the interpreter's state, and `follow` is the interpreter. `template` reads a format string,
//! `primitives` handles the types that it knows by name, and `builders` models the methods of `Formatter` that
//! `#[derive(Debug)]` calls.

mod builders;
mod follow;
mod primitives;
mod template;
mod trace;

use warpsmith_abi::message::FUNCTIONS;

use crate::error::Result;
use crate::llvm::{Block, Module, Value};
use crate::panics::LEAN_PANICS;
use trace::Trace;

/// Whether it is one of the device library's functions that this pass adds calls of.
pub fn is_helper(name: &str) -> bool {
    FUNCTIONS.contains(&name)
}

/// Run this once variables are in registers, and before anything is inlined.
pub fn move_to_host(module: &Module) -> Result<()> {
    // Functions that return come first. A function that only panics is interpreted from its callers, and is rewritten
    // itself only if some caller still needs it.
    for returns in [true, false] {
        for function in module.functions() {
            let blocks = function.blocks();
            if blocks.iter().any(|block| block.returns()) != returns {
                continue;
            }
            let calls = blocks.into_iter().filter_map(final_call);
            if calls.filter(|&call| Trace::replace(module, call)).count() > 0 {
                // The variables that were formatted no longer need an address, and nothing needs their `fmt`.
                module.run_passes_on(function, "sroa", None)?;
            }
        }
        if !returns {
            let helpers = FUNCTIONS.iter().filter_map(|name| module.function(name));
            helpers.for_each(Value::internalize);
        }
        module.run_passes("globaldce", None)?;
    }
    Ok(())
}

/// The call that ends a block, if it does not return. Bounds and overflow checks are skipped: a kernel can have
/// thousands, and their panics are already cheap.
fn final_call(block: Block) -> Option<Value> {
    let instructions = block.panics().then(|| block.instructions())?;
    let call = *instructions.iter().nth_back(1)?;
    let name = call.callee()?.name();
    let is_lean = LEAN_PANICS.iter().any(|(_, lean)| name == *lean);
    (!is_lean && !name.contains("4core9panicking11panic_const")).then_some(call)
}
