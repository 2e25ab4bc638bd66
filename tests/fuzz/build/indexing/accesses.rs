//! Groups of accesses that the compiler recognises as a whole, and that single random accesses would seldom form.

use super::integer::{I32, U32, USIZE};
use super::writer::Writer;

impl Writer {
    pub fn related_accesses(&mut self) -> String {
        match self.rng.u8(..19) {
            0..3 => self.chain(),
            3..7 => self.stencil(),
            7 | 8 => self.within_edges(),
            9 | 10 => self.three_ways(),
            11 => self.butterfly(),
            12 | 13 => self.after_check(),
            14 => self.displaced(),
            15..18 => self.bordered_neighbours(),
            _ => self.packed(),
        }
    }

    /// The innermost variable, or now and then any index, as a `usize`.
    pub fn here(&mut self) -> String {
        match self.scope.names.last().cloned() {
            Some((name, ty)) if !self.one_in(4) => ty.cast(&name, USIZE),
            _ => self.polynomial(USIZE),
        }
    }

    /// An integer from an input.
    pub fn datum(&mut self, index: &str) -> String {
        let slice = self.input();
        self.load(&slice, index)
    }

    /// A small `i32` from memory, which may be negative.
    pub fn signed_datum(&mut self) -> String {
        let index = self.here();
        match self.rng.u8(..4) {
            0 => format!("({} as i8 as i32 >> 3)", self.datum(&index)),
            1 => format!("({}[{index}] as i32).wrapping_sub(2)", self.indices().name),
            _ => format!("({}[{index}] as i32)", self.indices().name),
        }
    }

    /// Gathers of which each gives the next one's index. Other checks may come between them.
    pub fn chain(&mut self) -> String {
        let (mut text, mut index) = (String::new(), self.here());
        for _ in 0..self.rng.u8(2..=3) {
            let table = match self.one_in(4) {
                true => self.starts(),
                false => self.indices(),
            };
            let name = self.fresh("g");
            text += &format!("let {name} = {}[{index}] as usize;\n", table.name);
            index = match self.rng.u8(..12) {
                0 => self.arithmetic(&name, '+', "1"),
                1 => {
                    let (offset, operator) = (self.atom(USIZE), self.pick(&['+', '-', '*']));
                    self.arithmetic(&name, operator, &offset)
                }
                2 => {
                    text += &format!("assert!({name} != sum as usize % 1024);\n");
                    name
                }
                3 => {
                    text += &format!("assert!({name} < {}.len());\n", self.input().name);
                    name
                }
                _ => name,
            };
        }
        let datum = self.datum(&index);
        text + &self.mix(&datum)
    }

    /// Neighbours at distances that the launcher knows, of which some are behind a test.
    pub fn stencil(&mut self) -> String {
        let (ty, slice, centre) = (self.ty, self.input(), self.fresh("t"));
        let (mut place, width) = (USIZE.cast(&self.here(), ty), self.uniform(ty));
        if self.one_in(2) {
            place = self.arithmetic(&place, '+', &width);
        }
        let mut text = format!("let {centre} = {place};\n");
        for _ in 0..self.rng.u8(2..5) {
            let distance = match self.rng.u8(..8) {
                0 => self.literal(ty),
                1 => format!("(2 * {width} + 1)"),
                2 => format!("({width} * {})", self.uniform(ty)),
                3 => format!("({width} / 3 * 2)"),
                4 => self.uniform(ty),
                _ => width.clone(),
            };
            let operator = self.pick(&['+', '+', '-']);
            let index = match self.one_in(4) {
                true => centre.clone(),
                false => self.arithmetic(&centre, operator, &distance),
            };
            let load = self.mix_load(&slice, &ty.cast(&index, USIZE));
            text += &match (self.rng.u8(..6), operator) {
                (0, _) => format!("if {} {{\n{load}}}\n", self.condition()),
                (1..5, '-') => format!("if {centre} >= {distance} {{\n{load}}}\n"),
                _ => load,
            };
        }
        text
    }

    /// A test of both ends of a signed range, whose end may be negative.
    fn within_edges(&mut self) -> String {
        let (mut text, mut tests, mut index) = (String::new(), Vec::new(), "0".to_owned());
        for _ in 0..self.rng.u8(1..=2) {
            let (name, from) = (self.fresh("t"), self.variable(I32));
            let step = match self.one_in(2) {
                true => self.signed_datum(),
                false => self.atom(I32),
            };
            let (operator, end) = (self.pick(&['+', '-']), self.pick(&["d", "d", "w", "b"]));
            let (value, end) = (
                self.arithmetic(&from, operator, &step),
                self.scalar(end, I32),
            );
            text += &format!("let {name} = {value};\n");
            let (least, below) = self.pick(&[(0, "<"), (0, "<"), (0, "<"), (0, "<="), (-1, "<")]);
            tests.extend([
                format!("({least} <= {name})"),
                format!("({name} {below} {end})"),
            ]);
            index = format!("({index} * {end} + {name})");
        }
        self.rng.shuffle(&mut tests);
        let (test, datum) = (
            tests.join(self.pick(&[" && ", " && ", " & "])),
            self.datum(&I32.cast(&index, USIZE)),
        );
        format!("{text}if {test} {{\n{}}}\n", self.mix(&datum))
    }

    fn three_ways(&mut self) -> String {
        let (index, key) = (self.here(), self.atom(U32));
        let [a, b] = [(); 2].map(|()| self.fresh("t"));
        let [less, equal, greater] = [(); 3].map(|()| match self.rng.u8(..5) {
            0 => format!("{a} = 7"),
            1 => format!("{a} = {a}.wrapping_add({b})"),
            2 => format!("{b} ^= {a} >> 1"),
            3 => format!("({a}, {b}) = ({b}, {a}.wrapping_mul(3))"),
            _ => format!("{b} = {b}.wrapping_sub(1)"),
        });
        format!(
            "let (mut {a}, mut {b}) = ({}[{index}], sum as u32);\n\
             match {a}.cmp(&{key}) {{ core::cmp::Ordering::Less => {{ {less} }} \
             core::cmp::Ordering::Equal => {{ {equal} }} core::cmp::Ordering::Greater => {{ {greater} }} }}\n{}{}",
            self.indices().name,
            self.mix(&a),
            self.mix(&b),
        )
    }

    /// An index that is rounded down to the start of a group, and then moved within the group.
    fn butterfly(&mut self) -> String {
        let ty = self.ty;
        let (i, size) = (USIZE.cast(&self.here(), ty), self.uniform(ty));
        let start = match self.rng.u8(..5) {
            0 | 1 => format!("({i} - {i} % {size})"),
            2 => format!("({i} - ({i} & {size}))"),
            3 => format!("({i} - ({i} & {size}.wrapping_sub(1)))"),
            _ => format!(
                "({i} | !{}{ty}).wrapping_add(32)",
                self.pick(&[1, 6, 7, 31])
            ),
        };
        let step = match self.rng.u8(..4) {
            0 => size,
            1 => format!("({size} - 1)"),
            2 => format!("({} % {size})", self.variable(ty)),
            _ => self.atom(ty),
        };
        let index = self.arithmetic(&start, '+', &step);
        let datum = self.datum(&ty.cast(&index, USIZE));
        self.mix(&datum)
    }

    /// Loads after a check that waits for memory. That check may be what keeps them in bounds.
    fn after_check(&mut self) -> String {
        let (index, name, slice) = (self.here(), self.fresh("g"), self.input());
        let mut text = format!("let {name} = {}[{index}] as usize;\n", self.indices().name);
        text += &match self.rng.u8(..3) {
            0 => format!("assert!({name} + {index} < {}.len());\n", slice.name),
            _ => self.mix_load(&slice, &name),
        };
        for _ in 0..self.rng.u8(1..=3) {
            let index = self.here();
            let datum = self.datum(&index);
            text += &self.mix(&datum);
        }
        text
    }

    /// An index plus a signed offset from memory.
    fn displaced(&mut self) -> String {
        let (here, offset) = (self.here(), self.signed_datum());
        let index = match self.one_in(2) {
            true => format!("{here}.wrapping_add_signed({offset} as isize)"),
            false => format!("({here} as i32).wrapping_add({offset}) as usize"),
        };
        let datum = self.datum(&index);
        self.mix(&datum)
    }

    /// A word that is read from bytes, which may have any alignment.
    fn packed(&mut self) -> String {
        let (index, pixels) = (self.here(), self.pixels());
        self.mix(&format!("u32::from_le_bytes({}[{index}])", pixels.name))
    }
}
