//! What is known of the kernel that is being written, and what is in scope.

use fastrand::Rng;

use super::integer::{Element, I32, Int, U32, USIZE};
use super::parameter::Parameter;

/// A slice or a `Cells` that the kernel can index.
#[derive(Clone)]
pub struct Slice {
    pub name: String,
    pub element: Element,
    /// Whether it has `get` and `set` in the place of brackets.
    pub is_cells: bool,
}

#[derive(Clone, Default)]
pub struct Scope {
    /// The variables that hold integers, the innermost last.
    pub names: Vec<(String, Int)>,
    /// The parts of inputs that have been given names.
    pub parts: Vec<Slice>,
    /// Memory that only this thread reads and writes.
    pub scratch: Option<Slice>,
    /// The type of `out`, if any thread may add to any of its cells.
    pub bins: Option<Int>,
    /// Each `break`, `continue` and `return` that is allowed here.
    pub jumps: Vec<String>,
}

pub struct Writer {
    pub rng: Rng,
    /// The type in which most indices are computed.
    pub ty: Int,
    /// How many of every four operations are written as wrapping, and so ignore overflow checks.
    pub wrapping: u8,
    pub scope: Scope,
    /// The parameters that the text so far uses.
    pub parameters: Vec<Parameter>,
    /// The elements of the inputs `x` and `y`.
    pub inputs: [Element; 2],
    /// What follows `kernel` in the attribute.
    pub options: &'static str,
    /// The fields of the test's `Kernel`, which says what they mean.
    pub axes: usize,
    pub chunk: usize,
    pub grids: &'static str,
    pub is_elementwise: bool,
    pub sees_grid: bool,
    pub has_loops: bool,
    pub walks_a_length: bool,
    names_made: usize,
}

impl Writer {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(!seed);
        let types = [USIZE, USIZE, USIZE, USIZE, U32, U32, I32, I32, Int("isize")];
        let mut writer = Self {
            ty: types[rng.usize(..types.len())],
            wrapping: [0, 0, 1, 4][rng.usize(..4)],
            is_elementwise: rng.u8(..3) == 0,
            rng,
            scope: Scope::default(),
            parameters: Vec::new(),
            inputs: [U32.into(); 2],
            options: "",
            axes: 1,
            chunk: 1,
            grids: "Any",
            sees_grid: false,
            has_loops: false,
            walks_a_length: false,
            names_made: 0,
        };
        writer.inputs = [writer.element(), writer.element()];
        writer
    }

    /// Fields of the test's `Kernel`.
    pub fn traits(&self) -> String {
        format!(
            "axes: {}, chunk: {}, grids: Grids::{}, is_elementwise: {}, sees_grid: {}, \
             has_loops: {}, walks_a_length: {}",
            self.axes,
            self.chunk,
            self.grids,
            self.is_elementwise,
            self.sees_grid,
            self.has_loops,
            self.walks_a_length
        )
    }

    pub fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub fn element(&mut self) -> Element {
        let int = Int(self.pick(&["u8", "u8", "i8", "u16", "i16", "u32", "u32", "u64"]));
        let is_array = self.one_in(if self.is_elementwise { 5 } else { 12 });
        let lanes = is_array.then(|| self.pick(&[2, 3, 4, 4]));
        Element { int, lanes }
    }

    /// A name that the kernel does not have yet.
    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names_made += 1;
        format!("{prefix}{}", self.names_made)
    }

    pub fn declare(&mut self, name: &str, ty: Int) {
        self.scope.names.push((name.to_owned(), ty));
    }

    /// Calls `write`, and then removes from scope whatever it declared.
    pub fn scoped(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let outer = self.scope.clone();
        let text = write(self);
        self.scope = outer;
        text
    }
}
