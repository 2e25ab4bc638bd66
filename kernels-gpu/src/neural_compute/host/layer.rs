//! The parts of a network.

use std::vec::Vec;

use crate::neural_compute::Activation;

/// What happens to each row. The weights are laid out as PyTorch's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Layer {
    /// W x + b.
    Dense {
        /// A row for each output, with a number for each input.
        weight: Vec<f32>,
        /// A number for each output.
        bias: Vec<f32>,
    },
    /// A function of each number.
    Activation(Activation),
    /// x, or `slope` x below 0.
    LeakyRelu {
        /// PyTorch's default is 0.01.
        slope: f32,
    },
    /// Scales and shifts each column, as a batch norm does once it is trained.
    Affine {
        /// A factor for each column.
        weight: Vec<f32>,
        /// What is then added to it.
        bias: Vec<f32>,
    },
    /// Gives the row a mean of 0 and a variance of 1, and then does as `Affine`.
    LayerNorm {
        /// A factor for each column.
        weight: Vec<f32>,
        /// What is then added to it.
        bias: Vec<f32>,
        /// It is added to the variance. PyTorch's default is 10⁻⁵.
        epsilon: f32,
    },
    /// Probabilities in proportion to eˣ.
    Softmax,
    /// Their logarithms.
    LogSoftmax,
}

impl Layer {
    /// The widths of the rows that it takes and gives, unless it works on any.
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
