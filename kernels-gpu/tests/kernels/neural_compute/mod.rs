//! Networks against a forward pass on the host, in `f64`.

mod layers;
mod weights;

use std::f64::consts::PI;

use warpsmith::Device;
use warpsmith_kernels::neural_compute::{Activation, Error, Layer, Network};

type Result<T = ()> = std::result::Result<T, Error>;

fn numbers(count: usize, size: f32) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(count as u64);
    (0..count)
        .map(|_| size * (2.0 * random.f32() - 1.0))
        .collect()
}

fn dense(inputs: usize, outputs: usize) -> Layer {
    let weight = numbers(inputs * outputs, 2.0 / (inputs as f32).sqrt());
    Layer::Dense {
        weight,
        bias: numbers(outputs, 0.5),
    }
}

/// The normal distribution, by a series whose terms all have one sign.
fn normal(x: f64) -> f64 {
    let x = x.clamp(-9.0, 9.0);
    let terms = (1..200).scan(x, |term, n| {
        Some(std::mem::replace(
            term,
            *term * x * x / f64::from(2 * n + 1),
        ))
    });
    0.5 + terms.sum::<f64>() * (-0.5 * x * x).exp() / (2.0 * PI).sqrt()
}

fn activate(activation: Activation, x: f64) -> f64 {
    let sigmoid = 0.5 + 0.5 * (0.5 * x).tanh();
    match activation {
        Activation::Identity => x,
        Activation::Relu | Activation::Elu if x > 0.0 => x,
        Activation::Relu => 0.0,
        Activation::Elu => x.exp() - 1.0,
        Activation::Gelu => x * normal(x),
        Activation::GeluTanh => {
            0.5 * x * (1.0 + ((2.0 / PI).sqrt() * (x + 0.044715 * x.powi(3))).tanh())
        }
        Activation::Silu => x * sigmoid,
        Activation::Sigmoid => sigmoid,
        Activation::Tanh => x.tanh(),
        Activation::Softplus if x > 40.0 => x,
        Activation::Softplus => (1.0 + x.exp()).ln(),
    }
}

fn apply(row: Vec<f64>, layer: &Layer) -> Vec<f64> {
    let each =
        |change: &dyn Fn(usize, f64) -> f64| (0..row.len()).map(|i| change(i, row[i])).collect();
    let affine = |x: f64, weight: f32, bias: f32| x * f64::from(weight) + f64::from(bias);
    let mean =
        |term: &dyn Fn(f64) -> f64| row.iter().map(|&x| term(x)).sum::<f64>() / row.len() as f64;
    match layer {
        Layer::Dense { weight, bias } => (weight.chunks(row.len()).zip(bias))
            .map(|(weights, &bias)| {
                weights
                    .iter()
                    .zip(&row)
                    .fold(bias.into(), |sum, (&w, x)| sum + f64::from(w) * x)
            })
            .collect(),
        Layer::Activation(activation) => each(&|_, x| activate(*activation, x)),
        Layer::LeakyRelu { slope } => each(&|_, x| if x < 0.0 { x * f64::from(*slope) } else { x }),
        Layer::Affine { weight, bias } => each(&|i, x| affine(x, weight[i], bias[i])),
        Layer::LayerNorm {
            weight,
            bias,
            epsilon,
        } => {
            let centre = mean(&|x| x);
            let deviation = (mean(&|x| (x - centre).powi(2)) + f64::from(*epsilon)).sqrt();
            each(&|i, x| affine((x - centre) / deviation, weight[i], bias[i]))
        }
        _ => {
            let top = row.iter().copied().fold(f64::MIN, f64::max);
            let total = top + (mean(&|x| (x - top).exp()) * row.len() as f64).ln();
            each(&|_, x| {
                if *layer == Layer::Softmax {
                    (x - total).exp()
                } else {
                    x - total
                }
            })
        }
    }
}

/// Each output must be within `tolerance`, times its size if that is above 1.
#[track_caller]
fn assert_matches_host(
    device: &Device,
    width: usize,
    layers: &[Layer],
    inputs: &[f32],
    tolerance: f64,
) {
    let outputs = Network::new(device, width, layers)
        .unwrap()
        .infer(inputs)
        .unwrap();
    let forward = |row: &[f32]| {
        layers
            .iter()
            .fold(row.iter().map(|&x| x.into()).collect(), apply)
    };
    let expected: Vec<_> = inputs.chunks(width).flat_map(forward).collect();
    assert_eq!(outputs.len(), expected.len());
    for (i, (got, expected)) in outputs.into_iter().zip(expected).enumerate() {
        let error = (f64::from(got) - expected).abs();
        assert!(
            error <= tolerance * expected.abs().max(1.0),
            "output {i}: {got}, not {expected}"
        );
    }
}
