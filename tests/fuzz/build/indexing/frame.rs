//! The outer form of a kernel: how a thread finds its elements, and where it writes them.

use super::elementwise::Place;
use super::integer::{Element, Int, U32, U64, USIZE};
use super::writer::{Slice, Writer};

/// What a kernel can ask about its thread and its launch.
const PLACES: [&str; 9] = [
    "thread::index()",
    "thread::index_in_block()",
    "thread::position()[0] as usize",
    "thread::position_in_grid()[1]",
    "warp::lane()",
    "block::index()",
    "block::threads()",
    "grid::threads()",
    "grid::shape()[0] as usize",
];

impl Writer {
    /// The kernel's body.
    pub fn frame(&mut self) -> String {
        // All threads run this, even in a launch for no elements.
        let prologue = match self.rng.u8(..20) {
            0 => self.assertion(),
            1 => {
                let (slice, index) = (self.input(), self.uniform(USIZE));
                let value = self.load(&slice, &index);
                self.declare("first", Int("u8"));
                format!("let first = ({value} as u8) % 8;\n")
            }
            _ => String::new(),
        };
        let kinds = if self.is_elementwise { 12 } else { 21 };
        prologue
            + &match self.rng.u8(..kinds) {
                0..4 => self.elements(),
                4 => self.zipped(),
                5 | 6 => self.chunks(),
                7 | 8 => self.strided(),
                9..12 => self.direct(),
                12..15 => self.dense(),
                15 => self.direct_plane(),
                16 => self.rows(),
                17 | 18 => self.rows_of_cells(),
                19 => self.scatter(),
                _ => self.exchange(),
            }
    }

    /// Random statements that compute `sum`.
    fn sum(&mut self) -> String {
        let depth = self.pick(&[0, 1, 1, 1, 2, 2]);
        let seen = self.scope.names.iter().any(|(name, _)| name == "v_seen");
        let start = if seen { "v_seen as u64" } else { "1u64" };
        if self.scope.scratch.is_some() || !self.one_in(10) {
            return format!("let mut sum = {start};\n{}", self.block(depth));
        }
        let len = self.pick(&[3, 4, 8]);
        let statements = self.scoped(|writer| {
            writer.scope.scratch = Some(Slice {
                name: "local".to_owned(),
                element: U32.into(),
                is_cells: false,
            });
            writer.block(depth)
        });
        let collect = self.mix("kept");
        format!(
            "let (mut sum, mut local) = ({start}, [0u32; {len}]);\n{statements}\
             for kept in local {{ {collect}}}\n"
        )
    }

    /// Computes and writes these elements, whose index is the `usize` `i`.
    fn compute(&mut self, i: &str, places: &[(Place, Element)]) -> String {
        let mut text = if self.is_elementwise {
            self.loads(i)
        } else {
            self.sum()
        };
        for (place, element) in places {
            if self.is_elementwise {
                text += &self.assign(place, *element);
                continue;
            }
            if self.one_in(4) {
                let old = self.lane(&place.read(), *element);
                text += &self.mix(&old);
            }
            let digest = Self::digest(element.int);
            text += &place.write(&match element.lanes {
                Some(lanes) => format!("[{digest}; {lanes}]"),
                None => digest,
            });
        }
        text
    }

    /// A grid-stride loop. One loop in three depends on which thread has which element.
    fn walk(&mut self, head: &str, body: impl FnOnce(&mut Self) -> String) -> String {
        for name in ["l", "j", "i"].into_iter().skip(3 - self.axes) {
            self.declare(name, USIZE);
        }
        self.scope.jumps.push("continue 'walk".to_owned());
        let [mut before, mut first, mut last, mut after] = [const { String::new() }; 4];
        self.sees_grid = self.one_in(3);
        match self.sees_grid.then(|| self.rng.u8(..8)) {
            None if self.one_in(10) => first = format!("if {} {{ continue; }}\n", self.condition()),
            None => {}
            Some(0..2) => {
                before = "let mut v_seen = 0usize;\n".to_owned();
                last = self
                    .pick(&["v_seen += 1;\n", "v_seen = i % 8;\n"])
                    .to_owned();
                self.declare("v_seen", USIZE);
            }
            // The number of passes is observable only through this assertion.
            Some(2) => {
                (before, first) = ("let mut passes = 0usize;\n".into(), "passes += 1;\n".into());
                after = format!("assert!(passes <= {});\n", self.uniform(USIZE));
            }
            Some(3..6) => {
                let jump = self.pick(&["break 'walk", "return"]);
                let exit = format!("if {} {{ {jump}; }}\n", self.condition());
                *(if self.one_in(2) {
                    &mut first
                } else {
                    &mut last
                }) = exit;
                self.scope.jumps.push(jump.to_owned());
            }
            Some(6) => {
                before = format!("let v_seen = {};\n", self.pick(&PLACES));
                self.declare("v_seen", USIZE);
            }
            Some(_) => {
                let exit = format!("if ({}) % 3 == 1 {{ return; }}\n", self.pick(&PLACES));
                *(if self.one_in(2) {
                    &mut before
                } else {
                    &mut first
                }) = exit;
            }
        }
        format!(
            "{before}'walk: for {head} {{\n{first}{}{last}}}\n{after}",
            body(self)
        )
    }

    fn owned(&mut self, pattern: &str, element: Element) -> String {
        let places = [(Place::Reference("*o".to_owned()), element)];
        let head = format!("({pattern}, o) in out.owned()");
        self.walk(&head, |writer| writer.compute("i", &places))
    }

    fn elements(&mut self) -> String {
        let element = self.element();
        self.add_out("out", "Owned", element, "", None);
        self.owned("i", element)
    }

    fn zipped(&mut self) -> String {
        let places = ["*o", "*r"].map(|place| (Place::Reference(place.to_owned()), self.element()));
        self.add_out("out", "Owned", places[0].1, "", None);
        self.add_out("more", "Zipped", places[1].1, "", None);
        let head = "(i, (o, r)) in out.owned().zip(more.owned())";
        self.walk(head, |writer| writer.compute("i", &places))
    }

    fn chunks(&mut self) -> String {
        let (element, len) = (self.element(), self.pick(&[2, 3, 4, 4, 8]));
        self.chunk = len;
        self.add_out("out", "Owned", element, &format!(", Chunks<{len}>"), None);
        self.walk("(i, o) in out.owned()", |writer| {
            writer.declare("k", USIZE);
            writer.declare("flat", USIZE);
            let index = writer.pick(&["flat", "flat", "flat", "i"]);
            let body = writer.compute(index, &[(Place::Reference("o[k]".to_owned()), element)]);
            format!("for k in 0..{len}usize {{\nlet flat = i * {len} + k;\n{body}}}\n")
        })
    }

    fn dense(&mut self) -> String {
        self.axes = self.pick(&[2, 2, 2, 3]);
        let (axes, element) = (self.axes, self.element());
        let split = format!(", Interior<{axes}, {}>", self.pick(&[0, 0, 1]));
        let shape = format!("first::<{axes}>(v.shape)");
        self.add_out("out", "Owned", element, &split, Some(&shape));
        self.owned(if axes == 2 { "[i, j]" } else { "[i, j, l]" }, element)
    }

    fn rows(&mut self) -> String {
        let element = Element::from(self.element().int);
        self.add_out("out", "Rows", element, ", EvenRows", Some("v.width"));
        self.walk("(i, row) in out.owned()", |writer| {
            writer.fill_row(element, false)
        })
    }

    fn rows_of_cells(&mut self) -> String {
        let element = Element::from(self.element().int);
        self.add_cells(element);
        let (n, w) = (self.scalar("n", USIZE), self.scalar("w", USIZE));
        self.walk(&format!("i in grid::stride({n})"), |writer| {
            let body = writer.fill_row(element, true);
            format!("let row = out.slice(i * {w}..(i + 1) * {w});\n{body}")
        })
    }

    /// Reads and writes anywhere in `row`, and then changes each element of it.
    fn fill_row(&mut self, element: Element, is_cells: bool) -> String {
        let row = Slice {
            name: "row".to_owned(),
            element,
            is_cells,
        };
        self.scope.scratch = Some(row.clone());
        let sum = self.sum();
        self.declare("k", USIZE);
        let (input, old) = (self.slice(), self.mix_load(&row, "k"));
        let index = self.index(&input);
        let (new, digest) = (self.mix_load(&input, &index), Self::digest(element.int));
        let store = match is_cells {
            true => format!("row.set(k, {digest});"),
            false => format!("row[k] = {digest};"),
        };
        format!("{sum}for k in 0..row.len() {{\n{old}{new}{store}\n}}\n")
    }

    /// The number of elements that a kernel with a `Cells` output is to process.
    fn count(&mut self, ty: Int) -> String {
        self.walks_a_length = self.one_in(if self.is_elementwise { 3 } else { 8 });
        match self.walks_a_length.then(|| self.one_in(2)) {
            Some(true) => USIZE.cast("out.len()", ty),
            Some(false) => Self::length(&self.input(), ty),
            None => self.scalar("n", ty),
        }
    }

    /// Writes a cell that no other `i` does. `i` is a `ty`.
    fn compute_cell(&mut self, ty: Int, element: Element) -> String {
        let index = match self.rng.u8(..10) {
            0 => self.arithmetic("i", '+', "1"),
            1 => {
                let offset = self.uniform(ty);
                self.arithmetic("i", '+', &offset)
            }
            2 => "(i * 2)".to_owned(),
            _ => "i".to_owned(),
        };
        let place = Place::Cell(ty.cast(&index, USIZE));
        self.compute(&ty.cast("i", USIZE), &[(place, element)])
    }

    fn strided(&mut self) -> String {
        let element = self.element();
        self.add_cells(element);
        let head = format!("i in grid::stride({})", self.count(USIZE));
        self.walk(&head, |writer| writer.compute_cell(USIZE, element))
    }

    fn scatter(&mut self) -> String {
        let ty = self.pick(&[U32, U64]);
        self.add_cells(ty.into());
        self.scope.bins = Some(ty);
        let head = format!("i in grid::stride({})", self.scalar("n", USIZE));
        self.walk(&head, |writer| writer.sum() + &writer.add_to_bin(ty))
    }

    /// A port of CUDA C++, in which a thread computes its index and tests it.
    fn direct(&mut self) -> String {
        let (ty, element) = (self.ty, self.element());
        self.add_cells(element);
        self.sees_grid = true;
        let (index, stride) = match self.one_in(3) {
            true => {
                self.grids = "Line";
                let index = "(block::position()[0] * block::shape()[0] + thread::position()[0])";
                (
                    U32.cast(index, ty),
                    U32.cast("(grid::shape()[0] * block::shape()[0])", ty),
                )
            }
            false => (
                USIZE.cast("thread::index()", ty),
                USIZE.cast("grid::threads()", ty),
            ),
        };
        let count = self.count(ty);
        self.declare("i", ty);
        self.scope.jumps.push("return".to_owned());
        let body = self.compute_cell(ty, element);
        match self.rng.u8(..12) {
            0..4 => format!("let i = {index};\nif i < {count} {{\n{body}}}\n"),
            4..8 => format!("let i = {index};\nif i >= {count} {{ return; }}\n{body}"),
            8 => format!("let i = {index};\nif i <= {count} {{\n{body}}}\n"),
            9 => format!("let i = {index};\n{body}"),
            _ => format!("let mut i = {index};\nwhile i < {count} {{\n{body}i += {stride};\n}}\n"),
        }
    }

    fn direct_plane(&mut self) -> String {
        let (ty, element) = (self.ty, self.element());
        self.add_cells(element);
        (self.axes, self.grids, self.sees_grid) = (2, "Plane", true);
        let (n, m) = (self.scalar("n", ty), self.scalar("m", ty));
        self.declare("j", ty);
        self.declare("i", ty);
        self.scope.jumps.push("return".to_owned());
        let place = Place::Cell(ty.cast(&format!("(j * {n} + i)"), USIZE));
        let body = self.compute("i", &[(place, element)]);
        let [i, j] =
            [0, 1].map(|axis| USIZE.cast(&format!("thread::position_in_grid()[{axis}]"), ty));
        format!("let (i, j) = ({i}, {j});\nif i < {n} && j < {m} {{\n{body}}}\n")
    }

    /// The threads of a block pass values through shared memory, in rounds between barriers.
    fn exchange(&mut self) -> String {
        self.add_cells(U64.into());
        (self.options, self.grids, self.sees_grid) = ("(block = 64)", "Exchange", true);
        let staged = Slice {
            name: "staged".to_owned(),
            element: U64.into(),
            is_cells: true,
        };
        let (n, rounds) = (self.scalar("n", USIZE), self.rng.u8(1..=3));
        self.declare("i", USIZE);
        let own = self.block(0);
        self.declare("round", USIZE);
        self.declare("t", USIZE);
        let place = self.pick(&["t", "t", "63 - t", "t ^ (round + 1)", "(t + round) % 64"]);
        let from = match self.rng.u8(..5) {
            0 => "t".to_owned(),
            1 => self.confined(&staged),
            2 => "staged.get(t ^ 1) as usize % 64".to_owned(),
            _ => format!("{} % 64", self.polynomial(USIZE)),
        };
        let read = self.mix_load(&staged, &from);
        format!(
            "let (staged, t, i) = (shared![u64; 64], thread::index_in_block(), thread::index());\n\
             let mut sum = i as u64;\nif i < {n} {{\n{own}}}\n\
             for round in 0..{rounds}usize {{\nstaged.set({place}, sum);\nblock::sync();\n{read}block::sync();\n}}\n\
             if i < {n} {{ out.set(i, sum); }}\n"
        )
    }
}
