//! Loops that the compiler recognises as a whole, and that a random head and a random body would seldom form.

use super::integer::{I32, Int, U32, USIZE};
use super::writer::Writer;

impl Writer {
    pub fn idiomatic_loop(&mut self) -> String {
        match self.rng.u8(..15) {
            0..3 => self.counted(Self::chain),
            3 => self.counted(Self::stencil),
            4 | 5 => self.counted(Self::jump_on_data),
            6 | 7 => self.counted(Self::down_a_column),
            8..11 => self.signed_ends(),
            11 | 12 => self.tested_midway(),
            _ => self.constant_nest(),
        }
    }

    /// A small algorithm with a loop of its own, which takes no random body.
    pub fn algorithm(&mut self) -> String {
        self.has_loops = true;
        match self.rng.u8(..10) {
            0 => self.search(),
            1..4 => self.share(),
            4 | 5 => self.probe(),
            6 | 7 => self.depth_first(),
            _ => self.chosen_element(),
        }
    }

    /// A `for` loop over `range`, whose items have the type `ty`.
    pub fn over(&mut self, range: &str, ty: Int, body: impl FnOnce(&mut Self) -> String) -> String {
        let counter = self.fresh("k");
        self.declare(&counter, ty);
        format!("for {counter} in {range} {{ tick(); \n{}}}\n", body(self))
    }

    fn counted(&mut self, body: fn(&mut Self) -> String) -> String {
        let ty = self.ty;
        let [start, end] = self.bounds(ty);
        let range = match self.one_in(6) {
            true => format!("({start}..{end}).rev()"),
            false => format!("{start}..{end}"),
        };
        self.over(&range, ty, body)
    }

    /// A load that decides whether the iteration or the loop goes on.
    fn jump_on_data(&mut self) -> String {
        let (index, jump) = (self.here(), self.pick(&["break", "break", "continue"]));
        let (flag, mask) = (self.datum(&index), self.pick(&[1, 7, 31]));
        let mut lines = [format!("if {flag} & {mask} == 0 {{ {jump}; }}\n"), {
            let index = self.here();
            let term = match self.rng.u8(..4) {
                0 => index,
                1 => {
                    let gathered = format!("{}[{index}] as usize", self.indices().name);
                    self.datum(&gathered)
                }
                _ => self.datum(&index),
            };
            self.mix(&term)
        }];
        if self.one_in(4) {
            lines.reverse();
        }
        lines.concat()
    }

    /// Accesses whose addresses move by a distance that is not a constant.
    fn down_a_column(&mut self) -> String {
        let (ty, mut text) = (self.ty, String::new());
        let (row, column) = (USIZE.cast(&self.here(), ty), self.atom(ty));
        let mut width = self.uniform(ty);
        for _ in 0..self.rng.u8(1..=3) {
            if self.one_in(3) {
                width = self.atom(ty);
            }
            let (start, next) = (self.arithmetic(&row, '*', &width), self.rng.u8(..3));
            let index = self.arithmetic(&start, '+', &format!("({column} + {next})"));
            let datum = self.datum(&ty.cast(&index, USIZE));
            text += &match self.rng.u8(..8) {
                0 => format!("if {datum} & 15 == 0 {{ break; }}\n{}", self.mix(&row)),
                _ => self.mix(&datum),
            };
        }
        text
    }

    /// An iterator's method that stops early.
    fn search(&mut self) -> String {
        let (slice, range) = (self.input(), self.subrange());
        let (item, mask) = (self.lane("e", slice.element), self.pick(&[3, 15]));
        let test = format!("{item} & {mask} == 1");
        let method = match self.rng.u8(..4) {
            0 => format!("any(|&e| {test})"),
            1 => format!("take_while(|&&e| !({test})).count()"),
            2 => format!("rposition(|&e| {test}).unwrap_or(99)"),
            _ => format!("position(|&e| {test}).unwrap_or(99)"),
        };
        self.mix(&format!("{}{range}.iter().{method}", slice.name))
    }

    /// An iterator's method that gives a reference, and so chooses between addresses.
    fn chosen_element(&mut self) -> String {
        let (slice, range, key) = (self.slice(), self.subrange(), self.variable(Int("u8")));
        let [e, f] = ["e", "f"].map(|name| self.lane(name, slice.element));
        let test = format!("|&&e| {e} & {} == 1", self.pick(&[1, 3, 15]));
        let order = format!("|&&e, &&f| ({e} as u8 ^ {key}).cmp(&({f} as u8 ^ {key}))");
        let method = match self.rng.u8(..6) {
            0 => format!("find({test})"),
            1 => format!("rfind({test})"),
            2 => format!("min_by({order})"),
            3 => format!("filter({test}).nth({})", self.atom(USIZE)),
            _ => format!("filter({test}).max_by({order})"),
        };
        let name = &slice.name;
        self.mix(&format!(
            "{name}{range}.iter().{method}.map_or(9, |&e| {e})"
        ))
    }

    /// A walk of a tree, with a stack in a local array that may be too short.
    fn depth_first(&mut self) -> String {
        let (ty, len) = (
            self.pick(&[USIZE, USIZE, U32, I32]),
            self.pick(&[2, 3, 4, 8]),
        );
        let [stack, depth, node] = ["stack", "depth", "node"].map(|name| self.fresh(name));
        let (root, nodes) = (self.here(), self.trips(USIZE));
        let first = match self.one_in(5) {
            true => self.atom(ty),
            false => format!("1{ty}"),
        };
        let (top, datum) = (ty.cast(&depth, USIZE), self.datum(&node));
        let mut body = self.mix(&datum);
        for child in 1..=self.rng.u8(1..=3) {
            let store = format!("{stack}[{top}] = 2 * {node} + {child};\n");
            let push = match self.rng.u8(..8) {
                0 => format!("{depth} += 1;\n{store}"),
                1 => format!("{store}{depth} += 2;\n"),
                2 => format!("assert!({depth} != {len});\n{store}{depth} += 1;\n"),
                3 => format!("if {depth} < {len} {{ {store}}}\n{depth} += 1;\n"),
                _ => format!("{store}{depth} += 1;\n"),
            };
            body += &format!("if {node} < {nodes} && {datum} >> {child} & 3 != 0 {{\n{push}}}\n");
        }
        format!(
            "let (mut {stack}, mut {depth}) = ([{root} % 8; {len}], {first});\n\
             while {depth} {} 0 {{ tick(); \n{depth} -= 1;\nlet {node} = {stack}[{top}];\n{body}}}\n",
            self.pick(&[">", "!="])
        )
    }

    /// The elements that one of several threads would take.
    fn share(&mut self) -> String {
        let (slice, count, here) = (self.input(), self.trips(USIZE), self.here());
        let skipped = match self.rng.u8(..4) {
            0 => self.atom(USIZE),
            1 => here,
            _ => format!("{here} % 4"),
        };
        let (step, item) = (self.step(USIZE), self.lane("e", slice.element));
        let name = &slice.name;
        let (items, pattern) = match self.rng.u8(..5) {
            0 => (format!("{name}.iter().take({count})"), "&e"),
            // A `map` before the `skip` would hide the zip's own `nth`.
            1..4 => {
                let (other, range) = (self.input().name, self.subrange());
                let items = format!("{name}[..{count}].iter().zip(&{other}{range})");
                (items, "(&e, _)")
            }
            _ => (format!("{name}{}.iter()", self.subrange()), "&e"),
        };
        let (items, body) = (
            format!("{items}.skip({skipped}).step_by({step})"),
            self.mix(&item),
        );
        match self.one_in(2) {
            true => format!("for {pattern} in {items} {{ tick(); \n{body}}}\n"),
            false => format!("{items}.for_each(|{pattern}| {{ tick(); \n{body}}});\n"),
        }
    }

    /// The ends are `i32`s from memory.
    fn signed_ends(&mut self) -> String {
        let [start, end] = match self.rng.u8(..4) {
            0 => self.row_bounds(I32),
            1 => [self.signed_datum(), self.signed_datum()],
            _ => ["0".to_owned(), self.signed_datum()],
        };
        let base = match self.rng.u8(..3) {
            0 => "0i32".to_owned(),
            1 => self.signed_datum(),
            _ => self.atom(I32),
        };
        let name = self.fresh("t");
        let text = self.over(&format!("{start}..{end}"), I32, |writer| {
            let counter = USIZE.cast(&writer.here(), I32);
            let index = writer.arithmetic(&name, '+', &counter);
            let datum = writer.datum(&I32.cast(&index, USIZE));
            writer.mix(&datum)
        });
        format!("let {name} = {base};\n{text}")
    }

    /// The test of the counter comes between two accesses, so it may not be the last branch of an iteration.
    fn tested_midway(&mut self) -> String {
        let (ty, counter) = (self.ty, self.fresh("k"));
        let [start, end] = self.bounds(ty);
        self.declare(&counter, ty);
        let first = match self.rng.u8(..4) {
            0 => self.chain(),
            1 => self.jump_on_data().replace("continue", "break"),
            // LLVM moves a test to the end of the loop only if the code before it is short.
            _ => "sum = sum.wrapping_mul(sum | 1) ^ (sum >> 29);\n".repeat(5),
        };
        let (second, test) = (self.down_a_column(), self.pick(&[">=", ">=", "=="]));
        format!(
            "let mut {counter} = {start};\nloop {{ tick(); \n{first}if {counter} {test} {end} {{ break; }}\n\
             {second}{counter} += 1;\n}}\n"
        )
    }

    /// Linear probing in a hash table, whose first slot may be outside it.
    fn probe(&mut self) -> String {
        let (ty, slice, slot) = (self.pick(&[USIZE, U32]), self.input(), self.fresh("at"));
        let size = match self.one_in(2) {
            true => Self::length(&slice, ty),
            false => self.uniform(ty),
        };
        let wrap = match self.rng.u8(..4) {
            0 => format!("% {size}"),
            1 => format!("& {size}"),
            _ => format!("& {size}.wrapping_sub(1)"),
        };
        let first = match (self.polynomial(ty), self.one_in(4)) {
            (hash, true) => hash,
            (hash, false) => format!("{hash} {wrap}"),
        };
        let head = match self.one_in(2) {
            true => "loop".to_owned(),
            false => format!("for _ in 0..{}", self.trips(ty)),
        };
        let retry = match self.one_in(2) {
            true => "sum = sum.wrapping_mul(5).wrapping_add(1);\nif sum & 6 == 0 { continue; }\n",
            false => "",
        };
        format!(
            "let mut {slot} = {first};\n{head} {{ tick(); \nif {} & 3 == 0 {{ break; }}\n{retry}\
             {slot} = ({slot} + 1) {wrap};\n}}\n{}",
            self.load(&slice, &ty.cast(&slot, USIZE)),
            self.mix(&slot)
        )
    }

    /// One or two short loops between constants.
    fn constant_nest(&mut self) -> String {
        let (ty, dots) = (self.ty, self.pick(&["..", "..="]));
        let start = if ty.is_signed() { -1 } else { 0 };
        let range = format!("{start}{ty}{dots}{}{ty}", self.pick(&[1, 2, 2, 4, 9]));
        self.over(&range, ty, |writer| match writer.rng.u8(..3) {
            0 => writer.over(&format!("{start}{ty}..=1{ty}"), ty, Self::stencil),
            1 => writer.jump_on_data(),
            _ => writer.related_accesses(),
        })
    }
}
