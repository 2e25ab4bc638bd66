//! The syntax tree. Nested scopes are flattened, and names declared in a function are indices.

use crate::{Space, Type};
use std::collections::BTreeMap;
use std::ops::Range;

/// One PTX file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    /// `.version`, as major and minor.
    pub version: (u32, u32),
    /// The number in `.target`: 75 for `sm_75`.
    pub target: u32,
    /// The letter after that number, as in `sm_90a`.
    pub target_suffix: Option<char>,
    /// `.address_size`.
    pub address_size: u32,
    /// The variables declared outside functions.
    pub variables: Vec<Variable>,
    /// Kernels and functions. A definition replaces its earlier declaration.
    pub functions: Vec<Function>,
    /// Each `.alias`, with the function that it stands for.
    pub aliases: Vec<(String, String)>,
    /// The path of each `.file`, by its number.
    pub files: BTreeMap<u32, String>,
}

/// A variable in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Where it lives.
    pub space: Space,
    /// The type of one element.
    pub ty: Type,
    /// Its size in bytes; 0 for an array of unknown length.
    pub size: usize,
    /// Its alignment in bytes.
    pub align: usize,
    /// Whether it is declared with brackets.
    pub is_array: bool,
    /// Whether it is `.extern`.
    pub external: bool,
    /// Its initial value.
    pub initializer: Initializer,
    /// The line of its declaration.
    pub line: u32,
}

/// The initial value of a variable.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Initializer {
    /// Runs of bytes, each with its offset. Bytes outside them are zero.
    pub runs: Vec<(usize, Vec<u8>)>,
    /// The addresses to fill in.
    pub relocations: Vec<Relocation>,
}

/// An address, or one byte of it, inside an [`Initializer`].
#[derive(Clone, Debug, PartialEq)]
pub struct Relocation {
    /// Where in the variable it goes.
    pub offset: usize,
    /// The variable or function whose address it is.
    pub symbol: String,
    /// Added to that address.
    pub addend: i64,
    /// Whether the address is generic, and not one within the symbol's space.
    pub generic: bool,
    /// The byte of the address that a mask picks, or `None` for all of it.
    pub byte: Option<u32>,
}

/// A kernel or a device function.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// Its name.
    pub name: String,
    /// Whether it is an `.entry`.
    pub is_kernel: bool,
    /// What it takes.
    pub parameters: Vec<Formal>,
    /// What it returns.
    pub results: Vec<Formal>,
    /// The directives between its header and its body.
    pub tuning: Tuning,
    /// Its registers that are used, formal ones included.
    pub registers: Vec<Register>,
    /// Its variables, formal ones included.
    pub variables: Vec<Variable>,
    /// Its code, unless it is only declared.
    pub body: Option<Body>,
    /// The line of its header.
    pub line: u32,
}

/// A parameter or result of a function.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Formal {
    /// An index into [`Function::registers`].
    Register(usize),
    /// A vector register.
    Vector {
        /// The index of its first element in [`Function::registers`]. The others follow it.
        first: usize,
        /// The number of its elements.
        width: usize,
    },
    /// An index into [`Function::variables`].
    Variable(usize),
}

impl Formal {
    /// Its indices into [`Function::registers`], of which a variable has none.
    pub fn registers(self) -> Range<usize> {
        match self {
            Self::Register(index) => index..index + 1,
            Self::Vector { first, width } => first..first + width,
            Self::Variable(_) => 0..0,
        }
    }
}

/// The directives of a kernel that constrain its launches and its registers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tuning {
    /// `.reqntid`.
    pub required_block: Option<[u32; 3]>,
    /// The product of `.maxntid`.
    pub max_threads: Option<u32>,
    /// `.minnctapersm`.
    pub min_blocks: Option<u32>,
    /// `.maxnreg`.
    pub max_registers: Option<u32>,
    /// `.reqnctapercluster`.
    pub required_cluster: Option<[u32; 3]>,
    /// `.maxclusterrank`.
    pub max_cluster_blocks: Option<u32>,
    /// `.explicitcluster`.
    pub explicit_cluster: bool,
}

/// A scalar register. A vector register is one of these for each element.
#[derive(Clone, Debug, PartialEq)]
pub struct Register {
    /// Its name.
    pub name: String,
    /// Its type.
    pub ty: Type,
}

/// The code of a function.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    /// The instructions, in the order of the text.
    pub instructions: Vec<Instruction>,
    /// Every `.loc`, in the order of the text.
    pub source_lines: Vec<SourceLine>,
}

/// A place in a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// A key of [`Module::files`].
    pub file: u32,
    /// The line, or 0 for code that belongs to none.
    pub line: u32,
    /// The column.
    pub column: u32,
}

/// A `.loc` directive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SourceLine {
    /// The place that it names.
    pub position: Position,
    /// The call that this code was inlined at: an earlier index into [`Body::source_lines`].
    pub inlined_at: Option<usize>,
}

/// One instruction.
#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    /// The opcode with its modifiers, such as `ld.global.f32`.
    pub name: String,
    /// The predicate that it runs under.
    pub guard: Option<Guard>,
    /// Its operands.
    pub operands: Vec<Operand>,
    /// The line of the PTX text.
    pub line: u32,
    /// The `.loc` in force: an index into [`Body::source_lines`].
    pub source_line: Option<usize>,
}

/// `@p` or `@!p`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Guard {
    /// An index into [`Function::registers`].
    pub register: usize,
    /// Whether the instruction runs where the predicate is false.
    pub negated: bool,
}

/// The value of a constant expression.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    /// A signed integer.
    Signed(i64),
    /// An unsigned integer.
    Unsigned(u64),
    /// The bits of a `0f` literal.
    Single(u32),
    /// Any other floating-point value.
    Double(f64),
}

impl Constant {
    /// The bits that stand for this value in type `ty`, unless PTX forbids the pairing.
    pub fn bits(self, ty: Type) -> Option<u64> {
        match (self, ty) {
            (Self::Single(bits), Type::F32 | Type::B32) => Some(bits.into()),
            (Self::Single(bits), Type::F64) => Some(f64::from(f32::from_bits(bits)).to_bits()),
            (Self::Double(value), Type::F64 | Type::B64) => Some(value.to_bits()),
            (Self::Double(value), Type::F32) => Some((value as f32).to_bits().into()),
            (_, ty) if ty.class() == crate::Class::Float => None,
            (_, Type::Pred) => self.integer().map(|value| u64::from(value != 0)),
            _ => self.integer().map(|value| value as u64),
        }
    }

    /// The value, if it is an integer.
    pub fn integer(self) -> Option<i64> {
        match self {
            Self::Signed(value) => Some(value),
            Self::Unsigned(value) => Some(value as i64),
            Self::Single(_) | Self::Double(_) => None,
        }
    }
}

/// An operand of an instruction.
#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    /// An index into [`Function::registers`].
    Register(usize),
    /// An index into [`Function::variables`].
    Variable(usize),
    /// A label, as the index of the instruction that follows it.
    Label(usize),
    /// A name that the function does not declare: one of the module, or a special register.
    Name(String),
    /// A number.
    Constant(Constant),
    /// `_`.
    Sink,
    /// `!p`.
    Not(Box<Operand>),
    /// `a.b0` or `a.h10`: some bytes or halves of a register, with the suffix that picks them.
    Selected(Box<Operand>, String),
    /// `a + 4`.
    Offset(Box<Operand>, i64),
    /// `a[2]`: the address of an element of an array.
    Element(Box<Operand>, i64),
    /// `a[i]` or `a[i + 2]`: the address of an element whose index is in a register. The array comes first.
    Indexed(Box<[Operand; 2]>),
    /// `[a + 4]`.
    Address(Box<Operand>, i64),
    /// `a|b`.
    Pair(Box<[Operand; 2]>),
    /// `{a, b}`, or a vector register.
    Vector(Vec<Operand>),
    /// `(a, b)`, or what the label of a `.branchtargets` or `.calltargets` lists.
    List(Vec<Operand>),
    /// The label of a `.callprototype`, as a function that is only declared.
    Prototype(Box<Function>),
}

impl Operand {
    /// The operands directly inside this one.
    pub fn parts(&self) -> &[Operand] {
        match self {
            Self::Not(a)
            | Self::Selected(a, _)
            | Self::Offset(a, _)
            | Self::Element(a, _)
            | Self::Address(a, _) => std::slice::from_ref(a),
            Self::Pair(pair) | Self::Indexed(pair) => &pair[..],
            Self::Vector(parts) | Self::List(parts) => parts,
            _ => &[],
        }
    }
}
