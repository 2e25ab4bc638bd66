//! What can be wrong with a network or its file.

use core::fmt;
use std::string::String;
use std::vec::Vec;

use crate::error::family_error;

family_error! {
    /// Why a network was refused, or stopped. Layers and rows are counted from 0.
    pub enum Error {
        /// A network has no inputs, or too many layers.
        #[error(
            "a network of {inputs} inputs and {layers} layers needs an input, and at most {limit} layers"
        )]
        Size {
            inputs: usize,
            layers: usize,
            limit: usize,
        },
        /// The size of a layer's weights does not match the width of its input.
        #[error("layer {layer} has {len} numbers in its {part}, but needs {expected}")]
        Misfit {
            layer: usize,
            part: &'static str,
            len: usize,
            expected: usize,
        },
        /// A layer has a parameter that is not finite, or a negative epsilon.
        #[error("layer {layer} has {value} in its {part}")]
        Value {
            layer: usize,
            part: &'static str,
            value: f32,
        },
        /// The inputs are not a whole number of rows, or the outputs have room for a different number of
        /// rows.
        #[error("the {what} have {len} numbers, which are not {rows} rows of {width}")]
        Rows {
            what: &'static str,
            len: usize,
            rows: usize,
            width: usize,
        },
        /// A row's numbers left the range of `f32`, or were not in it at the start.
        #[error("row {row} is not finite in layer {layer}")]
        NotFinite { row: usize, layer: usize },
        /// The bytes are not a safetensors file.
        #[error("it is not a whole safetensors file ({0}); save it with `safetensors.torch.save_file`")]
        Format(String),
        /// A tensor is missing, or is not what its layer needs.
        #[error("the tensor `{name}` {problem}")]
        Tensor { name: String, problem: String },
        /// An item of a description does not name a valid layer.
        #[error("the layer `{item}` {problem}")]
        Item { item: String, problem: String },
        /// A description leaves these tensors of the file unused.
        #[error(fmt = unused)]
        Unused(Vec<String>),
        /// The file alone does not tell what the network is.
        #[error("the file does not tell {unknown}. It has {contents}")]
        Ambiguous {
            unknown: &'static str,
            contents: String,
        },
    }
    /// A product was refused.
    wraps Product(matmul);
}

fn unused(names: &[String], formatter: &mut fmt::Formatter) -> fmt::Result {
    write!(formatter, "no layer uses {}", super::weights::some(names))
}
