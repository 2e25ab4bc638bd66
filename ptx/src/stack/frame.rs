//! An upper estimate of the stack frame that `ptxas` gives one function.
//!
//! A frame holds the `.local` variables, the callee-saved registers that the function uses, and its register
//! spills. Any register may turn out to be callee-saved, so every word that is live at the function's busiest point
//! is charged. The margins below are not documented anywhere. They come from `ptxas -v` of CUDA 13.0, and the tests
//! in `bench/tests/nvcc/stacks/` check them against it.

use super::flow::Flow;
use super::operands::{opcode, visit, words};
use super::{liveness, motion};
use crate::{Function, Instruction, Operand, Space, Tuning};

/// The return address, the descriptor of global memory, and the temporaries of an instruction that
/// becomes a subroutine, as a division does.
const FIXED_WORDS: usize = 8;
/// A divergent branch takes a convergence barrier, which is saved too. A warp has this many.
const CONVERGENCE_BARRIERS: usize = 16;
/// About one word in this many is wasted, because pairs and vectors need aligned registers.
const WORDS_PER_GAP: usize = 6;
/// Instruction scheduling overlaps the arithmetic of a basic block, which keeps about one more word live for this
/// many instructions.
const INSTRUCTIONS_PER_OVERLAP: usize = 8;
/// Arguments up to this size are covered by the words that hold them. More go on the stack as well.
const FEW_ARGUMENT_BYTES: usize = 64;

const STACK_ALIGN: usize = 16;
const MAX_REGISTERS: usize = 255;
const REGISTERS_PER_MULTIPROCESSOR: usize = 65536;

/// The storage that a function needs, whichever kernel calls it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    /// The bytes of its variables that have to be in memory.
    pub memory: usize,
    /// The registers that it would take if there were no limit.
    pub words: usize,
    /// The bytes that it passes in one call. They are among the `words` too.
    pub passed: usize,
}

/// The registers that a thread of a kernel with these directives can have.
pub fn register_limit(tuning: &Tuning) -> usize {
    let block = tuning
        .required_block
        .map(|block| block.into_iter().fold(1, u32::saturating_mul));
    let by_block = block.or(tuning.max_threads).map(|threads| {
        let warps = (threads as usize).div_ceil(32) * tuning.min_blocks.unwrap_or(1) as usize;
        // Each of a multiprocessor's four schedulers has a quarter of the registers, which it gives
        // out eight at a time.
        REGISTERS_PER_MULTIPROCESSOR / 32 / warps.max(1).next_multiple_of(4) / 8 * 8
    });
    let stated = tuning.max_registers.map(|registers| registers as usize);
    by_block
        .into_iter()
        .chain(stated)
        .fold(MAX_REGISTERS, usize::min)
}

/// The `.local` variables, and the parameters that are copied there because their address is taken.
fn memory(function: &Function, code: &[Instruction]) -> usize {
    let registers = function.registers.len();
    let mut addressed = vec![false; registers + function.variables.len()];
    for instruction in code {
        if !function.is_kernel && matches!(opcode(instruction), "mov" | "cvta") {
            for operand in &instruction.operands {
                visit(operand, registers, &mut |value| addressed[value] = true);
            }
        }
    }
    let in_memory = (function.variables.iter().zip(&addressed[registers..]))
        .filter(|&(v, &addressed)| v.space == Space::Local || v.space == Space::Param && addressed);
    // The order of the variables is not known, so each may need all its padding.
    // One that is aligned more strictly than the stack takes as much again, to realign the frame.
    let padding = |align| {
        if align > STACK_ALIGN {
            2 * align
        } else {
            align
        }
    };
    in_memory.map(|(v, _)| v.size + padding(v.align)).sum()
}

/// The arguments and results of its largest call, which go on the stack if they are many.
fn passed(function: &Function, code: &[Instruction]) -> usize {
    let registers = function.registers.len();
    let bytes = |call: &Instruction| {
        let mut total = 0;
        for operand in call.operands.iter().flat_map(Operand::parts) {
            let mut own = 0;
            visit(operand, registers, &mut |value| {
                own += 4 * words(function, value)
            });
            // A constant has no register, and each value may need padding.
            total += own.max(1).next_multiple_of(8);
        }
        total
    };
    let calls = code
        .iter()
        .filter(|instruction| opcode(instruction) == "call");
    calls.map(bytes).max().unwrap_or(0)
}

impl Demand {
    pub fn of(function: &Function) -> Self {
        let Some(body) = &function.body else {
            return Self::default();
        };
        let code = &body.instructions[..];
        let flow = Flow::of(code);
        let extensions = motion::extensions(function, code, &flow);
        let live = liveness::peak(function, code, &flow, &extensions);
        let blocks = (0..flow.predecessors.len()).map(|block| flow.span(block).len());
        let overlap = (blocks.max().unwrap_or(0) / INSTRUCTIONS_PER_OVERLAP).min(MAX_REGISTERS / 4);
        let branches = code.iter().filter(|instruction| match opcode(instruction) {
            "bra" | "call" | "ret" => instruction.guard.is_some(),
            other => other == "brx",
        });
        let barriers = branches.count().min(CONVERGENCE_BARRIERS);
        Self {
            memory: memory(function, code),
            words: live + live / WORDS_PER_GAP + overlap + barriers + FIXED_WORDS,
            passed: passed(function, code),
        }
    }

    /// The frame of a function that follows the calling convention. Words beyond the register limit
    /// count twice, since `ptxas` gives a value a new slot each time that it is spilled.
    pub fn callee_bytes(self, limit: usize) -> usize {
        let passed = self.passed.saturating_sub(FEW_ARGUMENT_BYTES) / 4;
        self.with_words(self.words + self.words.saturating_sub(limit) + passed)
    }

    /// The frame of a kernel. It saves nothing for a caller, but only the callee-saved half of its
    /// registers keep their values through a call, and the rest is spilled, some of it twice.
    pub fn kernel_bytes(self, limit: usize) -> usize {
        let respilled = self.words.saturating_sub(limit) / 2;
        self.with_words(self.words.saturating_sub(limit / 2) + respilled + self.passed / 4)
    }

    fn with_words(self, words: usize) -> usize {
        (self.memory + 4 * words).next_multiple_of(8)
    }
}
