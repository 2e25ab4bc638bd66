//! A kernel's arguments, as the command line spells them.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail};
use half::f16;
use warpsmith::{Buffer, Device, Value};

use super::Usage;
use super::array::{Array, Header};

/// What a scalar or the elements of an output can be, with NumPy's name for it.
const TYPES: [(&str, &str); 12] = [
    ("bool", "|b1"),
    ("u8", "|u1"),
    ("u16", "<u2"),
    ("u32", "<u4"),
    ("u64", "<u8"),
    ("i8", "|i1"),
    ("i16", "<i2"),
    ("i32", "<i4"),
    ("i64", "<i8"),
    ("f16", "<f2"),
    ("f32", "<f4"),
    ("f64", "<f8"),
];

#[derive(Clone)]
pub enum Argument {
    Scalar(Value),
    ByValue(PathBuf),
    In(PathBuf),
    InOut(PathBuf),
    Out(PathBuf, Header),
}

/// An argument on the device.
pub struct Bound {
    pub value: Value,
    result: Option<(PathBuf, Header, Buffer<u8>)>,
}

impl FromStr for Argument {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text.split_once(':') {
            None if text == "null" => Self::Scalar(Value::null()),
            None => bail!(
                "an argument starts with its type or its direction, as in `f32:2` or `in:x.npy`"
            ),
            Some(("value", path)) => Self::ByValue(path.into()),
            Some(("in", path)) => Self::In(path.into()),
            Some(("inout", path)) => Self::InOut(path.into()),
            Some(("out", rest)) => {
                // The path can hold colons too.
                let [count, ty, path] = rest.rsplitn(3, ':').collect::<Vec<_>>()[..] else {
                    bail!("an output needs its type and its count, as in `out:y.npy:f32:1024`");
                };
                let count = (count.parse()).with_context(|| format!("`{count}` is not a count"))?;
                let known = TYPES.iter().find(|(name, _)| *name == ty);
                let (_, descr) = known.with_context(|| unknown_type(ty))?;
                Self::Out(path.into(), Header::new(descr.parse()?, vec![count])?)
            }
            Some((ty, value)) => Self::Scalar(scalar(ty, value)?),
        })
    }
}

fn unknown_type(ty: &str) -> String {
    let names = TYPES.map(|(name, _)| name).join(", ");
    format!("there is no type `{ty}`; there are {names}")
}

fn scalar(ty: &str, text: &str) -> Result<Value> {
    fn integer<T: TryFrom<i128> + Into<Value>>(text: &str) -> Option<Value> {
        let number = text
            .strip_prefix("0x")
            .map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16));
        T::try_from(number.ok()?).ok().map(Into::into)
    }
    /// Parses a float. It refuses a number that is too large for the type, which `parse` would silently turn into
    /// infinity.
    fn float<T: FromStr + Copy + Into<f64>>(text: &str) -> Option<T> {
        let is_meant =
            |number: &T| !(*number).into().is_infinite() || text.to_lowercase().contains("inf");
        text.parse().ok().filter(is_meant)
    }
    let value = match ty {
        "bool" => ["false", "true", "0", "1"]
            .iter()
            .position(|word| *word == text)
            .map(|i| (i % 2 == 1).into()),
        "u8" => integer::<u8>(text),
        "u16" => integer::<u16>(text),
        "u32" => integer::<u32>(text),
        "u64" => integer::<u64>(text),
        "i8" => integer::<i8>(text),
        "i16" => integer::<i16>(text),
        "i32" => integer::<i32>(text),
        "i64" => integer::<i64>(text),
        "f16" => float::<f16>(text)
            .and(float(text))
            .map(nearest_half)
            .map(|number| Value::from_bytes(&number.to_le_bytes())),
        "f32" => float::<f32>(text).map(Into::into),
        "f64" => float::<f64>(text).map(Into::into),
        _ => bail!(unknown_type(ty)),
    };
    value.with_context(|| format!("`{text}` is not a value of {ty}"))
}

impl Argument {
    /// The file that this argument writes, if it is an output.
    pub fn output(&self) -> Option<&Path> {
        match self {
            Self::InOut(path) | Self::Out(path, _) => Some(path),
            _ => None,
        }
    }

    pub fn bind(&self, device: &Device) -> Result<Bound> {
        let read = |path: &Path| {
            let array =
                Array::read(path).with_context(|| format!("cannot read {}", path.display()));
            array.map_err(Usage)
        };
        let plain = |value| {
            Ok(Bound {
                value,
                result: None,
            })
        };
        let (path, header, mut buffer) = match self {
            Self::Scalar(value) => return plain(value.clone()),
            Self::ByValue(path) => return plain(Value::from_bytes(&read(path)?.bytes)),
            Self::In(path) => return plain((&device.upload(&read(path)?.bytes)?).into()),
            Self::InOut(path) => {
                let Array { header, bytes } = read(path)?;
                (path, header, device.upload(&bytes)?)
            }
            Self::Out(path, header) => {
                let buffer = device
                    .zeros(header.bytes())
                    .with_context(|| path.display().to_string())?;
                (path, header.clone(), buffer)
            }
        };
        Ok(Bound {
            value: (&mut buffer).into(),
            result: Some((path.clone(), header, buffer)),
        })
    }
}

impl Bound {
    /// The path and the new contents of this argument's file, if it is an output.
    pub fn result(self) -> Option<Result<(PathBuf, Array)>> {
        let (path, header, buffer) = self.result?;
        Some(
            buffer
                .download()
                .map(|bytes| (path, Array { header, bytes }))
                .map_err(Into::into),
        )
    }
}

/// Rounds to the nearest `f16`. The crate `half` goes through `f32`, which can round twice. Rounding to an odd
/// `f32` first avoids that, because an odd value is never a tie.
fn nearest_half(number: f64) -> f16 {
    let near = number as f32;
    f16::from_f32(match f64::from(near).partial_cmp(&number) {
        Some(Ordering::Less) if near.to_bits() & 1 == 0 => near.next_up(),
        Some(Ordering::Greater) if near.to_bits() & 1 == 0 => near.next_down(),
        _ => near,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_half_is_rounded_once() {
        let bits =
            [1.00048829, 1.00048828125, -1.00146484].map(|x| super::nearest_half(x).to_bits());
        assert_eq!(bits, [0x3c01, 0x3c00, 0xbc01]);
    }
}
