//! Finding, adding and answering calls.

use super::{Block, Module, Opcode, Value};

impl Value {
    /// The instructions that call this function.
    pub fn calls_of(self) -> Vec<Self> {
        let mut calls = self.users();
        calls.retain(|user| user.callee() == Some(self));
        calls
    }

    /// This function's calls of the one with this name.
    pub fn calls_in(self, name: &str) -> Vec<Self> {
        let mut calls = self.instructions();
        calls.retain(|instruction| instruction.calls(name));
        calls
    }

    /// Replaces this function's calls of `name` by the constant `answer`, and returns whether there were any.
    pub fn answer_calls(self, name: &str, answer: bool) -> bool {
        let calls = self.calls_in(name);
        calls.iter().for_each(|call| call.answer(answer));
        !calls.is_empty()
    }

    /// Replaces a call by the constant `answer`.
    pub fn answer(self, answer: bool) {
        self.replace_uses_with(self.with_value(answer.into()));
        self.erase();
    }

    /// Replaces a call by its first argument.
    pub fn pass_through(self) {
        self.replace_uses_with(self.operand(0));
        self.erase();
    }

    /// Whether inline assembly does more than compute its results from its operands.
    pub fn has_side_effects(self) -> bool {
        llvm!(LLVMGetInlineAsmHasSideEffects(self.0)) != 0
    }
}

impl Module<'_> {
    /// The calls of the function with this name.
    pub fn calls_of(&self, name: &str) -> Vec<Value> {
        self.function(name).map_or(Vec::new(), Value::calls_of)
    }

    /// A constant of 32 bits.
    pub fn word(&self, number: u32) -> Value {
        let ty = llvm!(LLVMInt32TypeInContext(self.context.handle));
        Value(llvm!(LLVMConstInt(ty, number.into(), 0)))
    }

    /// Adds a call. An integer argument is widened to its parameter, and an address is made generic.
    pub fn call_before(&self, instruction: Value, function: Value, arguments: &[Value]) -> Value {
        let (ty, name) = (llvm!(LLVMGlobalGetValueType(function.0)), c"".as_ptr());
        let call = self.insert_before(instruction.0, |builder| {
            let fit = |(argument, parameter): (&Value, Value)| {
                let wanted = llvm!(LLVMTypeOf(parameter.0));
                match (argument.integer_bits(), argument.float_bits()) {
                    // The nvvm backend passes 128 bits as a vector.
                    _ if parameter.is_vector() => {
                        llvm!(LLVMBuildBitCast(builder, argument.0, wanted, name))
                    }
                    (Some(_), _) => llvm!(LLVMBuildIntCast2(builder, argument.0, wanted, 0, name)),
                    (_, Some(_)) => argument.0,
                    _ => llvm!(LLVMBuildPointerCast(builder, argument.0, wanted, name)),
                }
            };
            let mut arguments: Vec<_> = arguments
                .iter()
                .zip(function.parameters())
                .map(fit)
                .collect();
            let count = arguments.len() as u32;
            llvm!(LLVMBuildCall2(
                builder,
                ty,
                function.0,
                arguments.as_mut_ptr(),
                count,
                name
            ))
        });
        llvm!(LLVMSetInstructionCallConv(
            call,
            llvm!(LLVMGetFunctionCallConv(function.0))
        ));
        Value(call).ensure_location();
        Value(call)
    }

    /// Starts each iteration of a loop with a call of `function` on the previous iteration's result, or on zero the
    /// first time.
    pub fn call_in_each_pass(&self, header: Block, function: Value) -> Value {
        let instructions = header.instructions();
        let zero = self.word(0);
        let phi = self.insert_before(instructions[0].0, |builder| {
            llvm!(LLVMBuildPhi(
                builder,
                llvm!(LLVMTypeOf(zero.0)),
                c"".as_ptr()
            ))
        });
        let first = instructions
            .into_iter()
            .find(|i| !matches!(i.opcode(), Opcode::Phi));
        let call = self.call_before(first.expect("a block has an end"), function, &[Value(phi)]);
        let blocks = call.function().blocks();
        let outside = blocks[0].reach(header);
        for block in blocks {
            for _ in block
                .successors()
                .into_iter()
                .filter(|&next| next == header)
            {
                let mut value = if outside.contains(&block) {
                    zero.0
                } else {
                    call.0
                };
                llvm!(LLVMAddIncoming(phi, &mut value, &mut { block.0 }, 1));
            }
        }
        call
    }
}
