//! Replaces nested branches around a little arithmetic by `select`s, as for a `match` on an `Ordering`, and
//! removes the `select`s that choose nothing.
//!
//! The lanes of a warp take different arms, so the warp runs all of them anyway, and pays for the branches and for
//! reconverging too. `ptxas` removes a single such branch by itself, but not several that end in the same block.
//!
//! The arms hold only instructions that are safe to execute speculatively, and a `select` ignores the value that it
//! does not choose, so no result changes.

use crate::llvm::{Block, Builder, Integer, Module, Opcode, Value};
use crate::passes::flow::Flow;

/// The most instructions in the arms together, counting each `select` that joins them.
const MOST_INSTRUCTIONS: usize = 14;

/// The arms that this leaves unreachable must be removed afterwards.
pub fn flatten(module: &Module, kernel: Value) {
    let flow = Flow::of(kernel);
    let mut taken = Vec::new();
    for &first in &flow.blocks {
        if !taken.contains(&first)
            && let Some(last) = flow.rejoin(first)
            && let Some(arms) = arms(&flow, first, last)
        {
            replace(module, first, &arms, last);
            taken.extend(arms);
        }
    }
}

/// The blocks between `first` and `last`, parents first, if they form a tree that is worth flattening.
fn arms(flow: &Flow, first: Block, last: Block) -> Option<Vec<Block>> {
    let (mut tree, mut length, mut branches) = (vec![first], 0, 0);
    for i in 0.. {
        let Some(&block) = tree.get(i) else { break };
        let ways = block.successors();
        let is_plain = ways.len() == 1 || block.branches().is_some_and(|[yes, no]| yes != no);
        (is_plain && ways == flow.next(block) && tree.len() < MOST_INSTRUCTIONS).then_some(())?;
        branches += ways.len() - 1;
        for way in ways.into_iter().filter(|&way| way != last) {
            let instructions = way.instructions();
            let (_, body) = instructions.split_last()?;
            (way.predecessors() == [block] && body.iter().all(|&it| is_cheap(it))).then_some(())?;
            length += body.len();
            tree.push(way);
        }
    }
    let changes = |phi: Value| {
        let mut values: Vec<_> = phi.choices();
        values.retain(|(_, from)| tree.contains(from));
        values.dedup_by_key(|(value, _)| *value);
        values.len().saturating_sub(1)
    };
    length += last.phis().into_iter().map(changes).sum::<usize>();
    (branches > 1 && length <= MOST_INSTRUCTIONS).then(|| tree.split_off(1))
}

fn is_cheap(instruction: Value) -> bool {
    let divides = matches!(
        instruction.opcode(),
        Opcode::UnsignedDivision | Opcode::SignedDivision
    );
    let is_integer = |value: Value| value.integer_bits().is_some_and(|bits| bits <= 32);
    instruction.is_speculatable() && is_integer(instruction) && !divides
}

fn replace(module: &Module, first: Block, arms: &[Block], last: Block) {
    let branch = first.terminator();
    let builder = module.before(branch);
    for arm in arms {
        let body = arm.instructions().into_iter();
        (body.filter(|it| *it != arm.terminator())).for_each(|it| builder.take(it));
    }
    for phi in last.phis() {
        let value = chosen(&builder, phi, first);
        match first.successors().contains(&last) {
            true => phi.set_choice(first, value),
            false => phi.add_choice(value, first),
        }
    }
    builder.jump(last);
    branch.erase();
}

/// The value that `phi` gets on the paths through `block`.
fn chosen(builder: &Builder, phi: Value, block: Block) -> Value {
    let on_way = |way| match way == phi.block() {
        true => phi.choice(block),
        false => chosen(builder, phi, way),
    };
    match block.branches().map(|ways| ways.map(on_way)) {
        Some([yes, no]) if yes == no => yes,
        Some([yes, no]) => builder.select(block.terminator().operand(0), yes, no),
        None => on_way(block.successors()[0]),
    }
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
