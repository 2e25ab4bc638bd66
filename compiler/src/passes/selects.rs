//! Replaces nested branches around a little arithmetic by `select`s, as for a `match` on an `Ordering` or the step of a
//! state machine, and removes the `select`s that choose nothing.
//!
//! The lanes of a warp take different arms, so the warp runs all of them anyway, and pays for the branches and for
//! reconverging too. `ptxas` removes a single such branch by itself, but not several that end in the same block.
//!
//! The arms hold only instructions that are safe to execute speculatively, and a `select` ignores the value that it
//! does not choose, so no result changes.

use std::collections::{HashMap, HashSet};

use crate::llvm::{Binary, Block, Builder, Integer, Module, Opcode, Value};
use crate::passes::flow::{Flow, sources};

/// The most instructions in the arms together, counting each `select` that joins them.
const MOST_INSTRUCTIONS: usize = 16;
/// The most arms.
const MOST_BLOCKS: usize = 12;

/// The arms that this leaves unreachable must be removed afterwards.
pub fn flatten(module: &Module, kernel: Value) {
    let flow = Flow::of(kernel);
    let mut taken = HashSet::new();
    for &first in &flow.blocks {
        if !taken.contains(&first)
            && flow.next(first).len() > 1
            && let Some(last) = flow.rejoin(first)
            && let Some(blocks) = region(&flow, first, last)
            && is_worth_flattening(&flow, &blocks, last)
        {
            replace(module, &blocks, last);
            taken.extend(blocks);
        }
    }
}

/// `first` and the blocks between it and `last`, in order, if they have no loop, no check and no other way in.
fn region(flow: &Flow, first: Block, last: Block) -> Option<Vec<Block>> {
    let mut blocks = vec![first];
    for i in 0.. {
        let Some(&block) = blocks.get(i) else { break };
        // A `match` that covers every case has a default that holds only `unreachable`.
        let is_harmless = |way: &Block| flow.place(*way).is_some() || is_impossible(*way);
        let is_plain = block.fork().is_some() || block.successors().len() == 1;
        (is_plain && block.successors().iter().all(is_harmless) && i < MOST_BLOCKS).then_some(())?;
        for &way in flow.next(block) {
            (flow.place(way) > flow.place(block)).then_some(())?;
            blocks.extend((way != last && !blocks.contains(&way)).then_some(way));
        }
    }
    let is_enclosed = |arm: &Block| arm.predecessors().iter().all(|it| blocks.contains(it));
    blocks[1..].iter().all(is_enclosed).then_some(())?;
    blocks.sort_by_key(|&block| flow.place(block));
    Some(blocks)
}

fn is_impossible(block: Block) -> bool {
    block.panics() && block.instructions().len() == 1
}

fn is_worth_flattening(flow: &Flow, blocks: &[Block], last: Block) -> bool {
    let joins = blocks[1..].iter().chain([&last]).flat_map(|it| it.phis());
    let selects: usize = joins.map(|phi| alternatives(phi, blocks).len() - 1).sum();
    let arms = blocks[1..].iter().flat_map(|&arm| body(arm));
    let length = arms.map(cost).sum::<Option<usize>>();
    let branches: usize = blocks.iter().map(|&it| flow.next(it).len() - 1).sum();
    // If the launcher's arguments decide the first branch, a warp runs only one side of it.
    let inputs = sources(vec![blocks[0].terminator()], |_| true);
    let may_diverge = (inputs.iter())
        .any(|it| it.has_result() && (it.callee().is_some() || !it.is_speculatable()));
    branches > 1 && may_diverge && length.is_some_and(|it| it + selects <= MOST_INSTRUCTIONS)
}

/// A block's instructions, other than its `phi`s and its terminator.
fn body(block: Block) -> Vec<Value> {
    let mut instructions = block.instructions().split_off(block.phis().len());
    instructions.pop();
    instructions
}

/// The machine instructions that `instruction` takes, if it is cheap and may run anywhere.
fn cost(instruction: Value) -> Option<usize> {
    let is_cheap = match instruction.opcode() {
        Opcode::UnsignedDivision | Opcode::SignedDivision => false,
        Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::Select => {
            instruction.float_bits() != Some(64)
        }
        _ => {
            instruction.integer_bits().is_some_and(|bits| bits <= 32)
                || instruction.calls("llvm.fma.f32")
        }
    };
    (is_cheap && instruction.is_speculatable()).then_some(1)
}

/// The different values that `phi` gets from `blocks`, each with the blocks that it comes from.
fn alternatives(phi: Value, blocks: &[Block]) -> Vec<(Value, Vec<Block>)> {
    let mut all = Vec::<(Value, Vec<Block>)>::new();
    for (value, from) in phi
        .choices()
        .into_iter()
        .filter(|(_, from)| blocks.contains(from))
    {
        match all.iter_mut().find(|(known, _)| *known == value) {
            Some((_, ways)) => ways.push(from),
            None => all.push((value, vec![from])),
        }
    }
    all
}

fn replace(module: &Module, blocks: &[Block], last: Block) {
    let (first, branch) = (blocks[0], blocks[0].terminator());
    let (builder, [no, yes]) = (
        module.before(branch),
        [0, 1].map(|it| module.integer(1, it)),
    );
    let any = |tests: Vec<Value>| {
        (tests.into_iter())
            .reduce(|a, b| builder.binary(Binary::Or, a, b))
            .unwrap_or(no)
    };
    // Whether a thread would have gone along each edge.
    let mut taken = HashMap::new();
    let chosen = |phi: Value, taken: &HashMap<_, _>| {
        let mut all = alternatives(phi, blocks);
        // The value with the most ways needs no test.
        all.sort_by_key(|(_, ways)| ways.len());
        let (otherwise, _) = all.pop().expect("a way leads to the phi");
        all.into_iter().fold(otherwise, |otherwise, (value, ways)| {
            let tests = ways.into_iter().map(|from| taken[&(from, phi.block())]);
            builder.select(any(tests.collect()), value, otherwise)
        })
    };
    for &block in blocks {
        let mut is_reached = yes;
        if block != first {
            let ways_in = blocks.iter().filter_map(|&from| taken.get(&(from, block)));
            is_reached = any(ways_in.copied().collect());
            (block.phis().into_iter()).for_each(|phi| phi.replace_with(chosen(phi, &taken)));
            body(block).into_iter().for_each(|it| builder.take(it));
        }
        for (test, way) in ways(&builder, block, yes) {
            // The test may be poison where its block was not reached.
            let test = builder.select(is_reached, test, no);
            let all = taken.get(&(block, way)).copied().into_iter().chain([test]);
            taken.insert((block, way), any(all.collect()));
        }
    }
    let joint = module.block_before(last);
    (last.phis().into_iter()).for_each(|phi| phi.add_choice(chosen(phi, &taken), joint));
    module.forget_way(last, first);
    module.at_end(joint).jump(last);
    builder.jump(joint);
    branch.erase();
}

/// Emits the test for each edge that leaves `block`.
fn ways(builder: &Builder, block: Block, yes: Value) -> Vec<(Value, Block)> {
    let Some(fork) = block.fork() else {
        return vec![(yes, block.successors()[0])];
    };
    let mut is_left = yes;
    let with_test = |&(number, way)| match number {
        Some(number) => {
            let test = builder.binary(Binary::Eq, fork.selector, fork.selector.with_value(number));
            is_left = builder.binary(Binary::And, builder.binary(Binary::Xor, test, yes), is_left);
            (test, way)
        }
        None => (is_left, way),
    };
    fork.ways.iter().map(with_test).collect()
}

/// Replaces each `select` between a value and nothing in particular, as is left of the `Option` in `slice[a..b]`. It
/// would hide the slice's length from the analysis.
pub fn drop_undefined(module: &Module, kernel: Value) {
    for select in kernel.instructions() {
        if let Some(Integer::Choice) = select.origin()
            && let Some(i) = [1, 2]
                .into_iter()
                .find(|&i| select.operand(i).is_undefined())
        {
            // The value may be poison where it was not chosen.
            select.replace_with(module.before(select).freeze(select.operand(3 - i)));
        }
    }
}
