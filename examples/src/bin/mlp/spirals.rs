//! The built-in task: which of three spirals is a point on?
//!
//! The weights are set by a formula, so there is nothing to train or to ship. The first layer measures how
//! far a point is beyond each of some landmarks, in a few directions. The second adds those up to a distance,
//! and is above zero near its landmark. The third adds up the landmarks of each spiral.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use warpsmith_kernels::neural_compute::{Activation, Layer};

use crate::model::Model;
use crate::rows::{Rows, largest};

const ARMS: usize = 3;
const LANDMARKS: usize = 25 * ARMS;
const DIRECTIONS: usize = 5;
/// How far from a landmark its unit is active.
const REACH: f32 = 0.24;
/// The logit that a landmark gives its spiral from right on top of it.
const CONFIDENCE: f32 = 4.0;
const TURNS: f32 = 1.0;
/// How far points stray from their spiral.
const SCATTER: f32 = 0.1;
/// The bytes of a point's three cells, and of their part of the results.
pub const PER_POINT: usize = 240;

/// Point `i` of those at `share` of the way along. The spirals take turns.
fn on_spiral(i: usize, share: f32) -> [f32; 2] {
    // The square root makes the points about evenly spaced along the curve.
    let radius = (0.01 + share).sqrt();
    let (sin, cos) = (TAU * (TURNS * radius + (i % ARMS) as f32 / ARMS as f32)).sin_cos();
    [radius * cos, radius * sin]
}

pub fn model() -> Model {
    let (mut ways, mut offsets) = (Vec::new(), Vec::new());
    for i in 0..LANDMARKS {
        let [x, y] = on_spiral(i, (i / ARMS) as f32 / (LANDMARKS / ARMS - 1) as f32);
        for direction in 0..DIRECTIONS {
            let (sin, cos) = (TAU * direction as f32 / DIRECTIONS as f32).sin_cos();
            ways.extend([cos, sin]);
            offsets.push(-(cos * x + sin * y));
        }
    }
    let matrix = |rows, columns, value: f32, is_set: fn(usize, usize) -> bool| {
        let element = |i| {
            if is_set(i / columns, i % columns) {
                value
            } else {
                0.0
            }
        };
        (0..rows * columns).map(element).collect()
    };
    // Over all directions, the mean of max(cos, 0) is 1 / π.
    let per_reach = -PI / DIRECTIONS as f32 / REACH;
    let layers = vec![
        Layer::Dense {
            weight: ways,
            bias: offsets,
        },
        Layer::Activation(Activation::Relu),
        Layer::Dense {
            weight: matrix(LANDMARKS, LANDMARKS * DIRECTIONS, per_reach, |i, j| {
                j / DIRECTIONS == i
            }),
            bias: vec![1.0; LANDMARKS],
        },
        Layer::Activation(Activation::Relu),
        Layer::Dense {
            weight: matrix(ARMS, LANDMARKS, CONFIDENCE, |arm, i| i % ARMS == arm),
            bias: vec![0.0; ARMS],
        },
        Layer::Softmax,
    ];
    let items = [
        "directions",
        "relu",
        "landmarks",
        "relu",
        "spirals",
        "softmax",
    ];
    Model {
        layers,
        items: items.map(String::from).into(),
        inputs: 2,
    }
}

/// `count` points near the spirals, the same on every run.
pub fn points(count: usize) -> Rows {
    let mut random = Rng::with_seed(1988);
    let point = |i| on_spiral(i, random.f32()).map(|x| x + SCATTER * (random.f32() - random.f32()));
    let numbers: Vec<_> = (0..count).flat_map(point).collect();
    let column =
        |name: &str, cell: &dyn Fn(usize) -> String| (name.into(), (0..count).map(cell).collect());
    let kept = vec![
        column("x", &|i| numbers[2 * i].to_string()),
        column("y", &|i| numbers[2 * i + 1].to_string()),
        column("spiral", &|i| (i % ARMS).to_string()),
    ];
    Rows {
        numbers,
        width: 2,
        lines: Vec::new(),
        kept,
    }
}

/// The share of the points that the results put on their own spiral.
pub fn accuracy(results: &[f32]) -> f64 {
    let rows = results.chunks(ARMS).enumerate();
    let right = rows
        .filter(|(i, outputs)| largest(outputs) == i % ARMS)
        .count();
    (right * ARMS) as f64 / results.len() as f64
}
