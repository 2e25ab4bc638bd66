//! Functions, globals and instructions. The numbers are those of `llvm-c/Core.h`.

use std::path::Path;

use super::{Block, Ref, c_text, list, take_message, text};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(pub(super) Ref);

/// The instructions that the link step tells apart.
pub enum Opcode {
    FAdd,
    FSub,
    FMul,
    FRem,
    Shl,
    LShr,
    /// An unsigned quotient or remainder.
    UnsignedDivision,
    /// An integer `add`, `sub`, `or` or `xor`.
    Sum,
    Truncate,
    Extend,
    Address,
    FCmp,
    Select,
    FloatToUnsigned,
    FloatToSigned,
    UnsignedToFloat,
    SignedToFloat,
    Fence,
    AtomicRmw,
    Other,
}

#[derive(Clone, Copy)]
pub enum Ordering {
    Relaxed = 2,
    Acquire = 4,
    Release = 5,
    AcqRel = 6,
    SeqCst = 7,
}

/// The index of the attributes of a function as a whole.
const WHOLE_FUNCTION: u32 = u32::MAX;

/// The fast-math flag that allows fusing.
const CONTRACT: u32 = 1 << 5;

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

    pub fn is_kernel(self) -> bool {
        const PTX_KERNEL: u32 = 71;
        self.is_function() && llvm!(LLVMGetFunctionCallConv(self.0)) == PTX_KERNEL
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

    /// A constant of its integer type.
    pub fn with_value(self, number: u64) -> Self {
        Self(llvm!(LLVMConstInt(llvm!(LLVMTypeOf(self.0)), number, 0)))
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
            1 => Some(16),
            2 => Some(32),
            3 => Some(64),
            _ => None,
        }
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

    /// Makes it one symbol with its namesake in a module that this one absorbs.
    pub fn merge_by_name(self) {
        const LINK_ONCE_ODR: i32 = 3;
        llvm!(LLVMSetLinkage(self.0, LINK_ONCE_ODR));
    }

    /// Its address, in the address space of the pointer `other`.
    pub fn cast_to_type_of(self, other: Self) -> Self {
        Self(llvm!(LLVMConstAddrSpaceCast(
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

    pub fn always_inline(self) {
        llvm!(LLVMRemoveEnumAttributeAtIndex(
            self.0,
            WHOLE_FUNCTION,
            attribute_kind("noinline")
        ));
        llvm!(LLVMAddAttributeAtIndex(
            self.0,
            WHOLE_FUNCTION,
            self.attribute("alwaysinline")
        ));
    }

    /// Says of a declaration that it returns, and that its one effect is on nothing that code can reach.
    pub fn mark_as_annotation(self) {
        const INACCESSIBLE_MEMORY: u64 = 0b1100;
        let memory = llvm!(LLVMCreateEnumAttribute(
            self.context(),
            attribute_kind("memory"),
            INACCESSIBLE_MEMORY
        ));
        let others = ["nounwind", "willreturn", "nosync", "nofree", "nocallback"]
            .map(|name| self.attribute(name));
        for attribute in others.into_iter().chain([memory]) {
            llvm!(LLVMAddAttributeAtIndex(self.0, WHOLE_FUNCTION, attribute));
        }
    }

    /// Also for a call.
    pub fn mark_convergent(self) {
        let convergent = self.attribute("convergent");
        match self.is_function() {
            true => llvm!(LLVMAddAttributeAtIndex(self.0, WHOLE_FUNCTION, convergent)),
            false => llvm!(LLVMAddCallSiteAttribute(self.0, WHOLE_FUNCTION, convergent)),
        }
    }

    pub fn add_attribute(self, key: &str, value: &str) {
        let attribute = llvm!(LLVMCreateStringAttribute(
            self.context(),
            key.as_ptr().cast(),
            key.len() as u32,
            value.as_ptr().cast(),
            value.len() as u32,
        ));
        llvm!(LLVMAddAttributeAtIndex(self.0, WHOLE_FUNCTION, attribute));
    }

    fn attribute(self, name: &str) -> Ref {
        llvm!(LLVMCreateEnumAttribute(
            self.context(),
            attribute_kind(name),
            0
        ))
    }
}

fn attribute_kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(
        name.as_ptr().cast(),
        name.len()
    ))
}

/// Instructions.
impl Value {
    pub fn opcode(self) -> Opcode {
        match llvm!(LLVMGetInstructionOpcode(self.0)) {
            9 => Opcode::FAdd,
            11 => Opcode::FSub,
            13 => Opcode::FMul,
            19 => Opcode::FRem,
            20 => Opcode::Shl,
            21 => Opcode::LShr,
            14 | 17 => Opcode::UnsignedDivision,
            8 | 10 | 24 | 25 => Opcode::Sum,
            43 => Opcode::FCmp,
            46 => Opcode::Select,
            29 => Opcode::Address,
            30 => Opcode::Truncate,
            31 | 32 => Opcode::Extend,
            33 => Opcode::FloatToUnsigned,
            34 => Opcode::FloatToSigned,
            35 => Opcode::UnsignedToFloat,
            36 => Opcode::SignedToFloat,
            55 => Opcode::Fence,
            57 => Opcode::AtomicRmw,
            _ => Opcode::Other,
        }
    }

    /// The branches to the start of this instruction's block.
    pub fn branches_here(self) -> Vec<Self> {
        Self(llvm!(LLVMBasicBlockAsValue(llvm!(
            LLVMGetInstructionParent(self.0)
        ))))
        .users()
    }

    pub fn erase(self) {
        llvm!(LLVMInstructionEraseFromParent(self.0));
    }

    pub fn operand(self, index: u32) -> Self {
        Self(llvm!(LLVMGetOperand(self.0, index)))
    }

    pub fn set_operand(self, index: u32, value: Self) {
        llvm!(LLVMSetOperand(self.0, index, value.0));
    }

    pub fn operand_count(self) -> u32 {
        llvm!(LLVMGetNumOperands(self.0)) as u32
    }

    /// What a call calls: a function, inline assembly or a pointer.
    pub fn callee(self) -> Option<Self> {
        let call = Self::optional(llvm!(LLVMIsACallInst(self.0)))?;
        Some(Self(llvm!(LLVMGetCalledValue(call.0))))
    }

    /// Whether it calls the function of this name.
    pub fn calls(self, name: &str) -> bool {
        self.callee().is_some_and(|callee| callee.name() == name)
    }

    /// What a call passes.
    pub fn arguments(self) -> Vec<Self> {
        let count = llvm!(LLVMGetNumArgOperands(self.0));
        (0..count).map(|i| self.operand(i)).collect()
    }

    /// What a call promises of a pointer that it passes.
    pub fn argument_alignment(self, index: u32) -> u64 {
        let attribute = llvm!(LLVMGetCallSiteEnumAttribute(
            self.0,
            index + 1,
            attribute_kind("align")
        ));
        Self::optional(attribute).map_or(1, |_| llvm!(LLVMGetEnumAttributeValue(attribute)))
    }

    /// Says that a call touches no memory and returns, so that accesses may be merged across it.
    pub(super) fn mark_pure(self) {
        for name in ["memory", "nounwind", "willreturn"] {
            llvm!(LLVMAddCallSiteAttribute(
                self.0,
                WHOLE_FUNCTION,
                self.attribute(name)
            ));
        }
    }

    /// rustc marks each call of a function that does not return as one not to inline.
    pub fn allow_inlining(self) {
        llvm!(LLVMRemoveCallSiteEnumAttribute(
            self.0,
            WHOLE_FUNCTION,
            attribute_kind("noinline")
        ));
    }

    pub fn allows_contraction(self) -> bool {
        llvm!(LLVMGetFastMathFlags(self.0)) & CONTRACT != 0
    }

    /// Lets a multiply and an add become one `fma`.
    pub fn allow_contraction(self) {
        llvm!(LLVMSetFastMathFlags(
            self.0,
            llvm!(LLVMGetFastMathFlags(self.0)) | CONTRACT
        ));
    }

    pub fn allow_signed_overflow(self) {
        llvm!(LLVMSetNSW(self.0, 0));
    }

    pub fn ordering(self) -> Ordering {
        use Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
        let ordering = llvm!(LLVMGetOrdering(self.0));
        let mut weaker = [Relaxed, Acquire, Release, AcqRel].into_iter();
        weaker
            .find(|&known| known as i32 == ordering)
            .unwrap_or(SeqCst)
    }

    pub fn order_for_all_threads(self) {
        llvm!(LLVMSetAtomicSingleThread(self.0, 0));
    }

    pub fn relax(self) {
        llvm!(LLVMSetOrdering(self.0, Ordering::Relaxed as i32));
    }

    /// Moves the source location outwards through inlined calls, while `skip` holds for its file.
    pub fn skip_inlined_frames(self, skip: impl Fn(&Path) -> bool) {
        let innermost = llvm!(LLVMInstructionGetDebugLoc(self.0));
        let frames = list(innermost, |frame| llvm!(LLVMDILocationGetInlinedAt(frame)));
        let kept = frames.into_iter().find(|&frame| {
            let file = llvm!(LLVMDIScopeGetFile(llvm!(LLVMDILocationGetScope(frame))));
            if file.is_null() {
                return false;
            }
            let mut len = 0;
            let folder = text(llvm!(LLVMDIFileGetDirectory(file, &mut len)), len as usize);
            let name = text(llvm!(LLVMDIFileGetFilename(file, &mut len)), len as usize);
            !skip(&Path::new(&folder).join(name))
        });
        if let Some(frame) = kept {
            llvm!(LLVMInstructionSetDebugLoc(self.0, frame));
        }
    }
}
