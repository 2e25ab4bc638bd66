//! Models the `fmt` functions of primitive types, and of references, arrays and slices of those. They are recognised by
//! their symbols, which name the type and the trait, so their bodies are not interpreted.

use warpsmith_abi::message::{Builder, Count, Field, Part, Scalar, Spec, Style};

use super::trace::{Address, Trace};
use crate::llvm::Value;

/// A longer array is copied from its address. A shorter one may be in registers, so it is sent element by element.
const MOST_ELEMENTS: usize = 32;
/// The largest width with which the host can pad a run-time string. A string that is truncated to fit the record keeps
/// at least this many characters, unless the message is already full.
const MOST_WIDTH_OF_STRING: u16 = 256;

/// The `fmt` function of a type and a trait.
pub struct Formatter(Type, Style);

enum Type {
    Scalar(Scalar),
    Str,
    Arguments,
    Reference(Box<Type>),
    Array(Box<Type>, usize),
    Slice(Scalar),
}

impl Formatter {
    /// Takes a demangled symbol, such as `<&[u32; 2] as core::fmt::Debug>::fmt`.
    pub fn named(name: &str) -> Option<Self> {
        let implementation = name.strip_prefix('<')?.strip_suffix(">::fmt")?;
        let (ty, style) = implementation.rsplit_once(" as core::fmt::")?;
        let style = match style {
            "Display" => Style::Display,
            "Debug" => Style::Debug,
            "Binary" => Style::Binary,
            "Octal" => Style::Octal,
            "LowerHex" => Style::LowerHex,
            "UpperHex" => Style::UpperHex,
            "LowerExp" => Style::LowerExp,
            "UpperExp" => Style::UpperExp,
            _ => return None,
        };
        Some(Self(Type::named(ty)?, style))
    }
}

impl Type {
    fn named(name: &str) -> Option<Self> {
        if let Some(target) = name.strip_prefix("&mut ").or(name.strip_prefix('&')) {
            return Some(Self::Reference(Self::named(target)?.into()));
        } else if let Some(inner) = name
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
        {
            return Some(match inner.rsplit_once("; ") {
                Some((element, len)) => {
                    Self::Array(Self::named(element)?.into(), len.parse().ok()?)
                }
                None => Self::Slice(scalar(inner)?),
            });
        }
        match name {
            "str" => Some(Self::Str),
            "core::fmt::Arguments" => Some(Self::Arguments),
            _ => scalar(name).map(Self::Scalar),
        }
    }

    /// The type's size, or `None` if it is unsized.
    fn bytes(&self) -> Option<usize> {
        match self {
            Self::Scalar(scalar) => Some(scalar.bytes()),
            Self::Str | Self::Slice(_) => None,
            Self::Arguments => Some(16),
            Self::Reference(target) => Some(target.bytes().map_or(16, |_| 8)),
            Self::Array(element, len) => element.bytes()?.checked_mul(*len),
        }
    }
}

fn scalar(name: &str) -> Option<Scalar> {
    let bytes = |bits: &str| match bits {
        "size" => Some(8),
        _ => bits.parse::<u8>().ok().map(|bits| bits / 8),
    };
    Some(match (name, name.split_at_checked(1)?) {
        ("bool", _) => Scalar::Bool,
        ("char", _) => Scalar::Char,
        ("()", _) => Scalar::Unit,
        (_, ("f", bits @ ("32" | "64"))) => Scalar::Float(bytes(bits)?),
        (_, ("u", bits)) => Scalar::Unsigned(bytes(bits)?),
        (_, ("i", bits)) => Scalar::Signed(bytes(bits)?),
        _ => return None,
    })
}

impl Trace<'_> {
    /// Interprets a call of `formatter`.
    pub fn primitive(
        &mut self,
        Formatter(ty, style): &Formatter,
        arguments: &[Value],
    ) -> Option<()> {
        let (&last, value) = arguments.split_last()?;
        (Some(last) == self.formatter).then_some(())?;
        match *value {
            [pointer] => self.sized(ty, *style, self.address(pointer)),
            [pointer, len] => self.with_length(ty, *style, pointer, len),
            _ => None,
        }
    }

    fn sized(&mut self, ty: &Type, style: Style, address: Address) -> Option<()> {
        self.step()?;
        match ty {
            &Type::Scalar(scalar) => {
                let word = self.send_scalars(scalar, address, 1)?;
                self.write(Part::Value(scalar, style, word))
            }
            Type::Arguments => {
                let template = self.load_pointer(address)?;
                self.arguments(template, self.load_pointer(address.add(8))?)
            }
            Type::Reference(target) => {
                let pointer = self.load_pointer(address)?;
                match target.bytes() {
                    Some(_) => self.sized(target, style, self.address(pointer)),
                    None => self.with_length(
                        target,
                        style,
                        pointer,
                        self.load_integer(address.add(8), 8)?,
                    ),
                }
            }
            &Type::Array(ref element, len) => match **element {
                Type::Scalar(scalar) => self.slice(
                    scalar,
                    self.pointer(address),
                    self.module.integer(64, len as u64),
                ),
                _ => {
                    let stride = element.bytes()?;
                    let field = |i| {
                        let parts = self.collect(|trace| {
                            trace.sized(element, style, address.add(i * stride))
                        })?;
                        Some(Field {
                            name: String::new(),
                            parts,
                        })
                    };
                    let fields = (0..len).map(field).collect::<Option<_>>()?;
                    self.write(Part::Group(Builder::List, String::new(), fields))
                }
            },
            Type::Str | Type::Slice(_) => None,
        }
    }

    fn with_length(&mut self, ty: &Type, style: Style, start: Value, len: Value) -> Option<()> {
        match *ty {
            Type::Slice(scalar) => self.slice(scalar, start, len),
            Type::Str => {
                let (width, precision) = (self.spec.width, self.spec.precision);
                if style == Style::Display && width.is_none() && precision.is_none() {
                    return self.text(start, len);
                }
                if let Some(text) = self.constant_text(start, len) {
                    return self.write(Part::ConstantStr(style, text));
                }
                // A greater width depends on more of the string than is sent. With a precision, the unused characters
                // would take room from later strings and slices.
                let is_narrow = matches!(width, None | Some(Count::Fixed(..=MOST_WIDTH_OF_STRING)));
                (is_narrow && precision.is_none()).then_some(())?;
                let word = self.send_run(start, len, 1)?;
                self.write(Part::Str(style, word))
            }
            _ => None,
        }
    }

    /// Writes a string as it stands, whatever the options are.
    pub fn text(&mut self, start: Value, len: Value) -> Option<()> {
        let part = match self.constant_text(start, len) {
            Some(text) => Part::Text(text),
            None => {
                let string = Part::Str(Style::Display, self.send_run(start, len, 1)?);
                Part::Placeholder(Spec::PLAIN, vec![string])
            }
        };
        self.write(part)
    }

    fn slice(&mut self, scalar: Scalar, start: Value, len: Value) -> Option<()> {
        let part = match len.constant().map(|len| len as usize) {
            Some(len @ ..=MOST_ELEMENTS) => Part::Array(
                scalar,
                self.send_scalars(scalar, self.address(start), len)?,
                len as u16,
            ),
            // The record's room for strings and slices could not hold as many 128-bit elements as a message can show.
            _ if scalar.words() != 1 => return None,
            _ => Part::Slice(scalar, self.send_run(start, len, scalar.bytes())?),
        };
        self.write(part)
    }

    /// Sends `count` scalars to the host, and returns the number of their first word.
    fn send_scalars(&mut self, scalar: Scalar, start: Address, count: usize) -> Option<u16> {
        let (first, bytes) = (self.next_word(), scalar.bytes().min(8));
        for i in 0..count * scalar.words() {
            self.send_word(self.load_integer(start.add(i * bytes), bytes)?)?;
        }
        Some(first)
    }
}
