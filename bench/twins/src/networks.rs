//! The forward and backward passes of layers of neural networks, mostly of the kinds in Caffe, Rodinia and llm.c.

#![allow(clippy::too_many_arguments)]

use core::array::from_fn;

use half::{bf16, f16};
use warpsmith::prelude::*;

/// The geometry of a square convolution.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Patches {
    /// Of the input.
    pub width: i32,
    /// Of the input.
    pub height: i32,
    /// The side of the filter.
    pub size: i32,
    /// The zeros on each side.
    pub pad: i32,
    /// The step between patches.
    pub stride: i32,
    /// Patches across.
    pub columns: i32,
    /// Patches down.
    pub rows: i32,
}

/// Lays out the patches of a convolution as a matrix, with one thread for each patch of each channel.
#[kernel]
pub fn im2col(image: &[f32], p: Patches, n: i32, out: Cells<f32>) {
    let index = thread::index() as i32;
    if index >= n {
        return;
    }
    let (column, row) = (index % p.columns, index / p.columns % p.rows);
    let channel = index / p.columns / p.rows;
    let mut to = (channel * p.size * p.size * p.rows + row) * p.columns + column;
    for i in 0..p.size {
        for j in 0..p.size {
            let (y, x) = (row * p.stride - p.pad + i, column * p.stride - p.pad + j);
            let value = if (0..p.height).contains(&y) && (0..p.width).contains(&x) {
                image[((channel * p.height + y) * p.width + x) as usize]
            } else {
                0.0
            };
            out.set(to as usize, value);
            to += p.rows * p.columns;
        }
    }
}

/// Partial sums of a layer of 16 hidden units, over 16 inputs for each block. Row 0 and column 0 are biases.
#[kernel(block = (16, 16))]
pub fn layer_forward(input: &[f32], weights: &[f32], hidden: u32, partial: Cells<f32>) {
    let (nodes, products) = (shared![f32; 16], shared![[f32; 16]; 16]);
    let ([tx, ty, _], by) = (thread::position(), block::position()[1]);
    let (x, y, row) = (tx as usize, ty as usize, 16 * by + ty + 1);
    if tx == 0 {
        nodes.set(y, input[row as usize]);
    }
    block::sync();
    let weight = weights[(row * (hidden + 1) + tx + 1) as usize];
    products.row(y).set(x, weight * nodes.get(y));
    block::sync();
    for level in 1..=4 {
        let span = 1 << level;
        if y % span == 0 {
            let sum = products.row(y).get(x) + products.row(y + span / 2).get(x);
            products.row(y).set(x, sum);
        }
        block::sync();
    }
    if ty == 0 {
        partial.set((by * hidden + tx) as usize, products.row(0).get(x));
    }
}

/// The softmax of each row of attention scores up to its diagonal, with a running maximum and a warp for each row.
#[kernel]
pub fn online_softmax(scores: &[f32], length: usize, scale: f32, out: Cells<f32>) {
    let (row, lane) = (thread::index() / 32, warp::lane());
    let Some(x) = scores.chunks(length).nth(row) else {
        return;
    };
    let visible = row % length + 1;
    let (mut largest, mut sum) = (f32::MIN, 0.0);
    for &score in x.iter().take(visible).skip(lane).step_by(32) {
        let next = largest.max(score);
        sum = sum * (scale * (largest - next)).exp() + (scale * (score - next)).exp();
        largest = next;
    }
    let top = warp::reduce(largest, f32::max);
    let norm = 1.0 / warp::reduce(sum * (scale * (largest - top)).exp(), |a, b| a + b);
    for i in (lane..visible).step_by(32) {
        out.set(row * length + i, (scale * (x[i] - top)).exp() * norm);
    }
}

/// The weighted sum of a head's cached values, in grouped-query attention. One block takes each head.
#[kernel]
pub fn attend_values(
    weights: &[f32],
    cache: &[f16],
    last: u32,
    capacity: u32,
    size: u32,
    group: u32,
    width: u32,
    out: Cells<f16>,
) {
    let head = block::position()[0];
    let weights = &weights[(head * capacity) as usize..];
    let mut i = thread::position()[0];
    while i < size {
        let mut sum = 0.0;
        for t in 0..=last {
            let value = cache[(t * width + head / group * size + i) as usize];
            sum += weights[t as usize] * value.to_f32();
        }
        out.set((head * size + i) as usize, f16::from_f32(sum));
        i += block::shape()[0];
    }
}

/// The gradient of a softmax, with one warp for each row.
#[kernel]
pub fn softmax_backward(
    probabilities: Tensor<f32, 2>,
    upstream: Tensor<f32, 2>,
    scale: f32,
    out: Out<f32, Per<Warp, EvenRows>>,
) {
    for (y, row) in out.owned() {
        let (p, g) = (probabilities.select(1, y), upstream.select(1, y));
        let part: f32 = Warp::stride(0..p.shape()[0]).map(|x| p[[x]] * g[[x]]).sum();
        let dot = warp::reduce(part, |a, b| a + b);
        for (x, out) in row {
            *out = scale * p[[x]] * (g[[x]] - dot);
        }
    }
}

/// Adds each activation's gradient to those of its token's and its position's embeddings.
#[kernel]
pub fn encoder_backward(
    upstream: &[f32],
    tokens: &[i32],
    length: usize,
    channels: usize,
    by_token: Cells<f32>,
    by_position: Cells<f32>,
) {
    let i = thread::index();
    if let Some(&gradient) = upstream.get(i) {
        let (row, c) = (i / channels, i % channels);
        by_token
            .atomic(tokens[row] as usize * channels + c)
            .add(gradient);
        by_position
            .atomic(row % length * channels + c)
            .add(gradient);
    }
}

/// What a layer normalisation's forward pass leaves for its backward pass.
#[derive(Parameter)]
pub struct Saved<'a> {
    /// The rows before normalisation.
    pub input: &'a [f32],
    /// The factor for each column.
    pub weight: &'a [f32],
    /// Each row's mean and the reciprocal of its standard deviation.
    pub moments: &'a [[f32; 2]],
}

/// The gradients of a layer normalisation, with a warp for each row.
#[kernel]
pub fn layernorm_backward(
    saved: Saved,
    upstream: &[f32],
    d_input: Out<f32, Per<Warp, EvenRows>>,
    d_weight: Cells<f32>,
    d_bias: Cells<f32>,
) {
    let width = saved.weight.len();
    for (y, row) in d_input.owned() {
        let x = &saved.input[y * width..][..width];
        let g = &upstream[y * width..][..width];
        let [mean, scale] = saved.moments[y];
        let (mut plain, mut weighted) = (0.0, 0.0);
        for i in Warp::stride(0..width) {
            let d = saved.weight[i] * g[i];
            plain += d;
            weighted += d * ((x[i] - mean) * scale);
        }
        let plain = warp::reduce(plain, |a, b| a + b) / width as f32;
        let weighted = warp::reduce(weighted, |a, b| a + b) / width as f32;
        for (i, out) in row {
            let normal = (x[i] - mean) * scale;
            *out += (saved.weight[i] * g[i] - plain - normal * weighted) * scale;
            d_weight.atomic(i).add(normal * g[i]);
            d_bias.atomic(i).add(g[i]);
        }
    }
}

/// Group normalisation, with one block for each group of each image. A channel has `area` pixels.
#[kernel(block = 256)]
pub fn group_norm(
    input: &[f32],
    weights: &[f32],
    biases: &[f32],
    channels_per_group: usize,
    area: usize,
    out: Out<f32, Per<Block, EvenRows>>,
) {
    let size = channels_per_group * area;
    for (group, out) in out.owned() {
        let values = &input[group * size..(group + 1) * size];
        let (mut sum, mut squares) = (0.0, 0.0);
        for i in Block::stride(0..size) {
            sum += values[i];
            squares += values[i] * values[i];
        }
        let [sum, squares] = block::reduce([sum, squares], |a, b| [a[0] + b[0], a[1] + b[1]]);
        let mean = sum / size as f32;
        let scale = (squares / size as f32 - mean * mean + 1e-5).rsqrt();
        let first = group * channels_per_group % weights.len();
        for (i, out) in out {
            let channel = first + i / area;
            *out = (values[i] - mean) * scale * weights[channel] + biases[channel];
        }
    }
}

/// Adds the sum of each column of a layer's output gradient to the gradient of its bias. One block takes 32 columns.
#[kernel(block = (32, 8))]
pub fn bias_backward(gradient: Tensor<bf16, 2>, bias_gradient: Cells<f32>) {
    let (partial, [width, height]) = (shared![[f32; 32]; 8], gradient.shape());
    let [x, y, _] = thread::position().map(|n| n as usize);
    let column = 32 * block::index() + x;
    let mut sum = 0.0;
    if column < width {
        for row in (y..height).step_by(8) {
            sum += gradient[[column, row]].to_f32();
        }
    }
    partial.row(y).set(x, sum);
    block::sync();
    if y == 0 && column < width {
        let total: f32 = (0..8).map(|k| partial.row(k).get(x)).sum();
        bias_gradient.set(column, bias_gradient.get(column) + total);
    }
}

/// The two experts with the highest logits for each token, and the softmax of those two. A tie goes to the later.
#[kernel]
pub fn route_experts(logits: &[f16], experts: usize, chosen: Out<[u32; 2]>, gates: Out<[f32; 2]>) {
    for (token, (chosen, gates)) in chosen.owned().zip(gates.owned()) {
        let row = &logits[token * experts..(token + 1) * experts];
        let scores = || row.iter().map(|logit| logit.to_f32()).enumerate();
        let (first, top) = scores().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        let others = scores().filter(|&(expert, _)| expert != first);
        let (second, next) = others.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        let gate = 1.0 / (1.0 + (next - top).exp());
        *chosen = [first as u32, second as u32];
        *gates = [gate, 1.0 - gate];
    }
}

/// The mean of the embeddings in each bag, with one block for each.
#[kernel]
pub fn embedding_bag(
    table: Tensor<f16, 2>,
    starts: &[u32],
    ids: &[u32],
    means: Out<f16, Per<Block, EvenRows>>,
) {
    for (bag, mean) in means.owned() {
        let ids = &ids[starts[bag] as usize..starts[bag + 1] as usize];
        for (x, mean) in mean {
            let sum: f32 = ids.iter().map(|&id| table[[x, id as usize]].to_f32()).sum();
            *mean = f16::from_f32(sum / ids.len().max(1) as f32);
        }
    }
}

/// The input transform of Winograd's F(2 x 2, 3 x 3), padded with zeros. Each of a tile's 16 results goes to its own plane.
#[kernel]
pub fn winograd_input(input: Tensor<f32, 3>, out: Out<f32, Planes<3, 16>>) {
    let mix = |[a, b, c, d]: [f32; 4]| [a - c, b + c, c - b, b - d];
    for ([x, y, channel], planes) in out.owned() {
        let pixel = |i: usize, j: usize| {
            let at = [
                (2 * x + i).wrapping_sub(1),
                (2 * y + j).wrapping_sub(1),
                channel,
            ];
            input.get(at).copied().unwrap_or(0.0)
        };
        let rows: [[f32; 4]; 4] = from_fn(|j| mix(from_fn(|i| pixel(i, j))));
        let columns: [[f32; 4]; 4] = from_fn(|i| mix(rows.map(|row| row[i])));
        for (k, out) in planes.into_iter().enumerate() {
            *out = columns[k % 4][k / 4];
        }
    }
}
