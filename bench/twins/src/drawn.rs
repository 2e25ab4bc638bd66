//! Work of the kinds in PolyBench, Rodinia, cuda-samples and llm.c, as a user would write it from the guide.

use half::bf16;
use warpsmith::prelude::*;

use crate::transforms::Complex;

/// `C = alpha (A Bᵀ + B Aᵀ) + beta C`, with one thread for each element.
#[kernel]
pub fn syr2k(alpha: f64, a: Tensor<f64, 2>, b: Tensor<f64, 2>, beta: f64, c: Out<f64, Dense<2>>) {
    let [depth, _] = a.shape();
    for ([j, i], c) in c.owned() {
        let mut sum = 0.0;
        for k in 0..depth {
            sum += a[[k, i]] * b[[k, j]] + b[[k, i]] * a[[k, j]];
        }
        *c = alpha * sum + beta * *c;
    }
}

/// The LU factors of each 16 x 16 matrix, without pivoting. One block takes each, in shared memory.
#[kernel(block = (16, 16))]
pub fn lu_tiles(matrices: &[f32], factors: Cells<f32>) {
    let tile = shared![f32; 16 * 16].shaped([16, 16]);
    let [x, y, _] = thread::position().map(|n| n as usize);
    let at = 256 * block::index() + 16 * y + x;
    tile.set([x, y], matrices[at]);
    block::sync();
    for k in 0..15 {
        if y > k && x == k {
            tile.set([k, y], tile.get([k, y]) / tile.get([k, k]));
        }
        block::sync();
        if y > k && x > k {
            tile.set(
                [x, y],
                tile.get([x, y]) - tile.get([k, y]) * tile.get([x, k]),
            );
        }
        block::sync();
    }
    factors.set(at, tile.get([x, y]));
}

/// How many eigenvalues of a symmetric tridiagonal matrix are less than `x`.
fn count_below(diagonal: &[f64], squares: &[f64], x: f64) -> usize {
    let (mut pivot, mut count) = (1.0, 0);
    for (entry, square) in diagonal.iter().zip(squares) {
        pivot = entry - x - square / pivot;
        if pivot < 0.0 {
            count += 1;
        }
    }
    count
}

/// The eigenvalues of symmetric tridiagonal matrices of `size` rows, by bisection, with one thread for each value.
/// `squares` has the square of the entry to the left of the diagonal, which is 0 in a first row.
#[kernel]
pub fn bisect_eigenvalues(
    diagonals: &[f64],
    squares: &[f64],
    size: usize,
    bounds: [f64; 2],
    precision: f64,
    values: Out<f64>,
) {
    for (i, value) in values.owned() {
        let rank = i % size;
        let rows = i - rank..i - rank + size;
        let (diagonal, squares) = (&diagonals[rows.clone()], &squares[rows]);
        let [mut low, mut high] = bounds;
        while high - low > precision {
            let middle = 0.5 * (low + high);
            if count_below(diagonal, squares, middle) > rank {
                high = middle;
            } else {
                low = middle;
            }
        }
        *value = 0.5 * (low + high);
    }
}

/// Backpropagation's update of a layer, with momentum and one thread for each weight. Row 0 has the biases.
#[kernel]
pub fn adjust_weights(
    inputs: &[f32],
    errors: &[f32],
    rate: f32,
    momentum: f32,
    weights: Cells<f32>,
    changes: Cells<f32>,
) {
    let (i, units) = (thread::index(), errors.len());
    if i >= (inputs.len() + 1) * units {
        return;
    }
    let (row, unit) = (i / units, i % units);
    let input = if row == 0 { 1.0 } else { inputs[row - 1] };
    let change = rate * errors[unit] * input + momentum * changes.get(i);
    weights.set(i, weights.get(i) + change);
    changes.set(i, change);
}

/// The gradient of GELU's approximation with `tanh`.
#[kernel]
pub fn gelu_backward(input: &[f32], gradient: &[f32], out: Out<f32>) {
    const SCALE: f32 = 0.797_884_6;
    const CUBIC: f32 = 0.044_715;
    for (i, out) in out.owned() {
        let x = input[i];
        let t = (SCALE * (x + CUBIC * x * x * x)).tanh();
        let inner_slope = SCALE * (1.0 + 3.0 * CUBIC * x * x);
        *out = gradient[i] * 0.5 * (1.0 + t + x * (1.0 - t * t) * inner_slope);
    }
}

/// Adds a branch to the residual stream, and keeps both the sum and its layer normalisation. One warp takes each row.
#[kernel]
pub fn residual_norm(
    stream: Tensor<bf16, 2>,
    branch: Tensor<bf16, 2>,
    weights: &[bf16],
    biases: &[bf16],
    sums: Out<bf16, Per<Warp, EvenRows>>,
    normed: Out<bf16, Per<Warp, EvenRows>>,
) {
    let width = stream.shape()[0] as f32;
    for (row, (mut sums, normed)) in sums.owned().zip(normed.owned()) {
        let mut total = 0.0;
        for (k, sum) in sums.iter_mut() {
            *sum = bf16::from_f32(stream[[k, row]].to_f32() + branch[[k, row]].to_f32());
            total += sum.to_f32();
        }
        let mean = warp::reduce(total, |a, b| a + b) / width;
        let deviations = sums.iter_mut().map(|(_, sum)| sum.to_f32() - mean);
        let squares: f32 = deviations.map(|d| d * d).sum();
        let scale = (warp::reduce(squares, |a, b| a + b) / width + 1e-5).rsqrt();
        for ((k, sum), (_, out)) in sums.iter_mut().zip(normed) {
            let unit = (sum.to_f32() - mean) * scale;
            *out = bf16::from_f32(unit * weights[k].to_f32() + biases[k].to_f32());
        }
    }
}

/// A node of a B+ tree.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct TreeNode {
    /// The least key under each child, in rising order.
    pub keys: [i32; 16],
    /// The indices of nodes, or in a leaf of records.
    pub children: [u32; 16],
}

/// The record of each key in a B+ tree of `height` levels, or -1 if it has none. Node 0 is the root.
#[kernel]
pub fn btree_find(
    nodes: &[TreeNode],
    height: u32,
    records: &[i32],
    queries: &[i32],
    answers: Out<i32>,
) {
    for (i, answer) in answers.owned() {
        let (key, mut at, mut least) = (queries[i], 0, 0);
        for _ in 0..height {
            let node = &nodes[at];
            let slot = node.keys[1..].iter().take_while(|&&k| k <= key).count();
            (at, least) = (node.children[slot] as usize, node.keys[slot]);
        }
        *answer = if least == key { records[at] } else { -1 };
    }
}

/// A point on the rim of a circle.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct RimPoint {
    /// The step to it from the centre, in pixels.
    pub offset: [i32; 2],
    /// The cosine and sine of its angle.
    pub normal: [f32; 2],
}

/// How like the centre of a round cell each pixel is: the squared mean of the outward slope on a rim over its
/// variance, for the best of some circles. Each rim has `points` points.
#[kernel]
pub fn circle_scores(
    slope_x: Tensor<f32, 2>,
    slope_y: Tensor<f32, 2>,
    rims: &[RimPoint],
    points: usize,
    scores: Out<f32, Dense<2>>,
) {
    for (pixel, score) in scores.owned() {
        let of_circle = |rim: &[RimPoint]| {
            let (mut sum, mut squares) = (0.0, 0.0);
            for point in rim {
                let (step, [cos, sin]) = (point.offset.map(|n| n as isize), point.normal);
                let outward =
                    slope_x.clamped(pixel, step) * cos + slope_y.clamped(pixel, step) * sin;
                sum += outward;
                squares += outward * outward;
            }
            let mean = sum / points as f32;
            let variance = (squares - sum * mean) / (points - 1) as f32;
            mean * mean / variance
        };
        *score = rims.chunks(points).map(of_circle).fold(0.0, f32::max);
    }
}

/// The normalised cross-correlation of each 8 x 8 window with a pattern of mean 0 and length 1. The image is padded
/// with zeros, and a block first copies the pixels of its windows to shared memory.
#[kernel(block = (16, 16))]
pub fn match_template(image: Tensor<u8, 2>, pattern: &[f32], scores: Out<f32, Tiles<16, 16>>) {
    let staged = shared![[u8; 23]; 23];
    let [x, y, _] = thread::position().map(|n| n as usize);
    for ([left, top], tile) in scores.owned() {
        for i in Block::stride(0..23 * 23) {
            let pixel = image.get([left + i % 23, top + i / 23]);
            staged.row(i / 23).set(i % 23, pixel.copied().unwrap_or(0));
        }
        block::sync();
        if tile.contains([x, y]) {
            let (mut product, mut sum, mut squares) = (0.0, 0.0, 0.0);
            for dy in 0..8 {
                for dx in 0..8 {
                    let pixel = f32::from(staged.row(y + dy).get(x + dx));
                    product += pixel * pattern[8 * dy + dx];
                    sum += pixel;
                    squares += pixel * pixel;
                }
            }
            let spread: f32 = squares - sum * sum / 64.0;
            tile.set([x, y], product / spread.max(1.0).sqrt());
        }
        block::sync();
    }
}

/// The spectrum of waves on deep water at a time, from that at the start. Wave numbers are `step` apart, with 0 in the middle.
#[kernel]
pub fn ocean_spectrum(
    start: Tensor<Complex, 2>,
    step: f32,
    time: f32,
    spectrum: Out<Complex, Dense<2>>,
) {
    let [width, height] = start.shape();
    for ([x, y], out) in spectrum.owned() {
        let kx = step * (x as f32 - 0.5 * (width - 1) as f32);
        let ky = step * (y as f32 - 0.5 * (height - 1) as f32);
        let (im, re) = (time * (9.81 * (kx * kx + ky * ky).sqrt()).sqrt()).sin_cos();
        let turn = Complex { re, im };
        let forward = start[[x, y]] * turn;
        let backward = start[[width - 1 - x, height - 1 - y]] * turn;
        *out = Complex {
            re: forward.re + backward.re,
            im: forward.im - backward.im,
        };
    }
}
