//! Implements `unroll!`. The macro unrolls the body itself, so this pass marks the remaining loop as not to be unrolled
//! again.
//!
//! LLVM then also writes the pragma that tells `ptxas` the same. No result changes.

use warpsmith_abi::annotations::KEEP_ROLLED;

use crate::llvm::Module;

/// The loop metadata that forbids unrolling.
pub const ROLLED: &str = "llvm.loop.unroll.disable";

pub fn keep_rolled(module: &Module) {
    for call in module.calls_of(KEEP_ROLLED) {
        // The loop's header is the nearest block above the call that has more than one predecessor.
        let mut branches = call.branches_here();
        while let [only] = branches[..] {
            branches = only.branches_here();
        }
        module.mark_loop(&branches, ROLLED);
        call.erase();
    }
}
