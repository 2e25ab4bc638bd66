//! Loops of every common form, mostly of 0 to 20 trips.

use super::integer::{Int, U32, USIZE};
use super::writer::Writer;

impl Writer {
    /// A number that is usually small.
    pub fn trips(&mut self, ty: Int) -> String {
        match self.rng.u8(..12) {
            0..5 => self.scalar("w", ty),
            5 | 6 => self.uniform(ty),
            7 | 8 => format!("{}{ty}", self.rng.u8(1..=20)),
            9 => self.variable(ty),
            10 => format!("{}.min({})", self.number(ty, 1), self.rng.u8(1..=20)),
            _ => self.number(ty, 1),
        }
    }

    /// The start and the end of a row of a CSR matrix.
    pub fn row_bounds(&mut self, ty: Int) -> [String; 2] {
        let (starts, row) = (self.starts().name, self.variable(USIZE));
        [row.clone(), format!("{row} + 1")].map(|row| U32.cast(&format!("{starts}[{row}]"), ty))
    }

    pub fn bounds(&mut self, ty: Int) -> [String; 2] {
        if let Some(part) = self.scope.parts.last().cloned().filter(|_| self.one_in(2)) {
            return [self.literal(ty), Self::length(&part, ty)];
        }
        match self.rng.u8(..12) {
            0..4 => [format!("0{ty}"), self.trips(ty)],
            4 | 5 => [self.atom(ty), self.trips(ty)],
            6 | 7 => {
                let (start, trips) = (self.polynomial(ty), self.trips(ty));
                let end = self.arithmetic(&start, '+', &trips);
                [start, end]
            }
            8 if ty.is_signed() => {
                let radius = self.uniform(ty);
                [format!("(-{radius})"), radius]
            }
            8 => [self.atom(ty), Self::length(&self.slice(), ty)],
            _ => self.row_bounds(ty),
        }
    }

    pub fn step(&mut self, ty: Int) -> String {
        match self.rng.u8(..6) {
            0..2 => format!("1{ty}"),
            2..4 => format!("{}{ty}", self.pick(&[2, 2, 3, 4, 7, 32])),
            4 => self.uniform(ty),
            _ => format!("{}.max(1)", self.atom(ty)),
        }
    }

    /// A loop that starts with `head`. `last` ends each pass, and a `continue` would skip it.
    fn repeat(&mut self, head: &str, first: &str, last: &str, depth: u32) -> String {
        let label = self.fresh("'l");
        self.scope.jumps.push(format!("break {label}"));
        if last.is_empty() {
            self.scope.jumps.push(format!("continue {label}"));
        }
        let body = self.block(depth);
        format!("{label}: {head} {{ tick(); \n{first}{body}{last}}}\n")
    }

    pub fn any_loop(&mut self, depth: u32) -> String {
        self.has_loops = true;
        if self.one_in(3) {
            return self.scoped(Self::window_loop);
        }
        if self.one_in(4) {
            return self.scoped(Self::idiomatic_loop);
        }
        let ty = match self.one_in(8) {
            true => Int(self.pick(&["u8", "i8", "u16", "u32", "i32"])),
            false => self.ty,
        };
        self.scoped(|writer| match writer.rng.u8(..20) {
            0..8 => writer.range_loop(ty, depth),
            8..13 => writer.while_loop(ty, depth),
            13 | 14 => writer.geometric_loop(ty, depth),
            15 => writer.search_loop(),
            _ => writer.iterator_loop(depth),
        })
    }

    fn range_loop(&mut self, ty: Int, depth: u32) -> String {
        let ([start, end], counter) = (self.bounds(ty), self.fresh("k"));
        let dots = self.pick(&["..", "..", "..", "..="]);
        let adapters = match self.rng.u8(..10) {
            0 => ".rev()".to_owned(),
            1 | 2 => format!(".step_by({})", self.step(USIZE)),
            3 => format!(".rev().step_by({})", self.step(USIZE)),
            // Other ranges do not know their length, and so cannot step from the end.
            4 if ty == USIZE && dots == ".." => format!(".step_by({}).rev()", self.step(USIZE)),
            _ => String::new(),
        };
        let (mut before, mut last) = (String::new(), String::new());
        if self.one_in(5) {
            // A second counter, which may stand still in some passes.
            let (name, from, step) = (self.fresh("at"), self.polynomial(ty), self.step(ty));
            before = format!("let mut {name} = {from};\n");
            last = format!("{name} = {};", self.arithmetic(&name, '+', &step));
            self.declare(&counter, ty);
            if self.one_in(3) {
                last = format!("if {} {{ {last} }}", self.condition());
            }
            last.push('\n');
            self.declare(&name, ty);
        } else {
            self.declare(&counter, ty);
        }
        let head = format!("for {counter} in ({start}{dots}{end}){adapters}");
        before + &self.repeat(&head, "", &last, depth)
    }

    fn while_loop(&mut self, ty: Int, depth: u32) -> String {
        let ([low, high], step) = (self.bounds(ty), self.step(ty));
        let (counter, is_down) = (self.fresh("k"), self.one_in(3));
        let (start, end, operator, tests) = match is_down {
            true => (high, low, '-', [">", ">", ">", ">=", "!="]),
            false => (low, high, '+', ["<", "<", "<", "<=", "!="]),
        };
        let mut test = format!("{counter} {} {end}", self.pick(&tests));
        if self.one_in(4) {
            let (offset, len) = (self.atom(ty), Self::length(&self.slice(), ty));
            let index = self.arithmetic(&counter, '+', &offset);
            test = format!("{test} && {index} {} {len}", self.pick(&["<", "<=", "!="]));
        }
        let advance = format!(
            "{counter} = {};\n",
            self.arithmetic(&counter, operator, &step)
        );
        self.declare(&counter, ty);
        let rest = match self.rng.u8(..6) {
            0 => {
                let last = format!("{advance}if !({test}) {{ break; }}\n");
                self.repeat("loop", "", &last, depth)
            }
            1 | 2 => self.repeat(&format!("while {test}"), &advance, "", depth),
            _ => self.repeat(&format!("while {test}"), "", &advance, depth),
        };
        format!("let mut {counter} = {start};\n{rest}")
    }

    /// The counter doubles or halves.
    fn geometric_loop(&mut self, ty: Int, depth: u32) -> String {
        let (counter, limit) = (self.fresh("k"), self.trips(ty));
        let (start, test, advance) = match self.one_in(2) {
            true => {
                let start = format!("{}.max(1)", self.atom(ty));
                let test = format!("{} {limit}", self.pick(&["<", "<="]));
                (start, test, self.pick(&["*= 2", "<<= 1", "*= 3"]))
            }
            false => {
                let test = self.pick(&["> 0", "> 1", "!= 0", ">= 2"]).to_owned();
                (limit, test, self.pick(&["/= 2", ">>= 1"]))
            }
        };
        self.declare(&counter, ty);
        let (head, last) = (
            format!("while {counter} {test}"),
            format!("{counter} {advance};\n"),
        );
        let rest = self.repeat(&head, "", &last, depth);
        format!("let mut {counter} = {start};\n{rest}")
    }

    /// A binary search, in which the data decides which end moves.
    fn search_loop(&mut self) -> String {
        let (ty, slice) = (self.ty, self.slice());
        let [start, end] = match self.one_in(2) {
            true => [format!("0{ty}"), Self::length(&slice, ty)],
            false => self.bounds(ty),
        };
        let middle = self.pick(&["(low + high) / 2", "low + (high - low) / 2"]);
        let (test, lower) = self.pick(&[("<", "middle"), ("<", "middle"), ("<=", "middle - 1")]);
        let (found, key) = (
            self.load(&slice, &ty.cast("middle", USIZE)),
            self.variable(USIZE),
        );
        let (up, down) = ("low = middle + 1", format!("high = {lower}"));
        let turn = match self.one_in(2) {
            true => format!("if ({found} as usize ^ {key}) & 1 == 0 {{ {up} }} else {{ {down} }}"),
            false => format!(
                "match ({found} as i8).cmp(&({key} as i8)) {{ core::cmp::Ordering::Less => {up}, \
                 core::cmp::Ordering::Equal => break, core::cmp::Ordering::Greater => {down} }}"
            ),
        };
        format!(
            "let (mut low, mut high) = ({start}, {end});\nwhile low {test} high {{ tick(); \n\
             let middle = {middle};\n{turn}\n}}\n{}",
            self.mix("low")
        )
    }

    /// A loop over the elements of a part of a slice.
    fn iterator_loop(&mut self, depth: u32) -> String {
        let is_gather = self.one_in(2);
        let slice = if is_gather {
            self.indices()
        } else {
            self.input()
        };
        let (range, item) = (self.subrange(), self.fresh("e"));
        let part = format!("{}{range}", slice.name);
        let mut items = match self.rng.u8(..12) {
            0 => format!("{part}.iter().rev()"),
            1 => format!("{part}.iter().step_by({})", self.step(USIZE)),
            2 => format!("{part}.iter().skip({})", self.atom(USIZE)),
            3 => format!("{}.iter().take({})", slice.name, self.trips(USIZE)),
            4 => {
                let pieces = self.pick(&["chunks", "chunks_exact", "windows"]);
                let (size, at) = (self.step(USIZE), self.rng.u8(..3) / 2);
                format!("{part}.{pieces}({size}).map(|piece| &piece[{at}])")
            }
            5 => {
                let (skipped, step) = (self.atom(USIZE), self.step(USIZE));
                format!("{part}.iter().skip({skipped}).step_by({step})")
            }
            6 => format!("{part}.iter().take({})", self.trips(USIZE)),
            _ => format!("{part}.iter()"),
        };
        let value = self.lane(&item, slice.element);
        let (mut pattern, mut first) = (format!("&{item}"), self.mix(&value));
        if self.one_in(3) {
            let other = self.input();
            let range = match self.rng.u8(..3) {
                0 => self.subrange(),
                _ => range,
            };
            items = format!("{items}.zip(&{}{range})", other.name);
            pattern = format!("({pattern}, &other)");
            let value = self.lane("other", other.element);
            first += &self.mix(&value);
        }
        if self.one_in(2) {
            let counter = self.fresh("k");
            (items, pattern) = (
                format!("{items}.enumerate()"),
                format!("({counter}, {pattern})"),
            );
            self.declare(&counter, USIZE);
        }
        if is_gather {
            self.declare(&item, U32);
        }
        self.repeat(&format!("for {pattern} in {items}"), &first, "", depth)
    }
}
