//! The basic blocks and loops of machine code.

use std::collections::{BTreeSet, HashMap};

use warpsmith_build::machine_code::Instruction;

pub struct Block<'a> {
    pub code: &'a [Instruction],
    /// Where a thread can go next in the same function.
    pub successors: Vec<usize>,
    pub predecessors: Vec<usize>,
    /// The first block of the function that its last instruction calls.
    pub callee: Option<usize>,
    /// Whether a thread can exit or return at its end.
    pub leaves: bool,
    /// The headers of the loops that it is in, from the outermost.
    pub loops: Vec<usize>,
}

impl Block<'_> {
    pub fn last(&self) -> &Instruction {
        &self.code[self.code.len() - 1]
    }

    /// The header of the innermost loop that it is in.
    pub fn header(&self) -> Option<usize> {
        self.loops.last().copied()
    }
}

/// The blocks are in the order of the code, so the entry's first is block 0.
pub struct Flow<'a> {
    pub blocks: Vec<Block<'a>>,
}

fn ends_block(instruction: &Instruction) -> bool {
    matches!(
        instruction.opcode(),
        "BRA" | "BRX" | "JMP" | "CALL" | "RET" | "EXIT" | "BPT"
    )
}

/// Whether a branch or an exit may not be taken. Its condition is a guard, or else its first operand.
pub fn is_conditional(instruction: &Instruction) -> bool {
    let first = instruction.operands.trim_start_matches(['!', 'U']);
    instruction.guard.is_some() || first.starts_with('P')
}

impl<'a> Flow<'a> {
    pub fn of(code: &'a [Instruction]) -> Self {
        let runs =
            code.chunk_by(|a, b| !ends_block(a) && b.labels.is_empty() && b.function.is_none());
        let runs: Vec<_> = runs.collect();
        let mut named = HashMap::new();
        for (index, run) in runs.iter().enumerate() {
            let names = run[0].labels.iter().chain(&run[0].function);
            named.extend(names.map(|name| (name.as_str(), index)));
        }
        let block = |(index, &code): (usize, &&'a [Instruction])| {
            let last = &code[code.len() - 1];
            let mut targets = (last.targets()).filter_map(|name| named.get(name).copied());
            let (mut successors, mut callee, mut falls) = (Vec::new(), None, is_conditional(last));
            match last.opcode() {
                // `BRA.DIV` leads to a slow copy of a shuffle, for an unexpectedly divergent warp. Assume it
                // is not taken.
                "BRA" if last.has("DIV") => falls = true,
                "BRA" | "BRX" | "JMP" => successors.extend(targets),
                "CALL" => match targets.next() {
                    // `ptxas` leaves a long loop by a call to a label, which never returns.
                    Some(label) if runs[label][0].function.is_none() => successors.push(label),
                    function => (callee, falls) = (function, true),
                },
                "RET" | "EXIT" | "BPT" => {}
                _ => falls = true,
            }
            let has_next = (runs.get(index + 1)).is_some_and(|next| next[0].function.is_none());
            successors.extend((falls && has_next).then_some(index + 1));
            successors.sort_unstable();
            successors.dedup();
            Block {
                code,
                leaves: successors.is_empty() || matches!(last.opcode(), "RET" | "EXIT"),
                successors,
                predecessors: Vec::new(),
                callee,
                loops: Vec::new(),
            }
        };
        let blocks = runs.iter().enumerate().map(block).collect();
        let mut flow = Self { blocks };
        for (from, to) in flow.edges() {
            flow.blocks[to].predecessors.push(from);
        }
        flow.mark_loops((0..runs.len()).collect());
        flow
    }

    pub fn edges(&self) -> Vec<(usize, usize)> {
        (self.blocks.iter().enumerate())
            .flat_map(|(from, block)| block.successors.iter().map(move |&to| (from, to)))
            .collect()
    }

    /// Whether the edge leads into the loop that has this header.
    pub fn enters(&self, (from, to): (usize, usize), header: usize) -> bool {
        !self.blocks[from].loops.contains(&header) && self.blocks[to].loops.contains(&header)
    }

    /// The header of the block's innermost loop, if a thread can leave that loop at the block's end.
    pub fn loop_left_at(&self, block: usize) -> Option<usize> {
        let block = &self.blocks[block];
        let header = block.header()?;
        let stays = |&next: &usize| self.blocks[next].loops.contains(&header);
        (block.leaves || !block.successors.iter().all(stays)).then_some(header)
    }

    /// Whether the block calls a routine of `ptxas`'s, behind a test that is part of the same instruction of PTX.
    pub fn is_slow_path(&self, block: &Block) -> bool {
        let tests = |&from: &usize| self.blocks[from].last().ptx_line == block.last().ptx_line;
        block.last().calls_routine() && block.predecessors.iter().any(tests)
    }

    /// Marks the loops among these blocks. A loop is a strongly connected component, and removing its header
    /// exposes the inner loops.
    fn mark_loops(&mut self, mut among: BTreeSet<usize>) {
        while let Some(&first) = among.first() {
            let after = self.reached(first, &among, |block| &block.successors);
            let mut members = self.reached(first, &after, |block| &block.predecessors);
            among.retain(|block| *block != first && !members.contains(block));
            let is_entered = |block: &usize| {
                (self.blocks[*block].predecessors.iter()).any(|from| !members.contains(from))
            };
            let header = members.iter().copied().find(is_entered).unwrap_or(first);
            for &block in &members {
                self.blocks[block].loops.push(header);
            }
            members.remove(&header);
            self.mark_loops(members);
        }
    }

    /// The blocks that can be reached from `start` in one step or more, without leaving `among`.
    fn reached(
        &self,
        start: usize,
        among: &BTreeSet<usize>,
        steps: impl for<'b> Fn(&'b Block) -> &'b Vec<usize>,
    ) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(block) = pending.pop() {
            let next = steps(&self.blocks[block]).iter();
            pending.extend(next.filter(|&next| among.contains(next) && found.insert(*next)));
        }
        found
    }
}
