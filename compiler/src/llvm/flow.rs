//! Basic blocks, and the edges between them. The numbers are those of `llvm-c/Core.h`.

use std::collections::HashSet;

use super::{Ref, Value, list};

const RETURN: i32 = 1;
/// Any branch up to LLVM 22, and a conditional one from LLVM 23.
const BRANCHES: [i32; 2] = [2, 71];
const UNREACHABLE: i32 = 7;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block(pub(super) Ref);

impl Value {
    /// A function's blocks, starting with its entry.
    pub fn blocks(self) -> Vec<Block> {
        let first = llvm!(LLVMGetFirstBasicBlock(self.0));
        let blocks = list(first, |block| llvm!(LLVMGetNextBasicBlock(block)));
        blocks.into_iter().map(Block).collect()
    }

    /// A function's first block.
    pub fn entry(self) -> Block {
        Block(llvm!(LLVMGetFirstBasicBlock(self.0)))
    }

    /// The values of a `phi`, each with the block that it comes from. Any other value has none.
    pub fn choices(self) -> Vec<(Self, Block)> {
        let is_phi = !llvm!(LLVMIsAPHINode(self.0)).is_null();
        let count = if is_phi {
            llvm!(LLVMCountIncoming(self.0))
        } else {
            0
        };
        let way = |i| {
            (
                self.operand(i),
                Block(llvm!(LLVMGetIncomingBlock(self.0, i))),
            )
        };
        (0..count).map(way).collect()
    }

    /// An instruction's function.
    pub fn function(self) -> Self {
        Self(llvm!(LLVMGetBasicBlockParent(self.block().0)))
    }

    /// An instruction's block.
    pub fn block(self) -> Block {
        Block(llvm!(LLVMGetInstructionParent(self.0)))
    }
}

impl Block {
    pub fn instructions(self) -> Vec<Value> {
        let first = llvm!(LLVMGetFirstInstruction(self.0));
        Value::all(list(first, |at| llvm!(LLVMGetNextInstruction(at))))
    }

    pub fn terminator(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockTerminator(self.0)))
    }

    /// Where a conditional branch at its end goes if true, and if false. The condition is operand 0.
    pub fn branches(self) -> Option<[Self; 2]> {
        let is_branch = BRANCHES.into_iter().any(|opcode| self.ends_in(opcode));
        (self.successors().try_into().ok()).filter(|_| is_branch)
    }

    /// Replaces the condition of the block's branch by the constant `truth`.
    pub fn decide(self, truth: bool) {
        let branch = self.terminator();
        branch.set_operand(0, branch.operand(0).with_value(truth.into()));
    }

    pub fn returns(self) -> bool {
        self.ends_in(RETURN)
    }

    /// Whether it ends in `unreachable`, as a block that calls a panic does.
    pub fn panics(self) -> bool {
        self.ends_in(UNREACHABLE)
    }

    /// The blocks that can be reached from this one without entering `avoided`.
    pub fn reach(self, avoided: Self) -> HashSet<Self> {
        let (mut reached, mut pending) = (HashSet::new(), vec![self]);
        while let Some(block) = pending.pop() {
            if block != avoided && reached.insert(block) {
                pending.extend(block.successors());
            }
        }
        reached
    }

    fn ends_in(self, opcode: i32) -> bool {
        llvm!(LLVMGetInstructionOpcode(self.terminator().0)) == opcode
    }

    pub fn successors(self) -> Vec<Self> {
        let end = self.terminator().0;
        (0..llvm!(LLVMGetNumSuccessors(end)))
            .map(|i| Self(llvm!(LLVMGetSuccessor(end, i))))
            .collect()
    }
}
