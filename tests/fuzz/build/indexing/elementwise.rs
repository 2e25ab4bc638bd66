//! Formulas of the elements at or near one index, which the compiler can turn into vectorised accesses.

use super::integer::{Element, Int, USIZE};
use super::writer::Writer;

/// Where an element of an output is.
pub enum Place {
    /// An expression that can be assigned to.
    Reference(String),
    /// An index into the `Cells` named `out`.
    Cell(String),
}

impl Place {
    pub fn read(&self) -> String {
        match self {
            Self::Reference(place) => format!("({place})"),
            Self::Cell(index) => format!("out.get({index})"),
        }
    }

    pub fn write(&self, value: &str) -> String {
        match self {
            Self::Reference(place) => format!("{place} = {value};\n"),
            Self::Cell(index) => format!("out.set({index}, {value});\n"),
        }
    }
}

impl Writer {
    /// Gives names to some elements near the `usize` `i`.
    pub fn loads(&mut self, i: &str) -> String {
        let mut text = String::new();
        for _ in 0..self.pick(&[1, 1, 2, 2, 3]) {
            let (slice, name) = (self.input(), self.fresh("v"));
            let (index, guard) = self.nearby(i, &slice.name);
            let mut value = self.load(&slice, &index);
            if let Some(guard) = guard {
                value = format!("if {guard} {{ {value} }} else {{ 1 }}");
            }
            text += &format!("let {name} = {value};\n");
            self.declare(&name, slice.element.int);
            if self.one_in(16) {
                // In a long buffer, this fails for one element or a few, at any place in a vector.
                let odds = self.pick(&[100, 5000, 20000]);
                text += &format!("assert!(({name} as usize ^ {i}) % {odds} != 77);\n");
            }
        }
        text
    }

    /// An index, and perhaps a condition for using it.
    fn nearby(&mut self, i: &str, slice: &str) -> (String, Option<String>) {
        let distance = match self.rng.u8(..4) {
            0 => self.scalar("a", USIZE),
            1 => self.pick(&["2", "3", "4", "16"]).to_owned(),
            _ => "1".to_owned(),
        };
        let ahead = self.arithmetic(i, '+', &distance);
        match self.rng.u8(..32) {
            0..5 => (ahead, None),
            5 | 6 => (ahead.clone(), Some(format!("{ahead} < {slice}.len()"))),
            7 => (
                format!("{i} - {distance}"),
                Some(format!("{i} >= {distance}")),
            ),
            8..11 => (i.to_owned(), Some(self.condition())),
            11 => (format!("{ahead}.min({slice}.len() - 1)"), None),
            12 => (
                format!("{i} {}", self.pick(&["* 2", "* 2 + 1", "/ 2", "^ 1"])),
                None,
            ),
            13 => (format!("{slice}.len() - 1 - {i}"), None),
            14 => (
                format!("{i} {} {}", self.pick(&["/", "%"]), self.uniform(USIZE)),
                None,
            ),
            15 => (format!("{} % 256", self.variable(USIZE)), None),
            _ => (i.to_owned(), None),
        }
    }

    /// Writes a formula of the names in scope, perhaps under a condition or to one lane alone.
    pub fn assign(&mut self, place: &Place, element: Element) -> String {
        let mut text = String::new();
        if self.one_in(3) {
            let (name, old) = (self.fresh("v"), self.lane(&place.read(), element));
            text = format!("let {name} = {old};\n");
            self.declare(&name, element.int);
        }
        // Random data would overflow in nearly every launch.
        let wrapping = std::mem::replace(&mut self.wrapping, 4);
        let store = self.store(place, element);
        text += &match self.rng.u8(..10) {
            0 | 1 => format!("if {} {{\n{store}}}\n", self.condition()),
            2 => {
                let (condition, other) = (self.condition(), self.store(place, element));
                format!("if {condition} {{\n{store}}} else {{\n{other}}}\n")
            }
            _ => store,
        };
        self.wrapping = wrapping;
        text
    }

    fn store(&mut self, place: &Place, element: Element) -> String {
        match (element.lanes, place) {
            (None, _) => place.write(&self.formula(element.int)),
            (Some(_), Place::Reference(_)) if self.one_in(3) => {
                let lane = self.lane(&place.read(), element);
                format!("{lane} = {};\n", self.formula(element.int))
            }
            (Some(lanes), _) => {
                let values: Vec<_> = (0..lanes).map(|_| self.formula(element.int)).collect();
                place.write(&format!("[{}]", values.join(", ")))
            }
        }
    }

    /// A formula that uses every loaded value, so that no wrong load can go unnoticed.
    fn formula(&mut self, ty: Int) -> String {
        let (mut value, names) = (self.number(ty, 1), self.scope.names.clone());
        for (name, own) in names.iter().filter(|(name, _)| name.starts_with('v')) {
            let term = match own.bits().saturating_sub(ty.bits()) {
                0 => own.cast(name, ty),
                excess => own.cast(&format!("({name} >> {})", self.pick(&[0, excess])), ty),
            };
            value = match self.rng.u8(..4) {
                // Combining a term with itself could cancel it.
                _ if value == term => value,
                0 => format!("({value} ^ {term})"),
                1 => format!("{term}.wrapping_sub({value})"),
                2 => format!("{term}.wrapping_mul(3).wrapping_add({value})"),
                _ => format!("{value}.wrapping_add({term})"),
            };
        }
        value
    }
}
