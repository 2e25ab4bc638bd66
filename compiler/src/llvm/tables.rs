//! Support for `passes/tables`: follows a kernel's parameters into local variables, and takes their addresses in place.
//! The numbers are those of `llvm-c/Core.h`.

use super::{Module, Opcode, Value};

/// The address space of a kernel's parameters.
pub(super) const PARAMETERS: u32 = 101;

/// How a value is made of the bytes of others.
pub enum Bytes {
    /// Those of operand 0 from this one on, and then zeros.
    From(usize),
    /// This many zeros, and then those of operand 0.
    After(usize),
    /// Operand 0 `|` operand 1.
    Or,
    /// Operand 0 `&` this constant.
    Masked(u64),
    /// Those of operand 0, with those of operand 1 at this offset.
    Inserted(usize),
}

impl Value {
    /// Whether it is an array or a struct.
    pub fn is_aggregate(self) -> bool {
        matches!(llvm!(LLVMGetTypeKind(self.ty())), 10 | 11)
    }

    /// If this is a `ptrtoint` that is used only in subtractions of two addresses: all the addresses involved.
    pub fn subtracted_addresses(self) -> Option<Vec<Self>> {
        let is_address = |value: &Self| value.as_pointer() != *value;
        let is_difference =
            |user: &Self| user.any_opcode() == 10 && user.operands().iter().all(is_address);
        let users = self.users();
        let operands = users.iter().flat_map(|user| user.operands());
        (is_address(&self) && users.iter().all(is_difference))
            .then(|| operands.map(Self::as_pointer).collect())
    }

    /// This function's results of [`Module::parameter_address`] for that name.
    pub fn parameter_addresses(self, name: &str) -> Vec<Self> {
        let (mut calls, text) = (self.instructions(), Some(taking_address(name)));
        calls.retain(|call| call.callee().and_then(Self::inline_assembly) == text);
        calls
    }

    /// Lowers the alignment that a load counts on.
    pub fn limit_alignment(self, bytes: u32) {
        llvm!(LLVMSetAlignment(self.0, self.alignment().min(bytes)));
    }

    /// Lets a `getelementptr` start or end outside its object.
    pub fn allow_any_offset(self) {
        llvm!(LLVMGEPSetNoWrapFlags(self.0, 0));
    }
}

impl Module<'_> {
    /// How `value` is made from the bytes of its operands, or `None` if it does more than move whole bytes.
    pub fn bytes_of(&self, value: Value) -> Option<Bytes> {
        let is_whole = |value: Value| {
            let bits = value.lane().integer_bits();
            bits.is_none_or(|bits| bits % 8 == 0)
        };
        let is_integer = value.integer_bits().is_some();
        if !value.is_instruction()
            || !is_whole(value)
            || !value.operands().into_iter().all(is_whole)
        {
            return None;
        }
        let shift = || {
            (value.operand(1).constant())
                .filter(|bits| bits % 8 == 0)
                .map(|bits| bits as usize / 8)
        };
        Some(match value.any_opcode() {
            // `bitcast`; `trunc` and `zext`.
            41 => Bytes::From(0),
            30 | 31 if is_integer => Bytes::From(0),
            // `freeze` makes a byte defined, which a parameter's is already.
            68 if !value.operand(0).is_constant() && value.lane() == value => Bytes::From(0),
            // `shl`, `lshr`, `and` and `or`.
            20 => Bytes::After(shift()?),
            21 => Bytes::From(shift()?),
            23 => Bytes::Masked(value.operand(1).constant()?),
            24 => Bytes::Or,
            // `insertelement`.
            51 => Bytes::Inserted(
                (value.operand(2).constant()? as usize)
                    .checked_mul(self.stored_bytes(value.lane()))?,
            ),
            // `extractvalue`. The first field of a struct is at offset 0, like the first element of an array.
            53 if llvm!(LLVMGetNumIndices(value.0)) == 1 => {
                let indices = llvm!(LLVMGetIndices(value.0));
                // SAFETY: there is one index.
                let index = unsafe { *indices } as usize;
                let is_array = llvm!(LLVMGetTypeKind(value.operand(0).ty())) == 11;
                (is_array || index == 0).then(|| Bytes::From(index * self.size_of_value(value)))?
            }
            _ => return None,
        })
    }

    /// The bytes that a store of it writes.
    pub fn stored_bytes(&self, value: Value) -> usize {
        llvm!(LLVMStoreSizeOfType(
            llvm!(LLVMGetModuleDataLayout(self.handle)),
            value.ty()
        )) as usize
    }

    /// The size of a local variable, or `None` unless it is an `alloca` of one value.
    pub fn size_of_variable(&self, variable: Value) -> Option<usize> {
        let is_one = matches!(variable.opcode(), Opcode::Alloca)
            && variable.operand(0).constant() == Some(1);
        is_one.then(|| self.size_of_type(llvm!(LLVMGetAllocatedType(variable.0))))
    }

    /// Whether `address` is a global that nothing writes, and is large and aligned enough for `load` to read it.
    pub fn is_constant_of(&self, address: Value, load: Value) -> bool {
        !llvm!(LLVMIsAGlobalVariable(address.0)).is_null()
            && address.is_unwritten()
            && address.alignment() >= load.alignment()
            && self.size_of_type(llvm!(LLVMGlobalGetValueType(address.0)))
                >= self.size_of_value(load)
    }

    /// The alignment of its type.
    pub fn alignment_of_value(&self, value: Value) -> u32 {
        llvm!(LLVMABIAlignmentOfType(
            llvm!(LLVMGetModuleDataLayout(self.handle)),
            value.ty()
        ))
    }

    /// The generic address of the same place.
    pub fn make_generic(&self, before: Value, pointer: Value) -> Value {
        self.cast_to_space(before, pointer, 0)
    }

    /// The address of the PTX parameter with this name.
    pub fn parameter_address(&self, before: Value, name: &str) -> Value {
        let pointer = llvm!(LLVMPointerTypeInContext(self.context.handle, PARAMETERS));
        let like = Value(llvm!(LLVMGetUndef(pointer)));
        self.before(before)
            .assembly(&taking_address(name), "=l", Some(like), &[])
    }
}

fn taking_address(parameter: &str) -> String {
    format!("mov.u64 $0, {};", parameter.replace('$', "$$"))
}
