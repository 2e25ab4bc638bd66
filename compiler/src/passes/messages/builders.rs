//! The methods of `Formatter` and of its builders, which the `Debug` of a struct, an enum or a tuple calls.

use warpsmith_abi::message::{Builder, Field, Part};

use super::follow::Outcome;
use super::trace::Trace;
use crate::llvm::Value;

/// The offset of `fmt` in the vtable of `dyn Debug`: after the destructor, the size and the alignment.
const METHOD_OFFSET: usize = 24;

#[derive(Clone, Copy)]
pub enum Method {
    WriteStr,
    /// Such as `debug_struct`.
    Start(Builder),
    /// `field`, or `entry`.
    Add(Builder),
    Finish(Builder),
    /// Such as `debug_struct_field2_finish`, which takes all the fields as arguments.
    Whole(Builder),
    /// Such as `debug_struct_fields_finish`, which takes them in slices.
    WholeOfSlices(Builder),
}

/// A builder that has been started and not finished.
pub struct OpenGroup {
    variable: Value,
    builder: Builder,
    name: String,
    fields: Vec<Field>,
}

impl Method {
    /// Takes a demangled symbol.
    pub fn named(name: &str) -> Option<Self> {
        let (ty, method) = name.strip_prefix("<core::fmt::")?.split_once(">::")?;
        let builder = match (ty, method.strip_prefix("debug_")) {
            ("Formatter" | "Formatter as core::fmt::Write", None) => {
                return (method == "write_str").then_some(Self::WriteStr);
            }
            ("Formatter", Some(method)) => {
                let (builder, rest) = method.split_once('_').unwrap_or((method, ""));
                let builder = match builder {
                    "struct" => Builder::Struct,
                    "tuple" => Builder::Tuple,
                    "list" => Builder::List,
                    _ => return None,
                };
                return match rest.replace(|c: char| c.is_ascii_digit(), "N").as_str() {
                    "" => Some(Self::Start(builder)),
                    "fieldN_finish" => Some(Self::Whole(builder)),
                    "fields_finish" => Some(Self::WholeOfSlices(builder)),
                    _ => None,
                };
            }
            ("builders::DebugStruct", _) => Builder::Struct,
            ("builders::DebugTuple", _) => Builder::Tuple,
            ("builders::DebugList", _) => Builder::List,
            _ => return None,
        };
        match method {
            "field" | "entry" => Some(Self::Add(builder)),
            "finish" => Some(Self::Finish(builder)),
            _ => None,
        }
    }
}

impl Trace<'_> {
    /// Interprets a call of `method`. A `&str` or a `&dyn Debug` takes two arguments.
    pub fn method(&mut self, method: Method, arguments: &[Value]) -> Option<Outcome> {
        let formatter = self.formatter?;
        match (method, arguments) {
            (Method::WriteStr, &[f, start, len]) if f == formatter => self.text(start, len)?,
            (Method::Start(builder), &[variable, f, ref name @ ..])
                if f == formatter && self.group.is_none() =>
            {
                let (name, fields) = (self.name(name)?, Vec::new());
                self.group = Some(OpenGroup {
                    variable,
                    builder,
                    name,
                    fields,
                });
                return Some(Outcome::Returns(None));
            }
            (Method::Add(builder), &[variable, ref field @ ..]) => {
                let field = self.field(field)?;
                self.open_group(variable, builder)?.fields.push(field);
                return Some(Outcome::Returns(Some(variable)));
            }
            (Method::Finish(builder), &[variable]) => {
                self.open_group(variable, builder)?;
                let OpenGroup { name, fields, .. } = self.group.take()?;
                self.write(Part::Group(builder, name, fields))?;
            }
            (Method::Whole(builder), &[f, start, len, ref fields @ ..]) if f == formatter => {
                let fields = fields.chunks(if builder == Builder::Struct { 4 } else { 2 });
                let fields = fields
                    .map(|field| self.field(field))
                    .collect::<Option<_>>()?;
                self.write(Part::Group(
                    builder,
                    self.constant_text(start, len)?,
                    fields,
                ))?;
            }
            (Method::WholeOfSlices(builder), &[f, start, len, ref slices @ ..])
                if f == formatter =>
            {
                let fields = (0..slices.last()?.constant()? as usize)
                    .map(|i| self.field_of_slices(slices, i));
                let fields = fields.collect::<Option<_>>()?;
                self.write(Part::Group(
                    builder,
                    self.constant_text(start, len)?,
                    fields,
                ))?;
            }
            _ => return None,
        }
        Some(self.formatted())
    }

    fn open_group(&mut self, variable: Value, builder: Builder) -> Option<&mut OpenGroup> {
        (self.group.as_mut()).filter(|open| (open.variable, open.builder) == (variable, builder))
    }

    fn name(&self, arguments: &[Value]) -> Option<String> {
        match *arguments {
            [] => Some(String::new()),
            [start, len] => self.constant_text(start, len),
            _ => None,
        }
    }

    /// Formats one field. `arguments` are its name, if it has one, and then its value.
    fn field(&mut self, arguments: &[Value]) -> Option<Field> {
        let (name, &[pointer, vtable]) = arguments.split_last_chunk()?;
        let function = self.load_pointer(self.address(vtable).add(METHOD_OFFSET))?;
        Some(Field {
            name: self.name(name)?,
            parts: self.collect(|trace| trace.format(function, pointer))?,
        })
    }

    /// Formats the field at `index`. `slices` are the names, if there are any, and then the values.
    fn field_of_slices(&mut self, slices: &[Value], index: usize) -> Option<Field> {
        let element = |slice: Value| self.address(slice).add(index * 16);
        let (name, values) = match *slices {
            [values, _] => (Vec::new(), values),
            [names, _, values, _] => {
                let name = element(names);
                (
                    vec![self.load_pointer(name)?, self.load_integer(name.add(8), 8)?],
                    values,
                )
            }
            _ => return None,
        };
        let value = element(values);
        let value = vec![self.load_pointer(value)?, self.load_pointer(value.add(8))?];
        self.field(&[name, value].concat())
    }
}
