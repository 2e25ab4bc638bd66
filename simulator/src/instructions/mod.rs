//! The meaning of each instruction, grouped as the PTX manual groups them.
//!
//! Each group has a table, `OPCODES`, that maps its opcodes to functions. Such a function reads modifiers and
//! operands from a [`Decoder`], and gives it the formula for one thread. To add an instruction,
//! add it to its group; nothing else knows of it.

/// Evaluates `$body` with `$T` as the Rust type of an integer or bit type of 16 bits or more.
macro_rules! with_integer {
    ($ty:expr, $T:ident => $body:expr) => {
        with_type!($ty, $T => $body; S16 i16, S32 i32, S64 i64, U16 | B16 u16, U64 | B64 u64; u32)
    };
}

/// Like `with_integer!`, for operations that ignore the sign. It instantiates half as much code.
macro_rules! with_unsigned {
    ($ty:expr, $T:ident => $body:expr) => {
        with_type!($ty, $T => $body; S16 | U16 | B16 u16, S64 | U64 | B64 | F64 u64; u32)
    };
}

/// Like `with_integer!`, for any list of types. The last type is used for all that are not listed.
macro_rules! with_type {
    ($ty:expr, $T:ident => $body:expr; $($($name:ident)|+ $type:ty),*; $other:ty) => {
        match $ty {
            $($(warpsmith_ptx::Type::$name)|+ => {
                type $T = $type;
                $body
            })*
            _ => {
                type $T = $other;
                $body
            }
        }
    };
}

mod addressing;
mod async_copy;
mod atomic;
mod barrier;
mod bit_field;
mod bulk_copy;
mod call;
mod compare;
mod control;
mod convert;
mod extended;
mod float;
mod float_function;
mod float_style;
mod float_vector;
mod integer;
mod load_store;
mod logic;
mod matrix;
mod matrix_async;
mod matrix_fragment;
mod matrix_opaque;
mod mbarrier;
mod movement;
mod special;
mod system_call;
mod tensor_copy;
mod tensor_core;
mod tensor_map;
mod texture;
mod video;
mod warp;

pub use float_style::{format_of, is_packed};
pub use matrix_fragment::{Element, Product, read_factor};
pub use special::read as read_special;

use crate::program::{Decoder, Result};
use std::collections::BTreeSet;
use warpsmith_ptx::{Class, Type};

type Instruction = fn(&mut Decoder) -> Result;
/// The opcodes of a group, and the function that decodes each.
type Opcodes = &'static [(&'static [&'static str], Instruction)];

/// All but `integer` and `float`, which share opcodes and are chosen by the type.
const GROUPS: &[Opcodes] = &[
    float_function::OPCODES,
    extended::OPCODES,
    bit_field::OPCODES,
    compare::OPCODES,
    logic::OPCODES,
    movement::OPCODES,
    addressing::OPCODES,
    convert::OPCODES,
    load_store::OPCODES,
    async_copy::OPCODES,
    tensor_map::OPCODES,
    texture::OPCODES,
    control::OPCODES,
    barrier::OPCODES,
    mbarrier::OPCODES,
    atomic::OPCODES,
    warp::OPCODES,
    matrix::OPCODES,
    matrix_async::OPCODES,
    matrix_opaque::OPCODES,
    video::OPCODES,
];

/// The opcodes that the simulator knows, without their modifiers.
///
/// ```
/// assert!(warpsmith_sim::opcodes().contains("fma"));
/// ```
pub fn opcodes() -> BTreeSet<&'static str> {
    let groups = GROUPS.iter().chain(&[integer::OPCODES, float::OPCODES]);
    let rows = groups.copied().flatten();
    rows.flat_map(|(opcodes, _)| *opcodes).copied().collect()
}

pub fn decode(d: &mut Decoder) -> Result {
    if matches!(d.opcode, "st" | "red") && d.flag("async") {
        return bulk_copy::signalling(d, decode);
    }
    let arithmetic = match d.peek_type().map(Type::class) {
        Some(Class::Float) => float::OPCODES,
        _ => integer::OPCODES,
    };
    let mut rows = arithmetic.iter().chain(GROUPS.iter().copied().flatten());
    let (opcode, instruction) = rows
        .find_map(|&(opcodes, it)| Some((*opcodes.iter().find(|&&known| known == d.opcode)?, it)))
        .ok_or("the simulator has no such instruction")?;
    d.known_opcode = opcode;
    instruction(d)
}

const INTEGERS: &[Type] = &[
    Type::U16,
    Type::U32,
    Type::U64,
    Type::S16,
    Type::S32,
    Type::S64,
];
const BITS: &[Type] = &[Type::B16, Type::B32, Type::B64];

fn is_signed(ty: Type) -> bool {
    ty.class() == Class::Signed
}

/// The value of the low `bits` bits of a cell.
fn extend(cell: u64, bits: u32, signed: bool) -> i128 {
    let top = cell << (64 - bits);
    if signed {
        (top as i64 >> (64 - bits)).into()
    } else {
        (top >> (64 - bits)).into()
    }
}

/// The value of a cell that holds an integer of type `ty`.
fn integer_value(cell: u64, ty: Type) -> i128 {
    extend(cell, 8 * ty.size() as u32, is_signed(ty))
}

/// The nearest value that `bits` bits can hold.
fn saturate(value: i128, bits: u32, signed: bool) -> i128 {
    if signed {
        value.clamp(-1 << (bits - 1), (1 << (bits - 1)) - 1)
    } else {
        value.clamp(0, (1 << bits) - 1)
    }
}
