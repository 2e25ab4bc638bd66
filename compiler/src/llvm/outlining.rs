//! Wraps an instruction in a small function that is always inlined. The C API cannot split a block, so this is how an
//! instruction is put under a new branch.

use std::ptr::null_mut;

use super::{Module, Ref, Value};

impl Module<'_> {
    /// A function that does what `instruction` does, and takes its operands as parameters.
    pub fn outline(&self, instruction: Value) -> Value {
        let operands = instruction.operands().into_iter();
        let mut types: Vec<_> = operands
            .map(|operand| llvm!(LLVMTypeOf(operand.0)))
            .collect();
        let result = llvm!(LLVMTypeOf(instruction.0));
        let ty = llvm!(LLVMFunctionType(
            result,
            types.as_mut_ptr(),
            types.len() as u32,
            0
        ));
        self.define(ty, |function, builder| {
            let copy = Value(llvm!(LLVMInstructionClone(instruction.0)));
            for (i, parameter) in (0..).zip(function.parameters()) {
                copy.set_operand(i, parameter);
            }
            llvm!(LLVMInsertIntoBuilder(builder, copy.0));
            llvm!(LLVMInstructionSetDebugLoc(copy.0, null_mut()));
            give(builder, copy);
        })
    }

    /// A function that calls `if_local` where the parameter `address` is in the thread's own memory, and else
    /// `otherwise`. All three have one type.
    pub fn choose_by_address(&self, address: u32, if_local: Value, otherwise: Value) -> Value {
        const IS_LOCAL: &str = "llvm.nvvm.isspacep.local";
        let id = llvm!(LLVMLookupIntrinsicID(
            IS_LOCAL.as_ptr().cast(),
            IS_LOCAL.len()
        ));
        let test = Value(llvm!(LLVMGetIntrinsicDeclaration(
            self.handle,
            id,
            null_mut(),
            0
        )));
        self.define(
            llvm!(LLVMGlobalGetValueType(if_local.0)),
            |function, builder| {
                let parameters = function.parameters();
                let is_local = call(builder, test, &[parameters[address as usize]]);
                let [yes, no] = [(); 2].map(|()| self.append_block(function));
                llvm!(LLVMBuildCondBr(builder, is_local.0, yes, no));
                for (block, callee) in [(yes, if_local), (no, otherwise)] {
                    llvm!(LLVMPositionBuilderAtEnd(builder, block));
                    give(builder, call(builder, callee, &parameters));
                }
            },
        )
    }

    /// `build` gets the function, and a builder in its first block.
    fn define(&self, ty: Ref, build: impl FnOnce(Value, Ref)) -> Value {
        let function = Value(llvm!(LLVMAddFunction(
            self.handle,
            c"outlined".as_ptr(),
            ty
        )));
        function.internalize();
        function.always_inline();
        let builder = llvm!(LLVMCreateBuilderInContext(self.context.handle));
        llvm!(LLVMPositionBuilderAtEnd(
            builder,
            self.append_block(function)
        ));
        build(function, builder);
        llvm!(LLVMDisposeBuilder(builder));
        function
    }

    pub(super) fn append_block(&self, function: Value) -> Ref {
        llvm!(LLVMAppendBasicBlockInContext(
            self.context.handle,
            function.0,
            c"".as_ptr()
        ))
    }
}

fn call(builder: Ref, function: Value, arguments: &[Value]) -> Value {
    let mut arguments: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
    let (ty, count) = (
        llvm!(LLVMGlobalGetValueType(function.0)),
        arguments.len() as u32,
    );
    Value(llvm!(LLVMBuildCall2(
        builder,
        ty,
        function.0,
        arguments.as_mut_ptr(),
        count,
        c"".as_ptr()
    )))
}

fn give(builder: Ref, result: Value) {
    match result.has_result() {
        true => llvm!(LLVMBuildRet(builder, result.0)),
        false => llvm!(LLVMBuildRetVoid(builder)),
    };
}
