//! The flags.

use std::path::PathBuf;

use clap::Parser;

/// Runs a dense neural network on each row of a file. With no arguments, it classifies three spirals.
#[derive(Parser)]
#[command(name = "mlp", version)]
pub struct Options {
    /// A PyTorch state_dict, as a safetensors file
    #[arg(long, value_name = "FILE", requires = "input")]
    pub weights: Option<PathBuf>,
    /// The network, as in fc1,layer_norm:ln1,gelu,fc2,softmax
    ///
    /// An item is the name of a dense layer; `layer_norm:NAME[:EPSILON]`; `batch_norm:NAME[:EPSILON]`; or one of
    /// relu, `leaky_relu[:SLOPE]`, gelu, gelu_tanh, silu, sigmoid, tanh, elu, softplus, identity, softmax and
    /// log_softmax.
    #[arg(long, value_name = "LIST", requires = "weights")]
    pub layers: Option<String>,
    /// Instead, for dense layers that are numbered in order: what goes between each two, and not after the last
    #[arg(
        long,
        value_name = "NAME",
        requires = "weights",
        conflicts_with = "layers"
    )]
    pub activation: Option<String>,
    /// Lets --layers leave out some of the file's tensors
    #[arg(long, requires = "layers")]
    pub allow_unused: bool,
    /// The rows, as CSV or .npy
    #[arg(long, value_name = "FILE", requires = "weights")]
    pub input: Option<PathBuf>,
    /// The CSV columns that are the network's inputs, in its order [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "input")]
    pub columns: Vec<String>,
    /// Writes the results, as .npy if the name ends so and otherwise as CSV
    #[arg(long, value_name = "FILE", default_value = "mlp.csv")]
    pub output: PathBuf,
    /// Draws the results, as a PNG
    #[arg(long, value_name = "FILE", default_value = "mlp.png")]
    pub picture: PathBuf,
    /// The number of points on the spirals
    #[arg(long, default_value_t = 3000, conflicts_with = "input", value_parser = clap::value_parser!(u32).range(1..=1 << 24))]
    pub points: u32,
    /// With two inputs, the picture maps the network on a grid with so many points along each side
    #[arg(long, value_name = "POINTS", default_value_t = 240, value_parser = clap::value_parser!(u32).range(2..=720))]
    pub map: u32,
    /// Reports as one line of JSON
    #[arg(long)]
    pub json: bool,
}
