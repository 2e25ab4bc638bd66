//! Recognises the kernels that are often launched with fewer threads than indices.
//!
//! A reduction or a histogram pays for something once in each thread or block, so its users give each thread many
//! indices. Such a launch cannot have the specialised entry, and its grid cannot be changed. So the kernel's cautious
//! entry keeps the grid-stride loop. Every entry is correct, so a wrong guess here costs only speed.

use warpsmith_abi::annotations::LAUNCHER_CHECKED;

use super::wide::register;
use crate::llvm::Value;
use crate::passes::flow::{Flow, sources};
use crate::passes::guards::meetings::Meeting;

/// Whether `kernel` has a grid-stride loop, and also an atomic update or a meeting outside its loops.
pub fn are_likely(kernel: Value) -> bool {
    if questions(kernel).is_empty() {
        return false;
    }
    let flow = Flow::of(kernel);
    let loops = flow.loops();
    let is_in_loop = |it: Value| loops.iter().any(|each| each.body.contains(&it.block()));
    (flow.instructions())
        .any(|it| it.is_atomic_update() || Meeting::of(it).is_some() && !is_in_loop(it))
}

/// The annotations by which grid-stride loops ask whether the grid has a thread for each index.
pub fn questions(kernel: Value) -> Vec<Value> {
    let is_of_grid = |it: Value| register(it).is_some_and(|name| name.starts_with("nctaid."));
    let mut calls = kernel.calls_in(LAUNCHER_CHECKED);
    calls.retain(|&call| sources(vec![call], |_| true).into_iter().any(is_of_grid));
    calls
}
