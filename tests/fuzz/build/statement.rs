//! Statements: assignments, branches, loops, and what is done to a whole array.

use crate::program::{Program, Variable};
use crate::types::Type;

impl Program {
    /// One statement, with blocks nested at most `depth` deep.
    pub fn statement(&mut self, depth: u32) -> String {
        let written = match self.rng.u8(..if depth == 0 { 11 } else { 17 }) {
            0..5 => self.assignment(),
            5 | 6 => self.neighbours(),
            7 => self.array_operation(),
            8 if self.loops > 0 => {
                let jump = self.pick(&["break", "continue"]);
                Some(format!("if {} {{ {jump}; }}", self.condition(1)))
            }
            11 | 12 => Some(self.branch(depth - 1)),
            13 => Some(self.switch(depth - 1)),
            14.. => Some(self.repetition(depth - 1)),
            _ => None,
        };
        written.unwrap_or_else(|| self.binding()) + "\n"
    }

    /// A block ends in an assignment, so that it has an effect.
    fn block(&mut self, depth: u32) -> String {
        self.scoped(|program| {
            let outer = program.assignment().unwrap_or_default();
            match program.rng.u8(..3) {
                0 => format!("{{\n{outer}\n}}"),
                1 => format!("{{\n{}{outer}\n}}", program.statement(depth)),
                _ => {
                    let first = program.statement(depth);
                    format!("{{\n{first}{}\n}}", program.assignment().unwrap_or(outer))
                }
            }
        })
    }

    fn binding(&mut self) -> String {
        let ty = self.any_type();
        let value = self.expression(&ty, 3);
        format!(
            "let mut {}: {ty} = {value};",
            self.declare(ty.clone(), true)
        )
    }

    fn variable(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let fitting: Vec<_> = self.scope.iter().filter(|v| fits(v)).cloned().collect();
        (!fitting.is_empty()).then(|| self.pick(&fitting))
    }

    /// The name, element type and length of an array.
    fn some_array(&mut self, mutable: bool) -> Option<(String, Type, usize)> {
        let fits = |v: &Variable| matches!(v.ty, Type::Array(..)) && (v.mutable || !mutable);
        let Variable { name, ty, .. } = self.variable(fits)?;
        let Type::Array(element, len) = ty else {
            return None;
        };
        Some((name, *element, len))
    }

    fn assignment(&mut self) -> Option<String> {
        let Variable {
            name: mut place,
            mut ty,
            ..
        } = self.variable(|v| v.mutable)?;
        while !self.one_in(12) {
            match ty {
                Type::Array(element, len) => {
                    place = format!("{place}[{}]", self.index(len, 1));
                    ty = *element;
                }
                Type::Record => {
                    let field = self.rng.usize(..self.fields.len());
                    place = format!("{place}.f{field}");
                    ty = self.fields[field].clone();
                }
                _ => break,
            }
        }
        let value = self.expression(&ty, 2);
        Some(match ty {
            Type::Integer(_) if self.rng.bool() => format!("{place} ^= {value};"),
            _ => format!("{place} = {value};"),
        })
    }

    /// Accesses whose addresses differ by little, which the backend computes from each other or merges.
    fn neighbours(&mut self) -> Option<String> {
        let stores = self.rng.bool();
        let (array, element, _) = self.some_array(stores)?;
        let digest = self.variable(|v| v.mutable && matches!(v.ty, Type::Integer(_)))?;
        let (integer, narrow) = (self.integer(), self.integer());
        let [base, stride] = [1, 0].map(|depth| self.expression(&Type::Integer(integer), depth));
        let base = match self.rng.u8(..3) {
            0 => base,
            1 => format!("({base} % 7)"),
            _ => format!("({base} & {})", self.pick(&[3, 6, 12, 127])),
        };
        let form = self.rng.u8(..8);
        let mut text = format!("{{ let (base, stride) = ({base}, {stride} % 4);\n");
        let first = self.rng.i8(-2..3);
        for step in first..first + self.rng.i8(2..5) {
            let step = integer.literal(step as u128);
            let index = match form {
                0 => format!("(base as usize).wrapping_add({step} as usize)"),
                1 => format!("(base ^ {step}) as usize"),
                2 => format!("base.wrapping_add({step}).wrapping_mul(stride) as usize"),
                3 => format!("base.wrapping_add({step}.wrapping_mul(stride)) as usize"),
                4 => format!("base.wrapping_add({step}) as {narrow} as usize"),
                5 => format!("(base.wrapping_add({step}) as {narrow} as usize).wrapping_add(128)"),
                6 => format!("{step}.wrapping_sub(base) as usize"),
                _ => format!("base.wrapping_add({step}) as usize"),
            };
            let Variable { name, ty, .. } = &digest;
            let access = match stores {
                true => format!("{array}[i] = {}", self.expression(&element, 0)),
                false => format!("{name} = {name}.rotate_left(3) ^ {array}[i].digest() as {ty}"),
            };
            text += &format!("let i = {index}; if i < {array}.len() {{ {access}; }}\n");
        }
        Some(text + "}")
    }

    fn array_operation(&mut self) -> Option<String> {
        let (array, element, len) = self.some_array(true)?;
        let (i, j) = (self.index(len, 1), self.index(len, 0));
        let (value, count) = (self.expression(&element, 1), self.rng.usize(1..len));
        let action = match self.rng.u8(..6) {
            0 => format!("{array}.swap(i, j)"),
            1 => format!("{array}[i..].fill(value)"),
            2 => format!("{array}.reverse()"),
            3 => format!("{array}.copy_within(i.max(j).., i.min(j))"),
            4 => format!("{array}.copy_within(..{len} - i, i)"),
            _ => format!("{array}.copy_within(..{count}, i.min({}))", len - count),
        };
        Some(format!(
            "{{ let (i, j, value) = ({i}, {j}, {value}); {action}; }}"
        ))
    }

    fn branch(&mut self, depth: u32) -> String {
        let (condition, then) = (self.condition(2), self.block(depth));
        match self.rng.bool() {
            true => format!("if {condition} {then}"),
            false => format!("if {condition} {then} else {}", self.block(0)),
        }
    }

    fn switch(&mut self, depth: u32) -> String {
        let integer = self.integer();
        let value = self.expression(&Type::Integer(integer), 1);
        let [a, b] = [(); 2].map(|()| integer.constant(&mut self.rng));
        let [first, second, rest] = [depth, 0, 0].map(|depth| self.block(depth));
        format!("match {value} {{\n0 | {a} => {first}\n2..=4 | {b} => {second}\n_ => {rest}\n}}")
    }

    fn repetition(&mut self, depth: u32) -> String {
        let integer = self.integer();
        let ty = Type::Integer(integer);
        let (value, most) = (self.expression(&ty, 1), self.rng.u8(2..10));
        let (range, ty) = match self.rng.u8(..7) {
            0 => (format!("0..{most}{integer}"), ty),
            1 => (format!("0..{value} % {most}"), ty),
            2 => (format!("({value} % {most}..={most}).rev()"), ty),
            3 => (
                format!("{{ let x = {value}; x..x.saturating_add({most}) }}"),
                ty,
            ),
            4 => (format!("({value} % {most}..{most}).step_by(3)"), ty),
            5 => (format!("Shrinking({value})"), ty),
            _ => match self.some_array(false) {
                Some((array, element, _)) => (array, element),
                None => (format!("[{value}; 2]"), ty),
            },
        };
        self.loops += 1;
        let text = self.scoped(|program| {
            let name = program.declare(ty, false);
            format!("for {name} in ({range}) {}", program.block(depth))
        });
        self.loops -= 1;
        text
    }
}
