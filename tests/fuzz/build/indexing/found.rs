//! Indices that a kernel finds in its data: by a cast from a float, by a search, or by counting.

use super::integer::{I32, Int, U32, USIZE};
use super::writer::{Slice, Writer};

impl Writer {
    pub fn found_index(&mut self) -> String {
        match self.rng.u8(..21) {
            0..5 => self.cast_from_float(),
            5 | 6 => self.with_successor(),
            7..10 => self.saturated(),
            10 => self.best_so_far(),
            11 => self.counted_matches(),
            12 => self.merged(),
            13..17 => self.tested_sum(),
            17 | 18 => self.one_of_many(),
            _ => self.partitioned(),
        }
    }

    /// An access at or next to the `usize` `index`.
    fn near(&mut self, slice: &Slice, index: &str) -> String {
        let index = match self.rng.u8(..8) {
            0 => self.arithmetic(index, '+', "1"),
            1 => self.arithmetic(index, '-', "1"),
            2 => format!("{index}.min({}.len().wrapping_sub(1))", slice.name),
            _ => index.to_owned(),
        };
        self.mix_load(slice, &index)
    }

    /// A float that is mostly small, but may be negative, near 2³², huge or a NaN.
    fn float(&mut self) -> String {
        let (ty, index) = (self.pick(&["f32", "f32", "f64"]), self.here());
        let small = format!("({}[{index}] as {ty})", self.indices().name);
        let odd = self.pick(&["4294967295.0", "4294967296.0", "4294967808.0", "1e30"]);
        let value = match self.rng.u8(..8) {
            0 => format!("(f32::from_bits({} as u32) as {ty})", self.datum(&index)),
            1 => format!("({small} / {small} * 2.5)"),
            2 | 3 => format!(
                "(if {} {{ {small} + {odd} }} else {{ {small} }})",
                self.condition()
            ),
            4 => format!("({small} * 0.5 - {} as {ty})", self.uniform(I32)),
            _ => format!("({small} * 0.75)"),
        };
        value + self.pick(&["", "", "", ".floor()", ".ceil()", ".round_ties_even()"])
    }

    fn cast_from_float(&mut self) -> String {
        let (float, name, slice) = (self.float(), self.fresh("g"), self.input());
        let limit = match self.rng.u8(..6) {
            0 => self.uniform(USIZE),
            1 => {
                self.pick(&["4294967294", "4294967295", "4294967296"])
                    .to_owned()
                    + "usize"
            }
            _ => format!("{}.len().wrapping_sub(1)", slice.name),
        };
        let least = format!("{name}.min({limit})");
        let uses = match self.rng.u8(..8) {
            0 | 1 => self.near(&slice, &least),
            2 => self.mix(&least),
            3 | 4 => {
                let test = self.pick(&["<", "<=", "<=", "!="]);
                format!(
                    "if {name} {test} {limit} {{\n{}}}\n",
                    self.near(&slice, &name)
                )
            }
            5 => self.mix(&format!("({name} >> 20)")) + &self.near(&slice, &least),
            _ => self.near(&slice, &name) + &self.near(&slice, &name),
        };
        format!("let {name} = {float} as usize;\n{uses}")
    }

    /// `x[j]` and `x[j + 1]` for a loaded `j`, as in an interpolation.
    fn with_successor(&mut self) -> String {
        let (index, name, slice) = (self.here(), self.fresh("g"), self.input());
        let loaded = match self.rng.u8(..6) {
            0 => format!("({} as u8 >> 4)", self.datum(&index)),
            1 => self.signed_datum(),
            _ => format!("{}[{index}]", self.indices().name),
        };
        let mut steps = [0, self.pick(&[1, 1, 1, 2, 5])];
        self.rng.shuffle(&mut steps);
        let loads = steps.map(|step| {
            let index = self.arithmetic(&name, '+', &step.to_string());
            self.mix_load(&slice, &index)
        });
        format!("let {name} = {loaded} as usize;\n{}", loads.concat())
    }

    /// A saturating sum, which may or may not come near the end of its type.
    fn saturated(&mut self) -> String {
        let ty = self.pick(&[USIZE, USIZE, Int("isize"), Int("isize"), U32, I32]);
        let (start, slice) = (USIZE.cast(&self.here(), ty), self.input());
        let step = match self.rng.u8(..6) {
            0 | 1 => I32.cast(&self.signed_datum(), ty),
            2 => format!("({ty}::{} ^ {})", self.pick(&["MAX", "MIN"]), self.atom(ty)),
            _ => self.atom(ty),
        };
        let sum = format!("{start}.saturating_add({step})");
        match self.rng.u8(..4) {
            0 => self.mix(&sum),
            1 => self.near(&slice, &ty.cast(&sum, USIZE)),
            _ => {
                let index = ty.cast(&format!("{sum}.max(0)"), USIZE);
                self.mix_load(&slice, &format!("{index}.min({}.len() - 1)", slice.name))
            }
        }
    }

    /// A sum that may wrap, which is used only if a test finds it small.
    fn tested_sum(&mut self) -> String {
        let (ty, slice) = (self.pick(&[USIZE, USIZE, U32, U32, I32]), self.slice());
        let (start, name) = (USIZE.cast(&self.here(), ty), self.fresh("at"));
        let step = match self.one_in(2) {
            true => I32.cast(&self.signed_datum(), ty),
            false => format!("{}.wrapping_neg()", self.atom(ty)),
        };
        let limit = match self.one_in(3) {
            true => self.uniform(ty),
            false => Self::length(&slice, ty),
        };
        let other = match self.rng.u8(..3) {
            0 => format!("{name}.wrapping_add({limit})"),
            1 => start.clone(),
            _ => "0".to_owned(),
        };
        let test = self.pick(&["<", "<", "<", "<=", ">"]);
        format!(
            "let {name} = {start}.wrapping_add({step});\n\
             let {name} = if {name} {test} {limit} {{ {name} }} else {{ {other} }};\n{}{}",
            self.near(&slice, &ty.cast(&name, USIZE)),
            self.mix(&name)
        )
    }

    /// An index that many branches choose, some of them alike.
    fn one_of_many(&mut self) -> String {
        let (slice, name) = (self.slice(), self.fresh("at"));
        let values = [self.here(), self.atom(USIZE), self.confined(&slice)];
        let mut text = format!("let {name} = ");
        for _ in 0..self.rng.u8(4..7) {
            // The load keeps the arm from becoming a `select`.
            let (test, index, value) = (self.condition(), self.here(), self.pick(&values));
            let datum = self.datum(&index);
            text += &format!("if {test} {{\n{}{value}\n}} else ", self.mix(&datum));
        }
        format!("{text}{{ {} }};\n{}", values[0], self.near(&slice, &name))
    }

    /// A loop that changes a variable in some iterations. `change` gets the variable, the counter and a loaded value.
    fn sometimes(&mut self, change: fn(&mut Self, &str, &str, &str) -> String) -> String {
        self.has_loops = true;
        let (ty, name, slice) = (self.ty, self.fresh("at"), self.input());
        let [start, end] = self.bounds(ty);
        let first = match self.rng.u8(..4) {
            0 => self.atom(ty),
            1 => start.clone(),
            _ => format!("0{ty}"),
        };
        let (index, range) = (ty.cast(&name, USIZE), format!("{start}..{end}"));
        let range = match self.one_in(6) {
            true => format!("({range}).rev()"),
            false => range,
        };
        let text = self.scoped(|writer| {
            writer.over(&range, ty, |writer| {
                let counter = USIZE.cast(&writer.here(), ty);
                let datum = writer.load(&slice, &ty.cast(&counter, USIZE));
                let inside = match writer.one_in(3) {
                    true => writer.near(&slice, &index),
                    false => String::new(),
                };
                inside + &change(writer, &name, &counter, &datum)
            })
        });
        format!(
            "let mut {name} = {first};\n{text}{}",
            self.near(&slice, &index)
        )
    }

    fn best_so_far(&mut self) -> String {
        let change = |writer: &mut Self, name: &str, counter: &str, datum: &str| {
            let ahead = writer.pick(&["", "", "", " + 1"]);
            format!(
                "if {datum} as u8 > best {{ (best, {name}) = ({datum} as u8, {counter}{ahead}); }}\n"
            )
        };
        format!("let mut best = 0u8;\n{}", self.sometimes(change))
    }

    fn counted_matches(&mut self) -> String {
        self.sometimes(|writer, name, _, datum| {
            let test = format!("({datum} & {} != 0)", writer.pick(&[1, 15]));
            match writer.rng.u8(..4) {
                0 => format!("{name} += {test} as {};\n", writer.ty),
                1 => format!("if {test} {{ {name} += 2; }}\n"),
                _ => format!("if {test} {{ {name} += 1; }}\n"),
            }
        })
    }

    /// A few steps of a merge, in each of which one of two positions advances.
    fn merged(&mut self) -> String {
        let (slice, [a, b]) = (self.input(), [(); 2].map(|()| self.fresh("at")));
        let (first, second) = (self.here(), self.atom(USIZE));
        let [x, y] = [&a, &b].map(|at| self.load(&slice, at));
        let guard = match self.one_in(2) {
            true => format!("{b} >= {0}.len() || {a} < {0}.len() && ", slice.name),
            false => String::new(),
        };
        format!(
            "let (mut {a}, mut {b}) = ({first}, {second});\nfor _ in 0..{} {{\n\
             if {guard}{x} <= {y} {{ {a} += 1; }} else {{ {b} += 1; }}\n}}\n{}{}",
            self.rng.u8(2..6),
            self.mix(&a),
            self.near(&slice, &b),
        )
    }

    /// A binary search by `core`, or by hand. The data need not be sorted, since both sides take the same steps.
    fn partitioned(&mut self) -> String {
        let (slice, name, key) = (self.input(), self.fresh("at"), self.variable(Int("u8")));
        let count = match self.one_in(2) {
            true => format!("{}.len()", slice.name),
            false => self.trips(USIZE),
        };
        let is_below = |value: String| format!("({value} as u8) < {key}.wrapping_mul(37)");
        let search = match self.one_in(2) {
            true => {
                let test = is_below(self.lane("e", slice.element));
                format!(
                    "let {name} = {}[..{count}].partition_point(|&e| {test});\n",
                    slice.name
                )
            }
            false => {
                let test = is_below(self.load(&slice, "middle"));
                format!(
                    "let (mut {name}, mut end) = (0usize, {count});\nwhile {name} < end {{ tick(); \n\
                     let middle = {name} + (end - {name}) / 2;\n\
                     if {test} {{ {name} = middle + 1; }} else {{ end = middle; }}\n}}\n"
                )
            }
        };
        self.has_loops = true;
        search + &self.near(&slice, &name)
    }
}
