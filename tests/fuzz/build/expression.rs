//! Expressions of any type: places, constants, calls, conditions and composite values.
//!
//! Every expression is written so that a method call or `as` can follow it.

use crate::program::{Program, Variable};
use crate::types::{Type, float_constant};

impl Program {
    /// A value of `ty`, from operations nested at most `depth` deep.
    pub fn expression(&mut self, ty: &Type, depth: u32) -> String {
        if depth == 0 || self.one_in(8) {
            return self.leaf(ty, depth);
        }
        let depth = depth - 1;
        let helper = self.helpers.iter().find(|h| h.result == *ty).cloned();
        match (self.rng.u8(..24), helper) {
            (0..6, Some(helper)) => {
                let arguments = helper.parameters.iter().map(|ty| self.expression(ty, 0));
                format!(
                    "{}({})",
                    helper.name,
                    arguments.collect::<Vec<_>>().join(", ")
                )
            }
            (6 | 7, _) => {
                let [a, b] = [depth, 0].map(|depth| self.expression(ty, depth));
                format!("(if {} {{ {a} }} else {{ {b} }})", self.condition(depth))
            }
            (8, _) => self.unpacking(ty, depth),
            _ => match ty {
                Type::Bool => self.condition(depth),
                &Type::Integer(integer) => self.integer_operation(integer, depth),
                &Type::Float(bits) => self.float_operation(bits, depth),
                Type::Optional(inner) => self.optional(inner, depth),
                Type::Array(element, len) if *len > 4 || self.rng.bool() => {
                    self.array_value(element, *len, depth)
                }
                _ => self.assemble(ty, |program, ty| program.expression(ty, depth.min(1))),
            },
        }
    }

    /// An expression with no operands. It reads a variable if one of the type exists, since constants fold
    /// away.
    fn leaf(&mut self, ty: &Type, depth: u32) -> String {
        let places = self.scope.iter().filter(|v| self.holds(&v.ty, ty));
        let places: Vec<_> = places.cloned().collect();
        if places.is_empty() {
            return match ty {
                Type::Bool => self.condition(0),
                Type::Integer(_) | Type::Float(_) => {
                    let source = Type::Integer(self.integer());
                    match self.scope.iter().any(|v| self.holds(&v.ty, &source)) {
                        true => format!("({} as {ty})", self.leaf(&source, 0)),
                        false => self.constant(ty),
                    }
                }
                Type::Array(element, len) => self.array_value(element, *len, 0),
                _ => self.assemble(ty, |program, ty| program.leaf(ty, 0)),
            };
        }
        // Take the later of two random picks, since recently computed values are the more interesting.
        let at = self
            .rng
            .usize(..places.len())
            .max(self.rng.usize(..places.len()));
        let Variable {
            name: mut place,
            ty: mut held,
            ..
        } = places[at].clone();
        while held != *ty {
            if let Type::Array(element, len) = held {
                place = format!("{place}[{}]", self.index(len, depth));
                held = *element;
            } else {
                let fields = (0..self.fields.len()).filter(|&i| self.holds(&self.fields[i], ty));
                let field = self.pick(&fields.collect::<Vec<_>>());
                place = format!("{place}.f{field}");
                held = self.fields[field].clone();
            }
        }
        // The braces copy a field, which in a packed struct cannot be borrowed.
        if place.contains(".f") {
            format!("({{ {place} }})")
        } else {
            place
        }
    }

    fn holds(&self, outer: &Type, ty: &Type) -> bool {
        match outer {
            _ if outer == ty => true,
            Type::Array(element, _) => self.holds(element, ty),
            Type::Record => self.fields.iter().any(|field| self.holds(field, ty)),
            _ => false,
        }
    }

    pub fn constant(&mut self, ty: &Type) -> String {
        match ty {
            Type::Bool => self.rng.bool().to_string(),
            Type::Integer(integer) => integer.constant(&mut self.rng),
            Type::Float(bits) => float_constant(*bits, &mut self.rng),
            _ => self.assemble(ty, Self::constant),
        }
    }

    /// The second operand of an operation, which is often constant.
    pub fn operand(&mut self, ty: &Type, depth: u32) -> String {
        match self.rng.u8(..5) {
            0 | 1 => self.constant(ty),
            _ => self.expression(ty, depth),
        }
    }

    /// A composite value, from its parts.
    fn assemble(&mut self, ty: &Type, mut part: impl FnMut(&mut Self, &Type) -> String) -> String {
        let fields = self.fields.clone();
        match ty {
            Type::Array(element, len) => {
                let elements: Vec<_> = (0..*len).map(|_| part(self, element)).collect();
                format!("[{}]", elements.join(", "))
            }
            Type::Optional(inner) => format!("Some({})", part(self, inner)),
            Type::Record => {
                let fields = fields.iter().enumerate();
                let fields = fields.map(|(i, ty)| format!("f{i}: {}, ", part(self, ty)));
                format!("(Record {{ {}}})", fields.collect::<String>())
            }
            _ => match self.rng.usize(..=fields.len()) {
                i if i < fields.len() => format!("Choice::V{i}({})", part(self, &fields[i])),
                _ => self.pick(&["Choice::First", "Choice::Last"]).to_owned(),
            },
        }
    }

    fn array_value(&mut self, element: &Type, len: usize, depth: u32) -> String {
        let array = Type::Array(element.clone().into(), len);
        let is_scalar = self.palette.contains(element);
        let has_input = self.scope.iter().any(|v| v.name.starts_with("input."));
        match self.rng.u8(..4) {
            0 | 1 if is_scalar && has_input => {
                let start = self.index(17 - len, 0);
                format!("window::<_, {len}>(&input.{element}s, {start})")
            }
            2 if depth > 0 => {
                let source = self.expression(&array, 0);
                self.scoped(|program| {
                    let name = program.declare(element.clone(), false);
                    let value = program.expression(element, 1);
                    format!("({{ let mut a = {source}; for e in &mut a {{ let {name} = *e; *e = {value}; }} a }})")
                })
            }
            _ => format!("[{}; {len}]", self.expression(element, depth)),
        }
    }

    /// An expression that matches on an enum.
    fn unpacking(&mut self, ty: &Type, depth: u32) -> String {
        let (whole, pattern, inner) = if self.rng.bool() {
            let i = self.rng.usize(..self.fields.len());
            (
                Type::Choice,
                format!("Choice::V{i}"),
                self.fields[i].clone(),
            )
        } else {
            let inner = self.scalar();
            (
                Type::Optional(inner.clone().into()),
                "Some".to_owned(),
                inner,
            )
        };
        let (value, otherwise) = (self.expression(&whole, depth), self.expression(ty, 0));
        self.scoped(|program| {
            let name = program.declare(inner, false);
            let then = program.expression(ty, depth);
            format!("(match {value} {{ {pattern}({name}) => {then}, _ => {otherwise} }})")
        })
    }

    fn optional(&mut self, inner: &Type, depth: u32) -> String {
        let value = self.expression(inner, depth);
        match (inner, self.rng.u8(..4)) {
            (Type::Integer(_), 0 | 1) => {
                let operation = self.pick(&["add", "sub", "mul", "div", "rem"]);
                format!(
                    "{value}.checked_{operation}({})",
                    self.operand(inner, depth)
                )
            }
            (Type::Integer(_), 2) => {
                let source = Type::Integer(self.integer());
                format!(
                    "{inner}::try_from({}).ok()",
                    self.expression(&source, depth)
                )
            }
            _ => format!("{}.then_some({value})", self.condition(depth)),
        }
    }

    pub fn condition(&mut self, depth: u32) -> String {
        let ty = self.scalar();
        if depth > 0 && self.one_in(4) {
            let (a, b) = (self.condition(depth - 1), self.expression(&Type::Bool, 0));
            return format!(
                "({a} {} {b})",
                self.pick(&["&&", "||", "^", "&", "==", "<"])
            );
        }
        let (a, b) = (self.expression(&ty, depth), self.operand(&ty, 0));
        match (&ty, self.rng.u8(..6)) {
            (Type::Integer(_), 0) => {
                format!(
                    "{a}.overflowing_{}({b}).1",
                    self.pick(&["add", "sub", "mul"])
                )
            }
            (Type::Integer(_), 1) => format!("({a} & {b} != 0)"),
            (Type::Float(_), 0) => {
                let class = ["nan", "finite", "infinite", "normal", "subnormal"];
                format!("{a}.is_{}()", self.pick(&class))
            }
            (Type::Float(_), 1) => format!("(!({a} {} {b}))", self.pick(&["<", ">="])),
            _ => format!(
                "({a} {} {b})",
                self.pick(&["<", "<=", ">", ">=", "==", "!="])
            ),
        }
    }

    /// A `usize` below `len`.
    pub fn index(&mut self, len: usize, depth: u32) -> String {
        if self.one_in(if depth == 0 { 1 } else { 4 }) && !self.one_in(4) {
            return self.rng.usize(..len).to_string();
        }
        let ty = Type::Integer(self.integer());
        let value = self.expression(&ty, depth.saturating_sub(1));
        let mask = (1 << len.ilog2()) - 1;
        let (part, rest) = (mask / 2, len - 1 - mask / 2);
        match self.rng.u8(..6) {
            0 => format!("{value} as usize % {len}"),
            1 => format!("({value} as usize).min({})", len - 1),
            2 => format!("({value} & {mask}) as usize"),
            3 => format!(
                "(({value} & {part}) + {}) as usize",
                self.rng.usize(..=rest)
            ),
            4 => format!("({} - ({value} & {mask})) as usize", len - 1),
            _ => format!(
                "(({value} & {part}) ^ {}) as usize",
                self.rng.usize(..=mask)
            ),
        }
    }
}
