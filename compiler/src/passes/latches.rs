//! Gives each loop a single back edge.
//!
//! Each `continue` jumps straight to its loop's header. If it leaves a variable unchanged, such as a sum, LLVM turns
//! the loop into two nested loops, of which the inner one makes the iterations that `continue`. Neither has a trip
//! count, so the bounds checks would stay and nothing would be unrolled. LLVM leaves a loop with one back edge whole.
//!
//! The new block only jumps on, so no result changes.

use super::flow::Flow;
use super::loops::ROLLED;
use crate::llvm::{Block, Module};

/// Run this before the optimiser's first loop pass.
pub fn join(module: &Module) {
    let defined = (module.functions().into_iter()).filter(|function| !function.is_declaration());
    for each in defined.flat_map(|function| Flow::of(function).loops()) {
        let mut latches = each.latches;
        latches.dedup();
        if latches.len() > 1 {
            join_at(module, each.header, &latches);
        }
    }
}

fn join_at(module: &Module, header: Block, latches: &[Block]) {
    let joint = module.block_before(header);
    for phi in header.phis() {
        let next = module.phi(joint, phi);
        for (value, from) in phi.choices() {
            if latches.contains(&from) {
                next.add_choice(value, from);
            }
        }
        phi.add_choice(next, joint);
    }
    let back = module.at_end(joint).jump(header);
    for &latch in latches {
        if latch.terminator().closes_loop_with(ROLLED) {
            module.mark_loop(&[back], ROLLED);
        }
        latch.terminator().unmark("llvm.loop");
        latch.redirect(header, joint);
        module.forget_way(header, latch);
    }
}
