//! Instructions: their operands and flags. The numbers are those of `llvm-c/Core.h`.

use super::Value;

/// The instructions that the compiler tells apart.
#[derive(Debug)]
pub enum Opcode {
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
    Shl,
    LShr,
    /// An unsigned quotient or remainder.
    UnsignedDivision,
    /// A signed quotient or remainder.
    SignedDivision,
    /// An integer `add`, `sub`, `or` or `xor`.
    Sum,
    Truncate,
    Extend,
    Address,
    FCmp,
    /// A float made narrower.
    FTruncate,
    /// Putting a value into a vector.
    InsertLane,
    Select,
    FloatToUnsigned,
    FloatToSigned,
    UnsignedToFloat,
    SignedToFloat,
    /// A comparison of integers or addresses.
    Compare,
    Phi,
    /// A cast between address spaces, a `freeze`, or putting a value into a struct or taking it out.
    Repackage,
    /// A `bitcast`.
    Reinterpret,
    AddressToInteger,
    Alloca,
    Load,
    Store,
    CompareExchange,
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

/// The fast-math flag that allows fusing.
const CONTRACT: u32 = 1 << 5;

impl Value {
    pub fn opcode(self) -> Opcode {
        match llvm!(LLVMGetInstructionOpcode(self.0)) {
            9 => Opcode::FAdd,
            11 => Opcode::FSub,
            13 => Opcode::FMul,
            16 => Opcode::FDiv,
            19 => Opcode::FRem,
            37 => Opcode::FTruncate,
            51 => Opcode::InsertLane,
            20 => Opcode::Shl,
            21 => Opcode::LShr,
            14 | 17 => Opcode::UnsignedDivision,
            15 | 18 => Opcode::SignedDivision,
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
            42 => Opcode::Compare,
            44 => Opcode::Phi,
            53 | 54 | 60 | 68 => Opcode::Repackage,
            41 => Opcode::Reinterpret,
            39 => Opcode::AddressToInteger,
            26 => Opcode::Alloca,
            27 => Opcode::Load,
            28 => Opcode::Store,
            56 => Opcode::CompareExchange,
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

    /// Replaces all its uses by `other`, and erases it.
    pub fn replace_with(self, other: Self) {
        self.replace_uses_with(other);
        self.erase();
    }

    pub fn is_freeze(self) -> bool {
        llvm!(LLVMGetInstructionOpcode(self.0)) == 68
    }

    /// Whether a comparison of floats asks which is greater.
    pub fn orders_floats(self) -> bool {
        matches!(llvm!(LLVMGetFCmpPredicate(self.0)), 2..=5 | 10..=13)
    }

    /// The instruction as text, with the operands for which `is_variable` holds blanked out. Two instructions have the
    /// same text only if they differ in nothing else.
    pub fn form(self, is_variable: impl Fn(Self) -> bool) -> String {
        let copy = Self(llvm!(LLVMInstructionClone(self.0)));
        copy.forget_line();
        for (i, operand) in (0..).zip(self.operands()) {
            if is_variable(operand) {
                copy.set_operand(i, Self(llvm!(LLVMGetPoison(operand.ty()))));
            }
        }
        let text = copy.to_text();
        llvm!(LLVMDeleteInstruction(copy.0));
        text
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

    pub fn operands(self) -> Vec<Self> {
        (0..self.operand_count()).map(|i| self.operand(i)).collect()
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

    /// Removes the flags that make the result poison for some operands, such as `nsw`, `exact` and `nneg`. It leaves
    /// `disjoint`, without which an `or` would no longer be a sum.
    pub fn allow_any_operands(self) {
        match llvm!(LLVMGetInstructionOpcode(self.0)) {
            // `add`, `sub`, `mul`, `shl` and `trunc`.
            8 | 10 | 12 | 20 | 30 => {
                self.allow_signed_overflow();
                llvm!(LLVMSetNUW(self.0, 0));
            }
            // `udiv`, `sdiv`, `lshr` and `ashr`.
            14 | 15 | 21 | 22 => llvm!(LLVMSetExact(self.0, 0)),
            29 => self.allow_any_offset(),
            // `zext` and `uitofp`.
            31 | 35 => llvm!(LLVMSetNNeg(self.0, 0)),
            42 => llvm!(LLVMSetICmpSameSign(self.0, 0)),
            _ if self
                .callee()
                .is_some_and(|it| it.name().starts_with("llvm.abs.")) =>
            {
                self.set_operand(1, self.operand(1).with_value(0));
            }
            _ => {}
        }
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
}
