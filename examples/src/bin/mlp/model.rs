//! The network that the flags and the file of weights describe together.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use warpsmith_examples::memory;
use warpsmith_kernels::neural_compute::{Error, Layer, Weights};

use crate::options::Options;

const PER_BYTE_OF_HEADER: usize = 16;

pub struct Model {
    pub layers: Vec<Layer>,
    /// What each layer is called.
    pub items: Vec<String>,
    pub inputs: usize,
}

impl Model {
    pub fn read(path: &Path, options: &Options) -> Result<Self> {
        let bytes = memory::read(path)?;
        // The file starts with the length of its header. The parsed header takes many times that, and the tensors
        // double in size if they are 16-bit floats.
        let header = bytes
            .first_chunk()
            .map_or(0, |&len| u64::from_le_bytes(len));
        let header = Some(header as usize).filter(|&len| len < bytes.len());
        memory::check_input(PER_BYTE_OF_HEADER * header.unwrap_or(0) + 2 * bytes.len())?;
        let weights = Weights::parse(&bytes)?;
        let description = match &options.layers {
            Some(description) => description.clone(),
            None => weights
                .describe(options.activation.as_deref())
                .map_err(|error| {
                    let shortcut = match weights.describe(Some("relu")) {
                        Ok(layers) => {
                            format!("--activation relu, which here is short for --layers {layers}")
                        }
                        Err(_) => {
                            "--layers fc1,layer_norm:ln1,relu,fc2,softmax; --help has more".into()
                        }
                    };
                    anyhow!("{error}. Say what the network is, as in {shortcut}")
                })?,
        };
        let layers = match weights.layers(&description) {
            Err(Error::Unused(_)) if options.allow_unused => weights.some_layers(&description)?.0,
            Err(error @ Error::Unused(_)) => {
                return Err(anyhow!("{error}; add to --layers, or pass --allow-unused"));
            }
            other => other?,
        };
        let [inputs, _] =
            (layers.iter().find_map(Layer::widths)).context("no layer has weights")?;
        Ok(Self {
            items: description
                .split(',')
                .map(|item| item.trim().into())
                .collect(),
            layers,
            inputs,
        })
    }

    /// The multiply-adds of the dense layers, for one row.
    pub fn products(&self) -> usize {
        let products = |layer: &Layer| match layer {
            Layer::Dense { weight, .. } => weight.len(),
            _ => 0,
        };
        self.layers.iter().map(products).sum()
    }

    /// Names a layer, for a message.
    pub fn place(&self, layer: usize) -> String {
        format!(
            "layer {} of {}, `{}`",
            layer + 1,
            self.items.len(),
            self.items[layer]
        )
    }
}
