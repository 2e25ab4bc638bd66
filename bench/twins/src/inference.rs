//! Layers of neural networks, as a user would write them from the guide.

use core::array::from_fn;

use half::{bf16, f16};
use warpsmith::prelude::*;

/// Adds the sum of the squares of the gradients to `total[0]`.
#[kernel(block = 256)]
pub fn gradient_norm(gradients: &[bf16], total: Cells<f32>) {
    let own = grid::stride(gradients.len())
        .into_iter()
        .map(|i| gradients[i].to_f32());
    let sum = block::reduce(own.map(|x| x * x).sum::<f32>(), |a, b| a + b);
    if thread::index_in_block() == 0 {
        total.atomic(0).add(sum);
    }
}

/// The mean and the inverse deviation of each channel of `[pixels, channels, batch]`, with a block for each.
#[kernel(block = 256)]
pub fn batchnorm_statistics(input: Tensor<f32, 3>, means: Cells<f32>, scales: Cells<f32>) {
    let ([pixels, _, batch], channel) = (input.shape(), block::index());
    let (mut sum, mut squares) = (0.0, 0.0);
    for image in 0..batch {
        for k in Block::stride(0..pixels) {
            let x = input[[k, channel, image]];
            sum += x;
            squares += x * x;
        }
    }
    let [sum, squares] = block::reduce([sum, squares], |a: [f32; 2], b| [a[0] + b[0], a[1] + b[1]]);
    if thread::index_in_block() == 0 {
        let count = (batch * pixels) as f32;
        let mean = sum / count;
        means.set(channel, mean);
        scales.set(channel, (squares / count - mean * mean + 1e-5).rsqrt());
    }
}

fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

/// The pointwise part of an LSTM's step. Each sample has four rows of `units` gates.
#[kernel]
pub fn lstm_cell(gates: &[f32], biases: &[f32], units: usize, cells: Out<f32>, hidden: Out<f32>) {
    for (i, (cell, hidden)) in cells.owned().zip(hidden.owned()) {
        let (sample, unit) = (i / units, i % units);
        let [input, forget, candidate, output] =
            from_fn(|k| gates[(4 * sample + k) * units + unit] + biases[k * units + unit]);
        *cell = sigmoid(forget) * *cell + sigmoid(input) * candidate.tanh();
        *hidden = sigmoid(output) * cell.tanh();
    }
}

/// A box in one image of a batch.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Region {
    /// The image's index.
    pub image: u32,
    /// The left, top, right and bottom edges, in pixels. None is negative.
    pub edges: [f32; 4],
}

/// Pools each channel of each region to `bins` x `bins` means of `samples` x `samples` bilinear samples. The features
/// are `[width, height, channels, batch]`.
#[kernel]
pub fn roi_align(
    features: Tensor<f32, 4>,
    regions: &[Region],
    bins: usize,
    samples: usize,
    pooled: Out<f32>,
) {
    let [width, height, channels, _] = features.shape();
    for (i, pooled) in pooled.owned() {
        let (column, row, channel) = (i % bins, i / bins % bins, i / (bins * bins) % channels);
        let region = regions[i / (bins * bins * channels)];
        let plane = features.select(3, region.image as usize).select(2, channel);
        let [left, top, right, bottom] = region.edges;
        let (bin_width, bin_height) = ((right - left) / bins as f32, (bottom - top) / bins as f32);
        let mut sum = 0.0;
        for sy in 0..samples {
            let y = top + bin_height * (row as f32 + (sy as f32 + 0.5) / samples as f32);
            let y0 = (y as usize).min(height - 1);
            let y1 = (y0 + 1).min(height - 1);
            for sx in 0..samples {
                let x = left + bin_width * (column as f32 + (sx as f32 + 0.5) / samples as f32);
                let x0 = (x as usize).min(width - 1);
                let x1 = (x0 + 1).min(width - 1);
                let (fx, fy) = (x - x0 as f32, y - y0 as f32);
                let above = (1.0 - fx) * plane[[x0, y0]] + fx * plane[[x1, y0]];
                let below = (1.0 - fx) * plane[[x0, y1]] + fx * plane[[x1, y1]];
                sum += (1.0 - fy) * above + fy * below;
            }
        }
        *pooled = sum / (samples * samples) as f32;
    }
}

/// The gradient of average pooling over square planes: each pixel gathers from the windows that cover it.
#[kernel]
pub fn average_pool_backward(
    gradient: &[f32],
    side: i32,
    pooled_side: i32,
    window: i32,
    stride: i32,
    padding: i32,
    out: Cells<f32>,
) {
    if thread::index() >= out.len() {
        return;
    }
    let i = thread::index() as i32;
    let (x, y, plane) = (
        i % side + padding,
        i / side % side + padding,
        i / (side * side),
    );
    let covering = |at: i32| {
        let first = if at < window {
            0
        } else {
            (at - window) / stride + 1
        };
        first..(at / stride + 1).min(pooled_side)
    };
    let (columns, rows) = (covering(x), covering(y));
    let mut sum = 0.0;
    for py in rows {
        for px in columns.clone() {
            sum += gradient[((plane * pooled_side + py) * pooled_side + px) as usize];
        }
    }
    out.set(i as usize, sum / (window * window) as f32);
}

/// The function that follows a layer.
#[derive(Clone, Copy, Parameter)]
pub enum Activation {
    /// `max(x, 0)`.
    Relu,
    /// A slope of 0.01 below 0.
    LeakyRelu,
    /// `x` times a ramp from -3 to 3.
    HardSwish,
    /// `x` times its sigmoid.
    Silu,
}

/// Adds each channel's bias and applies an activation, in place. Channels are innermost.
#[kernel]
pub fn bias_activation(biases: &[f16], activation: Activation, values: Out<f16>) {
    for (i, value) in values.owned() {
        let x = value.to_f32() + biases[i % biases.len()].to_f32();
        *value = f16::from_f32(match activation {
            Activation::Relu => x.max(0.0),
            Activation::LeakyRelu if x > 0.0 => x,
            Activation::LeakyRelu => 0.01 * x,
            Activation::HardSwish => x * (x + 3.0).clamp(0.0, 6.0) / 6.0,
            Activation::Silu => x * sigmoid(x),
        });
    }
}

/// `C = A B >> shift`, saturated to a byte, through tiles in shared memory.
#[kernel(block = (16, 16))]
pub fn int8_matmul(a: Tensor<i8, 2>, b: Tensor<i8, 2>, shift: u32, c: Out<i8, Tiles<16, 16>>) {
    let a_tile = shared![i8; 16 * 16].shaped([16, 16]);
    let b_tile = shared![i8; 16 * 16].shaped([16, 16]);
    let [x, y, _] = thread::position().map(|n| n as usize);
    for ([left, top], tile) in c.owned() {
        let mut sum = 0;
        for base in (0..a.shape()[0]).step_by(16) {
            a_tile.set([x, y], a.get([base + x, top + y]).copied().unwrap_or(0));
            b_tile.set([x, y], b.get([left + x, base + y]).copied().unwrap_or(0));
            block::sync();
            for k in 0..16 {
                sum += i32::from(a_tile.get([k, y])) * i32::from(b_tile.get([x, k]));
            }
            block::sync();
        }
        if tile.contains([x, y]) {
            tile.set([x, y], (sum >> shift).clamp(-128, 127) as i8);
        }
    }
}

/// The first token of each row at which the running probability passes the row's coin, with a warp for each row.
#[kernel]
pub fn sample_tokens(probabilities: Tensor<f32, 2>, coins: &[f32], tokens: Cells<u32>) {
    let [vocabulary, rows] = probabilities.shape();
    let (row, lane) = (thread::index() / 32, warp::lane());
    if row >= rows {
        return;
    }
    let (coin, mut before, mut token) = (coins[row], 0.0, vocabulary - 1);
    for base in (0..vocabulary).step_by(32) {
        let own = probabilities
            .get([base + lane, row])
            .copied()
            .unwrap_or(0.0);
        let running = warp::inclusive_scan(own, |a, b| a + b) + before;
        let passed = warp::ballot(running > coin);
        if passed != 0 {
            token = base + passed.trailing_zeros() as usize;
            break;
        }
        before = warp::shuffle(running, 31);
    }
    if lane == 0 {
        tokens.set(row, token as u32);
    }
}

/// The attention of one query to a cache of `[128, capacity, heads]`, with an online softmax and a warp for each head.
#[kernel]
pub fn decode_attention(
    queries: Tensor<f16, 2>,
    keys: Tensor<f16, 3>,
    values: Tensor<f16, 3>,
    lengths: &[u32],
    out: TensorCells<f32, 2>,
) {
    const SCALE: f32 = 0.088_388_346;
    let (head, lane) = (thread::index() / 32, warp::lane());
    if head >= lengths.len() {
        return;
    }
    let query: [f32; 4] = from_fn(|k| queries[[32 * k + lane, head]].to_f32());
    let (mut sums, mut top, mut total) = ([0.0; 4], f32::NEG_INFINITY, 0.0);
    for token in 0..lengths[head] as usize {
        let dot: f32 = (0..4)
            .map(|k| query[k] * keys[[32 * k + lane, token, head]].to_f32())
            .sum();
        let score = SCALE * warp::reduce(dot, |a, b| a + b);
        let next = top.max(score);
        let (keep, weight) = ((top - next).exp(), (score - next).exp());
        for (k, sum) in sums.iter_mut().enumerate() {
            *sum = keep * *sum + weight * values[[32 * k + lane, token, head]].to_f32();
        }
        (total, top) = (keep * total + weight, next);
    }
    for (k, sum) in sums.into_iter().enumerate() {
        out.set([32 * k + lane, head], sum / total);
    }
}

/// The recurrence of a selective state space layer with eight states, with a thread for each channel. The inputs,
/// the steps and the result have a row of channels for each time.
#[kernel]
pub fn selective_scan(
    inputs: &[f32],
    steps: &[f32],
    decays: &[[f32; 8]],
    b: &[[f32; 8]],
    c: &[[f32; 8]],
    out: Cells<f32>,
) {
    let (channel, channels) = (thread::index(), decays.len());
    let Some(&decay) = decays.get(channel) else {
        return;
    };
    let mut state = [0.0; 8];
    for (time, (b, c)) in b.iter().zip(c).enumerate() {
        let at = time * channels + channel;
        let (step, mut sum) = (steps[at], 0.0);
        let input = step * inputs[at];
        for k in 0..8 {
            state[k] = (step * decay[k]).exp() * state[k] + b[k] * input;
            sum += c[k] * state[k];
        }
        out.set(at, sum);
    }
}
