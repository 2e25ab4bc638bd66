//! Formats the message of a kernel's panic from the values that the kernel stored in the fault record.
//!
//! The host's own `core::fmt` produces the text. Stable Rust cannot make a `Formatter` with options chosen at run
//! time, so there is one format string for each combination of flags, and the fill is added separately.

use core::fmt::{self, Debug, Display, Formatter, Write};
use core::iter::repeat_n;
use std::format;
use std::prelude::rust_2024::*;

use warpsmith_abi::message::{self, Align, Builder, Count, Field, Part, Scalar, Spec, Style};
use warpsmith_device::fault::Values;

/// Formats the message. Returns `None` if the kernel has formatted it on the device instead.
pub(super) fn format(values: &Values) -> Option<String> {
    let parts = message::decode(values.parts.get(..values.parts_len as usize)?)?;
    let (mut text, spec) = (String::new(), Spec::PLAIN);
    let writer = Writer { values, spec };
    // Formatting fails only if a kernel has corrupted the record. Keep the text that was written up to there.
    let _ = write!(text, "{}", fmt::from_fn(|f| writer.parts(&parts, f)));
    Some(text)
}

/// The values, and the options of the placeholder that is being written.
#[derive(Clone, Copy)]
struct Writer<'a> {
    values: &'a Values,
    spec: Spec,
}

impl<'a> Writer<'a> {
    fn parts(self, parts: &[Part], f: &mut Formatter) -> fmt::Result {
        parts.iter().try_for_each(|part| self.part(part, f))
    }

    fn part(self, part: &Part, f: &mut Formatter) -> fmt::Result {
        match *part {
            Part::Text(ref text) => f.write_str(text),
            Part::Placeholder(spec, ref parts) => {
                let inner = fmt::from_fn(|f| Self { spec, ..self }.parts(parts, f));
                // The `debug_*` builders depend only on the `#` flag, so that is the only one to pass on.
                match spec.alternate {
                    true => write!(f, "{inner:#}"),
                    false => write!(f, "{inner}"),
                }
            }
            Part::Value(scalar, style, word) => {
                self.scalar(scalar, style, self.bits(scalar, word.into())?, f)
            }
            Part::ConstantStr(style, ref text) => self.padded(false, |f| plain(text, style, f), f),
            Part::Str(style, word) => {
                let text = String::from_utf8_lossy(self.run(word)?);
                self.padded(false, |f| plain(&*text, style, f), f)
            }
            Part::Array(scalar, first, len) => {
                let word = |i| usize::from(first) + i * scalar.words();
                let elements = (0..len.into()).map(|i| self.bits(scalar, word(i)));
                self.list(scalar, elements.collect::<Result<_, _>>()?, f)
            }
            Part::Slice(scalar, word) => {
                let bits = |bytes: &[u8]| {
                    (bytes.iter().rev()).fold(0, |bits, &byte| bits << 8 | u128::from(byte))
                };
                let elements = self.run(word)?.chunks_exact(scalar.bytes().max(1));
                self.list(scalar, elements.map(bits).collect(), f)
            }
            Part::Group(builder, ref name, ref fields) => self.group(builder, name, fields, f),
            Part::Choice(word, ref cases) => {
                let value = self.word(word.into())?;
                let case = (cases.iter()).find(|case| case.value.is_none_or(|own| own == value));
                self.parts(&case.ok_or(fmt::Error)?.parts, f)
            }
        }
    }

    fn word(self, word: usize) -> Result<u64, fmt::Error> {
        self.values.words.get(word).copied().ok_or(fmt::Error)
    }

    fn bits(self, scalar: Scalar, first: usize) -> Result<u128, fmt::Error> {
        let mut words = (first..first + scalar.words()).rev();
        words.try_fold(
            0,
            |bits, word| Ok(bits << 64 | u128::from(self.word(word)?)),
        )
    }

    fn run(self, word: u16) -> Result<&'a [u8], fmt::Error> {
        let word = self.word(word.into())?;
        let (start, len) = ((word >> 32) as usize, word as u32 as usize);
        self.values.runs.get(start..start + len).ok_or(fmt::Error)
    }

    fn count(self, count: Option<Count>) -> Result<Option<usize>, fmt::Error> {
        Ok(match count {
            None => None,
            Some(Count::Fixed(count)) => Some(count.into()),
            Some(Count::Word(word)) => Some((self.word(word.into())? as u16).into()),
        })
    }

    fn list(self, scalar: Scalar, elements: Vec<u128>, f: &mut Formatter) -> fmt::Result {
        let entry = |bits| fmt::from_fn(move |f| self.scalar(scalar, Style::Debug, bits, f));
        (f.debug_list().entries(elements.into_iter().map(entry))).finish()
    }

    fn group(
        self,
        builder: Builder,
        name: &str,
        fields: &[Field],
        f: &mut Formatter,
    ) -> fmt::Result {
        let values =
            (fields.iter()).map(|field| fmt::from_fn(move |f| self.parts(&field.parts, f)));
        match builder {
            Builder::List => f.debug_list().entries(values).finish(),
            Builder::Tuple => {
                let mut tuple = f.debug_tuple(name);
                for value in values {
                    tuple.field(&value);
                }
                tuple.finish()
            }
            Builder::Struct => {
                let mut structure = f.debug_struct(name);
                for (field, value) in fields.iter().zip(values) {
                    structure.field(&field.name, &value);
                }
                structure.finish()
            }
        }
    }

    fn scalar(self, scalar: Scalar, style: Style, bits: u128, f: &mut Formatter) -> fmt::Result {
        let of_integers = match style {
            Style::Debug => self.spec.debug_integers.unwrap_or(Style::Display),
            other => other,
        };
        let write = |f: &mut Formatter| match scalar {
            // An unsigned number prints the same at any bit width. A negative number does not, in hexadecimal.
            Scalar::Unsigned(_) => integer(bits, of_integers, f),
            Scalar::Signed(1) => integer(bits as i8, of_integers, f),
            Scalar::Signed(2) => integer(bits as i16, of_integers, f),
            Scalar::Signed(4) => integer(bits as i32, of_integers, f),
            Scalar::Signed(8) => integer(bits as i64, of_integers, f),
            Scalar::Signed(_) => integer(bits as i128, of_integers, f),
            Scalar::Float(4) => number(f32::from_bits(bits as u32), style, f),
            Scalar::Float(_) => number(f64::from_bits(bits as u64), style, f),
            Scalar::Bool => plain(bits != 0, style, f),
            Scalar::Char => {
                let character = char::from_u32(bits as u32);
                plain(character.unwrap_or(char::REPLACEMENT_CHARACTER), style, f)
            }
            Scalar::Unit => ().fmt(f),
        };
        let is_number = !matches!(scalar, Scalar::Bool | Scalar::Char | Scalar::Unit);
        self.padded(is_number, write, f)
    }

    /// Calls `write` with the placeholder's options.
    fn padded(
        self,
        is_number: bool,
        write: impl Fn(&mut Formatter) -> fmt::Result,
        f: &mut Formatter,
    ) -> fmt::Result {
        let (spec, value) = (self.spec, fmt::from_fn(write));
        let (width, precision) = (self.count(spec.width)?, self.count(spec.precision)?);
        let wide = with_flags(&value, spec, width.unwrap_or(0), precision);
        // Zero padding overrides the fill and the alignment.
        if is_number && spec.zero {
            return f.write_str(&wide);
        }
        // Measure how much padding `core` adds. Some values, such as the `Debug` of a string, ignore the width.
        let bare = with_flags(&value, spec, 0, precision);
        let padding = wide.len() - bare.len();
        let before = match spec.align {
            Some(Align::Center) => padding / 2,
            Some(Align::Right) => padding,
            None if is_number => padding,
            Some(Align::Left) | None => 0,
        };
        let fill = char::from_u32(spec.fill).unwrap_or(' ');
        let mut text =
            (repeat_n(fill, before).chain(bare.chars())).chain(repeat_n(fill, padding - before));
        text.try_for_each(|character| f.write_char(character))
    }
}

/// Formats `value` with every option except the fill and the alignment.
fn with_flags(value: &dyn Display, spec: Spec, width: usize, precision: Option<usize>) -> String {
    macro_rules! formats {
        ($($flags:pat => $text:literal,)*) => {
            match ((spec.plus, spec.alternate, spec.zero), precision) {$(
                ($flags, None) => format!(concat!("{0:", $text, "1$}"), value, width),
                ($flags, Some(digits)) => format!(concat!("{0:", $text, "1$.2$}"), value, width, digits),
            )*}
        };
    }
    formats! {
        (false, false, false) => "",
        (false, false, true) => "0",
        (false, true, false) => "#",
        (false, true, true) => "#0",
        (true, false, false) => "+",
        (true, false, true) => "+0",
        (true, true, false) => "+#",
        (true, true, true) => "+#0",
    }
}

fn integer<T>(value: T, style: Style, f: &mut Formatter) -> fmt::Result
where
    T: fmt::Binary + fmt::Octal + fmt::LowerHex + fmt::UpperHex,
    T: fmt::LowerExp + fmt::UpperExp + Display + Debug,
{
    match style {
        Style::Binary => fmt::Binary::fmt(&value, f),
        Style::Octal => fmt::Octal::fmt(&value, f),
        Style::LowerHex => fmt::LowerHex::fmt(&value, f),
        Style::UpperHex => fmt::UpperHex::fmt(&value, f),
        _ => number(value, style, f),
    }
}

fn number<T>(value: T, style: Style, f: &mut Formatter) -> fmt::Result
where
    T: fmt::LowerExp + fmt::UpperExp + Display + Debug,
{
    match style {
        Style::LowerExp => fmt::LowerExp::fmt(&value, f),
        Style::UpperExp => fmt::UpperExp::fmt(&value, f),
        _ => plain(value, style, f),
    }
}

fn plain(value: impl Display + Debug, style: Style, f: &mut Formatter) -> fmt::Result {
    match style {
        Style::Debug => Debug::fmt(&value, f),
        _ => Display::fmt(&value, f),
    }
}
