//! Checks layers, and turns them into launches.

use std::vec;
use std::vec::Vec;

use warpsmith::{Buffer, Device};

use super::{Error, Layer, Result};
use crate::neural_compute::Activation;

/// One launch.
#[derive(Debug)]
pub struct Step {
    /// The layer that it is part of.
    pub layer: usize,
    /// The width of an output row.
    pub width: usize,
    pub work: Work,
}

/// A scale and a shift for each column.
type Terms = Buffer<[f32; 2]>;

#[derive(Debug)]
pub enum Work {
    /// Multiplies by this matrix, which has a row for each input.
    Multiply(Buffer<f32>),
    Activate(Terms, Activation, f32),
    Normalise(Terms, f32),
    Softmax {
        as_logarithms: bool,
    },
}

/// Puts on `device` the layers of a network that takes rows of `width`.
pub fn plan(device: &Device, mut width: usize, layers: &[Layer]) -> Result<Vec<Step>> {
    let mut steps = Vec::<Step>::new();
    for (index, layer) in layers.iter().enumerate() {
        let checked = Checker { layer: index };
        let terms = |weight: &[f32], bias: &[f32], width| -> Result<Terms> {
            let weight = checked.numbers("weight", weight, width)?;
            let pairs = weight.iter().zip(checked.numbers("bias", bias, width)?);
            Ok(device.upload(&pairs.map(|(&a, &b)| [a, b]).collect::<Vec<_>>())?)
        };
        let (activation, leak) = match *layer {
            Layer::Activation(activation) => (activation, 0.0),
            Layer::LeakyRelu { slope } => (Activation::Relu, checked.number("slope", slope)?),
            _ => (Activation::Identity, 0.0),
        };
        let work = match layer {
            Layer::Dense { weight, bias } => {
                let (inputs, outputs) = (width, bias.len().max(1));
                let weight = checked.numbers("weight", weight, inputs.saturating_mul(outputs))?;
                let transposed =
                    (0..weight.len()).map(|i| weight[i % outputs * inputs + i / outputs]);
                width = outputs;
                steps.push(Step {
                    layer: index,
                    width,
                    work: Work::Multiply(device.upload(&transposed.collect::<Vec<_>>())?),
                });
                Work::Activate(terms(&vec![1.0; width], bias, width)?, activation, leak)
            }
            Layer::Affine { weight, bias } => {
                Work::Activate(terms(weight, bias, width)?, activation, leak)
            }
            Layer::Activation(_) | Layer::LeakyRelu { .. } => {
                // Fuse the activation with the preceding bias, which saves a pass over the batch.
                if let Some(Work::Activate(_, last @ Activation::Identity, last_leak)) =
                    steps.last_mut().map(|step| &mut step.work)
                {
                    (*last, *last_leak) = (activation, leak);
                    continue;
                }
                Work::Activate(device.filled(width, [1.0, 0.0])?, activation, leak)
            }
            &Layer::LayerNorm { epsilon, .. } if epsilon < 0.0 => {
                return Err(checked.refuse("epsilon", epsilon));
            }
            Layer::LayerNorm {
                weight,
                bias,
                epsilon,
            } => Work::Normalise(
                terms(weight, bias, width)?,
                checked.number("epsilon", *epsilon)?,
            ),
            Layer::Softmax | Layer::LogSoftmax => Work::Softmax {
                as_logarithms: matches!(layer, Layer::LogSoftmax),
            },
        };
        steps.push(Step {
            layer: index,
            width,
            work,
        });
    }
    Ok(steps)
}

struct Checker {
    layer: usize,
}

impl Checker {
    fn numbers<'a>(
        &self,
        part: &'static str,
        values: &'a [f32],
        expected: usize,
    ) -> Result<&'a [f32]> {
        let (layer, len) = (self.layer, values.len());
        if len != expected {
            return Err(Error::Misfit {
                layer,
                part,
                len,
                expected,
            });
        }
        match values.iter().find(|value| !value.is_finite()) {
            Some(&value) => Err(self.refuse(part, value)),
            None => Ok(values),
        }
    }

    fn number(&self, part: &'static str, value: f32) -> Result<f32> {
        self.numbers(part, &[value], 1).map(|_| value)
    }

    fn refuse(&self, part: &'static str, value: f32) -> Error {
        let layer = self.layer;
        Error::Value { layer, part, value }
    }
}
