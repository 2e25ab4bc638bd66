//! How an integer was computed. The numbers are those of `llvm-c/Core.h`.

use super::Value;

const FREEZE: i32 = 68;

/// The last operation that made an integer. Its operands are unsigned.
pub enum Integer {
    Constant(u64),
    /// A call of the function of this name.
    Call(String),
    /// The element of an array at an index.
    Element(Value, u32),
    /// Operand 0, in the result's width.
    Resized,
    /// Operand 0 chooses between 1 and 2.
    Choice,
    /// Of operands 0 and 1.
    Binary(Binary),
}

/// An instruction or a predicate, by LLVM's name for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    Shl,
    LShr,
    And,
    Or,
    Eq,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
}

impl Value {
    /// `None` for a parameter, for more than 64 bits, and for any other operation.
    pub fn origin(self) -> Option<Integer> {
        self.integer_bits().filter(|&bits| bits <= 64)?;
        if let Some(number) = self.constant() {
            return Some(Integer::Constant(number));
        }
        Some(Integer::Binary(
            match llvm!(LLVMGetInstructionOpcode(self.0)) {
                8 => Binary::Add,
                10 => Binary::Sub,
                12 => Binary::Mul,
                14 => Binary::UDiv,
                17 => Binary::URem,
                20 => Binary::Shl,
                21 => Binary::LShr,
                23 => Binary::And,
                24 if llvm!(LLVMGetIsDisjoint(self.0)) != 0 => Binary::Add,
                24 => Binary::Or,
                // `trunc`, `zext` and `freeze`.
                30 | 31 | FREEZE => return Some(Integer::Resized),
                42 => match llvm!(LLVMGetICmpPredicate(self.0)) {
                    32 => Binary::Eq,
                    33 => Binary::Ne,
                    34 => Binary::Ugt,
                    35 => Binary::Uge,
                    36 => Binary::Ult,
                    37 => Binary::Ule,
                    _ => return None,
                },
                45 => return Some(Integer::Call(self.callee()?.name())),
                46 => return Some(Integer::Choice),
                53 => return self.element(),
                _ => return None,
            },
        ))
    }

    /// What an `extractvalue` takes from an array. The first field of a struct is where such an element is.
    fn element(self) -> Option<Integer> {
        const ARRAY: i32 = 11;
        let mut array = self.operand(0);
        if llvm!(LLVMGetInstructionOpcode(array.0)) == FREEZE {
            array = array.operand(0);
        }
        let is_array = llvm!(LLVMGetTypeKind(llvm!(LLVMTypeOf(array.0)))) == ARRAY;
        let indices = llvm!(LLVMGetIndices(self.0));
        // SAFETY: there is at least one index.
        let index = unsafe { *indices };
        (llvm!(LLVMGetNumIndices(self.0)) == 1 && (is_array || index == 0))
            .then_some(Integer::Element(array, index))
    }
}
