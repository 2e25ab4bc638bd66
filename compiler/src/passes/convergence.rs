//! Stops LLVM from duplicating barriers and shuffles.
//!
//! Given `if c {..}; sync(); if c {..}`, LLVM would make one branch with a barrier in each arm. Threads that differ in
//! `c` would then wait at different barriers, which hangs a GPU or corrupts its data. LLVM never does this to a call
//! that is marked `convergent`. Any call might reach a barrier, so every function gets that mark before any LLVM pass
//! runs, and LLVM later removes it from the functions that it can see reach none. The mark only forbids
//! transformations, so adding it is sound.
//!
//! Annotations are not marked. They are later replaced by constants or removed, and must not hinder the optimiser.

use warpsmith_abi::annotations;

use crate::llvm::Module;

pub fn mark(module: &Module) {
    for function in module.functions() {
        let name = function.name();
        if [annotations::FLATTENED, annotations::CELL].contains(&&*name) {
            function.mark_speculatable();
        } else if annotations::ALL.contains(&&*name) {
            function.mark_as_annotation();
        // Intrinsics have the right attributes already.
        } else if !name.starts_with("llvm.") {
            function.mark_convergent();
        }
        for call in function.instructions() {
            if call.callee().is_some_and(|callee| !callee.is_function()) {
                call.mark_convergent();
            }
        }
    }
}
