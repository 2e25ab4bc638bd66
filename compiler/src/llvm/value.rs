//! Any value, and what only functions and globals have. The numbers are those of `llvm-c/Core.h`.

use super::{Block, Ref, c_text, list, take_message, text};

const GLOBAL_UNNAMED_ADDRESS: i32 = 2;
const BFLOAT: i32 = 18;
const PTX_KERNEL: u32 = 71;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(pub(super) Ref);

/// Any value.
impl Value {
    pub(super) fn optional(handle: Ref) -> Option<Self> {
        (!handle.is_null()).then_some(Self(handle))
    }

    pub(super) fn all(handles: Vec<Ref>) -> Vec<Self> {
        handles.into_iter().map(Self).collect()
    }

    pub fn name(self) -> String {
        let mut len = 0;
        text(llvm!(LLVMGetValueName2(self.0, &mut len)), len)
    }

    pub fn rename(self, name: &str) {
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    pub fn to_text(self) -> String {
        take_message(llvm!(LLVMPrintValueToString(self.0)))
    }

    pub fn is_function(self) -> bool {
        !llvm!(LLVMIsAFunction(self.0)).is_null()
    }

    pub fn is_instruction(self) -> bool {
        !llvm!(LLVMIsAInstruction(self.0)).is_null()
    }

    /// Whether its type is other than `void`.
    pub fn has_result(self) -> bool {
        llvm!(LLVMGetTypeKind(llvm!(LLVMTypeOf(self.0)))) != 0
    }

    pub fn is_kernel(self) -> bool {
        self.is_function() && llvm!(LLVMGetFunctionCallConv(self.0)) == PTX_KERNEL
    }

    pub fn make_kernel(self) {
        llvm!(LLVMSetFunctionCallConv(self.0, PTX_KERNEL));
    }

    pub fn is_used(self) -> bool {
        !llvm!(LLVMGetFirstUse(self.0)).is_null()
    }

    pub fn users(self) -> Vec<Self> {
        let uses = list(llvm!(LLVMGetFirstUse(self.0)), |at| {
            llvm!(LLVMGetNextUse(at))
        });
        uses.into_iter()
            .map(|at| Self(llvm!(LLVMGetUser(at))))
            .collect()
    }

    pub fn replace_uses_with(self, other: Self) {
        llvm!(LLVMReplaceAllUsesWith(self.0, other.0));
    }

    pub fn is_constant(self) -> bool {
        llvm!(LLVMIsConstant(self.0)) != 0
    }

    pub fn constant(self) -> Option<u64> {
        let constant = Self::optional(llvm!(LLVMIsAConstantInt(self.0)))?;
        (constant.integer_bits()? <= 64).then(|| llvm!(LLVMConstIntGetZExtValue(self.0)))
    }

    pub fn float_constant(self) -> Option<f64> {
        let constant = Self::optional(llvm!(LLVMIsAConstantFP(self.0)))?;
        Some(llvm!(LLVMConstRealGetDouble(constant.0, &mut 0)))
    }

    /// Whether it is a constant that is made of numbers alone, all of which are defined.
    pub fn is_plain_constant(self) -> bool {
        let mut parts =
            (0..).map_while(|i| Self::optional(llvm!(LLVMGetAggregateElement(self.0, i))));
        match self.is_constant() && self.is_vector() {
            true => self.any_opcode() == 0 && parts.all(Self::is_plain_constant),
            false => {
                !llvm!(LLVMIsAConstantInt(self.0)).is_null() || self.float_constant().is_some()
            }
        }
    }

    /// The constant -0 of its float type, in every lane.
    pub(super) fn negative_zero(self) -> Self {
        Self(llvm!(LLVMConstReal(self.ty(), -0.0)))
    }

    /// A constant of its integer type.
    pub fn with_value(self, number: u64) -> Self {
        Self(llvm!(LLVMConstInt(llvm!(LLVMTypeOf(self.0)), number, 0)))
    }

    /// The zero of its type.
    pub fn zero(self) -> Self {
        Self(llvm!(LLVMConstNull(llvm!(LLVMTypeOf(self.0)))))
    }

    pub fn inline_assembly(self) -> Option<String> {
        let (assembly, mut len) = (Self::optional(llvm!(LLVMIsAInlineAsm(self.0)))?, 0);
        Some(text(
            llvm!(LLVMGetInlineAsmAsmString(assembly.0, &mut len)),
            len,
        ))
    }

    pub fn integer_bits(self) -> Option<u32> {
        const INTEGER: i32 = 8;
        let ty = llvm!(LLVMTypeOf(self.0));
        (llvm!(LLVMGetTypeKind(ty)) == INTEGER).then(|| llvm!(LLVMGetIntTypeWidth(ty)))
    }

    pub fn float_bits(self) -> Option<u32> {
        match llvm!(LLVMGetTypeKind(llvm!(LLVMTypeOf(self.0)))) {
            // `half` and `bfloat`.
            1 | BFLOAT => Some(16),
            2 => Some(32),
            3 => Some(64),
            _ => None,
        }
    }

    pub fn is_bfloat(self) -> bool {
        llvm!(LLVMGetTypeKind(llvm!(LLVMTypeOf(self.0)))) == BFLOAT
    }

    /// Itself, or one element of it if it is a vector. Only the type of the result means anything.
    pub fn lane(self) -> Self {
        const VECTOR: i32 = 13;
        let ty = llvm!(LLVMTypeOf(self.0));
        match llvm!(LLVMGetTypeKind(ty)) {
            VECTOR => Self(llvm!(LLVMGetUndef(llvm!(LLVMGetElementType(ty))))),
            _ => self,
        }
    }

    pub fn is_pointer(self) -> bool {
        const POINTER: i32 = 12;
        llvm!(LLVMGetTypeKind(llvm!(LLVMTypeOf(self.0)))) == POINTER
    }

    pub(super) fn context(self) -> Ref {
        llvm!(LLVMGetTypeContext(llvm!(LLVMTypeOf(self.0))))
    }
}

/// Functions and globals.
impl Value {
    pub fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self.0)) != 0
    }

    /// Whether two globals or functions hold the same type.
    pub fn has_type_of(self, other: Self) -> bool {
        llvm!(LLVMGlobalGetValueType(self.0)) == llvm!(LLVMGlobalGetValueType(other.0))
    }

    pub fn section(self) -> String {
        c_text(llvm!(LLVMGetSection(self.0)))
    }

    pub fn internalize(self) {
        const INTERNAL: i32 = 8;
        const DEFAULT: i32 = 0;
        llvm!(LLVMSetVisibility(self.0, DEFAULT));
        llvm!(LLVMSetLinkage(self.0, INTERNAL));
    }

    pub fn is_internal(self) -> bool {
        const INTERNAL_AND_PRIVATE: [i32; 2] = [8, 9];
        INTERNAL_AND_PRIVATE.contains(&llvm!(LLVMGetLinkage(self.0)))
    }

    pub fn export(self) {
        const EXTERNAL: i32 = 0;
        llvm!(LLVMSetLinkage(self.0, EXTERNAL));
    }

    /// Whether only its contents matter, and not its address. That holds for a constant, and not for a `static`.
    pub fn is_anonymous(self) -> bool {
        llvm!(LLVMGetUnnamedAddress(self.0)) == GLOBAL_UNNAMED_ADDRESS
    }

    pub fn set_anonymous(self, is_anonymous: bool) {
        llvm!(LLVMSetUnnamedAddress(
            self.0,
            if is_anonymous {
                GLOBAL_UNNAMED_ADDRESS
            } else {
                0
            }
        ));
    }

    /// Gives it `linkonce_odr` linkage, so that it merges with symbols of the same name in other modules. It is still
    /// dropped if nothing uses it.
    pub fn merge_by_name(self) {
        const LINK_ONCE_ODR: i32 = 3;
        llvm!(LLVMSetLinkage(self.0, LINK_ONCE_ODR));
    }

    /// Its address, in the address space of the pointer `other`.
    pub fn cast_to_type_of(self, other: Self) -> Self {
        Self(llvm!(LLVMConstPointerCast(
            self.0,
            llvm!(LLVMTypeOf(other.0))
        )))
    }

    pub fn is_unwritten(self) -> bool {
        llvm!(LLVMIsGlobalConstant(self.0)) != 0
    }

    pub fn delete_global(self) {
        llvm!(LLVMDeleteGlobal(self.0));
    }

    pub fn delete_function(self) {
        llvm!(LLVMDeleteFunction(self.0));
    }

    pub fn parameters(self) -> Vec<Self> {
        (0..llvm!(LLVMCountParams(self.0)))
            .map(|i| Self(llvm!(LLVMGetParam(self.0, i))))
            .collect()
    }

    pub fn instructions(self) -> Vec<Self> {
        self.blocks()
            .into_iter()
            .flat_map(Block::instructions)
            .collect()
    }
}
