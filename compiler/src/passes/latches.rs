//! Gives each loop a single back edge, from a block that suits the passes after it.
//!
//! Each `continue` jumps straight to its loop's header. If it leaves a variable unchanged, such as a sum, LLVM turns
//! the loop into two nested loops, of which the inner one makes the iterations that `continue`. Neither has a trip
//! count, so the bounds checks would stay and nothing would be unrolled. LLVM leaves a loop with one back edge whole.
//!
//! A `for` over a `filter` is two such loops from the start, so those are merged.
//!
//! Only blocks that do nothing but jump on are added or passed through, so no result changes.

use super::flow::{Flow, Loop, sources};
use super::guards::meetings::Meeting;
use super::loops::ROLLED;
use crate::llvm::{Block, Module, Value};

/// Parts of the names of the PTX instructions that depend on which lanes run them together.
const TOGETHER: [&str; 4] = ["bar", "sync", "aligned", "activemask"];

/// Run this before the optimiser's first loop pass.
pub fn join(module: &Module) {
    for function in (module.functions().into_iter()).filter(|it| !it.is_declaration()) {
        // Each merge makes the list of loops out of date.
        while (Flow::of(function).loops().iter()).any(|each| merge(each).is_some()) {}
        for each in Flow::of(function).loops() {
            if each.latches.len() > 1 {
                join_at(module, each.header, &each.latches);
            }
        }
    }
}

/// Makes one loop of `outer` and an inner loop that only carries on with its variables, as in a `for` over a `filter`.
/// The inner loop's back edges then go to the outer header, which does nothing but jump on.
fn merge(outer: &Loop) -> Option<()> {
    let (header, variables) = (outer.header, outer.header.phis());
    let [inner] = header.successors()[..] else {
        return None;
    };
    let mut latches = inner.predecessors();
    latches.retain(|&it| it != header);
    let is_carried = |phi: &Value| {
        let first = phi.choice(header);
        variables.contains(&first) && first.users() == [*phi]
    };
    // The lanes of a warp must not reach a barrier in different iterations.
    let may_meet = |it: Value| {
        let Some(callee) = it.callee() else {
            return false;
        };
        match callee.inline_assembly() {
            Some(text) => TOGETHER.iter().any(|word| text.contains(word)),
            None => Meeting::of(it).is_some() || !callee.is_function() || callee.is_convergent(),
        }
    };
    // A `phi` has one value for each block before it, so a block that goes back to both headers could not give two.
    let is_inner_latch = |latch: &Block| {
        let mut back = latch.successors();
        back.retain(|&to| to == inner || to == header);
        outer.body.contains(latch) && back == [inner]
    };
    // The function's start leads to a latch without passing the header only if the loop has a second way in.
    let has_one_way_in = !outer.body.contains(&header.terminator().function().entry());
    let mut body = outer.body.iter().flat_map(|block| block.instructions());
    (inner != header
        && !latches.is_empty()
        && has_one_way_in
        && latches.iter().all(is_inner_latch)
        && header.instructions().len() == variables.len() + 1
        && inner.phis().iter().all(is_carried)
        && !body.any(may_meet))
    .then_some(())?;
    for &variable in &variables {
        let carried = inner
            .phis()
            .into_iter()
            .find(|phi| phi.choice(header) == variable);
        for &latch in &latches {
            variable.add_choice(carried.map_or(variable, |phi| phi.choice(latch)), latch);
        }
    }
    (inner.phis().into_iter()).for_each(|phi| phi.replace_with(phi.choice(header)));
    latches
        .iter()
        .for_each(|latch| latch.redirect(inner, header));
    Some(())
}

/// Gives a new latch to each loop that tests its counter first and its data last, as `find` does. Only a latch that
/// does not depend on data lets `specialise` count the iterations.
pub fn split_searches(module: &Module, kernel: Value) {
    let flow = Flow::of(kernel);
    for each in flow.loops() {
        let is_of_data = |exit: Block| {
            let steps = sources(vec![exit.terminator()], |it| {
                each.body.contains(&it.block())
            });
            steps.iter().any(|it| it.is_plain_access())
        };
        let exits = flow.exits(&each);
        if let [latch] = each.latches[..]
            && exits.contains(&latch)
            && is_of_data(latch)
            && !exits.into_iter().all(is_of_data)
        {
            join_at(module, each.header, &[latch]);
        }
    }
}

/// Leads the back edges from `latches` through a new block, and returns that.
pub fn join_at(module: &Module, header: Block, latches: &[Block]) -> Block {
    let joint = module.block_before(header);
    for phi in header.phis() {
        let mut choices = phi.choices();
        choices.retain(|(_, from)| latches.contains(from));
        let mut next = choices[0].0;
        if choices.len() > 1 {
            next = module.phi(joint, phi);
            (choices.into_iter()).for_each(|(value, from)| next.add_choice(value, from));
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
    joint
}
