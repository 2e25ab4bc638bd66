//! How an integer was computed. The numbers are those of `llvm-c/Core.h`.

use super::{Module, Value};

const FREEZE: i32 = 68;
const ARRAY: i32 = 11;

/// The last operation that made an integer.
pub enum Integer {
    Constant(u64),
    /// A call of the function of this name.
    Call(String),
    /// The element of an array at an index.
    Element(Value, u32),
    /// Operand 0, which may be an address, as an unsigned number in the result's width.
    Resized,
    /// Operand 0, sign-extended to the result's width.
    SignExtended,
    /// A `select`: operand 0 chooses between operands 1 and 2.
    Choice,
    /// An operation on operands 0 and 1.
    Binary(Binary),
}

/// A call that makes an operation on its two operands, and notices if that overflows.
#[derive(Clone, Copy)]
pub struct Checked {
    pub call: Value,
    pub operation: Binary,
    pub is_signed: bool,
}

/// An instruction or a predicate, by LLVM's name and number for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    Add = 8,
    Sub = 10,
    Mul = 12,
    UDiv = 14,
    SDiv = 15,
    URem = 17,
    SRem = 18,
    Shl = 20,
    LShr = 21,
    AShr = 22,
    And = 23,
    Or = 24,
    Xor = 25,
    Eq = 32,
    Ne = 33,
    Ugt = 34,
    Uge = 35,
    Ult = 36,
    Ule = 37,
    Sgt = 38,
    Sge = 39,
    Slt = 40,
    Sle = 41,
}

impl Binary {
    const OPERATIONS: [Self; 13] = {
        use Binary::*;
        [
            Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor,
        ]
    };
    const PREDICATES: [Self; 10] = {
        use Binary::*;
        [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle]
    };

    pub fn is_comparison(self) -> bool {
        self as i32 >= Self::Eq as i32
    }
}

/// An address, as another one plus some multiples of signed integers.
pub struct Offset {
    pub base: Value,
    /// Each integer, and its factor in bytes.
    pub indices: Vec<(Value, u64)>,
}

impl Value {
    /// The operation that produced this integer. `None` for a parameter, for more than 64 bits, and for an operation
    /// that [`Integer`] does not list.
    pub fn origin(self) -> Option<Integer> {
        self.integer_bits().filter(|&bits| bits <= 64)?;
        if let Some(number) = self.constant() {
            return Some(Integer::Constant(number));
        }
        let numbered = |all: &[Binary], number| {
            (all.iter().find(|known| **known as i32 == number)).map(|known| Integer::Binary(*known))
        };
        match llvm!(LLVMGetInstructionOpcode(self.0)) {
            _ if self.is_disjoint_or() => Some(Integer::Binary(Binary::Add)),
            // `trunc`, `zext`, `ptrtoint` and `freeze`.
            30 | 31 | 39 | FREEZE => Some(Integer::Resized),
            32 => Some(Integer::SignExtended),
            42 => numbered(&Binary::PREDICATES, llvm!(LLVMGetICmpPredicate(self.0))),
            45 => Some(Integer::Call(self.callee()?.name())),
            46 => Some(Integer::Choice),
            53 => self.element(),
            opcode => numbered(&Binary::OPERATIONS, opcode),
        }
    }

    /// The bits of an integer of at most 64, or of a generic address.
    pub fn bits(self) -> Option<u32> {
        match self.is_pointer() {
            true => self.is_generic().then_some(64),
            false => self.integer_bits().filter(|&bits| bits <= 64),
        }
    }

    pub fn signed_constant(self) -> Option<i64> {
        let unused = 64 - self.bits()?;
        Some((self.constant()? << unused).cast_signed() >> unused)
    }

    /// Whether it is a sum or a difference that was probably made of signed numbers.
    pub fn seems_signed(self) -> bool {
        matches!(llvm!(LLVMGetInstructionOpcode(self.0)), 8 | 10)
            && llvm!(LLVMGetNSW(self.0)) != 0
            && llvm!(LLVMGetNUW(self.0)) == 0
    }

    /// Whether it is a difference that LLVM takes to be at least 0.
    pub fn seems_natural(self) -> bool {
        matches!(self.origin(), Some(Integer::Binary(Binary::Sub)))
            && llvm!(LLVMGetNUW(self.0)) != 0
    }

    /// Whether it is an `or` that stands for a sum, and is poison if its operands have a bit in common.
    pub fn is_disjoint_or(self) -> bool {
        llvm!(LLVMGetInstructionOpcode(self.0)) == Binary::Or as i32
            && llvm!(LLVMGetIsDisjoint(self.0)) != 0
    }

    /// Whether it is an `add` whose result is poison if it wraps as an unsigned number.
    pub fn is_unwrapped_sum(self) -> bool {
        llvm!(LLVMGetInstructionOpcode(self.0)) == Binary::Add as i32
            && llvm!(LLVMGetNUW(self.0)) != 0
    }

    /// If this is extracted from the result of an intrinsic such as `llvm.uadd.with.overflow`: what that computes, and
    /// whether this is the overflow flag.
    pub fn part_of_checked(self) -> Option<(Checked, bool)> {
        (llvm!(LLVMGetInstructionOpcode(self.0)) == 53).then_some(())?;
        let (call, name) = (self.operand(0), self.operand(0).callee()?.name());
        let (name, _) = name.strip_prefix("llvm.")?.split_once(".with.overflow.")?;
        let operation = match &name[1..] {
            "add" => Binary::Add,
            "sub" => Binary::Sub,
            "mul" => Binary::Mul,
            _ => return None,
        };
        let checked = Checked {
            call,
            operation,
            is_signed: name.starts_with('s'),
        };
        Some((checked, self.integer_bits() == Some(1)))
    }

    /// The element that an `extractvalue` takes from an array. The first field of a struct counts as element 0, since
    /// it has the same offset.
    fn element(self) -> Option<Integer> {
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

impl Module<'_> {
    /// How a `getelementptr` into arrays makes its address.
    pub fn offset(&self, address: Value) -> Option<Offset> {
        const ADDRESS: i32 = 29;
        (address.any_opcode() == ADDRESS && address.is_pointer()).then_some(())?;
        let (mut ty, mut indices) = (llvm!(LLVMGetGEPSourceElementType(address.0)), Vec::new());
        for index in address.operands().into_iter().skip(1) {
            if !indices.is_empty() {
                (llvm!(LLVMGetTypeKind(ty)) == ARRAY).then_some(())?;
                ty = llvm!(LLVMGetElementType(ty));
            }
            index.bits()?;
            indices.push((index, self.size_of_type(ty) as u64));
        }
        let base = address.operand(0);
        Some(Offset { base, indices })
    }
}
