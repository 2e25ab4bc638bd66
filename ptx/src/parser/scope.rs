//! The names that a function declares, in nested `{ }` scopes.

use crate::{ErrorKind, Instruction, Operand, Register, Type, Variable};
use std::collections::HashMap;

#[derive(Default)]
struct Scope {
    names: HashMap<String, Operand>,
    /// Register ranges such as `%r<9>`, by their prefix. Each register is created on first use, so a huge count
    /// costs nothing.
    ranges: HashMap<String, (u32, Type, usize)>,
    /// A label may be used before it is defined, so labels are resolved when the scope closes.
    labels: HashMap<String, Operand>,
    first_instruction: usize,
}

#[derive(Default)]
pub(super) struct Scopes {
    open: Vec<Scope>,
    pub registers: Vec<Register>,
    pub variables: Vec<Variable>,
}

fn insert<T>(map: &mut HashMap<String, T>, name: &str, value: T) -> Result<(), ErrorKind> {
    match map.insert(name.into(), value) {
        Some(_) => Err(ErrorKind::Duplicate(name.into())),
        None => Ok(()),
    }
}

fn resolve(operand: &mut Operand, labels: &HashMap<String, Operand>, follow_lists: bool) {
    match operand {
        Operand::Name(name) => match labels.get(name) {
            Some(Operand::List(_)) if !follow_lists => {}
            Some(target) => {
                *operand = target.clone();
                resolve(operand, labels, false);
            }
            None => {}
        },
        Operand::List(parts) => parts
            .iter_mut()
            .for_each(|part| resolve(part, labels, false)),
        _ => {}
    }
}

impl Scopes {
    pub fn open(&mut self, first_instruction: usize) {
        self.open.push(Scope {
            first_instruction,
            ..Scope::default()
        });
    }

    pub fn close(&mut self, instructions: &mut [Instruction]) {
        let scope = self.open.pop().expect("a scope is open");
        if !scope.labels.is_empty() {
            let inside = &mut instructions[scope.first_instruction..];
            for operand in inside.iter_mut().flat_map(|i| &mut i.operands) {
                resolve(operand, &scope.labels, true);
            }
        }
    }

    fn innermost(&mut self) -> &mut Scope {
        self.open.last_mut().expect("a scope is open")
    }

    fn new_register(&mut self, name: &str, ty: Type, width: usize) -> Operand {
        let mut scalar = |name| {
            self.registers.push(Register { name, ty });
            Operand::Register(self.registers.len() - 1)
        };
        if width == 1 {
            return scalar(name.into());
        }
        Operand::Vector(
            "xyzw"[..width]
                .chars()
                .map(|c| scalar(format!("{name}.{c}")))
                .collect(),
        )
    }

    pub fn declare_register(
        &mut self,
        name: &str,
        ty: Type,
        width: usize,
    ) -> Result<(), ErrorKind> {
        let register = self.new_register(name, ty, width);
        if name == "_" {
            return Ok(());
        }
        insert(&mut self.innermost().names, name, register)
    }

    pub fn declare_range(
        &mut self,
        prefix: &str,
        count: u32,
        ty: Type,
        width: usize,
    ) -> Result<(), ErrorKind> {
        insert(&mut self.innermost().ranges, prefix, (count, ty, width))
    }

    pub fn declare_variable(&mut self, variable: Variable) -> Result<(), ErrorKind> {
        let operand = Operand::Variable(self.variables.len());
        // `_` names the parameters of prototypes, any number of times.
        if variable.name != "_" {
            insert(&mut self.innermost().names, &variable.name, operand)?;
        }
        self.variables.push(variable);
        Ok(())
    }

    pub fn declare_label(&mut self, name: &str, target: Operand) -> Result<(), ErrorKind> {
        insert(&mut self.innermost().labels, name, target)
    }

    /// What a name stands for; it may be part of a register, as in `v.x` or `r.b0`.
    pub fn lookup(&mut self, name: &str) -> Operand {
        let found = match name.split_once('.') {
            None => self.declared(name),
            Some((vector, element)) => self.declared(vector).and_then(|vector| {
                if let Some(digits) = element.strip_prefix(['b', 'h'])
                    && (1..=4).contains(&digits.len())
                    && digits.bytes().all(|digit| digit.is_ascii_digit())
                {
                    return Some(Operand::Selected(Box::new(vector), element.into()));
                }
                let names = [["x", "r"], ["y", "g"], ["z", "b"], ["w", "a"]];
                vector
                    .parts()
                    .get(names.iter().position(|n| n.contains(&element))?)
                    .cloned()
            }),
        };
        found.unwrap_or_else(|| Operand::Name(name.into()))
    }

    fn declared(&mut self, name: &str) -> Option<Operand> {
        for depth in (0..self.open.len()).rev() {
            let scope = &self.open[depth];
            if let Some(operand) = scope.names.get(name) {
                return Some(operand.clone());
            }
            let prefix = name.trim_end_matches(|c: char| c.is_ascii_digit());
            if let Some(&(count, ty, width)) = scope.ranges.get(prefix)
                && let Ok(index) = name[prefix.len()..].parse::<u32>()
                && index < count
            {
                let register = self.new_register(name, ty, width);
                self.open[depth].names.insert(name.into(), register.clone());
                return Some(register);
            }
        }
        None
    }
}
