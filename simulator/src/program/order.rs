//! Ranks a function's operations so that diverged threads meet again.
//!
//! A warp runs whichever of its threads are at the lowest rank. Ranks follow the flow of control,
//! whatever the order of the text: both arms of a branch come before their join, and all of a
//! loop before its exit. So threads that are ahead wait there for the others.

use super::{Action, Note, Op};
use std::ops::Range;

/// Loops nested deeper than this keep the order of the text, which bounds the work.
const DEEPEST_LOOP: usize = 32;

struct Graph {
    successors: Vec<Vec<usize>>,
    /// For Tarjan's algorithm: the order of discovery, or one of the two marks below.
    numbers: Vec<usize>,
    order: Vec<usize>,
}

const UNSEEN: usize = 0;
const OUTSIDE: usize = usize::MAX;

impl Graph {
    /// The strongly connected components of `nodes`, in reverse order of flow. Each lists first
    /// the node that it was entered by.
    fn components(&mut self, nodes: &[usize]) -> Vec<Vec<usize>> {
        nodes.iter().for_each(|&node| self.numbers[node] = UNSEEN);
        let (mut components, mut open, mut count) = (Vec::new(), Vec::new(), 0);
        // Each step of the path: a node, its next edge, its lowest link, and its place in `open`.
        let mut path: Vec<(usize, usize, usize, usize)> = Vec::new();
        let mut roots = nodes.iter().copied();
        loop {
            let next = match path.last_mut() {
                Some((node, edge, ..)) => {
                    *edge += 1;
                    self.successors[*node].get(*edge - 1).copied()
                }
                None => roots.next(),
            };
            let link = match next {
                Some(node) if self.numbers[node] == UNSEEN => {
                    count += 1;
                    self.numbers[node] = count;
                    path.push((node, 0, count, open.len()));
                    open.push(node);
                    continue;
                }
                Some(node) => self.numbers[node],
                None => {
                    let Some((node, _, link, place)) = path.pop() else {
                        return components;
                    };
                    if link == self.numbers[node] {
                        let component = open.split_off(place);
                        component
                            .iter()
                            .for_each(|&node| self.numbers[node] = OUTSIDE);
                        components.push(component);
                    }
                    link
                }
            };
            if let Some((_, _, lowest, _)) = path.last_mut() {
                *lowest = link.min(*lowest);
            }
        }
    }

    fn arrange(&mut self, nodes: &[usize], depth: usize) {
        for mut component in self.components(nodes).into_iter().rev() {
            self.order.push(component[0]);
            // Without its header, what remains of a loop has only the loops inside it.
            if depth < DEEPEST_LOOP {
                self.arrange(&component[1..], depth + 1);
            } else {
                component[1..].sort_unstable();
                self.order.extend(&component[1..]);
            }
        }
    }
}

fn basic_blocks(ops: &[Op]) -> Vec<Range<usize>> {
    let mut start = 0;
    let ends = |op: &Op| {
        matches!(
            op.action,
            Action::Jump { .. } | Action::Switch { .. } | Action::Return | Action::Exit
        )
    };
    let lengths = ops.split_inclusive(ends).map(<[Op]>::len);
    let block = |length| {
        start += length;
        start - length..start
    };
    lengths.map(block).collect()
}

/// Sets the ranks of one function and marks its backward jumps. Its operations start at `base`,
/// and a jump stands before every label.
pub fn rank(ops: &mut [Op], notes: &mut [Note], base: u32) {
    let blocks = basic_blocks(ops);
    let block_at =
        |target: &u32| blocks.partition_point(|block| block.end <= (target - base) as usize);
    let successors = blocks.iter().enumerate().map(|(index, block)| {
        let last = &ops[block.end - 1];
        let mut successors = match &last.action {
            Action::Jump { target, .. } => vec![block_at(target)],
            Action::Switch { targets, .. } => targets.iter().map(block_at).collect(),
            _ => Vec::new(),
        };
        successors.extend(last.guard.map(|_| index + 1));
        successors
    });
    let numbers = vec![OUTSIDE; blocks.len()];
    let mut graph = Graph {
        successors: successors.collect(),
        numbers,
        order: Vec::new(),
    };
    graph.arrange(&(0..blocks.len()).collect::<Vec<_>>(), 0);
    for (rank, op) in graph
        .order
        .iter()
        .flat_map(|&block| blocks[block].clone())
        .enumerate()
    {
        notes[op].rank = base + rank as u32;
    }
    for (op, note) in ops.iter_mut().zip(&*notes) {
        if let Action::Jump { target, backward } = &mut op.action {
            *backward = notes[(*target - base) as usize].rank <= note.rank;
        }
    }
}
