//! Where the arguments and results of a call are, on the side of the caller and of the callee.

use super::body::Builder;
use super::globals::Place;
use super::shape::Shape;
use super::{Decoder, Result, convention};
use crate::lanes::Slot;
use warpsmith_ptx::{self as ptx, Constant, Formal, Operand, Space, Type};

/// Where a scalar, an array or an element of a vector is.
#[derive(Clone, Copy)]
pub enum Passed {
    Register {
        slot: Slot,
        size: usize,
    },
    /// In the stack frame.
    Stack {
        offset: usize,
        size: usize,
    },
    /// A result that goes to `_`.
    Discarded {
        size: usize,
    },
}

impl Passed {
    fn register(slot: Slot, ty: Type) -> Self {
        let size = Shape::Scalar(ty).parcel_bytes().min(8);
        Self::Register { slot, size }
    }

    pub fn size(self) -> usize {
        let (Self::Register { size, .. } | Self::Stack { size, .. } | Self::Discarded { size }) =
            self;
        size
    }
}

/// All the arguments, or all the results, on one side of a call.
#[derive(Default)]
pub struct Values {
    pub parts: Vec<Passed>,
    /// The size of each value, which may have several parts.
    sizes: Vec<usize>,
}

impl Values {
    /// Whether an indirect call with these values matches a function that declares `other`.
    pub fn agree(&self, other: &Self) -> bool {
        self.sizes == other.sizes
    }
}

impl Builder<'_> {
    /// The callee's side.
    pub(super) fn formals(&mut self, formals: &[Formal]) -> Values {
        let mut values = Values::default();
        for &formal in formals {
            let size = Shape::of_formal(self.tree, formal).size();
            values.sizes.push(size);
            for index in formal.registers() {
                let ty = self.tree.registers[index].ty;
                let slot = self.frame.register(index, ty.size(), false);
                values.parts.push(Passed::register(slot, ty));
            }
            if let Formal::Variable(index) = formal
                && let Place::Stack(_, offset) = self.symbols[index].place
            {
                values.parts.push(Passed::Stack { offset, size });
            }
        }
        values
    }
}

impl Decoder<'_, '_> {
    /// The caller's side of the parameters of `callee`.
    pub fn arguments(&mut self, operands: &[Operand], callee: &ptx::Function) -> Result<Values> {
        if operands.contains(&Operand::Sink) {
            return Err("`_` is no argument".into());
        }
        self.actuals("argument", operands, callee, &callee.parameters)
    }

    /// The caller's side of the results of `callee`.
    pub fn results(&mut self, operands: &[Operand], callee: &ptx::Function) -> Result<Values> {
        if operands.iter().any(|o| matches!(o, Operand::Constant(_))) {
            return Err("a result cannot go to a constant".into());
        }
        self.actuals("result", operands, callee, &callee.results)
    }

    fn actuals(
        &mut self,
        role: &str,
        operands: &[Operand],
        callee: &ptx::Function,
        formals: &[Formal],
    ) -> Result<Values> {
        if operands.len() != formals.len() {
            let (given, declared) = (operands.len(), formals.len());
            return Err(format!(
                "the number of {role}s is {given}, but the function has {declared}"
            ));
        }
        let mut values = Values::default();
        for (index, (operand, &formal)) in operands.iter().zip(formals).enumerate() {
            let shape = Shape::of_formal(callee, formal);
            let in_memory = matches!(formal, Formal::Variable(_));
            let parts = shape
                .check(in_memory)
                .and_then(|()| self.actual(operand, shape))
                .map_err(|reason| format!("{role} {}: {reason}", index + 1))?;
            if matches!(shape, Shape::Scalar(ty) if !convention::can_pass(ty)) {
                self.builder.function.unconventional_call = Some(self.line);
            }
            values.parts.extend(parts);
            values.sizes.push(shape.size());
        }
        Ok(values)
    }

    fn actual(&mut self, operand: &Operand, formal: Shape) -> Result<Vec<Passed>> {
        let check = |given: Shape, in_memory| match given.suits(formal, in_memory) {
            true => Ok(()),
            false => Err(format!("{given} cannot stand for {formal}")),
        };
        match (operand, formal) {
            (Operand::Variable(index), _) => {
                let Place::Stack(Space::Param, offset) = self.builder.symbols[*index].place else {
                    return Err("only a `.param` variable can be passed".into());
                };
                let given = Shape::of_variable(&self.builder.tree.variables[*index]);
                given.check(true)?;
                check(given, true)?;
                let size = given.size();
                Ok(vec![Passed::Stack { offset, size }])
            }
            (Operand::Register(index), _) => {
                let ty = self.builder.tree.registers[*index].ty;
                check(Shape::Scalar(ty), false)?;
                Ok(vec![Passed::register(self.source(operand, ty)?, ty)])
            }
            (Operand::Vector(elements), _) => {
                let ty = self
                    .register_type(&elements[0])
                    .expect("a call takes no braces");
                check(Shape::Vector(ty, elements.len()), false)?;
                let element = |element| Ok(Passed::register(self.source(element, ty)?, ty));
                elements.iter().map(element).collect()
            }
            // `ptxas` would pass the bits of a single as a double, without converting them.
            (Operand::Constant(constant), Shape::Scalar(ty))
                if ty != Type::Pred
                    && (ty.size() == 4 || !matches!(constant, Constant::Single(_))) =>
            {
                Ok(vec![Passed::register(self.source(operand, ty)?, ty)])
            }
            (Operand::Sink, _) => Ok(vec![Passed::Discarded {
                size: formal.parcel_bytes(),
            }]),
            _ => Err(self.misplaced(operand, &formal.to_string())),
        }
    }
}
