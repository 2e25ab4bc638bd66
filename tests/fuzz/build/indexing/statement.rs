//! Statements that read at any index, and mix what they find into the `u64` named `sum`.
//!
//! Each check that can fail is on the line of its statement, so that a panic's line says which it was.

use super::integer::{Element, Int, U32, U64, USIZE};
use super::writer::{Slice, Writer};

impl Writer {
    /// An input, or a part of one.
    pub fn slice(&mut self) -> Slice {
        match self.scope.parts.last().cloned() {
            Some(part) if !self.one_in(3) => part,
            _ => self.input(),
        }
    }

    /// One integer of the element `value`.
    pub fn lane(&mut self, value: &str, element: Element) -> String {
        match element.lanes {
            Some(lanes) => format!("{value}[{}]", self.rng.usize(..lanes)),
            None => value.to_owned(),
        }
    }

    /// One integer of the element at `index`.
    pub fn load(&mut self, slice: &Slice, index: &str) -> String {
        let value = match slice.is_cells {
            true => format!("{}.get({index})", slice.name),
            false => format!("{}[{index}]", slice.name),
        };
        self.lane(&value, slice.element)
    }

    pub fn mix(&mut self, term: &str) -> String {
        match self.one_in(3) {
            true => format!("sum = sum.wrapping_add({term} as u64);\n"),
            false => format!("sum = sum.rotate_left(7) ^ ({term} as u64);\n"),
        }
    }

    pub fn mix_load(&mut self, slice: &Slice, index: &str) -> String {
        let term = self.load(slice, index);
        self.mix(&term)
    }

    /// `sum` in a type that may be narrower, such that any of its bits can change the result.
    pub fn digest(ty: Int) -> String {
        match ty {
            U64 => "sum".to_owned(),
            _ => format!(
                "((sum.wrapping_mul(0x9e3779b97f4a7c15) >> {}) as {ty})",
                64 - ty.bits()
            ),
        }
    }

    /// Statements in a scope of their own, the last of which does something with the others' names.
    pub fn block(&mut self, depth: u32) -> String {
        self.scoped(|writer| {
            let mut text = String::new();
            while writer.one_in(3) {
                text += &writer.preliminary();
            }
            text += &writer.statement(depth);
            if writer.one_in(4) {
                text += &writer.statement(0);
            }
            text
        })
    }

    /// A statement that defines a variable, or establishes a condition, for the statements after it.
    fn preliminary(&mut self) -> String {
        let (ty, name) = (self.ty, self.fresh("t"));
        match self.rng.u8(..16) {
            0..3 => {
                let value = self.number(ty, 2);
                self.declare(&name, ty);
                format!("let {name} = {value};\n")
            }
            3 => {
                let (indices, index) = (self.indices(), self.polynomial(USIZE));
                self.declare(&name, U32);
                format!("let {name} = {}[{index}];\n", indices.name)
            }
            4..7 => {
                let (whole, range) = (self.slice(), self.subrange());
                let text = format!("let {name} = &{}{range};\n", whole.name);
                self.scope.parts.push(Slice { name, ..whole });
                text
            }
            7..10 if !self.scope.jumps.is_empty() => {
                let jump = self.pick(&self.scope.jumps.clone());
                format!("if {} {{ {jump}; }}\n", self.condition())
            }
            12.. => self.either_slice(name),
            _ => self.assertion(),
        }
    }

    /// A choice between two buffers, or between two parts of one.
    fn either_slice(&mut self, name: String) -> String {
        let (a, b) = match self.one_in(2) {
            true => (self.indices(), self.starts()),
            false => {
                let whole = self.slice();
                (whole.clone(), whole)
            }
        };
        let is_whole = a.name != b.name && self.one_in(2);
        let [yes, no] = [&a, &b].map(|slice| match is_whole {
            true => slice.name.clone(),
            false => format!("&{}{}", slice.name, self.subrange()),
        });
        let test = self.condition();
        let text = format!("let {name} = if {test} {{ {yes} }} else {{ {no} }};\n");
        self.scope.parts.push(Slice { name, ..a });
        text
    }

    /// An assertion that holds for only some arguments.
    pub fn assertion(&mut self) -> String {
        let (value, operator) = (self.polynomial(self.ty), self.pick(&["<", "<=", "!="]));
        let limit = match self.one_in(2) {
            true => Self::length(&self.slice(), self.ty),
            false => self.uniform(self.ty),
        };
        format!("assert!({value} {operator} {limit});\n")
    }

    /// The brackets that take a part of a slice.
    pub fn subrange(&mut self) -> String {
        let (start, len) = (self.polynomial(USIZE), self.trips(USIZE));
        match self.rng.u8(..10) {
            0..3 => format!("[{start}..{}]", self.arithmetic(&start, '+', &len)),
            3 => format!("[{start}..={}]", self.arithmetic(&start, '+', &len)),
            4 => format!("[{start}..][..{len}]"),
            5 => format!("[..{len}]"),
            6 => {
                let row = self.variable(USIZE);
                format!("[{row} * {len}..({row} + 1) * {len}]")
            }
            _ => {
                let [start, end] = self.row_bounds(USIZE);
                format!("[{start}..{end}]")
            }
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        let scratch = self.scope.scratch.clone().filter(|it| !it.is_cells);
        if let Some(scratch) = scratch.filter(|_| self.one_in(3)) {
            return self.move_in(&scratch);
        }
        match self.rng.u8(..14) {
            10.. => self.scoped(Self::rewritten),
            8 | 9 => self.scoped(Self::algorithm),
            0..5 if depth > 0 => self.any_loop(depth - 1),
            5 if depth > 0 => {
                let (condition, then) = (self.condition(), self.block(depth - 1));
                match self.one_in(3) {
                    true => format!("if {condition} {{\n{then}}} else {{\n{}}}\n", self.block(0)),
                    false => format!("if {condition} {{\n{then}}}\n"),
                }
            }
            _ => self.access(),
        }
    }

    fn access(&mut self) -> String {
        if let Some(scratch) = self.scope.scratch.clone().filter(|_| self.one_in(2)) {
            return self.use_scratch(&scratch);
        }
        if let Some(ty) = self.scope.bins.filter(|_| self.one_in(3)) {
            return self.add_to_bin(ty);
        }
        if self.axes > 1 && self.one_in(2) {
            return self.read_image();
        }
        if self.one_in(5) {
            return self.found_index();
        }
        if self.one_in(8) {
            return self.related_accesses();
        }
        if self.one_in(7) {
            // An index cannot reveal a number's high bits, since any large index just panics.
            let value = self.number(self.ty, 3);
            return self.mix(&value);
        }
        let slice = self.slice();
        match self.rng.u8(..14) {
            0..3 => self.guarded(&slice),
            3 | 4 => self.gather(&slice),
            5 => (0..self.rng.u8(2..6))
                .map(|_| self.gather(&slice))
                .collect(),
            6 => {
                let (index, found) = (self.index(&slice), self.lane("found", slice.element));
                let then = self.mix(&found);
                format!(
                    "if let Some(&found) = {}.get({index}) {{ {then}}}\n",
                    slice.name
                )
            }
            7 => {
                let (other, index) = (self.input(), self.polynomial(USIZE));
                let flag = self.load(&other, &index);
                format!(
                    "if {flag} & 1 == 0 {{\n{}}}\n",
                    self.mix_load(&slice, &index)
                )
            }
            _ => {
                let index = self.index(&slice);
                self.mix_load(&slice, &index)
            }
        }
    }

    /// An access behind a guard, which may be sufficient, off by one, or irrelevant.
    fn guarded(&mut self, slice: &Slice) -> String {
        let (ty, name) = (self.ty, self.fresh("t"));
        let (value, offset) = (self.number(ty, 2), self.atom(ty));
        let limit = match self.rng.u8(..6) {
            0 => self.uniform(ty),
            1 => Self::length(&self.input(), ty),
            _ => Self::length(slice, ty),
        };
        let (below, one) = (self.pick(&["<", "<", "<", "<="]), format!("1{ty}"));
        let shifted = self.arithmetic(&name, '+', &offset);
        let (mut test, mut index) = match self.rng.u8(..7) {
            0 => (format!("{shifted} {below} {limit}"), shifted),
            1 => (format!("{shifted} {below} {limit}"), name.clone()),
            2 => {
                let rest = self.arithmetic(&limit, '-', &offset);
                (format!("{name} {below} {rest}"), shifted)
            }
            3 => {
                let test = format!("{offset} {} {name}", self.pick(&["<", "<="]));
                (test, self.arithmetic(&name, '-', &offset))
            }
            4 => (format!("{name} != {limit}"), name.clone()),
            _ => (format!("{name} {below} {limit}"), name.clone()),
        };
        if ty.is_signed() && !self.one_in(4) {
            test = format!(
                "{index} {} && {test}",
                self.pick(&[">= 0", ">= 0", "> 0", ">= -1"])
            );
        }
        if self.one_in(5) {
            let operator = self.pick(&['+', '+', '-']);
            index = self.arithmetic(&index, operator, &one);
        }
        let then = self.mix_load(slice, &ty.cast(&index, USIZE));
        format!("let {name} = {value};\nif {test} {{\n{then}}}\n")
    }

    /// An access at an index that is read from memory.
    fn gather(&mut self, slice: &Slice) -> String {
        let (indices, name) = (self.indices(), self.fresh("g"));
        let place = match self.one_in(3) {
            true => self.index(&indices),
            false => self.variable(USIZE),
        };
        let read = format!("let {name} = {};\n", self.load(&indices, &place));
        self.declare(&name, U32);
        let index = match self.one_in(3) {
            true => self.index(slice),
            false => U32.cast(&name, USIZE),
        };
        read + &self.mix_load(slice, &index)
    }

    fn read_image(&mut self) -> String {
        let image = self.tensor();
        let position: Vec<_> = (["i", "j", "l"].into_iter().enumerate().take(self.axes))
            .map(|(axis, name)| {
                let (own, offset) = (format!("({name} as usize)"), self.atom(USIZE));
                let last = format!("{image}.shape()[{axis}] - 1");
                match self.rng.u8(..10) {
                    0 => self.arithmetic(&own, '+', &offset),
                    1 => self.arithmetic(&own, '+', "1"),
                    2 => format!("{own}.saturating_sub({offset})"),
                    3 => format!("({own} + {offset}).min({last})"),
                    4 => format!("({own} + {offset}).saturating_sub(1).min({last})"),
                    5 | 6 => self.variable(USIZE),
                    _ => own,
                }
            })
            .collect();
        self.mix(&format!("{image}[[{}]]", position.join(", ")))
    }

    fn use_scratch(&mut self, scratch: &Slice) -> String {
        let index = match self.rng.u8(..4) {
            0 => self.variable(USIZE),
            1 => format!("{} % {}.len()", self.polynomial(USIZE), scratch.name),
            _ => self.confined(scratch),
        };
        let (name, value) = (&scratch.name, Self::digest(scratch.element.int));
        let place = self.fresh("at");
        let store = match scratch.is_cells {
            true => format!("{name}.set({place}, {value});\n"),
            false => format!("{name}[{place}] = {value};\n"),
        };
        let load = match self.one_in(4) {
            true => String::new(),
            false => self.mix_load(scratch, &place),
        };
        format!("let {place} = {index};\n{load}{store}")
    }

    pub fn add_to_bin(&mut self, ty: Int) -> String {
        let bins = Slice {
            name: "out".to_owned(),
            element: ty.into(),
            is_cells: true,
        };
        let index = self.index(&bins);
        format!("out.atomic({index}).add({} | 1);\n", Self::digest(ty))
    }
}
