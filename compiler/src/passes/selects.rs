//! Replaces branches around a little arithmetic by `select`s, and removes the `select`s that choose nothing.
//!
//! The lanes of a warp take different arms, so the warp runs all of them anyway, and pays for the branches and for
//! reconverging too. `ptxas` removes a single such branch by itself, but not several that end in the same block, as in a
//! `match` on an `Ordering` or the step of a state machine.
//!
//! The arms hold only instructions that are safe to execute speculatively, and a `select` ignores the value that it
//! does not choose, so no result changes. A check in an arm is made after all the arms, and fails only if the thread
//! would have reached it. The arms have no side effects, so the panic is the same.

use std::collections::{HashMap, HashSet};

use super::flow::{Flow, sources};
use crate::llvm::{Binary, Block, Builder, Copies, Integer, Module, Opcode, Value};

/// The most instructions in the arms together, counting each `select` that joins them.
const MOST_INSTRUCTIONS: usize = 16;
/// The most blocks in a region.
const MOST_BLOCKS: usize = 12;

/// Blocks with no loop among them, which are entered only through the first.
struct Region {
    /// In reverse postorder.
    blocks: Vec<Block>,
    /// Where all paths meet again.
    last: Block,
    /// The edge that leads to a panic, if there is one.
    failure: Option<(Block, Block)>,
}

/// Flattens the nests of branches that are worth it. The arms that this leaves unreachable must be removed afterwards.
pub fn flatten_nests(module: &Module, kernel: Value) {
    flatten(module, kernel, Region::is_cheap_nest);
}

/// Flattens each `if` that only chooses a number, as in `abs` and `clamp`. Run this before jump threading, which would
/// copy the code that follows into an arm, if that arm decides a later test.
pub fn flatten_choices(module: &Module) {
    for function in (module.functions().into_iter()).filter(|it| !it.is_declaration()) {
        flatten(module, function, Region::is_choice);
    }
}

fn flatten(module: &Module, function: Value, is_wanted: impl Fn(&Region) -> bool) {
    let flow = Flow::of(function);
    let mut taken = HashSet::new();
    for &first in flow.blocks.iter().filter(|&&it| flow.next(it).len() > 1) {
        if !taken.contains(&first)
            && let Some(region) = Region::from(&flow, first).filter(&is_wanted)
        {
            replace(module, &region);
            taken.extend(region.blocks);
        }
    }
}

impl Region {
    fn from(flow: &Flow, first: Block) -> Option<Self> {
        let (mut blocks, last) = (vec![first], flow.rejoin(first)?);
        for i in 0.. {
            let Some(&block) = blocks.get(i) else { break };
            let is_plain = block.fork().is_some() || block.successors().len() == 1;
            (is_plain && i < MOST_BLOCKS).then_some(())?;
            for &way in flow.next(block) {
                (flow.place(way) > flow.place(block)).then_some(())?;
                blocks.extend((way != last && !blocks.contains(&way)).then_some(way));
            }
        }
        let is_arm = |&arm: &Block| {
            arm.predecessors().iter().all(|it| blocks.contains(it))
                && body(arm).iter().all(|it| it.is_speculatable())
        };
        blocks[1..].iter().all(is_arm).then_some(())?;
        blocks.sort_by_key(|&block| flow.place(block));
        // A `match` that covers every case has a default that holds only `unreachable`.
        let is_impossible = |way: Block| way.panics() && way.instructions().len() == 1;
        let mut failures = Vec::from_iter(
            blocks
                .iter()
                .flat_map(|&from| from.successors().into_iter().map(move |to| (from, to))),
        );
        failures.retain(|&(_, to)| flow.place(to).is_none() && !is_impossible(to));
        let failure = failures.pop();
        failures.is_empty().then_some(Self {
            blocks,
            last,
            failure,
        })
    }

    fn instructions(&self) -> Vec<Value> {
        self.blocks[1..].iter().flat_map(|&arm| body(arm)).collect()
    }

    fn is_choice(&self) -> bool {
        let [phi] = self.last.phis()[..] else {
            return false;
        };
        // Jump threading is what removes the later test of an `Option`, an `Ordering` or a `bool`.
        let is_number = phi.float_bits().or(phi.integer_bits()) >= Some(8)
            && !phi.operands().iter().all(|it| it.is_constant());
        let is_plain = |it: &Value| {
            it.callee().is_none() && is_cheap(*it)
                || it.integer_bits() == Some(64) && matches!(it.opcode(), Opcode::Sum)
        };
        let (arms, is_simple) = (
            self.instructions(),
            self.blocks[0].branches().is_some()
                && self.blocks[1..]
                    .iter()
                    .all(|it| it.successors() == [self.last]),
        );
        is_number
            && is_simple
            && phi.choices().len() == 2
            && arms.len() <= 1
            && arms.iter().all(is_plain)
    }

    fn is_cheap_nest(&self) -> bool {
        let joins = self.blocks[1..]
            .iter()
            .chain([&self.last])
            .flat_map(|it| it.phis());
        let selects: usize = joins
            .map(|phi| alternatives(phi, &self.blocks).len() - 1)
            .sum();
        let branches = self.blocks.iter().map(|it| it.successors().len() - 1);
        // If the launcher's arguments decide the first branch, a warp runs only one side of it.
        let may_diverge = || {
            let inputs = sources(vec![self.blocks[0].terminator()], |_| true);
            (inputs.iter())
                .any(|it| it.has_result() && (it.callee().is_some() || !it.is_speculatable()))
        };
        let arms = self.instructions();
        branches.sum::<usize>() > 1
            && arms.len() + selects <= MOST_INSTRUCTIONS
            && arms.into_iter().all(is_cheap)
            && may_diverge()
    }
}

/// A block's instructions, other than its `phi`s and its terminator.
fn body(block: Block) -> Vec<Value> {
    let mut instructions = block.instructions().split_off(block.phis().len());
    instructions.pop();
    instructions
}

/// Whether `instruction` is about one machine instruction.
fn is_cheap(instruction: Value) -> bool {
    match instruction.opcode() {
        Opcode::UnsignedDivision | Opcode::SignedDivision => false,
        Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::Select => {
            instruction.float_bits() != Some(64)
        }
        _ => {
            instruction.integer_bits().is_some_and(|bits| bits <= 32)
                || instruction.calls("llvm.fma.f32")
        }
    }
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

fn replace(module: &Module, region: &Region) {
    let (blocks, last) = (&region.blocks[..], region.last);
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
    match region.failure {
        Some(way @ (from, report)) => {
            let check = module.block_before(joint);
            Copies::default().join(report, from, check);
            module.forget_way(report, first);
            module.at_end(check).branch(taken[&way], report, joint);
            builder.jump(check)
        }
        None => builder.jump(joint),
    };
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
