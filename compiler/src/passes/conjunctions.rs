//! Makes one branch of a chain of comparisons, as in `x >= 0 && x < width && y >= 0 && y < height`.
//!
//! Jump threading would otherwise connect one comparison's outcome with the next chain that repeats it, such as the test
//! of a stencil's next neighbour. The paths then cross, so that `ptxas` can no longer predicate the loads, and each waits
//! for the one before.
//!
//! A later comparison is safe to execute speculatively, and a `select` ignores it where it would not have been made.

use super::flow::Flow;
use crate::error::Result;
use crate::llvm::{Binary, Block, Integer, Module, Opcode, Value};

/// The most sums that may be moved along with the later comparisons.
const MOST_SUMS: usize = 2;
/// The most instructions in a function that is inlined so that its chains can be joined.
const LONGEST_HELPER: usize = 100;

/// Two comparisons, of which the second is made only if the first is `truth`.
struct Chain {
    first: Block,
    truth: bool,
    next: Block,
    /// The outcome of the second comparison that does not lead where the first would have left for.
    stays: bool,
    /// The instructions of `next`, but for its branch.
    body: Vec<Value>,
}

/// Run this before jump threading, which removes the branches that it decides.
pub fn join(module: &Module) -> Result<()> {
    // A closure or a method loads the bounds that it compares with, until it has been inlined.
    let mut calls = Vec::new();
    for function in module.functions() {
        let has_loads = join_in(module, function);
        if has_loads && function.instructions().len() <= LONGEST_HELPER && function.may_be_inlined()
        {
            calls.extend(function.calls_of());
        }
    }
    // This inlines every `#[inline(always)]` function too, less simplified than usual, so it runs only if needed.
    if !calls.is_empty() {
        calls.into_iter().for_each(Value::inline_call);
        module.run_passes(
            "cgscc(inline<only-mandatory>,function(sroa,early-cse))",
            None,
        )?;
        (module.functions().into_iter()).for_each(|it| _ = join_in(module, it));
    }
    Ok(())
}

/// Returns whether a chain is left because it loads.
fn join_in(module: &Module, function: Value) -> bool {
    if function.is_declaration() {
        return false;
    }
    let (flow, mut loads) = (Flow::of(function), false);
    // In this order, a test has already been joined with those after it.
    for &first in flow
        .blocks
        .iter()
        .rev()
        .filter(|&&it| flow.next(it).len() == 2)
    {
        match [true, false]
            .into_iter()
            .find_map(|truth| Chain::from(first, truth))
        {
            Some(chain) if chain.body.iter().all(|it| it.is_speculatable()) => chain.join(module),
            chain => loads |= chain.is_some(),
        }
    }
    loads
}

impl Chain {
    fn from(first: Block, truth: bool) -> Option<Self> {
        let ways = first.branches()?;
        let [next, other] = [!truth, truth].map(|it| ways[usize::from(it)]);
        let (later, mut body) = (next.branches()?, next.instructions());
        let leaves = later
            .iter()
            .position(|&way| is_same_way([first, other], [next, way]))?;
        let tests = [first.terminator(), body.pop()?].map(|branch| branch.operand(0));
        let is_simple = |it: &Value| {
            use Opcode::*;
            matches!(
                it.opcode(),
                Load | Address | Compare | Select | Sum | Extend | Truncate
            )
        };
        let sums = body
            .iter()
            .filter(|it| matches!(it.opcode(), Opcode::Sum) && it.integer_bits() != Some(1));
        let is_short = sums.count() <= MOST_SUMS && body.iter().all(is_simple);
        (next.predecessors() == [first] && is_short && tests.into_iter().all(is_comparison))
            .then_some(Self {
                first,
                truth,
                next,
                stays: leaves == 1,
                body,
            })
    }

    fn join(self, module: &Module) {
        let (branch, mut test) = (self.first.terminator(), self.next.terminator().operand(0));
        let builder = module.before(branch);
        self.body.into_iter().for_each(|it| builder.take(it));
        if self.stays != self.truth {
            test = builder.binary(Binary::Xor, test, test.with_value(1));
        }
        let otherwise = test.with_value((!self.truth).into());
        let [yes, no] = if self.truth {
            [test, otherwise]
        } else {
            [otherwise, test]
        };
        branch.set_operand(0, builder.select(branch.operand(0), yes, no));
        self.next.decide(self.stays);
    }
}

/// Whether `test` is made of comparisons alone. Jump threading is what removes the test of an `Option`.
fn is_comparison(test: Value) -> bool {
    use Binary::*;
    match test.origin() {
        Some(Integer::Binary(Ugt | Uge | Ult | Ule | Sgt | Sge | Slt | Sle)) => true,
        Some(Integer::Choice) => is_comparison(test.operand(0)),
        _ => false,
    }
}

/// Whether two edges come to the same block with the same values, having done nothing on the way.
fn is_same_way(a: [Block; 2], b: [Block; 2]) -> bool {
    let ([from, end], [other, other_end]) = (arrival(a), arrival(b));
    end == other_end
        && end
            .phis()
            .iter()
            .all(|phi| phi.choice(from) == phi.choice(other))
}

/// The last edge of the path that starts with this one, and goes on through empty blocks.
fn arrival([from, to]: [Block; 2]) -> [Block; 2] {
    match to.successors()[..] {
        [next] if to.instructions().len() == 1 && to.predecessors() == [from] => {
            arrival([to, next])
        }
        _ => [from, to],
    }
}
