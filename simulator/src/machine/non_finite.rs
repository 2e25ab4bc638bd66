//! Decides whether an instruction creates a NaN or an infinity, or only propagates one.
//!
//! An instruction makes an infinity if all its operands are finite, and a NaN if none is a NaN. So a
//! constant, a parameter or a value from memory is never to blame.
//!
//! A math function is judged by its final result. Its own constants count as finite inputs, because `ln(0)` creates
//! its infinity by selecting a constant. A non-finite value that it creates is marked tentatively, and loses the
//! mark if the function turns it back into a finite value. The function is not blamed if its argument was already
//! as non-finite as the result; `Cause::Given` tracks that.

use super::marks::{Cause, Mark, Standing};
use crate::Finding;
use crate::instructions::{format_of, is_packed};
use crate::lanes::{Mask, Row, mask_where};
use crate::program::{Flow, Passage, Program, Role, Use};
use warpsmith_ptx::{self as ptx, Type};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Finite,
    Infinite,
    Nan,
}

impl Class {
    pub fn of(value: f64) -> Self {
        match value {
            _ if value.is_nan() => Self::Nan,
            _ if value.is_infinite() => Self::Infinite,
            _ => Self::Finite,
        }
    }
}

pub fn is_float(ty: Type) -> bool {
    ty.class() == ptx::Class::Float
}

/// The type of a result that is declared as `ty`. A math function moves its floats as untyped bits.
pub fn moved_type(flow: &Flow, ty: Type) -> Type {
    match (flow.in_math && flow.passage == Passage::Move, ty) {
        (true, Type::B32) => Type::F32,
        (true, Type::B64) => Type::F64,
        _ => ty,
    }
}

/// The float in a register, or the less finite of a pair. Untyped bits are read as a float of their
/// size, since that is how a math function sets a sign or an exponent.
fn number(ty: Type, cell: u64) -> f64 {
    match ty {
        Type::F32 | Type::Tf32 | Type::B32 => f32::from_bits(cell as u32).into(),
        Type::F64 | Type::B64 => f64::from_bits(cell),
        _ if is_float(ty) => {
            let format = format_of(ty);
            let element = |i| cell >> (i * format.bits()) & (format.sign() | format.nan());
            let elements = (0..=u32::from(is_packed(ty))).map(|i| format.to_f64(element(i)));
            elements.max_by_key(|&it| Class::of(it)).unwrap_or(0.0)
        }
        _ => 0.0,
    }
}

/// The lanes in which a register of a float type is not finite.
pub fn lanes(ty: Type, cells: &Row<u64>) -> Mask {
    match is_float(ty) {
        true => mask_where(|lane| !number(ty, cells[lane]).is_finite()),
        false => 0,
    }
}

/// The type and the value of the least finite of an instruction's results.
pub fn least_finite(results: impl Iterator<Item = (Type, u64)>) -> (Type, f64) {
    let numbers = results.map(|(ty, cell)| (ty, number(ty, cell)));
    let least = numbers.max_by_key(|&(_, value)| Class::of(value));
    least.unwrap_or((Type::Pred, 0.0))
}

/// What a report says of the instruction that made a value.
#[derive(Clone, Copy)]
pub struct Making {
    /// The instruction's first operation.
    start: u32,
    value: f64,
    /// Its first `count` float operands. `count` is 0 if it has more than three.
    operands: [f64; 3],
    count: u8,
}

impl Making {
    /// Describes the `wgmma` whose operation is at `start`.
    pub fn of_product(start: u32, value: f64) -> Self {
        Self {
            start,
            value,
            operands: [0.0; 3],
            count: 0,
        }
    }

    pub fn finding(self, program: &Program) -> Finding {
        let flow = program.flow_at(self.start).filter(|flow| !flow.in_math);
        Finding::NotFinite {
            value: self.value,
            opcode: flow.map(|flow| flow.opcode),
            operands: flow.map_or(Vec::new(), |_| self.operands[..self.count.into()].to_vec()),
        }
    }
}

/// A source that the result of one lane depends on.
pub struct Input {
    pub operand: Use,
    pub value: u64,
    pub mark: Option<Mark>,
}

/// One instruction in one lane.
pub struct Step<'a> {
    pub program: &'a Program,
    pub flow: &'a Flow,
    pub inputs: &'a [Input],
    pub result: (Type, f64),
    /// The `pc` and `number` for any new mark.
    pub pc: u32,
    pub number: u64,
}

impl Step<'_> {
    /// Whether this is still the math function that made the mark, as far as lines can tell.
    fn is_within(&self, mark: &Mark) -> bool {
        let location = |pc: u32| self.program.notes[pc as usize].location;
        self.flow.in_math && location(self.pc) == location(mark.pc)
    }

    /// The earliest mark that passes from a source to the result.
    pub fn inherited(&self) -> Option<Mark> {
        let only_moves = matches!(self.flow.passage, Passage::Move | Passage::Select);
        let is_finite = self.result.1.is_finite();
        let passed = |mark: Mark| {
            let standing = match mark.standing {
                _ if matches!(mark.cause, Cause::Given(_)) => return None,
                Standing::Firm => Standing::Firm,
                standing if only_moves => (!is_finite).then_some(standing)?,
                _ if self.is_within(&mark) => (!is_finite).then_some(Standing::Tentative)?,
                Standing::Tentative => Standing::Firm,
                Standing::Unclaimed => return None,
            };
            Some(Mark { standing, ..mark })
        };
        let marks = self.inputs.iter().filter_map(|input| passed(input.mark?));
        marks.min_by_key(|mark| mark.number)
    }

    /// The class that a source already had when this instruction, or its enclosing math function, received it.
    fn given(&self, input: &Input) -> Class {
        let Use { ty, role, .. } = input.operand;
        let own = match is_float(ty) && !(self.flow.in_math && role == Role::Constant) {
            true => Class::of(number(ty, input.value)),
            false => Class::Finite,
        };
        match input.mark.map(|mark| (mark.cause, self.is_within(&mark))) {
            Some((Cause::Given(class), true)) => own.max(class),
            Some((Cause::Made(_), true)) => Class::Finite,
            _ => own,
        }
    }

    /// The new mark, if any, for a result that inherits none from its sources.
    pub fn made(&self) -> Option<Mark> {
        let ((ty, value), in_math) = (self.result, self.flow.in_math);
        let given = self.inputs.iter().map(|input| self.given(input)).max();
        let given = given.unwrap_or(Class::Finite);
        let can_make = match self.flow.passage {
            Passage::Compute | Passage::Matrix => true,
            Passage::Select => in_math && self.inputs[0].operand.role == Role::Constant,
            Passage::Move => {
                let is_constant = |it: &Input| it.operand.role == Role::Constant;
                in_math && value.is_infinite() && self.inputs.iter().all(is_constant)
            }
            _ => false,
        };
        let cause = if can_make && is_float(moved_type(self.flow, ty)) && Class::of(value) > given {
            let floats = self.inputs.iter().filter(|it| is_float(it.operand.ty));
            let floats = Vec::from_iter(floats.map(|it| number(it.operand.ty, it.value)));
            let mut operands = [0.0; 3];
            let count = if floats.len() <= 3 { floats.len() } else { 0 };
            operands[..count].copy_from_slice(&floats[..count]);
            Cause::Made(Making {
                start: self.flow.ops.start,
                value,
                operands,
                count: count as u8,
            })
        } else if in_math && given != Class::Finite {
            Cause::Given(given)
        } else {
            return None;
        };
        Some(Mark {
            cause,
            pc: self.pc,
            number: self.number,
            standing: match self.flow.passage {
                _ if !in_math => Standing::Firm,
                Passage::Move => Standing::Unclaimed,
                _ => Standing::Tentative,
            },
        })
    }
}
