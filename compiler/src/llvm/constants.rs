//! The contents of globals.

use std::ptr::null_mut;

use super::{Module, Ref, Value};

/// A global's initial value.
#[derive(Default)]
pub struct Constant {
    /// With zeros for pointers and for padding.
    pub bytes: Vec<u8>,
    /// The offset of each pointer, and the function or global that it points at.
    pub pointers: Vec<(usize, Value)>,
}

impl Value {
    /// The first field of a global's initial value, if that is a struct.
    pub fn first_field(self) -> Option<Self> {
        let initial = Self::optional(llvm!(LLVMGetInitializer(self.0)))?;
        Self::optional(llvm!(LLVMIsAConstantStruct(initial.0))).map(|_| initial.operand(0))
    }

    /// Whether a global starts as zeros, or with no value.
    pub fn is_blank(self) -> bool {
        is_blank(llvm!(LLVMGetInitializer(self.0)))
    }

    /// Makes a global a declaration, of which the optimiser knows only the type.
    pub fn forget_contents(self) {
        llvm!(LLVMSetInitializer(self.0, null_mut()));
        self.export();
    }
}

fn is_blank(constant: Ref) -> bool {
    llvm!(LLVMIsNull(constant)) != 0 || llvm!(LLVMIsUndef(constant)) != 0
}

impl Module<'_> {
    /// The bytes that a global takes.
    pub fn size_of(&self, global: Value) -> usize {
        self.size_of_type(llvm!(LLVMGlobalGetValueType(global.0)))
    }

    /// The bytes that a value takes in memory.
    pub fn size_of_value(&self, value: Value) -> usize {
        self.size_of_type(value.ty())
    }

    /// Whether a value is a number, or a vector of them, whose bits fill those bytes.
    pub fn is_number(&self, value: Value) -> bool {
        let layout = llvm!(LLVMGetModuleDataLayout(self.handle));
        value.lane().integer_bits().or(value.lane().float_bits()) >= Some(8)
            && llvm!(LLVMSizeOfTypeInBits(layout, value.ty()))
                == 8 * self.size_of_value(value) as u64
    }

    /// An upper bound on the size of a kernel's parameters. It assumes that none is aligned to more than 16 bytes.
    pub fn parameter_bytes(&self, kernel: Value) -> usize {
        let size = |(i, parameter): (usize, Value)| {
            self.size_of_type(kernel.copied_type(i).unwrap_or(parameter.ty()))
        };
        kernel
            .parameters()
            .into_iter()
            .enumerate()
            .map(|each| size(each).next_multiple_of(16))
            .sum()
    }

    /// The contents of a global that is defined, if they are in the forms that rustc writes for bytes and for
    /// pointers to the start of something.
    pub fn contents(&self, global: Value) -> Option<Constant> {
        let mut constant = Constant::default();
        self.read(
            Value::optional(llvm!(LLVMGetInitializer(global.0)))?,
            &mut constant,
        )?;
        Some(constant)
    }

    fn read(&self, part: Value, into: &mut Constant) -> Option<()> {
        let ty = llvm!(LLVMTypeOf(part.0));
        let end = into.bytes.len() + self.size_of_type(ty);
        if !llvm!(LLVMIsAGlobalValue(part.0)).is_null() {
            into.pointers.push((into.bytes.len(), part));
        } else if !llvm!(LLVMIsAConstantDataArray(part.0)).is_null()
            && llvm!(LLVMIsConstantString(part.0)) != 0
        {
            let mut len = 0;
            let start = llvm!(LLVMGetAsString(part.0, &mut len));
            // SAFETY: LLVM gave this start and length together.
            (into.bytes)
                .extend_from_slice(unsafe { std::slice::from_raw_parts(start.cast(), len) });
        } else if !llvm!(LLVMIsAConstantStruct(part.0)).is_null()
            && llvm!(LLVMIsPackedStruct(ty)) != 0
        {
            (part.operands().into_iter()).try_for_each(|field| self.read(field, into))?;
        // The address of something empty is a number, cast to a pointer.
        } else if part.is_pointer()
            && let [address] = part.operands()[..]
        {
            into.bytes.extend(address.constant()?.to_le_bytes());
        } else if !is_blank(part.0) {
            return None;
        }
        into.bytes.resize(end, 0);
        Some(())
    }

    pub(super) fn size_of_type(&self, ty: Ref) -> usize {
        llvm!(LLVMABISizeOfType(
            llvm!(LLVMGetModuleDataLayout(self.handle)),
            ty
        )) as usize
    }
}
