//! Copies and splits blocks, and changes the parameters of a function. The C API has none of these.

use std::collections::HashMap;
use std::ptr::null_mut;

use super::attributes::WHOLE_FUNCTION;
use super::{Block, Module, Opcode, Ref, Value};

/// Maps values and blocks to their copies. Anything that was not copied maps to itself.
#[derive(Clone, Default)]
pub struct Copies {
    pub values: HashMap<Value, Value>,
    pub blocks: HashMap<Block, Block>,
}

impl Copies {
    pub fn value(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or(original)
    }

    pub fn block(&self, original: Block) -> Block {
        self.blocks.get(&original).copied().unwrap_or(original)
    }

    /// Extends each `phi` of `block` for a new edge from `from`, with the copy of its value for the edge from
    /// `original`.
    pub fn join(&self, block: Block, original: Block, from: Block) {
        for phi in block.phis() {
            phi.add_choice(self.value(phi.choice(original)), from);
        }
    }
}

impl Value {
    /// A `phi`'s incoming value for the edge from `from`.
    pub fn choice(self, from: Block) -> Self {
        let choice = self.choices().into_iter().find(|(_, block)| *block == from);
        choice.expect("a phi has a choice for each way in").0
    }

    pub fn set_choice(self, from: Block, value: Self) {
        let choices = (0..).zip(self.choices());
        (choices.filter(|(_, (_, block))| *block == from))
            .for_each(|(i, _)| self.set_operand(i, value));
    }
}

impl Block {
    pub fn phis(self) -> Vec<Value> {
        let first = Value::optional(llvm!(LLVMGetFirstInstruction(self.0)));
        let all = std::iter::successors(first, |at| {
            Value::optional(llvm!(LLVMGetNextInstruction(at.0)))
        });
        all.take_while(|at| matches!(at.opcode(), Opcode::Phi))
            .collect()
    }

    /// The blocks that branch to this one, once for each edge.
    pub fn predecessors(self) -> Vec<Self> {
        let branches = Value(llvm!(LLVMBasicBlockAsValue(self.0))).users();
        branches.into_iter().map(Value::block).collect()
    }

    /// Redirects the block's edges from `old` to `new`. No `phi` is updated.
    pub fn redirect(self, old: Self, new: Self) {
        for (i, _) in (0..).zip(self.successors()).filter(|(_, to)| *to == old) {
            llvm!(LLVMSetSuccessor(self.terminator().0, i, new.0));
        }
    }
}

impl Module<'_> {
    /// Copies `blocks`, which must be in reverse postorder, to just before `next`.
    ///
    /// An instruction that `copies` already maps is not copied, and neither is the terminator of the block `open`. If a
    /// copy branches to a block outside `blocks`, that block's `phi`s get values for the new edge.
    pub fn copy_blocks(
        &self,
        blocks: &[Block],
        next: Block,
        open: Option<Block>,
        copies: &mut Copies,
    ) {
        copies
            .blocks
            .extend(blocks.iter().map(|&block| (block, self.block_before(next))));
        let mut phis = Vec::new();
        for &block in blocks {
            let builder = self.at_end(copies.block(block));
            for instruction in block.instructions() {
                let is_left_out = copies.values.contains_key(&instruction)
                    || open == Some(block) && instruction == block.terminator()
                    || instruction.declares_scope();
                let copy = match instruction.opcode() {
                    _ if is_left_out => continue,
                    Opcode::Phi => {
                        phis.push_mut((instruction, self.phi(copies.block(block), instruction)))
                            .1
                    }
                    _ => builder.copy(instruction, |operand| copies.value(operand)),
                };
                copies.values.insert(instruction, copy);
            }
        }
        for (phi, copy) in phis {
            for (value, from) in phi.choices() {
                copy.add_choice(copies.value(value), copies.block(from));
            }
        }
        for &block in blocks.iter().filter(|&&block| open != Some(block)) {
            let copy = copies.block(block);
            for to in block.successors() {
                match copies.blocks.get(&to) {
                    Some(&copied) => copy.redirect(to, copied),
                    None => copies.join(to, block, copy),
                }
            }
        }
    }

    /// Splits a block before `instruction`, and returns the first half. That is a new block with no terminator yet, and
    /// the old block's predecessors now branch to it.
    pub fn split_before(&self, instruction: Value) -> Block {
        let old = instruction.block();
        let new = self.block_before(old);
        old.predecessors()
            .into_iter()
            .for_each(|from| from.redirect(old, new));
        let builder = self.at_end(new);
        (old.instructions()
            .into_iter()
            .take_while(|&each| each != instruction))
        .for_each(|each| builder.take(each));
        new
    }

    /// Removes from the `phi`s of `block` their values for an edge from `from` that no longer exists.
    pub fn forget_way(&self, block: Block, from: Block) {
        for old in block.phis() {
            let new = self.phi(block, old);
            old.choices()
                .into_iter()
                .filter(|(_, way)| *way != from)
                .for_each(|(value, way)| new.add_choice(value, way));
            old.replace_uses_with(new);
            old.erase();
        }
    }

    /// Lays a block out last in its function.
    pub fn move_to_end(&self, block: Block) {
        let last = *block
            .terminator()
            .function()
            .blocks()
            .last()
            .expect("it has this one");
        if last != block {
            llvm!(LLVMMoveBasicBlockAfter(block.0, last.0));
        }
    }

    /// Replaces a kernel by one that has `count` more parameters of 32 bits, and returns those.
    pub fn add_parameters(&self, old: Value, count: usize) -> Vec<Value> {
        let mut types: Vec<_> = old.parameters().into_iter().map(Value::ty).collect();
        let first = types.len();
        types.resize(first + count, self.word(0).ty());
        self.retype(old, types).parameters().split_off(first)
    }

    /// Replaces a kernel by one in which each of these unused parameters is an array with this size and alignment.
    pub fn make_blocks_of_parameters(
        &self,
        old: Value,
        numbers: &[usize],
        size: usize,
        align: usize,
    ) {
        // A vector is aligned to its size, and both back ends take a parameter's alignment from its type.
        let lanes = align / size_of::<u32>();
        let vector = llvm!(LLVMVectorType(self.word(0).ty(), lanes as u32));
        let block = llvm!(LLVMArrayType2(vector, (size / align) as u64));
        let mut types: Vec<_> = old.parameters().into_iter().map(Value::ty).collect();
        numbers.iter().for_each(|&number| types[number] = block);
        self.retype(old, types);
    }

    /// Replaces a function by one with these parameter types. A parameter that is used must keep its type.
    fn retype(&self, old: Value, mut types: Vec<Ref>) -> Value {
        let (name, parameters) = (old.name(), old.parameters());
        let result = llvm!(LLVMGetReturnType(llvm!(LLVMGlobalGetValueType(old.0))));
        let ty = llvm!(LLVMFunctionType(
            result,
            types.as_mut_ptr(),
            types.len() as u32,
            0
        ));
        let new = Value(llvm!(LLVMAddFunction(self.handle, c"".as_ptr(), ty)));
        llvm!(LLVMSetFunctionCallConv(
            new.0,
            llvm!(LLVMGetFunctionCallConv(old.0))
        ));
        for index in (1..=parameters.len() as u32).chain([WHOLE_FUNCTION]) {
            let mut attributes =
                vec![null_mut(); llvm!(LLVMGetAttributeCountAtIndex(old.0, index)) as usize];
            llvm!(LLVMGetAttributesAtIndex(
                old.0,
                index,
                attributes.as_mut_ptr()
            ));
            for attribute in attributes {
                llvm!(LLVMAddAttributeAtIndex(new.0, index, attribute));
            }
        }
        llvm!(LLVMSetSubprogram(new.0, llvm!(LLVMGetSubprogram(old.0))));
        for block in old.blocks() {
            llvm!(LLVMRemoveBasicBlockFromParent(block.0));
            llvm!(LLVMAppendExistingBasicBlock(new.0, block.0));
        }
        for (old, new) in parameters.iter().zip(new.parameters()) {
            if old.ty() == new.ty() {
                old.replace_uses_with(new);
            }
        }
        old.delete_function();
        new.rename(&name);
        new
    }
}
