//! A kernel's parameters. Each is added at its first use.

use super::integer::{Element, I32, Int, U32, USIZE};
use super::writer::{Slice, Writer};

/// The text that a parameter needs in each place. In an argument, `v` is the test's `Scalars`.
#[derive(Default)]
pub struct Parameter {
    name: &'static str,
    pub declaration: String,
    pub argument: String,
    pub model_declaration: String,
    pub model_argument: String,
    /// The name of the buffer. This field and the following ones are empty for a scalar.
    pub buffer_name: String,
    /// The test's `Slot`.
    pub role: String,
    /// The buffer with its type, from which each thread's argument is made.
    pub model_view: String,
}

impl Writer {
    fn add(&mut self, parameter: Parameter) {
        if self.parameters.iter().all(|old| old.name != parameter.name) {
            self.parameters.push(parameter);
        }
    }

    fn add_value(&mut self, name: &'static str, ty: &str) {
        let (declaration, argument) = (format!("{name}: {ty}"), format!("v.{name} as {ty}"));
        self.add(Parameter {
            name,
            model_declaration: declaration.clone(),
            model_argument: argument.clone(),
            declaration,
            argument,
            ..Parameter::default()
        });
    }

    /// A field of the test's `Scalars`, as a `ty`.
    pub fn scalar(&mut self, name: &'static str, ty: Int) -> String {
        let own = match name {
            "a" => USIZE,
            "b" => U32,
            "c" => Int("u8"),
            "d" => I32,
            _ => self.ty,
        };
        self.add_value(name, own.0);
        own.cast(name, ty)
    }

    /// Eight numbers that are passed by value.
    pub fn table(&mut self) -> &'static str {
        self.add_value("table", "[u32; 8]");
        "table"
    }

    /// A buffer parameter of the type `Cells`. The other kinds of buffer start from this and change some
    /// fields.
    fn buffer(name: &'static str, role: &str, element: Element) -> Parameter {
        Parameter {
            name,
            declaration: format!("{name}: Cells<{element}>"),
            argument: format!("&mut *{name}.cast_mut::<{element}>()?"),
            model_declaration: format!("{name}: Cells<{element}>"),
            model_argument: name.to_owned(),
            buffer_name: name.to_owned(),
            role: format!("Slot::of::<{element}>({name:?}, Role::{role})"),
            model_view: format!("{name}.cells::<{element}>()"),
        }
    }

    fn add_slice(&mut self, name: &'static str, role: &str, element: Element) -> Slice {
        self.add(Parameter {
            declaration: format!("{name}: &[{element}]"),
            argument: format!("&*{name}.cast_mut::<{element}>()?"),
            model_declaration: format!("{name}: &Slice<{element}>"),
            model_argument: format!("&{name}"),
            model_view: format!("{name}.slice::<{element}>()"),
            ..Self::buffer(name, role, element)
        });
        Slice {
            name: name.to_owned(),
            element,
            is_cells: false,
        }
    }

    /// `x` or `y`, which hold any bits.
    pub fn input(&mut self) -> Slice {
        let which = usize::from(self.one_in(3));
        self.add_slice(["x", "y"][which], "Input", self.inputs[which])
    }

    /// Elements of four bytes that need no alignment.
    pub fn pixels(&mut self) -> Slice {
        let (int, lanes) = (Int("u8"), Some(4));
        self.add_slice("q", "Input", Element { int, lanes })
    }

    /// Elements to copy into the kernel's scratch memory, which has only one type.
    pub fn source(&mut self, element: Element) -> Slice {
        self.add_slice("source", "Input", element)
    }

    /// Small indices.
    pub fn indices(&mut self) -> Slice {
        self.add_slice("p", "Indices", U32.into())
    }

    /// The starts of the rows of a CSR matrix.
    pub fn starts(&mut self) -> Slice {
        self.add_slice("s", "Starts", U32.into())
    }

    /// An input of `u32`s with as many axes as the output.
    pub fn tensor(&mut self) -> &'static str {
        let declaration = format!("image: Tensor<u32, {}>", self.axes);
        self.add(Parameter {
            model_declaration: declaration.clone(),
            declaration,
            argument: format!(
                "(&*image.cast_mut::<u32>()?, first::<{}>(v.image))",
                self.axes
            ),
            model_view: "image.tensor(first(v.image))".to_owned(),
            ..Self::buffer("image", "Image", U32.into())
        });
        "image"
    }

    /// Makes the output `out` a `Cells`.
    pub fn add_cells(&mut self, element: Element) {
        self.add(Self::buffer("out", "Cells", element));
    }

    /// Adds an `Out` with that split. `geometry` is what its launcher takes beside the buffer.
    pub fn add_out(
        &mut self,
        name: &'static str,
        role: &str,
        element: Element,
        split: &str,
        geometry: Option<&str>,
    ) {
        let plain = Self::buffer(name, role, element);
        let declaration = format!("{name}: Out<{element}{split}>");
        self.add(Parameter {
            model_declaration: declaration.clone(),
            declaration,
            argument: match geometry {
                Some(geometry) => format!("({}, {geometry})", plain.argument),
                None => plain.argument.clone(),
            },
            model_argument: format!("Out::new({name}, {})", geometry.unwrap_or("()")),
            model_view: format!("{name}.elements::<{element}>()"),
            ..plain
        });
    }
}
