//! Which registers each instruction reads and writes, so that a suspect value can be followed through them.

use super::Guard;
use crate::lanes::Slot;
use std::ops::Range;
use warpsmith_ptx::Type;

/// How an instruction's results come from its sources.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passage {
    /// Each result depends on all the sources, and on nothing else.
    Compute,
    /// Like `Compute`, but a source of all zeros determines the result by itself.
    And,
    /// Like `Compute`, but a source of all ones determines the result by itself.
    Or,
    /// The results are copies of the sources' bits.
    Move,
    /// The result is the first source or the second, as the third selects.
    Select,
    /// The results are equal-sized parts of one memory read.
    Load,
    /// The results are a matrix product, which depends on the sources of all lanes.
    Matrix,
    /// The function ends, and with it all its registers.
    Return,
    /// The sources go to the thread's local memory, as all of an array does if it is indexed at run time.
    Spill,
    /// The sources go to other memory, to other threads, or into the choice of a path.
    Effect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Source,
    Constant,
    Result,
}

/// One operand, or one element of a vector, with the type that the instruction takes it as.
#[derive(Clone, Copy)]
pub struct Use {
    pub slot: Slot,
    pub ty: Type,
    pub role: Role,
}

/// One instruction.
pub struct Flow {
    pub opcode: &'static str,
    pub passage: Passage,
    pub guard: Option<Guard>,
    /// Its operations, from the first that reads a source.
    pub ops: Range<u32>,
    /// Indices into `Program::uses`.
    pub uses: Range<u32>,
    /// Whether it is a part of one of the device library's math functions.
    pub in_math: bool,
}

impl Passage {
    /// `has_effect` says whether the instruction does more than compute registers from registers.
    pub fn of(opcode: &str, name: &str, has_effect: bool) -> Self {
        match opcode {
            "ld" | "ldu" => Self::Load,
            // An exchange whose result is dropped is only a store.
            "atom" if name.contains(".exch") => Self::Load,
            "mma" => Self::Matrix,
            "wmma" if name.contains(".mma") => Self::Matrix,
            "ret" => Self::Return,
            "st" if name.contains(".local") => Self::Spill,
            _ if has_effect => Self::Effect,
            "and" => Self::And,
            "or" => Self::Or,
            "mov" => Self::Move,
            "selp" => Self::Select,
            _ => Self::Compute,
        }
    }
}

/// The type of the floats that a product of matrices with this name holds in untyped registers.
pub fn matrix_type(name: &str) -> Type {
    let types = [
        (".s32", Type::S32),
        (".tf32", Type::F32),
        (".bf16", Type::Bf16x2),
    ];
    let named = types.into_iter().find(|(word, _)| name.contains(word));
    named.map_or(Type::F16x2, |(_, ty)| ty)
}
