//! A function's control-flow graph, with its dominators and loops.
//!
//! Blocks that can only end in a panic are left out. A thread that enters one never comes back, so to the analyses a
//! bounds check is straight-line code and not a loop exit or a divergent branch.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::llvm::{Block, Value};

pub struct Flow {
    /// In reverse postorder, so the entry is first.
    pub blocks: Vec<Block>,
    next: HashMap<Block, Vec<Block>>,
    previous: HashMap<Block, Vec<Block>>,
    /// Each block's index in `blocks`.
    places: HashMap<Block, usize>,
    /// The immediate post-dominator of each block, unless that is the function's end.
    rejoins: HashMap<Block, Block>,
}

pub struct Loop {
    pub header: Block,
    /// The blocks that go back to the header.
    pub latches: Vec<Block>,
    pub body: HashSet<Block>,
}

/// The blocks that are reachable from `starts`, in postorder.
fn postorder<'a>(starts: &[Block], next: impl Fn(Block) -> &'a [Block]) -> Vec<Block> {
    let (mut order, mut seen) = (Vec::new(), HashSet::new());
    let mut pending: Vec<_> = starts.iter().map(|&block| (block, false)).collect();
    while let Some((block, is_done)) = pending.pop() {
        if is_done {
            order.push(block);
        } else if seen.insert(block) {
            pending.push((block, true));
            pending.extend(next(block).iter().map(|&block| (block, false)));
        }
    }
    order
}

impl Flow {
    pub fn of(function: Value) -> Self {
        let all = function.blocks();
        let mut next: HashMap<_, _> = all
            .iter()
            .map(|&block| (block, block.successors()))
            .collect();
        let mut blocks = postorder(&all[..1], |block| &next[&block]);
        let mut doomed = HashSet::new();
        for &block in &blocks {
            let ways = next.entry(block).or_default();
            ways.retain(|way| !doomed.contains(way));
            if ways.is_empty() && !block.returns() {
                doomed.insert(block);
            }
        }
        blocks.retain(|block| !doomed.contains(block));
        blocks.reverse();
        let mut previous: HashMap<_, _> = blocks.iter().map(|&block| (block, Vec::new())).collect();
        for &block in &blocks {
            (next[&block].iter()).for_each(|&way| previous.entry(way).or_default().push(block));
        }
        let mut flow = Self {
            places: blocks.iter().copied().zip(0..).collect(),
            blocks,
            next,
            previous,
            rejoins: HashMap::new(),
        };
        let returns = Vec::from_iter(flow.blocks.iter().copied().filter(|block| block.returns()));
        flow.rejoins = dominators(
            &returns,
            |block| flow.previous(block),
            |block| flow.next(block),
        );
        flow
    }

    /// The instructions of `blocks`, in their order.
    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    /// The index of `block` in `blocks`, or `None` if it leads only to a panic.
    pub fn place(&self, block: Block) -> Option<usize> {
        self.places.get(&block).copied()
    }

    /// If `block` ends in a check: its condition, and the value that the condition must have for the check to pass.
    pub fn check(&self, block: Block) -> Option<(Value, bool)> {
        let [yes, no] = block.branches()?.map(|way| self.places.contains_key(&way));
        (yes != no).then(|| (block.terminator().operand(0), yes))
    }

    pub fn dominators(&self) -> Dominators {
        let start = &self.blocks[..self.blocks.len().min(1)];
        let above = dominators(
            start,
            |block| self.next(block),
            |block| self.previous(block),
        );
        let mut below = HashMap::<_, Vec<_>>::new();
        (self.blocks.iter().skip(1))
            .for_each(|block| below.entry(above[block]).or_default().push(*block));
        let mut spans = HashMap::<_, Range<usize>>::new();
        for (i, block) in postorder(start, |block| below.get(&block).map_or(&[], |all| all))
            .into_iter()
            .enumerate()
        {
            let children = below.get(&block).into_iter().flatten();
            spans.insert(
                block,
                children.map(|child| spans[child].start).min().unwrap_or(i)..i + 1,
            );
        }
        Dominators { above, spans }
    }

    pub fn next(&self, block: Block) -> &[Block] {
        &self.next[&block]
    }

    pub fn previous(&self, block: Block) -> &[Block] {
        &self.previous[&block]
    }

    /// How many successors of `block` are among `blocks`.
    pub fn ways_into(&self, block: Block, blocks: &HashSet<Block>) -> usize {
        (self.next(block).iter().filter(|way| blocks.contains(way))).count()
    }

    /// The only successor of `block`, if that has no other predecessor.
    pub fn only_after(&self, block: Block) -> Option<Block> {
        let &[next] = self.next(block) else {
            return None;
        };
        (self.previous(next) == [block]).then_some(next)
    }

    /// The immediate post-dominator of `block`: the first block on every path from it to the function's end.
    pub fn rejoin(&self, block: Block) -> Option<Block> {
        self.rejoins.get(&block).copied()
    }

    /// The blocks that are reachable from `start`, stopping at `last`.
    pub fn reach(&self, start: Block, last: Option<Block>) -> HashSet<Block> {
        let next = |block| {
            if Some(block) == last {
                &[]
            } else {
                self.next(block)
            }
        };
        postorder(&[start], next).into_iter().collect()
    }

    /// The blocks that can reach one of `ends`, searching backwards and stopping at `first`.
    pub fn leading_to(&self, ends: &[Block], first: Option<Block>) -> HashSet<Block> {
        let previous = |block| {
            if Some(block) == first {
                &[]
            } else {
                self.previous(block)
            }
        };
        postorder(ends, previous).into_iter().collect()
    }

    /// Whether `block` runs in every iteration that continues to the next one.
    pub fn is_in_every_pass(&self, each: &Loop, block: Block) -> bool {
        let before = self.reach(each.header, Some(block));
        (each.latches.iter()).all(|latch| *latch == block || !before.contains(latch))
    }

    /// The blocks of the loop that can branch out of it.
    pub fn exits(&self, each: &Loop) -> Vec<Block> {
        let leaves = |block: &Block| (self.next(*block).iter()).any(|way| !each.body.contains(way));
        each.body.iter().copied().filter(leaves).collect()
    }

    /// The loops. Every cycle in the graph goes through the header of one of them.
    pub fn loops(&self) -> Vec<Loop> {
        let starting_at = |&header: &Block| {
            let mut latches = self.previous(header).to_vec();
            latches.retain(|latch| self.places[latch] >= self.places[&header]);
            (!latches.is_empty()).then(|| Loop {
                body: self.leading_to(&latches, Some(header)),
                header,
                latches,
            })
        };
        self.blocks.iter().filter_map(starting_at).collect()
    }
}

/// The immediate dominator of each block, for paths from `starts`. This is the iterative algorithm of Cooper, Harvey
/// and Kennedy.
fn dominators<'a>(
    starts: &[Block],
    next: impl Fn(Block) -> &'a [Block],
    previous: impl Fn(Block) -> &'a [Block],
) -> HashMap<Block, Block> {
    let order = postorder(starts, next);
    let number: HashMap<_, _> = order.iter().copied().zip(0..).collect();
    let root = order.len();
    let mut above = vec![None; root];
    starts
        .iter()
        .for_each(|start| above[number[start]] = Some(root));
    let mut changed = true;
    while changed {
        changed = false;
        for (i, &block) in order.iter().enumerate().rev() {
            let ways = previous(block)
                .iter()
                .filter_map(|way| number.get(way).copied());
            let common =
                (ways.filter(|&way| above[way].is_some())).reduce(|mut a: usize, mut b| {
                    while a != b {
                        let lower = if a < b { &mut a } else { &mut b };
                        *lower = above[*lower].unwrap_or(root);
                    }
                    a
                });
            if common.is_some() && common != above[i] {
                (above[i], changed) = (common, true);
            }
        }
    }
    let pairs = order.iter().zip(above);
    (pairs.filter_map(|(&block, above)| Some((block, *order.get(above?)?)))).collect()
}

pub struct Dominators {
    above: HashMap<Block, Block>,
    /// For each block, the range of postorder numbers in its subtree of the dominator tree.
    spans: HashMap<Block, Range<usize>>,
}

impl Dominators {
    /// The immediate dominator of `block`.
    pub fn above(&self, block: Block) -> Option<Block> {
        self.above.get(&block).copied()
    }

    /// Whether every path to the end of `block` goes through `first`.
    pub fn dominates(&self, first: Block, block: Block) -> bool {
        let spans = self.spans.get(&first).zip(self.spans.get(&block));
        spans.is_some_and(|(outer, inner)| outer.contains(&(inner.end - 1)))
    }
}

/// The instructions in `pending`, and all that they are computed from. The search stops where `follows` is false.
pub fn sources(mut pending: Vec<Value>, follows: impl Fn(Value) -> bool) -> HashSet<Value> {
    let mut found = HashSet::new();
    while let Some(value) = pending.pop() {
        if value.is_instruction() && follows(value) && found.insert(value) {
            pending.extend(value.operands());
        }
    }
    found
}
