//! Integer expressions, conditions and indices.
//!
//! Each expression can take a method call as it stands, and each literal has a suffix.

use super::integer::{Int, U32, USIZE};
use super::writer::{Slice, Writer};

const TYPES: [&str; 9] = [
    "u8", "i8", "u16", "i16", "u32", "u32", "i32", "isize", "usize",
];

impl Writer {
    pub fn literal(&mut self, ty: Int) -> String {
        format!("{}{ty}", self.pick(&[0, 1, 1, 1, 2, 2, 3, 4, 5, 8, 16]))
    }

    /// A parameter, which is the same for all threads.
    pub fn uniform(&mut self, ty: Int) -> String {
        let name = self.pick(&["a", "a", "b", "c", "d", "w", "w", "n"]);
        self.scalar(name, ty)
    }

    /// A variable, most often one of the innermost.
    pub fn variable(&mut self, ty: Int) -> String {
        let count = self.scope.names.len();
        if count == 0 {
            return self.uniform(ty);
        }
        let (name, own) = &self.scope.names[self.rng.usize(..count).max(self.rng.usize(..count))];
        own.cast(name, ty)
    }

    pub fn length(slice: &Slice, ty: Int) -> String {
        USIZE.cast(&format!("{}.len()", slice.name), ty)
    }

    pub fn atom(&mut self, ty: Int) -> String {
        match self.rng.u8(..16) {
            0..3 => self.literal(ty),
            3..8 => self.uniform(ty),
            8 => Self::length(&self.slice(), ty),
            _ => self.variable(ty),
        }
    }

    fn wraps(&mut self) -> bool {
        self.rng.u8(..4) < self.wrapping
    }

    /// `+`, `-` or `*`.
    pub fn arithmetic(&mut self, p: &str, operator: char, q: &str) -> String {
        match (self.wraps(), operator) {
            (true, '+') => format!("{p}.wrapping_add({q})"),
            (true, '-') => format!("{p}.wrapping_sub({q})"),
            (true, _) => format!("{p}.wrapping_mul({q})"),
            (false, _) => format!("({p} {operator} {q})"),
        }
    }

    pub fn number(&mut self, ty: Int, depth: u32) -> String {
        if depth == 0 || self.one_in(5) {
            return self.atom(ty);
        }
        if self.one_in(7) {
            let other = Int(self.pick(&TYPES));
            return other.cast(&self.number(other, depth), ty);
        }
        let p = match self.one_in(2) {
            true => self.variable(ty),
            false => self.number(ty, depth - 1),
        };
        match self.rng.u8(..8) {
            0..2 => self.unary(ty, &p),
            2 => self.quotient(ty, &p),
            _ => {
                let q = self.number(ty, depth - 1);
                self.binary(ty, &p, &q)
            }
        }
    }

    fn unary(&mut self, ty: Int, p: &str) -> String {
        let (shift, mask) = (self.rng.u32(1..5), self.pick(&[1, 3, 7, 15, 31, 6, 127]));
        match self.rng.u8(..12) {
            0 => format!("({p} << {shift})"),
            1 => format!("({p} >> {shift})"),
            // A right shift exposes the high bits that narrowing would lose.
            2 => format!("({p} >> {})", ty.bits() / 2 - shift + 1),
            3 | 4 => format!("({p} & {mask})"),
            5 => format!("({p} & !{mask})"),
            6 => format!("{p}.clamp({}, {})", shift - 1, mask + 3 - mask / 127 * 3),
            7 => U32.cast(&format!("{}[({p} as usize) % 8]", self.table()), ty),
            8 => format!("(({p} as f32 * 0.75) as {ty})"),
            9 => format!("{p}.wrapping_shr({})", self.uniform(U32)),
            _ if !ty.is_signed() => format!("{p}.saturating_sub({shift})"),
            _ if self.wraps() => format!("{p}.{}()", self.pick(&["wrapping_abs", "wrapping_neg"])),
            _ => format!("{p}.abs()"),
        }
    }

    fn quotient(&mut self, ty: Int, p: &str) -> String {
        let divisor = match self.rng.u8(..8) {
            0..2 => format!("{}{ty}", self.pick(&[2, 3, 4, 7, 10, 32])),
            2 => format!("{}.max(1)", self.number(ty, 1)),
            _ => self.uniform(ty),
        };
        match self.rng.u8(..8) {
            0..3 => format!("({p} / {divisor})"),
            3..6 => format!("({p} % {divisor})"),
            6 => format!("{p}.rem_euclid({divisor})"),
            _ if ty.is_signed() => format!("{p}.div_euclid({divisor})"),
            _ => format!("{p}.div_ceil({divisor})"),
        }
    }

    fn binary(&mut self, ty: Int, p: &str, q: &str) -> String {
        match self.rng.u8(..24) {
            0..6 => self.arithmetic(p, '+', q),
            6..9 => self.arithmetic(p, '*', q),
            // An unsigned difference mostly overflows, and then no launch would pass.
            9 | 10 if ty.is_signed() || self.wrapping == 4 => self.arithmetic(p, '-', q),
            9 | 10 => {
                let (offset, sum) = (self.uniform(ty), self.arithmetic(p, '+', q));
                let subtracted = self.pick(&[q, &offset]);
                self.arithmetic(&sum, '-', subtracted)
            }
            11 => format!("{p}.wrapping_{}({q})", self.pick(&["add", "sub", "mul"])),
            12 | 13 => format!(
                "{p}.saturating_{}({q})",
                self.pick(&["add", "sub", "sub", "mul"])
            ),
            14..17 => format!("{p}.min({q})"),
            17 | 18 => format!("{p}.max({q})"),
            19 => format!("({p}.abs_diff({q}) as {ty})"),
            20 => format!("({p} {} {q})", self.pick(&["&", "|", "^"])),
            21 => format!(
                "{p}.checked_{}({q}).unwrap_or(0)",
                self.pick(&["add", "sub"])
            ),
            _ => format!("(if {} {{ {p} }} else {{ {q} }})", self.condition()),
        }
    }

    fn comparison(&mut self) -> String {
        let ty = match self.scope.names.last() {
            Some(&(_, ty)) if self.rng.bool() => ty,
            _ => self.ty,
        };
        let operator = self.pick(&["<", "<", "<=", ">", ">=", "==", "!="]);
        let left = match self.rng.u8(..4) {
            0 => format!("({} & 3)", self.variable(ty)),
            1 => self.number(ty, 1),
            _ => self.variable(ty),
        };
        let right = match self.atom(ty) {
            same if same == left => self.uniform(ty),
            other => other,
        };
        format!("{left} {operator} {right}")
    }

    pub fn condition(&mut self) -> String {
        match self.rng.u8(..8) {
            0 => format!("{} && {}", self.comparison(), self.comparison()),
            1 => format!("{} || {}", self.comparison(), self.comparison()),
            _ => self.comparison(),
        }
    }

    /// A sum of products, as most indices in real kernels are.
    pub fn polynomial(&mut self, ty: Int) -> String {
        let mut value = self.variable(ty);
        for _ in 0..self.pick(&[0, 0, 1, 1, 1, 2]) {
            if self.one_in(2) {
                let factor = self.atom(ty);
                value = self.arithmetic(&value, '*', &factor);
            }
            let term = self.atom(ty);
            value = self.arithmetic(&value, '+', &term);
        }
        value
    }

    /// A `usize` that may be within the slice.
    pub fn index(&mut self, slice: &Slice) -> String {
        let ty = self.ty;
        match self.rng.u8(..10) {
            0..5 => ty.cast(&self.polynomial(ty), USIZE),
            5..7 => ty.cast(&self.number(ty, 2), USIZE),
            _ => self.confined(slice),
        }
    }

    /// A `usize` that is forced into the slice, by a formula that is sometimes not quite enough.
    pub fn confined(&mut self, slice: &Slice) -> String {
        let ty = self.ty;
        let (value, len) = (self.number(ty, 2), Self::length(slice, ty));
        let last = match self.rng.u8(..8) {
            0 => len.clone(),
            1 => self.uniform(ty),
            2 => format!("{len}.saturating_sub(1)"),
            _ => self.arithmetic(&len, '-', &format!("1{ty}")),
        };
        let index = match self.rng.u8(..10) {
            0..3 => format!("{value}.min({last})"),
            3 => format!("{value}.max(0).min({last})"),
            4 => format!("{value}.clamp(0, {last})"),
            5 => format!("({value} % {len})"),
            6 => format!("({} % {len})", self.arithmetic(&value, '+', &last)),
            7 => format!("{value}.rem_euclid({len})"),
            8 => format!("({value} & {last})"),
            _ => {
                let from_end = self.variable(ty);
                self.arithmetic(&last, '-', &from_end)
            }
        };
        ty.cast(&index, USIZE)
    }
}
