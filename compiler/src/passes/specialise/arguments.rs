//! Has the launcher compute, once, the numbers that every thread would otherwise compute for itself.
//!
//! Each such number becomes an extra parameter of the entry, and a GPU instruction can take a parameter as an operand
//! at no cost. Until the entry is finished, a call of a placeholder function stands for each one.

use std::collections::HashSet;

use warpsmith_abi::condition;
use warpsmith_abi::entry::MOST_ARGUMENTS;

use super::launcher::{Quantities, export};
use crate::llvm::{Builder, Integer, Module, Value};
use crate::passes::ranges::{Atoms, Definition, KNOWN, Polynomial, Ranges, field};

const PLACEHOLDER: &str = "warpsmith_argument";

#[derive(Clone)]
pub struct Arguments {
    all: Vec<condition::Polynomial>,
    most: usize,
}

/// What a transformation needs in order to ask the launcher for an extra argument.
pub struct Launcher<'a> {
    pub quantities: &'a mut Quantities,
    pub arguments: &'a mut Arguments,
}

impl Launcher<'_> {
    /// An argument that holds the low 32 bits of a polynomial from `ranges`.
    pub fn argument(
        &mut self,
        ranges: &Ranges,
        builder: &Builder,
        polynomial: &Polynomial,
    ) -> Option<Value> {
        self.arguments.get(
            ranges.module,
            builder,
            &self.quantities.of(ranges, polynomial)?,
        )
    }
}

impl Arguments {
    /// `room` is how many more bytes of parameters the kernel may have.
    pub fn new(room: usize) -> Self {
        Self {
            all: Vec::new(),
            most: MOST_ARGUMENTS.min(room / size_of::<u32>()),
        }
    }

    /// An argument that holds the low 32 bits of a polynomial in [`Quantities`], if there is room for another.
    pub fn get(
        &mut self,
        module: &Module,
        builder: &Builder,
        polynomial: &Polynomial,
    ) -> Option<Value> {
        let polynomial = export(&polynomial.clone().modulo(32))?;
        let index = self
            .all
            .iter()
            .position(|known| *known == polynomial)
            .unwrap_or(self.all.len());
        if index == self.all.len() {
            (index < self.most).then(|| self.all.push(polynomial))?;
        }
        Some(builder.call(
            module.pure_function(PLACEHOLDER, 1),
            &[module.word(index as u32)],
        ))
    }

    /// Replaces the arithmetic that is the same in all threads.
    pub fn replace_uniform(&mut self, ranges: &mut Ranges, quantities: &mut Quantities) {
        let is_free = |value: Value| {
            !value.is_instruction()
                || field(value).is_some()
                || value.callee().is_some() && value.arguments().is_empty()
        };
        let (mut uniform, mut found) = (HashSet::new(), Vec::new());
        for value in ranges.flow.instructions().collect::<Vec<_>>() {
            let operands = if value.callee().is_some() {
                value.arguments()
            } else {
                value.operands()
            };
            let is_known = |operand: &Value| {
                !operand.is_instruction() || field(*operand).is_some() || uniform.contains(operand)
            };
            if value.origin().is_some() && operands.iter().all(is_known) {
                let form = ranges.form(value);
                if ranges.atoms.rank(&form.polynomial) == KNOWN {
                    let is_cast = matches!(
                        value.origin(),
                        Some(Integer::Resized | Integer::SignExtended)
                    );
                    let is_exact = form.needs.iter().next().is_none()
                        && is_safe(&ranges.atoms, &form.polynomial);
                    uniform.insert(value);
                    found.extend(
                        (value.bits() == Some(32) && is_exact && !is_free(value) && !is_cast)
                            .then_some((value, form)),
                    );
                }
            }
        }
        let candidates: HashSet<_> = found.iter().map(|(value, _)| *value).collect();
        let is_wanted =
            |user: &Value| !candidates.contains(user) && ranges.flow.place(user.block()).is_some();
        found.retain(|(value, _)| value.users().iter().any(is_wanted));
        for (value, form) in found {
            let argument = quantities.of(ranges, &form.polynomial);
            if let Some(argument) =
                argument.and_then(|it| self.get(ranges.module, &ranges.module.before(value), &it))
            {
                value.replace_uses_with(argument);
            }
        }
    }

    /// Adds a parameter for each argument that the kernel still uses, and returns their polynomials.
    pub fn finish(self, module: &Module, kernel: Value) -> Vec<condition::Polynomial> {
        let calls = kernel.calls_in(PLACEHOLDER);
        let index = |call: &Value| {
            call.operand(0)
                .constant()
                .expect("calls of it are never merged") as usize
        };
        let used: Vec<_> = (0..self.all.len())
            .filter(|&i| calls.iter().any(|call| index(call) == i))
            .collect();
        let parameters = module.add_parameters(kernel, used.len());
        for call in &calls {
            call.replace_uses_with(parameters[used.partition_point(|&i| i < index(call))]);
            call.erase();
        }
        used.into_iter().map(|i| self.all[i].clone()).collect()
    }
}

/// Whether the launcher can evaluate each of the polynomial's atoms without overflow.
fn is_safe(atoms: &Atoms, polynomial: &Polynomial) -> bool {
    let is_small = |operand: &Polynomial| {
        atoms
            .interval(operand)
            .iter()
            .all(|end| end.abs() < 1 << 62)
            && is_safe(atoms, operand)
    };
    polynomial
        .atoms()
        .all(|atom| match &atoms[atom].definition {
            Definition::Binary(_, a, b) => {
                is_small(a) && is_small(b) && atoms[atom].interval[1] < 1 << 62
            }
            Definition::Wrapped { of, .. } => is_small(of),
            _ => true,
        })
}
