//! Counts the machine instructions in the two main loops of a warp-specialised matrix product for Hopper.
//!
//! The consumer's loop is the innermost one with `HGMMA`, and the producer's is the innermost one with `UTMALDG`.
//! What is counted is one pass in which every barrier is ready: the shortest way round the loop that does as many of
//! its products, copies, `wgmma` waits and arrivals as a pass can. A predicated instruction counts, since it is issued.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashSet};

use warpsmith_build::machine_code::Instruction;

use crate::estimate::flow::Flow;

/// What one consumer warp group multiplies in a step: its 64 rows of a tile of 128 by 256 by 64.
const STEP: usize = 64 * 256 * 64;

/// One pass of a loop.
#[derive(Clone, Debug)]
pub struct Pass {
    /// What a warp issues, in order.
    pub instructions: Vec<Instruction>,
    /// The k-steps that it does, which is more than 1 if the loop is unrolled.
    pub steps: f64,
}

impl Pass {
    /// The consumer's main loop. A step is the work of a product of 64 by 256 by 64.
    pub fn of_consumer(code: &[Instruction]) -> Option<Self> {
        Self::longest(code, "HGMMA", |instruction| {
            let shape = instruction.name.strip_prefix("HGMMA.")?.split('.').next()?;
            let extents = shape.split('x').map(|extent| extent.parse::<usize>().ok());
            Some(extents.product::<Option<usize>>()? as f64 / STEP as f64)
        })
    }

    /// The producer's main loop. A step is one arrival, which tells a stage's barrier how many bytes to
    /// expect.
    pub fn of_producer(code: &[Instruction]) -> Option<Self> {
        Self::longest(code, "UTMALDG", |it| arrives(it).then_some(1.0))
    }

    /// The instructions for each k-step.
    pub fn per_step(&self) -> f64 {
        self.instructions.len() as f64 / self.steps
    }

    /// The costliest of the innermost loops that have `opcode`. `steps` gives an instruction's share of a step.
    fn longest(
        code: &[Instruction],
        opcode: &str,
        steps: impl Fn(&Instruction) -> Option<f64>,
    ) -> Option<Self> {
        let flow = Flow::of(code);
        let marked =
            (flow.blocks.iter()).filter(|block| block.code.iter().any(|it| it.opcode() == opcode));
        let mut headers: BTreeSet<_> = marked.clone().filter_map(|it| it.header()).collect();
        for outer in marked.flat_map(|block| block.loops.iter().rev().skip(1)) {
            headers.remove(outer);
        }
        let passes = headers.into_iter().filter_map(|header| {
            let blocks = way_round(&flow, header)?.into_iter();
            let instructions = Vec::from_iter(blocks.flat_map(|at| flow.blocks[at].code).cloned());
            Some(Self {
                steps: instructions.iter().filter_map(&steps).sum(),
                instructions,
            })
        });
        passes.max_by(|a, b| a.per_step().total_cmp(&b.per_step()))
    }
}

fn arrives(instruction: &Instruction) -> bool {
    instruction.opcode() == "SYNCS" && instruction.has("ARRIVE")
}

/// Whether a pass must execute this instruction, and may not take a path that skips it. A repeated test of a
/// barrier does not count, since only a pass that waits needs it.
fn is_work(instruction: &Instruction) -> bool {
    let opcode = instruction.opcode();
    arrives(instruction) || matches!(opcode, "HGMMA" | "UTMALDG" | "WARPGROUP" | "BAR")
}

/// The blocks of the shortest pass round a loop, by Dijkstra's algorithm on pairs of a block and the work
/// done so far.
fn way_round(flow: &Flow, header: usize) -> Option<Vec<usize>> {
    let work = |at: usize| flow.blocks[at].code.iter().filter(|it| is_work(it)).count();
    let (mut seen, mut passes) = (HashSet::new(), Vec::new());
    let mut pending = BinaryHeap::from([(Reverse(0), vec![header])]);
    while let Some((Reverse(before), way)) = pending.pop() {
        let last = way[way.len() - 1];
        let done: BTreeSet<_> = way.iter().copied().filter(|&at| work(at) > 0).collect();
        let amount: usize = done.iter().map(|&at| work(at)).sum();
        if !seen.insert((last, done)) {
            continue;
        }
        let length = before + flow.blocks[last].code.len();
        for &next in &flow.blocks[last].successors {
            if next == header {
                passes.push((Reverse(amount), length, way.clone()));
            } else if flow.blocks[next].loops.contains(&header) {
                pending.push((Reverse(length), [&way[..], &[next]].concat()));
            }
        }
    }
    passes.into_iter().min().map(|(.., way)| way)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line is `[label:] [@guard] name [operands]`.
    fn code(listing: &str) -> Vec<Instruction> {
        let instruction = |line: &str| {
            let (mut words, mut it) = (line.split_whitespace().peekable(), Instruction::default());
            let label = words.next_if(|word| word.ends_with(':'));
            it.labels.extend(label.map(|word| word.replace(':', "")));
            it.guard = words.next_if(|word| word.starts_with('@')).map(Into::into);
            it.name = words.next().unwrap().into();
            it.operands = words.collect();
            it
        };
        listing.lines().map(instruction).collect()
    }

    #[test]
    fn a_pass_skips_retries_but_no_work() {
        let code = code(
            "tile: HGMMA.64x256x16.F32
            step: SYNCS.PHASECHK
            @P0 BRA `(ready)
            retry: SYNCS.PHASECHK
            @!P0 BRA `(retry)
            ready: HGMMA.64x128x16.F32
            HGMMA.64x128x16.F32
            @P1 BRA `(next)
            MOV
            SYNCS.ARRIVE.TRANS64
            next: @P2 BRA `(step)
            @P3 BRA `(tile)
            EXIT",
        );
        let pass = Pass::of_consumer(&code).unwrap();
        assert_eq!((pass.instructions.len(), pass.steps), (8, 0.25));
        assert!(Pass::of_producer(&code).is_none());
    }
}
