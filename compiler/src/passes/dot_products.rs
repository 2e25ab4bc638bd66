//! Compiles four products of bytes in a sum to one `dp4a`, as in a dot product of `i8`.
//!
//! Taking the bytes out of their registers and multiplying them takes twelve instructions. Bytes that were loaded one
//! by one are left alone, since packing them would cost more than it saves.
//!
//! A sum of `i32` wraps, as that of `dp4a` does, so its terms can be added in any order.

use std::collections::HashMap;

use super::ranges::idioms::operands_of;
use crate::llvm::{Binary, Builder, Integer, Module, Opcode, Value};

/// A factor: one byte of an integer or of a vector of bytes.
#[derive(Clone, Copy)]
struct Byte {
    of: Value,
    index: u64,
    is_signed: bool,
}

impl Byte {
    /// Identifies the 32 bits that it is in.
    fn word(self) -> (Value, u64) {
        (self.of, self.index / 4)
    }
}

/// Run this after loads have been merged.
pub fn select(module: &Module) {
    for function in module.functions() {
        let instructions = function.instructions();
        let order: HashMap<_, _> = instructions.iter().copied().zip(0..).collect();
        let is_whole_sum = |&it: &Value| is_sum(it) && !is_partial_sum(it);
        for sum in Vec::from_iter(instructions.into_iter().filter(is_whole_sum)) {
            rewrite(module, sum, &order);
        }
    }
}

fn is_sum(value: Value) -> bool {
    value.integer_bits() == Some(32) && operands_of(value, Binary::Add).is_some()
}

fn is_partial_sum(value: Value) -> bool {
    is_sum(value)
        && matches!(value.users()[..], [user] if is_sum(user) && user.block() == value.block())
}

/// `order` has the position of each instruction.
fn rewrite(module: &Module, sum: Value, order: &HashMap<Value, usize>) {
    let (mut pending, mut others, mut products) = (sum.operands(), Vec::new(), Vec::new());
    let place = |byte: Byte| (order.get(&byte.of), byte.index);
    while let Some(term) = pending.pop() {
        if is_partial_sum(term) {
            pending.extend(term.operands());
        } else if let Some(mut factors) = factors(module, term) {
            factors.sort_by_key(|&it| (it.is_signed, place(it)));
            products.push((term, factors));
        } else {
            others.push(term);
        }
    }
    products.sort_by_key(|&(_, [first, _])| place(first));
    let (mut fours, mut rest) = (Vec::new(), &products[..]);
    while let Some(&(term, _)) = rest.first() {
        let sides = (rest.first_chunk::<4>()).map(|four| [0, 1].map(|i| four.map(|(_, it)| it[i])));
        match sides.filter(|sides| sides.iter().all(is_cheap_to_pack)) {
            Some(sides) => (_, rest) = (fours.push(sides), &rest[4..]),
            None => (_, rest) = (others.push(term), &rest[1..]),
        }
    }
    if fours.is_empty() {
        return;
    }
    let builder = module.before(sum);
    let start = (others.into_iter()).reduce(|a, b| builder.binary(Binary::Add, a, b));
    let add = |total, sides: [[Byte; 4]; 2]| {
        let [x, y] = sides.map(|it| if it[0].is_signed { 's' } else { 'u' });
        let [a, b] = sides.map(|bytes| pack(module, &builder, bytes));
        let text = format!("dp4a.{x}32.{y}32 $0, $1, $2, $3;");
        builder.assembly(&text, "=r,r,r,r", Some(total), &[a, b, total])
    };
    sum.replace_uses_with(fours.into_iter().fold(start.unwrap_or(module.word(0)), add));
}

fn factors(module: &Module, product: Value) -> Option<[Byte; 2]> {
    let [a, b] = operands_of(product, Binary::Mul).filter(|_| product.users().len() == 1)?;
    // A vector of three bytes takes the room of four, and cannot be read as an integer of that size.
    Some([byte(a)?, byte(b)?]).filter(|both| both.iter().all(|it| module.is_number(it.of)))
}

pub fn is_byte_of_word(factor: Value) -> bool {
    byte(factor).is_some()
}

/// The byte that a 32-bit factor is the extension of.
fn byte(factor: Value) -> Option<Byte> {
    let constant = |it: Value, operation| {
        let [a, b] = operands_of(it, operation)?;
        Some((a, b.constant()?))
    };
    // An integer, and the lowest bit of the byte in it.
    let shifted = |it| constant(it, Binary::LShr).unwrap_or((it, 0));
    let ((of, bit), is_signed) = match factor.origin()? {
        _ if matches!(factor.opcode(), Opcode::Extend) && factor.operand(0).bits() == Some(8) => {
            let narrow = factor.operand(0);
            let place = match narrow.opcode() {
                Opcode::Truncate => shifted(narrow.operand(0)),
                _ => narrow.place_in_vector().map(|(of, lane)| (of, 8 * lane))?,
            };
            (place, matches!(factor.origin()?, Integer::SignExtended))
        }
        _ if let Some((word, 0xff)) = constant(factor, Binary::And) => (shifted(word), false),
        _ if let Some((word, 24)) = constant(factor, Binary::LShr) => ((word, 24), false),
        _ if let Some((word, 24)) = constant(factor, Binary::AShr) => {
            let (word, up) = constant(word, Binary::Shl).unwrap_or((word, 0));
            let (word, down) = shifted(word);
            ((word, down.checked_add(24u64.checked_sub(up)?)?), true)
        }
        _ => return None,
    };
    let is_within = of.is_vector() || of.bits().is_some_and(|bits| bit + 8 <= bits.into());
    (bit % 8 == 0 && is_within).then_some(Byte {
        of,
        index: bit / 8,
        is_signed,
    })
}

/// Whether at most one instruction puts the bytes in one register.
fn is_cheap_to_pack(bytes: &[Byte; 4]) -> bool {
    let [first, .., last] = *bytes;
    let is_near = |it: &Byte| [first.word(), last.word()].contains(&it.word());
    (bytes.iter()).all(|it| it.is_signed == first.is_signed && is_near(it))
}

fn pack(module: &Module, builder: &Builder, bytes: [Byte; 4]) -> Value {
    let word = |byte: Byte| {
        let bits = 8 * module.size_of_value(byte.of) as u32;
        let whole = match byte.of.is_vector() {
            true => builder.reinterpret(byte.of, module.integer(bits, 0)),
            false => byte.of,
        };
        let start = whole.with_value(32 * (byte.index / 4));
        builder.resize(builder.binary(Binary::LShr, whole, start), 32, false)
    };
    // `prmt` numbers the bytes of its two operands from 0 to 7.
    let number = |it: &Byte| it.index % 4 + if it.word() == bytes[0].word() { 0 } else { 4 };
    match bytes.iter().rev().fold(0, |all, it| all << 4 | number(it)) {
        0x3210 => word(bytes[0]),
        selector => {
            let (text, words) = (
                format!("prmt.b32 $0, $1, $2, {selector};"),
                [bytes[0], bytes[3]].map(word),
            );
            builder.assembly(&text, "=r,r,r", Some(words[0]), &words)
        }
    }
}
