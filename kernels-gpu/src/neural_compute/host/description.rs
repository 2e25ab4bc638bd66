//! Turns a description such as `fc1,relu,fc2` into layers.

use std::collections::BTreeSet;
use std::string::{String, ToString};
use std::vec::Vec;
use std::{format, vec};

use super::weights::runs;
use super::{Error, Layer, Result, Weights};
use crate::neural_compute::Activation;

/// The layers that have no weights, by their names in `torch.nn.functional`.
const FUNCTIONS: [(&str, Layer); 12] = [
    ("relu", Layer::Activation(Activation::Relu)),
    ("leaky_relu", Layer::LeakyRelu { slope: 0.01 }),
    ("gelu", Layer::Activation(Activation::Gelu)),
    ("gelu_tanh", Layer::Activation(Activation::GeluTanh)),
    ("silu", Layer::Activation(Activation::Silu)),
    ("sigmoid", Layer::Activation(Activation::Sigmoid)),
    ("tanh", Layer::Activation(Activation::Tanh)),
    ("elu", Layer::Activation(Activation::Elu)),
    ("softplus", Layer::Activation(Activation::Softplus)),
    ("identity", Layer::Activation(Activation::Identity)),
    ("softmax", Layer::Softmax),
    ("log_softmax", Layer::LogSoftmax),
];
/// PyTorch's default for both kinds of norm.
const EPSILON: f32 = 1e-5;

impl Weights<'_> {
    /// Builds the layers that `description` names, such as `"fc1,relu,fc2"`. It is an error if a tensor of
    /// the file is left unused. The description is a list of these items, separated by commas:
    ///
    /// | item | layer |
    /// |---|---|
    /// | `NAME`, `linear:NAME` | dense, from `NAME.weight` and, if present, `NAME.bias` |
    /// | `layer_norm:NAME[:EPSILON]` | layer norm; without a name it has no weights |
    /// | `batch_norm:NAME[:EPSILON]` | batch norm with its running mean and variance, as after `eval()` |
    /// | `leaky_relu[:SLOPE]` | leaky ReLU |
    /// | `relu`, `gelu`, `gelu_tanh`, `silu`, `sigmoid`, `tanh`, `elu`, `softplus`, `identity` | an [`Activation`] |
    /// | `softmax`, `log_softmax` | softmax over each row, or its logarithm |
    ///
    /// The epsilon defaults to 10⁻⁵, and the slope to 0.01.
    pub fn layers(&self, description: &str) -> Result<Vec<Layer>> {
        match self.some_layers(description)? {
            (layers, unused) if unused.is_empty() => Ok(layers),
            (_, unused) => Err(Error::Unused(unused)),
        }
    }

    /// Like [`layers`](Self::layers), for a part of a model. It also returns the names of the unused tensors.
    pub fn some_layers(&self, description: &str) -> Result<(Vec<Layer>, Vec<String>)> {
        let mut reader = Reader {
            weights: self,
            width: None,
            used: BTreeSet::new(),
        };
        let items = description.split(',').map(|item| reader.layer(item.trim()));
        let layers = items.collect::<Result<_>>()?;
        let unused = self
            .names
            .iter()
            .filter(|&name| !reader.used.contains(name));
        Ok((layers, unused.cloned().collect()))
    }

    /// Writes a description for [`layers`](Self::layers), with the activation `between` after every layer but
    /// the last.
    ///
    /// The file must have only dense layers, whose names differ only in their numbers, such as `fc1` and
    /// `fc2`. They are taken in numerical order. Any other file is [`Error::Ambiguous`].
    pub fn describe(&self, between: Option<&str>) -> Result<String> {
        let mut modules: Vec<_> = self.names.iter().map(|name| split(name).0).collect();
        modules.dedup();
        let is_dense = |name: &String| match split(name).1 {
            "weight" => self.shape(name).is_some_and(|shape| shape.len() == 2),
            part => part == "bias",
        };
        let pattern = |name| runs(name).map(|run| run.trim_matches(|c: char| c.is_ascii_digit()));
        let unknown = if modules.is_empty() || !self.names.iter().all(is_dense) {
            "what its layers are"
        } else if !(modules.iter()).all(|name| pattern(name).eq(pattern(modules[0]))) {
            "the order of its layers"
        } else if modules.len() > 1 && between.is_none() {
            "what activation is between its layers"
        } else if modules.len() == 1 && between.is_some() {
            "where the activation goes, as there is only one layer"
        } else {
            let item = |name: &&str| match name.is_empty() || name.contains(':') {
                true => format!("linear:{name}"),
                false => name.to_string(),
            };
            let items: Vec<_> = modules.iter().map(item).collect();
            return Ok(items.join(&format!(",{},", between.unwrap_or_default())));
        };
        let contents = self.to_string();
        Err(Error::Ambiguous { unknown, contents })
    }
}

struct Reader<'a> {
    weights: &'a Weights<'a>,
    /// The width of the rows that the layers so far produce, once a layer has fixed it.
    width: Option<usize>,
    used: BTreeSet<String>,
}

impl Reader<'_> {
    fn layer(&mut self, item: &str) -> Result<Layer> {
        let refuse = |problem| Error::Item {
            item: item.into(),
            problem,
        };
        let number = |text: &str| match text.parse::<f32>() {
            Ok(number) if number.is_finite() && number >= 0.0 => Ok(number),
            _ => Err(refuse(format!(
                "has `{text}` where it needs a number of at least 0"
            ))),
        };
        let is_module = !item.is_empty() && self.has(item, "weight");
        let layer = match item.split(':').collect::<Vec<_>>()[..] {
            _ if is_module => self.dense(item)?,
            ["linear", name] => self.dense(name)?,
            ["layer_norm"] => self.layer_norm("", EPSILON)?,
            ["layer_norm", name] => self.layer_norm(name, EPSILON)?,
            ["layer_norm", name, epsilon] => self.layer_norm(name, number(epsilon)?)?,
            ["batch_norm", name] => self.batch_norm(name, EPSILON)?,
            ["batch_norm", name, epsilon] => self.batch_norm(name, number(epsilon)?)?,
            ["leaky_relu", slope] => Layer::LeakyRelu {
                slope: number(slope)?,
            },
            _ => match (FUNCTIONS.into_iter()).find(|(name, _)| name.eq_ignore_ascii_case(item)) {
                Some((_, layer)) => layer,
                None => {
                    let (functions, file) =
                        (FUNCTIONS.map(|(name, _)| name).join(", "), self.weights);
                    return Err(refuse(format!(
                        "is none of {functions}; nor is it in the file, which has {file}"
                    )));
                }
            },
        };
        if let Some([inputs, outputs]) = layer.widths()
            && let Some(given) = self.width.replace(outputs).filter(|&given| given != inputs)
        {
            return Err(refuse(format!(
                "takes rows of {inputs}, but the one before it gives {given}"
            )));
        }
        Ok(layer)
    }

    fn dense(&mut self, module: &str) -> Result<Layer> {
        let shape @ [outputs, _] = self.shape(module, "weight", "a dense layer")?;
        let weight = self.take(module, "weight", &shape, None)?;
        let bias = self.take(module, "bias", &[outputs], Some(0.0))?;
        self.finish(module, Layer::Dense { weight, bias })
    }

    fn layer_norm(&mut self, module: &str, epsilon: f32) -> Result<Layer> {
        let shape = match self.width {
            Some(width) if module.is_empty() => [width],
            _ => self.shape(module, "weight", "a layer norm")?,
        };
        let weight = self.take(module, "weight", &shape, Some(1.0))?;
        let bias = self.take(module, "bias", &shape, Some(0.0))?;
        self.finish(
            module,
            Layer::LayerNorm {
                weight,
                bias,
                epsilon,
            },
        )
    }

    fn batch_norm(&mut self, module: &str, epsilon: f32) -> Result<Layer> {
        let shape @ [width] = self.shape(module, "running_mean", "a batch norm")?;
        let mean = self.take(module, "running_mean", &shape, None)?;
        let variance = self.take(module, "running_var", &shape, None)?;
        let mut weight = self.take(module, "weight", &shape, Some(1.0))?;
        let mut bias = self.take(module, "bias", &shape, Some(0.0))?;
        self.used.insert(join(module, "num_batches_tracked"));
        for i in 0..width {
            weight[i] /= (variance[i] + epsilon).sqrt();
            bias[i] = weight[i].mul_add(-mean[i], bias[i]);
        }
        self.finish(module, Layer::Affine { weight, bias })
    }

    fn has(&self, module: &str, part: &str) -> bool {
        self.weights.shape(&join(module, part)).is_some()
    }

    fn shape<const AXES: usize>(
        &self,
        module: &str,
        part: &str,
        layer: &str,
    ) -> Result<[usize; AXES]> {
        let name = join(module, part);
        let problem = match self.weights.shape(&name) {
            None => format!("is not in the file, which has {}", self.weights),
            Some(shape) => match shape[..].try_into() {
                _ if shape.contains(&0) => "is empty".into(),
                Ok(shape) => return Ok(shape),
                Err(_) if shape.len() == 1 => format!(
                    "has one axis, so it is not {layer}; if it is a norm, write `layer_norm:{module}` or `batch_norm:{module}`"
                ),
                Err(_) => format!("has the shape {shape:?}, so it is not {layer}"),
            },
        };
        Err(Error::Tensor { name, problem })
    }

    /// Reads a tensor and marks it as used. If `otherwise` is given, a missing tensor is filled with that
    /// value.
    fn take(
        &mut self,
        module: &str,
        part: &str,
        shape: &[usize],
        otherwise: Option<f32>,
    ) -> Result<Vec<f32>> {
        self.used.insert(join(module, part));
        match otherwise {
            Some(value) if !self.has(module, part) => Ok(vec![value; shape[0]]),
            _ => self.weights.numbers(&join(module, part), shape),
        }
    }

    /// Refuses a module that has tensors left over, because it must be another kind of layer than was named.
    fn finish(&self, module: &str, layer: Layer) -> Result<Layer> {
        let mut names = self.weights.names.iter().filter(|_| !module.is_empty());
        match names.find(|&name| split(name).0 == module && !self.used.contains(name)) {
            Some(name) => Err(Error::Tensor {
                name: name.clone(),
                problem: format!("has no place in the kind of layer that `{module}` is taken for"),
            }),
            None => Ok(layer),
        }
    }
}

/// Splits a name such as `fc1.weight` into the module and the part. In a model that is a single layer, the
/// module is empty.
fn split(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or(("", name))
}

fn join(module: &str, part: &str) -> String {
    match module {
        "" => part.into(),
        _ => format!("{module}.{part}"),
    }
}
