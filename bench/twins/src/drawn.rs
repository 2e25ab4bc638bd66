//! Work of the kinds in PolyBench, Rodinia, cuda-samples and llm.c, in a mix of styles.

use core::f32::consts::FRAC_1_SQRT_2;

use half::bf16;
use warpsmith::prelude::*;

/// Multiplies each row of a volume by a square matrix.
#[kernel]
pub fn doitgen(a: Tensor<f64, 3>, matrix: Tensor<f64, 2>, out: Out<f64, Dense<3>>) {
    for ([p, q, r], out) in out.owned() {
        let mut sum = 0.0;
        for s in 0..a.shape()[0] {
            sum += a[[s, q, r]] * matrix[[p, s]];
        }
        *out = sum;
    }
}

/// One step of modified Gram-Schmidt: takes from each row its component along `unit`, with one warp for each row.
#[kernel]
pub fn gram_schmidt(
    unit: &[f64],
    rows: Out<f64, Per<Warp, EvenRows>>,
    components: Out<f64, Per<Warp>>,
) {
    for (_, (mut row, component)) in rows.owned().zip(components.owned()) {
        let part: f64 = row.iter_mut().map(|(k, x)| *x * unit[k]).sum();
        let along = warp::reduce(part, |a, b| a + b);
        for (k, x) in row {
            *x -= along * unit[k];
        }
        if let Some(component) = component {
            *component = along;
        }
    }
}

/// One level of the Haar wavelet transform.
#[kernel]
pub fn haar_level(signal: &[f32], averages: Out<f32>, details: Out<f32>) {
    for (i, (average, detail)) in averages.owned().zip(details.owned()) {
        let (even, odd) = (signal[2 * i], signal[2 * i + 1]);
        *average = (even + odd) * FRAC_1_SQRT_2;
        *detail = (even - odd) * FRAC_1_SQRT_2;
    }
}

/// A first-order recursive blur, down each column and back up, with one thread for each column.
#[kernel]
pub fn recursive_blur(image: &[u8], width: usize, height: usize, decay: f32, out: Cells<f32>) {
    let x = thread::index();
    if x >= width {
        return;
    }
    let mut level = f32::from(image[x]);
    for y in 0..height {
        level += decay * (f32::from(image[y * width + x]) - level);
        out.set(y * width + x, level);
    }
    for y in (0..height).rev() {
        let at = y * width + x;
        level += decay * (f32::from(image[at]) - level);
        out.set(at, 0.5 * (out.get(at) + level));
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

/// Sorts each run of 256 keys with a block. In each round, a key finds its place by a binary search of the other half.
#[kernel(block = 256)]
pub fn merge_sort_runs(keys: Cells<u32>) {
    let (staged, t) = (shared![u32; 256], thread::index_in_block());
    staged.set(t, keys.get(thread::index()));
    block::sync();
    let mut size = 1;
    while size < 256 {
        let (key, is_right) = (staged.get(t), t & size != 0);
        let other = (t & !(size - 1)) ^ size;
        let (mut low, mut high) = (0, size);
        while low < high {
            let middle = (low + high) / 2;
            let probe = staged.get(other + middle);
            if probe < key || (is_right && probe == key) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        block::sync();
        staged.set((t & !size) + low, key);
        block::sync();
        size *= 2;
    }
    keys.set(thread::index(), staged.get(t));
}

/// Parallel-beam backprojection. Each view is a row of `bins` readings, and has the cosine and sine of its angle.
#[kernel]
pub fn backproject(
    sinogram: &[f32],
    bins: usize,
    directions: &[[f32; 2]],
    centre: f32,
    image: Out<f32, Dense<2>>,
) {
    for ([x, y], pixel) in image.owned() {
        let (x, y) = (x as f32 - centre, y as f32 - centre);
        let views = sinogram.chunks_exact(bins).zip(directions);
        let readings = views.map(|(view, [cos, sin])| {
            let place = x * cos + y * sin + 0.5 * bins as f32;
            let bin = place as usize;
            view[bin] + (place - bin as f32) * (view[bin + 1] - view[bin])
        });
        *pixel = readings.sum();
    }
}

/// An option to buy at the mean price over some steps of time.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct AsianCall {
    /// Today's price.
    pub spot: f32,
    /// The mean price above which the option pays.
    pub strike: f32,
    /// The mean of the logarithm of one step's growth.
    pub drift: f32,
    /// The standard deviation of that logarithm.
    pub spread: f32,
}

/// The mean payoff of each option, with one warp for each. A path is a column of `normals`, which has a row for each step.
#[kernel]
pub fn asian_calls(options: &[AsianCall], normals: Tensor<f32, 2>, values: Out<f32, Per<Warp>>) {
    let [paths, steps] = normals.shape();
    for (i, value) in values.owned() {
        let option = options[i];
        let payoff = |path| {
            let (mut price, mut sum) = (option.spot, 0.0);
            for step in 0..steps {
                price *= (option.drift + option.spread * normals[[path, step]]).exp();
                sum += price;
            }
            (sum / steps as f32 - option.strike).max(0.0)
        };
        let part: f32 = Warp::stride(0..paths).map(payoff).sum();
        let total = warp::reduce(part, |a, b| a + b);
        if let Some(value) = value {
            *value = total / paths as f32;
        }
    }
}

/// The first pass of marching cubes: which corners of each voxel are below `level`, and how many vertices that needs.
#[kernel]
pub fn classify_voxels(
    field: Tensor<u8, 3>,
    level: u32,
    table: &[u8],
    cubes: Out<u8, Dense<3>>,
    counts: Out<u32, Dense<3>>,
) {
    for (voxel, (cube, count)) in cubes.owned().zip(counts.owned()) {
        let mut corners = 0u8;
        for k in 0..8 {
            let value = field.clamped(voxel, [k & 1, (k >> 1) & 1, k >> 2]);
            corners |= u8::from(u32::from(value) < level) << k;
        }
        *cube = corners;
        *count = table[usize::from(corners)].into();
    }
}
