//! Makes new instructions. None of them has a flag that could make its result poison.

use std::ffi::c_char;

use super::{Binary, Block, Module, Ref, Value};

pub(super) const UNNAMED: *const c_char = c"".as_ptr();

/// An insertion point in a function. Each new instruction goes after the previous one.
pub struct Builder {
    pub(super) handle: Ref,
    module: Ref,
    pub(super) context: Ref,
}

impl Module<'_> {
    fn builder(&self) -> Builder {
        Builder {
            handle: llvm!(LLVMCreateBuilderInContext(self.context.handle)),
            module: self.handle,
            context: self.context.handle,
        }
    }

    /// Inserts before `instruction`. The new instructions get its source line.
    pub fn before(&self, instruction: Value) -> Builder {
        let builder = self.builder();
        llvm!(LLVMPositionBuilderBefore(builder.handle, instruction.0));
        builder
    }

    /// Inserts at the first point where `value` is available: just after it, or at the start of `function` if it is not
    /// an instruction.
    pub fn after(&self, value: Value, function: Value) -> Builder {
        let mut next = match value.is_instruction() {
            true => llvm!(LLVMGetNextInstruction(value.0)),
            false => llvm!(LLVMGetFirstInstruction(function.entry().0)),
        };
        while !llvm!(LLVMIsAPHINode(next)).is_null() {
            next = llvm!(LLVMGetNextInstruction(next));
        }
        self.before(Value(next))
    }

    pub fn at_end(&self, block: Block) -> Builder {
        let builder = self.builder();
        llvm!(LLVMPositionBuilderAtEnd(builder.handle, block.0));
        builder
    }

    /// A constant.
    pub fn integer(&self, bits: u32, number: impl Into<i128>) -> Value {
        let ty = llvm!(LLVMIntTypeInContext(self.context.handle, bits));
        let low_bits = number.into() as u64 & (u64::MAX >> 64u32.saturating_sub(bits));
        Value(llvm!(LLVMConstInt(ty, low_bits, 0)))
    }

    /// An empty `phi` of `like`'s type at the start of `block`.
    pub fn phi(&self, block: Block, like: Value) -> Value {
        let first = Value::optional(llvm!(LLVMGetFirstInstruction(block.0)));
        let builder = first.map_or_else(|| self.at_end(block), |first| self.before(first));
        Value(llvm!(LLVMBuildPhi(builder.handle, like.ty(), UNNAMED)))
    }

    /// An empty block, which is laid out just before `next`.
    pub fn block_before(&self, next: Block) -> Block {
        let context = self.context.handle;
        Block(llvm!(LLVMInsertBasicBlockInContext(
            context, next.0, UNNAMED
        )))
    }

    /// Declares a function of 32-bit integers that only computes its result.
    pub fn pure_function(&self, name: &str, parameters: usize) -> Value {
        self.function(name).unwrap_or_else(|| {
            let (word, count) = (self.word(0).ty(), parameters as u32);
            let ty = llvm!(LLVMFunctionType(
                word,
                vec![word; parameters].as_mut_ptr(),
                count,
                0
            ));
            let function = Value(llvm!(LLVMAddFunction(self.handle, UNNAMED, ty)));
            function.rename(name);
            function.mark_speculatable();
            function.forbid_merging();
            function
        })
    }
}

impl Value {
    pub(super) fn ty(self) -> Ref {
        llvm!(LLVMTypeOf(self.0))
    }

    /// Adds an incoming value to a `phi`, for the edge from `from`.
    pub fn add_choice(self, value: Self, from: Block) {
        llvm!(LLVMAddIncoming(
            self.0,
            &mut { value.0 },
            &mut { from.0 },
            1
        ));
    }
}

impl Builder {
    pub fn binary(&self, operation: Binary, a: Value, b: Value) -> Value {
        let number = operation as i32;
        Value(match operation.is_comparison() {
            true => llvm!(LLVMBuildICmp(self.handle, number, a.0, b.0, UNNAMED)),
            false => llvm!(LLVMBuildBinOp(self.handle, number, a.0, b.0, UNNAMED)),
        })
    }

    /// Truncates or extends an integer, or converts an address to an integer.
    pub fn resize(&self, value: Value, bits: u32, is_signed: bool) -> Value {
        let (ty, is_signed) = (
            llvm!(LLVMIntTypeInContext(self.context, bits)),
            is_signed.into(),
        );
        Value(match value.is_pointer() {
            true => llvm!(LLVMBuildPtrToInt(self.handle, value.0, ty, UNNAMED)),
            false => llvm!(LLVMBuildIntCast2(
                self.handle,
                value.0,
                ty,
                is_signed,
                UNNAMED
            )),
        })
    }

    pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value {
        Value(llvm!(LLVMBuildSelect(
            self.handle,
            condition.0,
            yes.0,
            no.0,
            UNNAMED
        )))
    }

    /// A `freeze`: `value` itself, or an arbitrary but fixed value if `value` is poison.
    pub fn freeze(&self, value: Value) -> Value {
        Value(llvm!(LLVMBuildFreeze(self.handle, value.0, UNNAMED)))
    }

    /// `base` plus `index` times `bytes`.
    pub fn offset(&self, base: Value, index: Value, bytes: u64) -> Value {
        let ty = llvm!(LLVMArrayType2(
            llvm!(LLVMInt8TypeInContext(self.context)),
            bytes
        ));
        Value(llvm!(LLVMBuildGEP2(
            self.handle,
            ty,
            base.0,
            &mut { index.0 },
            1,
            UNNAMED
        )))
    }

    /// `base` plus a constant.
    pub fn step(&self, base: Value, bytes: i64) -> Value {
        let ty = llvm!(LLVMIntTypeInContext(self.context, 64));
        match bytes {
            0 => base,
            _ => self.offset(base, Value(llvm!(LLVMConstInt(ty, bytes as u64, 0))), 1),
        }
    }

    /// Calls an intrinsic. The types of `overloaded` choose among its overloads.
    pub fn intrinsic(&self, name: &str, overloaded: &[Value], arguments: &[Value]) -> Value {
        let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        let mut types = Vec::from_iter(overloaded.iter().map(|it| it.ty()));
        let function = llvm!(LLVMGetIntrinsicDeclaration(
            self.module,
            id,
            types.as_mut_ptr(),
            types.len()
        ));
        self.call(Value(function), arguments)
    }

    pub fn call(&self, function: Value, arguments: &[Value]) -> Value {
        let mut arguments: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        let (ty, count) = (
            llvm!(LLVMGlobalGetValueType(function.0)),
            arguments.len() as u32,
        );
        Value(llvm!(LLVMBuildCall2(
            self.handle,
            ty,
            function.0,
            arguments.as_mut_ptr(),
            count,
            UNNAMED
        )))
    }

    /// Inline PTX. If `like` gives it a result type, it is pure. Otherwise it has side effects, and is never removed.
    pub fn assembly(
        &self,
        text: &str,
        registers: &str,
        like: Option<Value>,
        arguments: &[Value],
    ) -> Value {
        let result = like.map_or_else(|| llvm!(LLVMVoidTypeInContext(self.context)), Value::ty);
        self.call_assembly(text, registers, result, arguments, like.is_none())
    }

    pub(super) fn call_assembly(
        &self,
        text: &str,
        registers: &str,
        result: Ref,
        arguments: &[Value],
        has_effects: bool,
    ) -> Value {
        let (mut types, mut arguments): (Vec<_>, Vec<_>) =
            arguments.iter().map(|it| (it.ty(), it.0)).unzip();
        let count = types.len() as u32;
        let ty = llvm!(LLVMFunctionType(result, types.as_mut_ptr(), count, 0));
        let [text, registers] = [text, registers].map(|text| (text.as_ptr().cast(), text.len()));
        let assembly = llvm!(LLVMGetInlineAsm(
            ty,
            text.0,
            text.1,
            registers.0,
            registers.1,
            has_effects.into(),
            0,
            0,
            0
        ));
        let call = Value(llvm!(LLVMBuildCall2(
            self.handle,
            ty,
            assembly,
            arguments.as_mut_ptr(),
            count,
            UNNAMED
        )));
        if !has_effects {
            call.mark_pure();
        }
        call
    }

    /// The same bits, in the type of `like`.
    pub fn reinterpret(&self, value: Value, like: Value) -> Value {
        self.cast(value, like.ty())
    }

    /// Whether a float is a NaN.
    pub fn is_nan(&self, value: Value) -> Value {
        const UNORDERED: i32 = 8;
        Value(llvm!(LLVMBuildFCmp(
            self.handle,
            UNORDERED,
            value.0,
            value.0,
            UNNAMED
        )))
    }

    /// Loads adjacent values with one access of `bytes` bytes. They have the types of `like`, which must all have the
    /// same size.
    pub fn load_together(&self, address: Value, like: &[Value], bytes: u32) -> Vec<Value> {
        let count = like.len() as u32;
        let ty = if count == 1 {
            like[0].ty()
        } else {
            self.words(bytes)
        };
        let whole = llvm!(LLVMBuildLoad2(self.handle, ty, address.0, UNNAMED));
        llvm!(LLVMSetAlignment(whole, bytes));
        let (piece_bits, word_bits) = (8 * bytes / count, 32.min(8 * bytes));
        let piece = |i: u32| match piece_bits {
            _ if count == 1 => Value(whole),
            // The backend would keep each byte of a vector in a register of its own.
            8 => {
                let (place, shift) = (i * piece_bits / word_bits, i * piece_bits % word_bits);
                let word = if bytes > 4 {
                    self.lane(whole, place)
                } else {
                    Value(whole)
                };
                let shifted = self.binary(Binary::LShr, word, word.with_value(shift.into()));
                self.resize(shifted, piece_bits, false)
            }
            _ => {
                let piece = llvm!(LLVMIntTypeInContext(self.context, piece_bits));
                self.lane(
                    self.cast(Value(whole), llvm!(LLVMVectorType(piece, count)))
                        .0,
                    i,
                )
            }
        };
        (0..)
            .zip(like)
            .map(|(i, like)| self.cast(piece(i), like.ty()))
            .collect()
    }

    /// Stores adjacent values, all of the same size, with one access of `bytes` bytes.
    pub fn store_together(&self, address: Value, values: &[Value], bytes: u32) {
        let count = values.len() as u32;
        let piece = llvm!(LLVMIntTypeInContext(self.context, 8 * bytes / count));
        let empty = Value(llvm!(LLVMGetPoison(llvm!(LLVMVectorType(piece, count)))));
        let vector = (0..).zip(values).fold(empty, |vector, (i, &value)| {
            self.with_lane(vector, i, self.cast(value, piece))
        });
        let whole = if count == 1 {
            values[0].0
        } else {
            self.cast(vector, self.words(bytes)).0
        };
        llvm!(LLVMSetAlignment(
            llvm!(LLVMBuildStore(self.handle, whole, address.0)),
            bytes
        ));
    }

    pub(super) fn with_lane(&self, vector: Value, i: u32, value: Value) -> Value {
        Value(llvm!(LLVMBuildInsertElement(
            self.handle,
            vector.0,
            value.0,
            self.index(i),
            UNNAMED
        )))
    }

    fn words(&self, bytes: u32) -> Ref {
        let word = llvm!(LLVMIntTypeInContext(self.context, 32.min(8 * bytes)));
        match bytes {
            ..=4 => word,
            _ => llvm!(LLVMVectorType(word, bytes / 4)),
        }
    }

    fn index(&self, i: u32) -> Ref {
        llvm!(LLVMConstInt(
            llvm!(LLVMInt32TypeInContext(self.context)),
            i.into(),
            0
        ))
    }

    pub(super) fn lane(&self, vector: Ref, i: u32) -> Value {
        Value(llvm!(LLVMBuildExtractElement(
            self.handle,
            vector,
            self.index(i),
            UNNAMED
        )))
    }

    pub(super) fn cast(&self, value: Value, ty: Ref) -> Value {
        Value(llvm!(LLVMBuildBitCast(self.handle, value.0, ty, UNNAMED)))
    }

    pub fn store(&self, address: Value, value: Value) {
        llvm!(LLVMBuildStore(self.handle, value.0, address.0));
    }

    pub fn jump(&self, to: Block) -> Value {
        Value(llvm!(LLVMBuildBr(self.handle, to.0)))
    }

    pub fn unreachable(&self) {
        llvm!(LLVMBuildUnreachable(self.handle));
    }

    pub fn branch(&self, condition: Value, yes: Block, no: Block) -> Value {
        Value(llvm!(LLVMBuildCondBr(
            self.handle,
            condition.0,
            yes.0,
            no.0
        )))
    }

    /// Takes an instruction from where it is, and puts it here. It keeps its line.
    pub fn take(&self, instruction: Value) {
        llvm!(LLVMInstructionRemoveFromParent(instruction.0));
        self.insert(instruction);
    }

    /// A copy of an instruction other than a `phi`, with each operand replaced by what `map` gives for it.
    ///
    /// The copy has no alias scopes, because those hold only within one execution of the original code.
    pub fn copy(&self, instruction: Value, mut map: impl FnMut(Value) -> Value) -> Value {
        let copy = Value(llvm!(LLVMInstructionClone(instruction.0)));
        for i in 0..copy.operand_count() {
            copy.set_operand(i, map(copy.operand(i)));
        }
        ["alias.scope", "noalias"]
            .into_iter()
            .for_each(|kind| copy.unmark(kind));
        self.insert(copy);
        copy
    }

    fn insert(&self, instruction: Value) {
        let line = llvm!(LLVMInstructionGetDebugLoc(instruction.0));
        llvm!(LLVMInsertIntoBuilder(self.handle, instruction.0));
        llvm!(LLVMInstructionSetDebugLoc(instruction.0, line));
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.handle));
    }
}
