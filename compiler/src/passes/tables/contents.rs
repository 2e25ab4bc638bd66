//! Finds the bytes of a local variable that only ever hold a copy of a parameter's bytes.

use crate::llvm::{Bytes, Module, Opcode, Value};

/// How many instructions may lie between a parameter and its store. LLVM joins bytes into a word one at a time.
const MOST_DEPTH: u32 = 40;

/// A range of a variable that is a copy from a parameter.
#[derive(Clone, Copy)]
pub struct Table {
    /// The parameter's number.
    pub parameter: usize,
    /// What must be added to an offset in the variable to give that in the parameter.
    pub shift: i64,
    pub start: usize,
    pub end: usize,
}

/// A store, `memcpy` or `memset` at a constant offset in a variable.
pub struct Write {
    pub instruction: Value,
    pub offset: usize,
    pub bytes: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Byte {
    Undefined,
    Zero,
    /// A parameter's number, and an offset in it.
    Parameter(usize, usize),
    Unknown,
}

/// The tables in a variable of `size` bytes, to which these are all the writes.
pub fn tables(module: &Module, size: usize, writes: &[Write]) -> Vec<Table> {
    let mut held = vec![Byte::Undefined; size];
    for write in writes {
        let stored = match write.instruction.opcode() {
            Opcode::Store => {
                let parameters = write.instruction.function().parameters();
                let (tracer, value) = (Tracer { module, parameters }, write.instruction.operand(0));
                (0..write.bytes)
                    .map(|at| tracer.byte(value, at, MOST_DEPTH))
                    .collect()
            }
            _ => vec![Byte::Unknown; write.bytes],
        };
        for (old, new) in held[write.offset..].iter_mut().zip(stored) {
            *old = match (*old, new) {
                (byte, Byte::Undefined) | (Byte::Undefined, byte) => byte,
                (old, new) if old == new => old,
                _ => Byte::Unknown,
            };
        }
    }
    let (mut tables, mut is_open) = (Vec::<Table>::new(), false);
    for (at, byte) in held.into_iter().enumerate() {
        match byte {
            // Padding may lie within a table.
            Byte::Undefined => {}
            Byte::Zero | Byte::Unknown => is_open = false,
            Byte::Parameter(parameter, offset) => {
                let (shift, start, end) = (offset as i64 - at as i64, at, at + 1);
                match tables.last_mut() {
                    Some(last) if is_open && (last.parameter, last.shift) == (parameter, shift) => {
                        last.end = end
                    }
                    _ => tables.push(Table {
                        parameter,
                        shift,
                        start,
                        end,
                    }),
                }
                is_open = true;
            }
        }
    }
    tables
}

struct Tracer<'a> {
    module: &'a Module<'a>,
    parameters: Vec<Value>,
}

impl Tracer<'_> {
    /// A byte beyond the end of `value` is zero.
    fn byte(&self, value: Value, at: usize, depth: u32) -> Byte {
        let operand = |i, at| self.byte(value.operand(i), at, depth - 1);
        if at >= self.module.stored_bytes(value) {
            return Byte::Zero;
        } else if value.is_undefined() {
            return Byte::Undefined;
        } else if let Some(number) = self.parameters.iter().position(|&known| known == value) {
            return match value.is_aggregate() {
                true => Byte::Parameter(number, at),
                false => Byte::Unknown,
            };
        }
        match self.module.bytes_of(value).filter(|_| depth > 0) {
            None => Byte::Unknown,
            Some(Bytes::From(start)) => operand(0, at + start),
            Some(Bytes::After(zeros)) => at
                .checked_sub(zeros)
                .map_or(Byte::Zero, |at| operand(0, at)),
            Some(Bytes::Masked(mask)) => match mask.to_le_bytes()[at] {
                0 => Byte::Zero,
                u8::MAX => operand(0, at),
                _ => Byte::Unknown,
            },
            Some(Bytes::Or) => match operand(0, at) {
                Byte::Zero => operand(1, at),
                byte @ Byte::Parameter(..) if operand(1, at) == Byte::Zero => byte,
                _ => Byte::Unknown,
            },
            Some(Bytes::Inserted(start)) => match at.checked_sub(start) {
                Some(within) if within < self.module.stored_bytes(value.operand(1)) => {
                    operand(1, within)
                }
                _ => operand(0, at),
            },
        }
    }
}
