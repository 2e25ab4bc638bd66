//! The tensors of a safetensors file, as PyTorch's `state_dict` names them.

use std::string::{String, ToString};
use std::vec::Vec;
use std::{fmt, format};

use safetensors::{Dtype, SafeTensors};

use super::{Error, Result};

/// The most names that a message lists.
const LISTED: usize = 24;

/// A safetensors file, with tensors of `F32`, `F16`, `BF16` or `F64`.
///
/// The file does not say how its tensors are connected, so [`layers`](Self::layers) takes a description:
///
/// ```
/// # use safetensors::{Dtype, serialize, tensor::TensorView};
/// # use warpsmith_kernels::neural_compute::{Network, Weights};
/// # let number = (-2.0f32).to_le_bytes();
/// # let tensor = TensorView::new(Dtype::F32, vec![1, 1], &number)?;
/// # let bytes = serialize([("fc1.weight", &tensor), ("fc2.weight", &tensor)], None)?;
/// let layers = Weights::parse(&bytes)?.layers("fc1, relu, fc2")?;
/// let mut network = Network::new(&warpsmith::Device::best()?, 1, &layers)?;
/// assert_eq!(network.infer(&[-1.0, 1.0])?, [-4.0, 0.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Weights<'a> {
    tensors: SafeTensors<'a>,
    /// The tensors' names in numerical order, so that `2.weight` comes before `10.weight`.
    pub(super) names: Vec<String>,
}

impl<'a> Weights<'a> {
    /// Reads the header. A tensor is converted only when a layer uses it.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let tensors =
            SafeTensors::deserialize(bytes).map_err(|error| Error::Format(error.to_string()))?;
        let mut names: Vec<_> = tensors.names().into_iter().map(String::from).collect();
        let padded = |run: &str| match run.parse::<u64>() {
            Ok(number) => format!("{number:020}"),
            Err(_) => run.into(),
        };
        names.sort_by_cached_key(|name| (runs(name).map(padded).collect::<String>(), name.clone()));
        Ok(Self { tensors, names })
    }

    pub(super) fn shape(&self, name: &str) -> Option<Vec<usize>> {
        Some(self.tensors.tensor(name).ok()?.shape().to_vec())
    }

    /// The numbers of a tensor that must have this shape.
    pub(super) fn numbers(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let refuse = |problem| Error::Tensor {
            name: name.into(),
            problem,
        };
        let tensor =
            (self.tensors.tensor(name)).map_err(|_| refuse("is not in the file".into()))?;
        if tensor.shape() != shape {
            let found = tensor.shape();
            return Err(refuse(format!(
                "has the shape {found:?}, but its layer needs {shape:?}"
            )));
        }
        let numbers = match tensor.dtype() {
            Dtype::F32 => decode(tensor.data(), f32::from_le_bytes),
            Dtype::F64 => decode(tensor.data(), |bytes| f64::from_le_bytes(bytes) as f32),
            Dtype::F16 => decode(tensor.data(), widen_f16),
            Dtype::BF16 => decode(tensor.data(), widen_bf16),
            other => {
                return Err(refuse(format!(
                    "is {other}, but must be F32, F16, BF16 or F64"
                )));
            }
        };
        match numbers.iter().position(|number| !number.is_finite()) {
            Some(at) => Err(refuse(format!(
                "has {} as element {at}, in f32",
                numbers[at]
            ))),
            None => Ok(numbers),
        }
    }
}

/// The tensors and their shapes.
impl fmt::Display for Weights<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let item = |name: &String| format!("{name} {:?}", self.shape(name).unwrap_or_default());
        formatter.write_str(&some(&self.names.iter().map(item).collect::<Vec<_>>()))
    }
}

fn decode<const N: usize>(bytes: &[u8], number: impl Fn([u8; N]) -> f32) -> Vec<f32> {
    bytes.as_chunks().0.iter().copied().map(number).collect()
}

/// Converts an `f16` by hand, because depending on `half` would also compile it and its macros for the GPU.
fn widen_f16(bytes: [u8; 2]) -> f32 {
    let bits = u32::from(u16::from_le_bytes(bytes));
    let (exponent, fraction) = ((bits >> 10) & 0x1f, bits & 0x3ff);
    let magnitude = match exponent {
        0 => fraction as f32 / (1 << 24) as f32,
        0x1f => f32::from_bits((0xff << 23) | (fraction << 13)),
        _ => f32::from_bits(((exponent + 127 - 15) << 23) | (fraction << 13)),
    };
    f32::from_bits(((bits >> 15) << 31) | magnitude.to_bits())
}

/// A `bf16` is the upper half of an `f32`.
fn widen_bf16([low, high]: [u8; 2]) -> f32 {
    f32::from_le_bytes([0, 0, low, high])
}

/// Splits `name` into alternating runs of digits and of other characters.
pub fn runs(name: &str) -> impl Iterator<Item = &str> {
    let runs = (name.as_bytes()).chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.flat_map(str::from_utf8)
}

/// Joins `names` for an error message, leaving out all but the first few.
pub fn some(names: &[String]) -> String {
    match names.len() {
        0 => "no tensors".into(),
        1..=LISTED => names.join(", "),
        count => format!(
            "{}, and {} more",
            names[..LISTED].join(", "),
            count - LISTED
        ),
    }
}

#[cfg(test)]
mod tests {
    use half::{bf16, f16};

    use super::*;

    #[test]
    fn every_short_float_widens_as_in_the_half_crate() {
        let same = |a: f32, b: f32| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
        for bytes in (0..=u16::MAX).map(u16::to_le_bytes) {
            assert!(same(widen_f16(bytes), f16::from_le_bytes(bytes).into()));
            assert!(same(widen_bf16(bytes), bf16::from_le_bytes(bytes).into()));
        }
    }
}
