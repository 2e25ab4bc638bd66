//! Writes a condition of a kernel as the steps by which the launcher works it out, in postfix order.
//!
//! The steps are those of `runtime/src/host/launch/conditions.rs`, which computes with ranges of whole
//! numbers. An index stands for all its values at once.

use super::ranges::Range;
use crate::generator::stock::llvm::{Integer, Value};

/// Each launch runs the steps, so a longer condition is left in the kernel.
const MOST_STEPS: usize = 96;

pub struct Formula<'a> {
    kernel: Value,
    ranges: &'a [Range],
    steps: Vec<String>,
    /// The indices so far. A range forgets that two uses are the same number, so each may come only once.
    indices: Vec<Value>,
}

impl<'a> Formula<'a> {
    /// The steps that give 1 if `condition` is `wanted` in every thread, unless the launcher cannot tell.
    pub fn condition(
        kernel: Value,
        ranges: &'a [Range],
        condition: Value,
        wanted: bool,
    ) -> Option<String> {
        let mut formula = Self {
            kernel,
            ranges,
            steps: Vec::new(),
            indices: Vec::new(),
        };
        formula.unsigned(condition)?;
        if !wanted {
            formula.push("Number(0), Equal")?;
        }
        Some(formula.steps.join(", "))
    }

    /// The step that gives `value`, if that is a parameter or an element of one.
    fn of_parameter(kernel: Value, value: Value) -> Option<String> {
        let (parameter, element) = match value.origin() {
            Some(Integer::Element(array, i)) => (array, i),
            _ => (value, 0),
        };
        let index = kernel
            .parameters()
            .iter()
            .position(|&known| known == parameter)?;
        let bytes = value
            .integer_bits()
            .filter(|bits| [8, 16, 32, 64].contains(bits))?
            / 8;
        Some(format!("Parameter({index}, {}, {bytes})", element * bytes))
    }

    fn push(&mut self, step: impl Into<String>) -> Option<()> {
        self.steps.push(step.into());
        (self.steps.len() <= MOST_STEPS).then_some(())
    }

    /// The very value, from 0 to its type's greatest.
    fn unsigned(&mut self, value: Value) -> Option<()> {
        if let Some(number) = value.constant() {
            return self.push(format!("Number({number})"));
        }
        let may_wrap = self.congruent(value)?;
        match may_wrap {
            true => self.push(format!("Wrap({})", value.integer_bits()?)),
            false => Some(()),
        }
    }

    /// A number with the same low bits as the value. Says whether it may have others too.
    fn congruent(&mut self, value: Value) -> Option<bool> {
        let bits = value.integer_bits().filter(|&bits| bits <= 64)?;
        let is_of = |range: &&Range| {
            let index = range.index;
            let is_widened = matches!(index.origin(), Some(Integer::Resized))
                && index.operand(0).integer_bits() <= index.integer_bits();
            !value.is_constant() && (index == value || is_widened && index.operand(0) == value)
        };
        if let Some(range) = self.ranges.iter().find(is_of) {
            self.first_use(range.index)?;
            let indices = self.indices.len();
            self.binary([range.start, range.end], "Range")?;
            // Its ends must be the same for every thread.
            return (self.indices.len() == indices).then_some(false);
        }
        if let Some(step) = Self::of_parameter(self.kernel, value) {
            return self.push(step).map(|()| false);
        }
        let operand = |i| value.operand(i);
        match value.origin()? {
            Integer::Constant(number) => {
                // LLVM subtracts by adding a negative number.
                let signed = (number << (64 - bits)).cast_signed() >> (64 - bits);
                self.push(format!("Number({signed})"))?;
                return Some(signed < 0);
            }
            Integer::Element(..) => return None,
            Integer::Resized => {
                self.unsigned(operand(0))?;
                return Some(operand(0).integer_bits()? > bits);
            }
            Integer::Call(name) => self.call(&name, value)?,
            // This is how LLVM writes `&&` and `||`.
            Integer::Choice => match [1, 2].map(|i| operand(i).constant().filter(|_| bits == 1)) {
                [_, Some(0)] => self.binary([operand(0), operand(1)], "Min")?,
                [Some(1), _] => self.binary([operand(0), operand(2)], "Max")?,
                _ => return None,
            },
            Integer::Binary(name @ ("add" | "sub" | "mul")) => {
                self.congruent(operand(0))?;
                self.congruent(operand(1))?;
                let step = match name {
                    "add" => "Add",
                    "sub" => "Subtract",
                    _ => "Multiply",
                };
                return self.push(step).map(|()| true);
            }
            Integer::Binary(name @ ("shl" | "lshr")) => {
                let count = operand(1).constant().filter(|&count| count < bits.into())?;
                let step = if name == "shl" { "Multiply" } else { "Divide" };
                self.unsigned(operand(0))?;
                self.push(format!("Number({}), {step}", 1u64 << count))?;
                return Some(name == "shl");
            }
            Integer::Binary(name) => {
                let (step, order) = match name {
                    "and" if bits == 1 => ("Min", [0, 1]),
                    "or" if bits == 1 => ("Max", [0, 1]),
                    "and" => ("And", [0, 1]),
                    "udiv" => ("Divide", [0, 1]),
                    "urem" => ("Remainder", [0, 1]),
                    "eq" => ("Equal", [0, 1]),
                    "ne" => ("Equal, Number(0), Equal", [0, 1]),
                    "ult" => ("Less", [0, 1]),
                    "ugt" => ("Less", [1, 0]),
                    "ule" => ("Number(1), Add, Less", [0, 1]),
                    "uge" => ("Number(1), Add, Less", [1, 0]),
                    _ => ("Or", [0, 1]),
                };
                let indices = self.indices.len();
                self.binary(order.map(operand), step)?;
                // A range would overstate it.
                if step == "Or" && self.indices.len() > indices {
                    return None;
                }
            }
        }
        Some(false)
    }

    fn binary(&mut self, [a, b]: [Value; 2], step: &str) -> Option<()> {
        let before = self.indices.len();
        self.unsigned(a)?;
        // Each side of an `&&` is a question of its own.
        if a.integer_bits() == Some(1) {
            self.indices.truncate(before);
        }
        self.unsigned(b)?;
        self.push(step)
    }

    fn call(&mut self, name: &str, call: Value) -> Option<()> {
        if let Some(register) = name.strip_prefix("llvm.nvvm.read.ptx.sreg.") {
            let (register, axis) = register.split_once('.')?;
            let axis = ["x", "y", "z"].iter().position(|known| *known == axis)?;
            return match register {
                "ntid" => self.push(format!("Block({axis})")),
                "nctaid" => self.push(format!("Grid({axis})")),
                "tid" | "ctaid" => {
                    self.first_use(call.callee()?)?;
                    let extent = if register == "tid" { "Block" } else { "Grid" };
                    self.push(format!("Number(0), {extent}({axis}), Range"))
                }
                _ => None,
            };
        }
        let step = match name.rsplit_once('.')?.0 {
            "llvm.umin" => "Min",
            "llvm.umax" => "Max",
            "llvm.usub.sat" => "Subtract, Number(0), Max",
            _ => return None,
        };
        self.binary([0, 1].map(|i| call.operand(i)), step)
    }

    fn first_use(&mut self, index: Value) -> Option<()> {
        (!self.indices.contains(&index)).then(|| self.indices.push(index))
    }
}
