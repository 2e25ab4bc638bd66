//! A function's control flow, without the ways to a panic: a thread that takes one never comes back.

use std::collections::{HashMap, HashSet};

use crate::llvm::{Block, Value};

pub struct Flow {
    /// In reverse postorder, so the entry is first.
    pub blocks: Vec<Block>,
    next: HashMap<Block, Vec<Block>>,
    previous: HashMap<Block, Vec<Block>>,
    /// The immediate post-dominator of each block, unless that is the function's end.
    rejoins: HashMap<Block, Block>,
}

pub struct Loop {
    pub header: Block,
    /// The blocks that go back to the header.
    pub latches: Vec<Block>,
    pub body: HashSet<Block>,
}

/// What can be reached from `starts`, in postorder.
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
            blocks,
            next,
            previous,
            rejoins: HashMap::new(),
        };
        flow.rejoins = flow.post_dominators();
        flow
    }

    pub fn next(&self, block: Block) -> &[Block] {
        &self.next[&block]
    }

    pub fn previous(&self, block: Block) -> &[Block] {
        &self.previous[&block]
    }

    /// The first block that every way from `block` to the function's end goes through.
    pub fn rejoin(&self, block: Block) -> Option<Block> {
        self.rejoins.get(&block).copied()
    }

    /// The blocks that can be reached from `start` without going on from `last`.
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

    /// The blocks from which one of `ends` can be reached without going back beyond `first`.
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

    /// Whether each pass of the loop that goes on to another comes to `block`.
    pub fn is_in_every_pass(&self, each: &Loop, block: Block) -> bool {
        let before = self.reach(each.header, Some(block));
        (each.latches.iter()).all(|latch| *latch == block || !before.contains(latch))
    }

    /// The blocks of the loop that have a way out of it.
    pub fn exits(&self, each: &Loop) -> Vec<Block> {
        let leaves = |block: &Block| (self.next(*block).iter()).any(|way| !each.body.contains(way));
        each.body.iter().copied().filter(leaves).collect()
    }

    /// Every cycle goes through the header of one of these.
    pub fn loops(&self) -> Vec<Loop> {
        let place: HashMap<_, _> = self.blocks.iter().copied().zip(0usize..).collect();
        let starting_at = |&header: &Block| {
            let mut latches = self.previous(header).to_vec();
            latches.retain(|latch| place[latch] >= place[&header]);
            (!latches.is_empty()).then(|| Loop {
                body: self.leading_to(&latches, Some(header)),
                header,
                latches,
            })
        };
        self.blocks.iter().filter_map(starting_at).collect()
    }

    /// The iteration of Cooper, Harvey and Kennedy, on the reversed graph.
    fn post_dominators(&self) -> HashMap<Block, Block> {
        let returns: Vec<_> =
            (self.blocks.iter().copied().filter(|block| block.returns())).collect();
        let order = postorder(&returns, |block| self.previous(block));
        let number: HashMap<_, _> = order.iter().copied().zip(0..).collect();
        let end = order.len();
        let mut above: Vec<_> = order
            .iter()
            .map(|block| block.returns().then_some(end))
            .collect();
        let mut changed = true;
        while changed {
            changed = false;
            for (i, &block) in order.iter().enumerate().rev() {
                let ways = self
                    .next(block)
                    .iter()
                    .filter_map(|way| number.get(way).copied());
                let common = (ways.filter(|&way| above[way].is_some())).reduce(|mut a, mut b| {
                    while a != b {
                        let lower = if a < b { &mut a } else { &mut b };
                        *lower = above[*lower].unwrap_or(end);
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
}
