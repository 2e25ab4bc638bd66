//! Takes instructions and addresses apart, and makes them again elsewhere. The numbers are those of `llvm-c/Core.h`.
//!
//! What is made here has no flags and no metadata, so it promises the optimiser nothing. Constant operands are folded.

use super::{Block, Module, Opcode, Ref, Value};

const SWITCH: i32 = 3;
const PTR_TO_INT: i32 = 39;
const INT_TO_PTR: i32 = 40;
const BIT_CAST: i32 = 41;
const EQUAL: i32 = 32;
const NOT_EQUAL: i32 = 33;

/// A conditional branch or a `switch`.
pub struct Fork {
    pub selector: Value,
    /// Each successor, with the value that selects it. The last has no value, and is the default.
    pub ways: Vec<(Option<u64>, Block)>,
}

impl Block {
    /// The conditional branch or `switch` that ends the block, if its selector has at most 64 bits.
    pub fn fork(self) -> Option<Fork> {
        let end = self.terminator();
        let ways = match self.branches() {
            Some([yes, no]) => vec![(Some(1), yes), (None, no)],
            None if llvm!(LLVMGetInstructionOpcode(end.0)) == SWITCH => {
                let successors = self.successors();
                let value = |i| Value(llvm!(LLVMGetSwitchCaseValue(end.0, i as u32))).constant();
                let cases = (1..successors.len()).map(|i| Some((Some(value(i)?), successors[i])));
                (cases.chain([Some((None, successors[0]))])).collect::<Option<_>>()?
            }
            None => return None,
        };
        let selector = end.operand(0);
        Some(Fork { selector, ways })
    }
}

impl Value {
    pub fn is_same_type(self, other: Self) -> bool {
        self.ty() == other.ty()
    }

    /// Whether it is a global variable, and not a function.
    pub fn is_global(self) -> bool {
        !llvm!(LLVMIsAGlobalValue(self.0)).is_null() && !self.is_function()
    }

    pub fn is_undefined(self) -> bool {
        llvm!(LLVMIsUndef(self.0)) != 0
    }

    /// The number that a constant pointer was made from.
    pub fn constant_address(self) -> Option<u64> {
        if llvm!(LLVMIsNull(self.0)) != 0 {
            return Some(0);
        }
        self.cast_from(INT_TO_PTR)?.constant()
    }

    /// The operand, if this is a 64-bit `ptrtoint`, and otherwise the value itself.
    pub fn as_pointer(self) -> Self {
        let pointer = self.cast_from(PTR_TO_INT);
        (pointer.filter(|_| self.integer_bits() == Some(64))).unwrap_or(self)
    }

    /// `Some(true)` for `==`, `Some(false)` for `!=`, and `None` for any other comparison.
    pub fn tests_equality(self) -> Option<bool> {
        let predicate = llvm!(LLVMGetICmpPredicate(self.0));
        matches!(predicate, EQUAL | NOT_EQUAL).then_some(predicate == EQUAL)
    }

    /// The opcode of an instruction or of a constant expression, or else zero.
    pub(super) fn any_opcode(self) -> i32 {
        match llvm!(LLVMIsAConstantExpr(self.0)).is_null() {
            true => llvm!(LLVMGetInstructionOpcode(self.0)),
            false => llvm!(LLVMGetConstOpcode(self.0)),
        }
    }

    fn cast_from(self, opcode: i32) -> Option<Self> {
        (self.any_opcode() == opcode).then(|| self.operand(0))
    }
}

impl Module<'_> {
    /// What a `getelementptr` with one index multiplies that by.
    pub fn stride(&self, address: Value) -> Option<i64> {
        const GET_ELEMENT_PTR: i32 = 29;
        let is_simple = address.any_opcode() == GET_ELEMENT_PTR
            && address.is_pointer()
            && address.operand_count() == 2
            && address.operand(1).integer_bits() == Some(64);
        is_simple.then(|| self.size_of_type(llvm!(LLVMGetGEPSourceElementType(address.0))) as i64)
    }

    /// A pointer, as another and a constant offset from that.
    pub fn split_address(&self, mut address: Value) -> (Value, i64) {
        let mut offset = 0i64;
        while let Some(stride) = self.stride(address)
            && let Some(index) = address.operand(1).constant()
        {
            offset = offset.wrapping_add(stride.wrapping_mul(index as i64));
            address = address.operand(0);
        }
        (address, offset)
    }

    pub fn null_pointer(&self) -> Value {
        let ty = llvm!(LLVMPointerTypeInContext(self.context.handle, 0));
        Value(llvm!(LLVMConstNull(ty)))
    }

    /// The address of a new constant with these bytes.
    pub fn add_constant(&self, bytes: &[u8]) -> Value {
        let (context, start) = (self.context.handle, bytes.as_ptr().cast());
        let contents = llvm!(LLVMConstStringInContext2(context, start, bytes.len(), 1));
        let global = self.add_bytes("", Some(bytes.len() as u64), 1, 0);
        llvm!(LLVMSetInitializer(global.0, contents));
        llvm!(LLVMSetGlobalConstant(global.0, 1));
        global.set_anonymous(true);
        global
    }

    /// Repeats the operation of `original` on other operands, if it is a cast or arithmetic that is safe on any values.
    pub fn recompute(&self, before: Value, original: Value, operands: &[Value]) -> Option<Value> {
        let (opcode, name) = (original.any_opcode(), c"".as_ptr());
        let operands: Vec<_> = operands.iter().map(|operand| operand.0).collect();
        Value::optional(self.insert_before(before.0, |builder| {
            match (opcode, &operands[..]) {
                // `add`, `sub`, `mul`, the shifts and the bitwise operations.
                (8 | 10 | 12 | 20..=25, &[a, b]) => {
                    llvm!(LLVMBuildBinOp(builder, opcode, a, b, name))
                }
                // `trunc`, `zext`, `sext` and `fpext` come first.
                (30..=32 | 38 | PTR_TO_INT | INT_TO_PTR | BIT_CAST, &[a]) => {
                    llvm!(LLVMBuildCast(builder, opcode, a, original.ty(), name))
                }
                (_, &[a, b]) if matches!(original.opcode(), Opcode::Compare) => {
                    let predicate = llvm!(LLVMGetICmpPredicate(original.0));
                    llvm!(LLVMBuildICmp(builder, predicate, a, b, name))
                }
                (_, &[test, a, b]) if matches!(original.opcode(), Opcode::Select) => {
                    llvm!(LLVMBuildSelect(builder, test, a, b, name))
                }
                _ => std::ptr::null_mut(),
            }
        }))
    }

    /// Loads a value of the type of `like`.
    pub fn load(&self, before: Value, address: Value, like: Value, align: u32) -> Value {
        let load = self.build(before, |builder, name| {
            llvm!(LLVMBuildLoad2(builder, like.ty(), address.0, name))
        });
        llvm!(LLVMSetAlignment(load.0, align));
        load
    }

    /// The bits of a number or a pointer, in the type of `like`, which has the same size. At least one of the two types
    /// must be an integer.
    pub fn reinterpret(&self, before: Value, value: Value, like: Value) -> Value {
        let opcode = match (value.is_pointer(), like.is_pointer()) {
            (true, false) => PTR_TO_INT,
            (false, true) => INT_TO_PTR,
            _ => BIT_CAST,
        };
        self.build(before, |builder, name| {
            llvm!(LLVMBuildCast(builder, opcode, value.0, like.ty(), name))
        })
    }

    /// Whether 16 bits are a NaN, as a `half` or as a `bfloat`.
    pub fn is_nan(&self, before: Value, bits: Value, is_bfloat: bool) -> Value {
        const UNORDERED: i32 = 8;
        let ty = match is_bfloat {
            true => llvm!(LLVMBFloatTypeInContext(self.context.handle)),
            false => llvm!(LLVMHalfTypeInContext(self.context.handle)),
        };
        self.build(before, |builder, name| {
            let float = llvm!(LLVMBuildBitCast(builder, bits.0, ty, name));
            llvm!(LLVMBuildFCmp(builder, UNORDERED, float, float, name))
        })
    }

    /// A local variable of the type of `like`.
    pub fn add_variable(&self, before: Value, like: Value) -> Value {
        self.build(before, |builder, name| {
            llvm!(LLVMBuildAlloca(builder, like.ty(), name))
        })
    }

    pub(super) fn build(
        &self,
        before: Value,
        build: impl FnOnce(Ref, *const std::ffi::c_char) -> Ref,
    ) -> Value {
        Value(self.insert_before(before.0, |builder| build(builder, c"".as_ptr())))
    }
}
