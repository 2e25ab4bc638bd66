//! Everyday Rust that the compiler rewrites: iterator adapters, searches for an extreme, small state machines, the
//! fields of records, and copies whose length is known only at run time.

use super::integer::{U32, USIZE};
use super::writer::{Slice, Writer};

impl Writer {
    pub fn rewritten(&mut self) -> String {
        match self.rng.u8(..12) {
            0..3 => self.adapted(),
            3..5 => self.checks_in_arms(),
            5..7 => self.extreme(),
            7 => self.best_reference(),
            8 | 9 => self.state_machine(),
            _ => self.fields(),
        }
    }

    /// A test of `value`, which is true for some data.
    fn test_of(&mut self, value: &str) -> String {
        match self.rng.u8(..5) {
            0 => format!("({value} as u32) < {}", self.atom(U32)),
            1 => {
                let first = self.rng.u8(..);
                let (last, ty) = (self.rng.u8(first..), self.pick(&["u8", "u8", "u16"]));
                format!("matches!({value} as {ty}, {first}..={last})")
            }
            _ => {
                let (mask, operator) = (self.pick(&[1, 1, 3, 6]), self.pick(&["==", "!="]));
                format!("{value} & {mask} {operator} 0")
            }
        }
    }

    /// A slice, or a part of one, and its text.
    fn items(&mut self) -> (Slice, String) {
        let slice = match self.one_in(3) {
            true => self.indices(),
            false => self.slice(),
        };
        let text = match self.rng.u8(..6) {
            0 => slice.name.clone(),
            1 => format!("{}[{}..]", slice.name, self.here()),
            _ => format!("{}{}", slice.name, self.subrange()),
        };
        (slice, text)
    }

    /// A `for` over a few adapters.
    fn adapted(&mut self) -> String {
        self.has_loops = true;
        let (slice, mut items) = self.items();
        let item = self.lane("e", slice.element);
        items += ".iter()";
        for _ in 0..self.pick(&[1, 1, 2, 3]) {
            items += &match self.rng.u8(..7) {
                0 => format!(".skip({})", self.atom(USIZE)),
                1 | 2 => format!(".take({})", self.trips(USIZE)),
                3 => format!(".step_by({})", self.step(USIZE)),
                _ => format!(".filter(|&&e| {})", self.test_of(&item)),
            };
        }
        let body = match self.rng.u8(..8) {
            0 => format!("sum = {item} as u64;\n"),
            1 => self.arms(&item, 1),
            2 => format!(
                "if {} {{ break; }}\n{}",
                self.test_of("sum"),
                self.mix(&item)
            ),
            _ => self.mix(&item),
        };
        format!("for &e in {items} {{ tick(); \n{body}}}\n")
    }

    /// A counted loop with checks that only some iterations reach.
    fn checks_in_arms(&mut self) -> String {
        self.has_loops = true;
        let (ty, name) = (self.ty, self.fresh("g"));
        let [start, end] = self.bounds(ty);
        self.over(&format!("{start}..{end}"), ty, |writer| {
            let (index, indices) = (writer.here(), writer.indices().name);
            let arms = writer.arms(&name, 2);
            format!("let {name} = {indices}[{index}];\n{arms}")
        })
    }

    /// An `if` on `value`, with checks in its arms. The test may be what keeps them from failing.
    fn arms(&mut self, value: &str, depth: u32) -> String {
        let slice = self.input();
        let test = match self.rng.u8(..6) {
            0 => self.condition(),
            1 => format!("({value} as usize) <= {}.len()", slice.name),
            2 => {
                let index = self.here();
                let flag = self.datum(&index);
                self.test_of(&flag)
            }
            _ => self.test_of(value),
        };
        let arm = |writer: &mut Self| match writer.rng.u8(..8) {
            0 if depth > 1 => writer.arms(value, depth - 1),
            1 => format!("assert!({value} as u32 != {});\n", writer.atom(U32)),
            2 | 3 => {
                let (offset, operator) = (writer.atom(USIZE), writer.pick(&['+', '-']));
                let index = writer.arithmetic(&format!("({value} as usize)"), operator, &offset);
                writer.mix_load(&slice, &index)
            }
            4 => {
                let index = writer.index(&slice);
                writer.mix_load(&slice, &index)
            }
            _ => writer.mix_load(&slice, &format!("{value} as usize")),
        };
        let then = arm(self);
        match self.one_in(3) {
            true => format!("if {test} {{\n{then}}} else {{\n{}}}\n", arm(self)),
            false => format!("if {test} {{\n{then}}}\n"),
        }
    }

    /// The greatest or the least element, among many ties.
    fn extreme(&mut self) -> String {
        self.has_loops = true;
        let ((slice, items), end) = (self.items(), self.pick(&["max", "min"]));
        let [e, f, found] = ["e", "f", "e"].map(|name| self.lane(name, slice.element));
        let method = match self.rng.u8(..6) {
            0 => format!("{end}_by_key(|&&e| {e} & 7)"),
            1 => format!("{end}_by(|&&e, &&f| ({e} as i8 >> 5).cmp(&({f} as i8 >> 5)))"),
            2 => format!("{end}_by(|&&e, &&f| ({e} as f32).total_cmp(&({f} as f32)))"),
            _ => format!("{end}()"),
        };
        let search = format!("{items}.iter().{method}");
        let term = match self.rng.u8(..4) {
            0 => format!("{{ let &e = {search}.unwrap(); {found} }}"),
            1 if slice.element.lanes.is_none() => format!("*{search}.unwrap_or(&9)"),
            _ => format!("{search}.map_or(9, |&e| {found})"),
        };
        self.mix(&term)
    }

    /// A search that keeps a reference, and starts with one that may not exist.
    fn best_reference(&mut self) -> String {
        self.has_loops = true;
        let ((slice, items), best) = (self.items(), self.fresh("best"));
        let (first, mask) = (self.index(&slice), self.pick(&[3, 127]));
        let [e, f, found] = ["(*e)", "(*f)", "f"].map(|name| self.lane(name, slice.element));
        let read = format!("{best}.map_or(9, |&f| {found})");
        let (before, test) = match self.one_in(2) {
            true => (self.mix(&read), self.test_of(&e)),
            false => {
                let order = self.pick(&[">", ">=", "<"]);
                let test = format!("{best}.is_none_or(|f| {e} & {mask} {order} {f} & {mask})");
                (self.mix(&e), test)
            }
        };
        format!(
            "let mut {best} = {}.get({first});\nfor e in {items}.iter() {{ tick(); \n\
             {before}if {test} {{ {best} = Some(e); }}\n}}\n{}",
            slice.name,
            self.mix(&read),
        )
    }

    /// A `match` on a state and an input, in which an arm may make a check.
    fn state_machine(&mut self) -> String {
        self.has_loops = true;
        let ((slice, items), state, count) = (self.items(), self.fresh("t"), self.fresh("t"));
        let (item, mut arms) = (self.lane("e", slice.element), String::new());
        for left in (0..self.rng.u8(3..7)).rev() {
            let [from, input] = [3, 4].map(|count| match left == 0 || self.one_in(3) {
                true => "_".to_owned(),
                false => self.rng.u8(..count).to_string(),
            });
            let next = self.rng.u8(..3);
            let action = match self.rng.u8(..10) {
                0 => format!("assert!({count} != {});", self.atom(U32)),
                1 => format!("{count} -= 1;"),
                2 => format!("{count} = {count}.wrapping_mul(3) ^ {item} as u32;"),
                3 | 4 => format!("({state}, {count}) = ({next}, {count}.wrapping_add(1));"),
                5 => String::new(),
                _ => format!("{state} = {next};"),
            };
            arms += &format!("({from}, {input}) => {{ {action} }}\n");
        }
        format!(
            "let (mut {state}, mut {count}) = (0u8, {});\nfor &e in {items}.iter() {{ tick(); \n\
             match ({state}, {item} & 3) {{\n{arms}}}\n}}\n{}{}",
            self.atom(U32),
            self.mix(&state),
            self.mix(&count),
        )
    }

    /// Fields of one record, each read only if the one before passes a test. The last record may be cut short.
    fn fields(&mut self) -> String {
        let (slice, name) = (self.input(), self.fresh("at"));
        let place = match self.one_in(2) {
            true => self.here(),
            false => format!("{}[{}] as usize", self.indices().name, self.here()),
        };
        let (count, table) = (self.pick(&[2, 2, 3, 4, 4, 8]), &slice.name);
        let (start, is_whole) = match (slice.element.lanes, self.one_in(2)) {
            (Some(_), _) => (format!("&{table}[{place}]"), true),
            (None, true) => (format!("&{table}.as_chunks::<{count}>().0[{place}]"), true),
            (None, false) => (format!("{place} * {count}"), false),
        };
        let (mut text, depth) = (format!("let {name} = {start};\n"), self.rng.usize(1..=3));
        for level in 0..=depth {
            let lane = self.rng.usize(..slice.element.lanes.unwrap_or(count));
            let field = match is_whole {
                true => format!("{name}[{lane}]"),
                false => format!("{table}[{name} + {lane}]"),
            };
            text += &match level < depth {
                true => format!("if {} {{\n", self.test_of(&field)),
                false => self.mix(&field),
            };
        }
        text + &"}\n".repeat(depth)
    }

    /// A copy into `scratch`, a move within it, or a fill of a part of it.
    pub fn move_in(&mut self, scratch: &Slice) -> String {
        let (name, [start, count, to]) = (&scratch.name, [(); 3].map(|()| self.fresh("at")));
        let mut text = String::new();
        // Most ranges are made to fit, so that launches end.
        for (variable, taken) in [(&count, "0"), (&start, &count), (&to, &count)] {
            let value = match self.one_in(3) {
                true => self.literal(USIZE),
                false => self.polynomial(USIZE),
            };
            text += &match self.one_in(8) {
                true => format!("let {variable} = {value};\n"),
                false => format!("let {variable} = {value} % ({name}.len() - {taken} + 1);\n"),
            };
        }
        let (ty, part) = (scratch.element.int, format!("{name}[{to}..][..{count}]"));
        text + &match self.rng.u8(..8) {
            0..3 => format!("{name}.copy_within({start}..{start} + {count}, {to});\n"),
            3 | 4 => {
                let (source, first) = (self.source(scratch.element).name, self.here());
                format!("{part}.copy_from_slice(&{source}[{first}..{first} + {count}]);\n")
            }
            5 => format!("{name}.rotate_{}(1);\n", self.pick(&["left", "right"])),
            6 => format!("{part}.fill({});\n", self.pick(&["0", "!0"])),
            _ => format!("{part}.fill({});\n", Self::digest(ty)),
        }
    }
}
