//! The parts of a network.

use std::vec::Vec;

use crate::neural_compute::Activation;

/// A layer of a [`Network`](super::Network), which is applied to each row. Weights are laid out as in
/// PyTorch.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Layer {
    /// A fully connected layer, W x + b, as PyTorch's `Linear`.
    #[doc(alias("Linear"))]
    Dense {
        /// W in row-major order, with the shape `[outputs, inputs]`.
        weight: Vec<f32>,
        /// b, with one element for each output.
        bias: Vec<f32>,
    },
    /// An element-wise activation function.
    Activation(Activation),
    /// Leaky ReLU: x if x is positive, and otherwise `slope` times x.
    LeakyRelu {
        /// The slope below 0. PyTorch's default is 0.01.
        slope: f32,
    },
    /// Scales and shifts each column, as a batch norm does once it is trained.
    #[doc(alias("BatchNorm"))]
    Affine {
        /// A factor for each column.
        weight: Vec<f32>,
        /// An offset for each column, which is added after scaling.
        bias: Vec<f32>,
    },
    /// Normalises the row to a mean of 0 and a variance of 1, and then scales and shifts each column.
    LayerNorm {
        /// A factor for each column.
        weight: Vec<f32>,
        /// An offset for each column, which is added after scaling.
        bias: Vec<f32>,
        /// A small number that is added to the variance. PyTorch's default is 10⁻⁵.
        epsilon: f32,
    },
    /// Turns the row into probabilities that are proportional to eˣ.
    Softmax,
    /// The logarithm of the softmax.
    LogSoftmax,
}

impl Layer {
    /// The layer's input and output widths, or `None` if it works on rows of any width.
    pub fn widths(&self) -> Option<[usize; 2]> {
        match self {
            Self::Dense { weight, bias } => {
                Some([weight.len().checked_div(bias.len())?, bias.len()])
            }
            Self::Affine { weight, .. } | Self::LayerNorm { weight, .. } => Some([weight.len(); 2]),
            _ => None,
        }
    }
}
