//! A sample of the kinds of work in benchmark suites and everyday programs, as a user would write it from the guide.

use core::array::from_fn;

use half::{bf16, f16};
use warpsmith::prelude::*;

/// A step of gradient descent with momentum and weight decay.
#[kernel]
pub fn sgd_momentum(
    gradients: &[f32],
    rate: f32,
    momentum: f32,
    decay: f32,
    weights: Out<f32>,
    velocities: Out<f32>,
) {
    for (i, (weight, velocity)) in weights.owned().zip(velocities.owned()) {
        *velocity = momentum * *velocity + gradients[i] + decay * *weight;
        *weight -= rate * *velocity;
    }
}

/// Adds a track to a mix, and clips the sum. A gain of 256 leaves the track as it is.
#[kernel]
pub fn mix_audio(track: &[i16], gain: i32, mix: Out<i16>) {
    for (i, sample) in mix.owned() {
        let sum = i32::from(*sample) + ((i32::from(track[i]) * gain) >> 8);
        *sample = sum.clamp(-32768, 32767) as i16;
    }
}

/// The pressure of an ideal gas from its density and specific energy, with one thread for each cell.
#[kernel]
pub fn gas_pressure(density: &[f64], energy: &[f64], gamma: f64, pressure: Cells<f64>) {
    let i = thread::index();
    if i < pressure.len() {
        pressure.set(i, (gamma - 1.0) * density[i] * energy[i]);
    }
}

/// A 3 x 3 x 3 convolution. The border is left as it is.
#[kernel]
pub fn conv3d(input: Tensor<f32, 3>, weights: [[[f32; 3]; 3]; 3], out: Out<f32, Interior<3>>) {
    for ([x, y, z], out) in out.owned() {
        let mut sum = 0.0;
        for (dz, plane) in weights.iter().enumerate() {
            for (dy, row) in plane.iter().enumerate() {
                for (dx, weight) in row.iter().enumerate() {
                    sum += weight * input[[x + dx - 1, y + dy - 1, z + dz - 1]];
                }
            }
        }
        *out = sum;
    }
}

/// Durbin's recursion: the linear predictor of order 10 for each frame, from its autocorrelation at 11 lags.
#[kernel]
pub fn durbin(lags: &[[f64; 11]], predictors: Out<[f64; 10]>) {
    for (frame, predictor) in predictors.owned() {
        let r = &lags[frame];
        let (mut a, mut error) = ([0.0f64; 10], r[0]);
        for k in 0..10 {
            let predicted: f64 = (0..k).map(|j| a[j] * r[k - j]).sum();
            let reflection = (r[k + 1] - predicted) / error;
            let old = a;
            for j in 0..k {
                a[j] = old[j] - reflection * old[k - 1 - j];
            }
            a[k] = reflection;
            error *= 1.0 - reflection * reflection;
        }
        *predictor = a;
    }
}

/// The stable time step of each cell of an Euler solver. `state` has five arrays of `n`: density, momentum and energy.
#[kernel]
pub fn step_factors(state: &[f32], areas: &[f32], n: u32, factors: Cells<f32>) {
    let (i, n) = (thread::index(), n as usize);
    if i >= n {
        return;
    }
    let density = state[i];
    let u = state[n + i] / density;
    let v = state[2 * n + i] / density;
    let w = state[3 * n + i] / density;
    let speed2 = u * u + v * v + w * w;
    let pressure = 0.4 * (state[4 * n + i] - 0.5 * density * speed2);
    let sound = (1.4 * pressure / density).sqrt();
    factors.set(i, 0.5 / (areas[i].sqrt() * (speed2.sqrt() + sound)));
}

/// Weighs each particle of a filter by how much more the pixels around it are like the object than the background.
#[kernel]
pub fn particle_likelihood(
    frame: Tensor<u8, 2>,
    places: &[[f64; 2]],
    disc: &[[i32; 2]],
    weights: Out<f64>,
) {
    for (i, weight) in weights.owned() {
        let centre = places[i].map(|x| x.round() as usize);
        let sum: f64 = disc
            .iter()
            .map(|step| i32::from(frame.clamped(centre, step.map(|n| n as isize))))
            .map(|pixel| f64::from((pixel - 100).pow(2) - (pixel - 228).pow(2)) / 5000.0)
            .sum();
        *weight *= (sum / disc.len() as f64).exp();
    }
}

/// A level of the integer 5/3 wavelet, by lifting in shared memory. One block takes each row of 512 samples, and writes
/// the low band before the high one.
#[kernel(block = 256)]
pub fn lift_rows(samples: &[i16], bands: Cells<i32>) {
    let (row, t) = (shared![i32; 512], thread::index_in_block());
    let start = 512 * block::index();
    row.set(t, samples[start + t].into());
    row.set(t + 256, samples[start + t + 256].into());
    block::sync();
    let (even, next) = (row.get(2 * t), row.get((2 * t + 2).min(510)));
    let high = row.get(2 * t + 1) - ((even + next) >> 1);
    row.set(2 * t + 1, high);
    block::sync();
    let previous = if t > 0 { row.get(2 * t - 1) } else { high };
    bands.set(start + t, even + ((previous + high + 2) >> 2));
    bands.set(start + 256 + t, high);
}

/// Euler steps of the Hodgkin-Huxley model. A cell is its voltage and the gates m, h and n.
#[kernel]
pub fn hodgkin_huxley(currents: &[f64], dt: f64, steps: u32, cells: Out<[f64; 4]>) {
    let gate = |x: f64, opening: f64, closing: f64| x + dt * (opening * (1.0 - x) - closing * x);
    for (i, cell) in cells.owned() {
        let [mut v, mut m, mut h, mut n] = *cell;
        for _ in 0..steps {
            let ionic = 120.0 * m * m * m * h * (v - 50.0)
                + 36.0 * n * n * n * n * (v + 77.0)
                + 0.3 * (v + 54.4);
            m = gate(
                m,
                0.1 * (v + 40.0) / (1.0 - (-0.1 * (v + 40.0)).exp()),
                4.0 * (-0.0556 * (v + 65.0)).exp(),
            );
            h = gate(
                h,
                0.07 * (-0.05 * (v + 65.0)).exp(),
                1.0 / (1.0 + (-0.1 * (v + 35.0)).exp()),
            );
            n = gate(
                n,
                0.01 * (v + 55.0) / (1.0 - (-0.1 * (v + 55.0)).exp()),
                0.125 * (-0.0125 * (v + 65.0)).exp(),
            );
            v += dt * (currents[i] - ionic);
        }
        *cell = [v, m, h, n];
    }
}

/// The derivatives of a pixel's brightness.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Slopes {
    /// Along a row.
    pub x: f32,
    /// Along a column.
    pub y: f32,
    /// From one frame to the next.
    pub time: f32,
}

/// A Jacobi iteration of Horn and Schunck's optical flow.
#[kernel]
pub fn horn_schunck(
    slopes: Tensor<Slopes, 2>,
    flow: Tensor<[f32; 2], 2>,
    smoothness: f32,
    next: Out<[f32; 2], Dense<2>>,
) {
    for (pixel, next) in next.owned() {
        let around = [[-1, 0], [1, 0], [0, -1], [0, 1]].map(|step| flow.clamped(pixel, step));
        let [u, v]: [f32; 2] = from_fn(|k| 0.25 * around.iter().map(|near| near[k]).sum::<f32>());
        let Slopes { x, y, time } = slopes[pixel];
        let excess = (x * u + y * v + time) / (smoothness + x * x + y * y);
        *next = [u - x * excess, v - y * excess];
    }
}

/// Resamples an image through a homography, bilinearly. Beyond its edges the image is 0.
#[kernel]
pub fn warp_perspective(image: &[u8], m: [f32; 9], out: Cells<f32>, width: i32, height: i32) {
    let [x, y, _] = thread::position_in_grid().map(|n| n as i32);
    if x >= width || y >= height {
        return;
    }
    let at = |x: i32, y: i32| {
        if x >= 0 && x < width && y >= 0 && y < height {
            f32::from(image[(y * width + x) as usize])
        } else {
            0.0
        }
    };
    let (fx, fy) = (x as f32, y as f32);
    let depth = m[6] * fx + m[7] * fy + m[8];
    let u = (m[0] * fx + m[1] * fy + m[2]) / depth;
    let v = (m[3] * fx + m[4] * fy + m[5]) / depth;
    let (left, top) = (u.floor() as i32, v.floor() as i32);
    let (a, b) = (u - u.floor(), v - v.floor());
    let upper = (1.0 - a) * at(left, top) + a * at(left + 1, top);
    let lower = (1.0 - a) * at(left, top + 1) + a * at(left + 1, top + 1);
    out.set((y * width + x) as usize, (1.0 - b) * upper + b * lower);
}

struct Xorshift(u32);

impl Xorshift {
    fn draw(&mut self) -> u32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 17;
        self.0 ^= self.0 << 5;
        self.0
    }

    /// From 0 to 1.
    fn unit(&mut self) -> f64 {
        f64::from(self.draw() >> 8) / 16_777_216.0
    }
}

/// Throws `darts` at the unit square from each seed, and adds to `hits[0]` those within the unit circle.
#[kernel(block = 256)]
pub fn estimate_pi(seeds: &[u32], darts: u32, hits: Cells<u32>) {
    let mut own = 0u32;
    for i in grid::stride(seeds.len()) {
        let mut random = Xorshift(seeds[i]);
        for _ in 0..darts {
            let (x, y) = (random.unit(), random.unit());
            if x * x + y * y < 1.0 {
                own += 1;
            }
        }
    }
    let sum = block::reduce(own, |a, b| a + b);
    if thread::index_in_block() == 0 {
        hits.atomic(0).add(sum);
    }
}

/// Adds the gradient of softmax and cross-entropy to that of the logits, with one thread for each logit.
#[kernel]
pub fn logit_gradient(
    probabilities: &[f32],
    targets: &[u32],
    loss_gradients: &[f32],
    words: usize,
    out: Out<f32>,
) {
    for (i, out) in out.owned() {
        let (token, word) = (i / words, i % words);
        let wanted = if word == targets[token] as usize {
            1.0
        } else {
            0.0
        };
        *out += (probabilities[i] - wanted) * loss_gradients[token];
    }
}

/// The gradient of RMS normalisation's input, from each row's saved scale. One block takes each row.
#[kernel(block = 256)]
pub fn rmsnorm_backward(
    input: &[bf16],
    gradient: &[bf16],
    weights: &[bf16],
    scales: &[f32],
    out: Cells<bf16>,
) {
    let (row, t, width) = (block::index(), thread::index_in_block(), weights.len());
    let (x, dy) = (
        &input[row * width..][..width],
        &gradient[row * width..][..width],
    );
    let mut dot = 0.0f32;
    for k in (t..width).step_by(256) {
        dot += dy[k].to_f32() * weights[k].to_f32() * x[k].to_f32();
    }
    let scale = scales[row];
    let shift = block::reduce(dot, |a, b| a + b) * scale * scale / width as f32;
    for k in (t..width).step_by(256) {
        let dx = scale * (dy[k].to_f32() * weights[k].to_f32() - x[k].to_f32() * shift);
        out.set(row * width + k, bf16::from_f32(dx));
    }
}

/// The cosine of the angle between each row of `a` and the same row of `b`. One warp takes each row.
#[kernel]
pub fn cosine_rows(a: Tensor<f16, 2>, b: Tensor<f16, 2>, cosines: Cells<f32>) {
    let (row, [width, height]) = (thread::index() / 32, a.shape());
    if row >= height {
        return;
    }
    let sums = Warp::stride(0..width)
        .map(|k| (a[[k, row]].to_f32(), b[[k, row]].to_f32()))
        .fold([0.0f32; 3], |[ab, aa, bb], (p, q)| {
            [ab + p * q, aa + p * p, bb + q * q]
        });
    let [ab, aa, bb] = sums.map(|sum| warp::reduce(sum, |p, q| p + q));
    if warp::lane() == 0 {
        cosines.set(row, ab / (aa * bb).sqrt().max(1e-8));
    }
}

/// Whether a Bloom filter may hold each key. The probes come from double hashing.
#[kernel]
pub fn bloom_query(filter: &[u32], probes: u32, keys: &[u64], found: Out<u8>) {
    let bits = 32 * filter.len() as u32;
    for (i, found) in found.owned() {
        let hash = (keys[i] ^ (keys[i] >> 31)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let (first, step) = ((hash >> 32) as u32, hash as u32 | 1);
        let is_present = (0..probes)
            .map(|k| first.wrapping_add(k.wrapping_mul(step)) % bits)
            .all(|bit| (filter[bit as usize / 32] >> (bit % 32)) & 1 == 1);
        *found = u8::from(is_present);
    }
}

/// The Manhattan distance from each row of `a` to each row of `b`, through tiles in shared memory.
#[kernel(block = (16, 16))]
pub fn manhattan_tiles(a: Tensor<f32, 2>, b: Tensor<f32, 2>, out: Out<f32, Tiles<16, 16>>) {
    let (a_tile, b_tile) = (shared![[f32; 17]; 16], shared![[f32; 17]; 16]);
    let [x, y, _] = thread::position().map(|n| n as usize);
    for ([left, top], tile) in out.owned() {
        let mut sum = 0.0;
        for base in (0..a.shape()[0]).step_by(16) {
            a_tile
                .row(y)
                .set(x, a.get([base + x, top + y]).copied().unwrap_or(0.0));
            b_tile
                .row(y)
                .set(x, b.get([base + x, left + y]).copied().unwrap_or(0.0));
            block::sync();
            for k in 0..16 {
                sum += (a_tile.row(y).get(k) - b_tile.row(x).get(k)).abs();
            }
            block::sync();
        }
        if tile.contains([x, y]) {
            tile.set([x, y], sum);
        }
    }
}

/// The index of the first of the known descriptors that is nearest to each query, by Hamming distance.
#[kernel]
pub fn match_descriptors(known: &[[u32; 8]], queries: &[[u32; 8]], matches: Out<i32>) {
    for (i, best) in matches.owned() {
        let query = queries[i];
        let distance = |other: &[u32; 8]| -> u32 {
            query
                .iter()
                .zip(other)
                .map(|(a, b)| (a ^ b).count_ones())
                .sum()
        };
        let nearest = known
            .iter()
            .map(distance)
            .enumerate()
            .min_by_key(|&(_, distance)| distance);
        *best = nearest.map_or(-1, |(index, _)| index as i32);
    }
}

/// Adds each triangle's normal, weighted by its area, to those of its three vertices. A normal is three cells.
#[kernel]
pub fn vertex_normals(vertices: &[[f32; 3]], triangles: &[[u32; 3]], normals: Cells<f32>) {
    for i in grid::stride(triangles.len()) {
        let corners = triangles[i].map(|vertex| vertex as usize);
        let [a, b, c] = corners.map(|vertex| vertices[vertex]);
        let u: [f32; 3] = from_fn(|k| b[k] - a[k]);
        let v: [f32; 3] = from_fn(|k| c[k] - a[k]);
        let normal = [
            u[1] * v[2] - u[2] * v[1],
            u[2] * v[0] - u[0] * v[2],
            u[0] * v[1] - u[1] * v[0],
        ];
        for vertex in corners {
            for (k, part) in normal.into_iter().enumerate() {
                normals.atomic(3 * vertex + k).add(part);
            }
        }
    }
}

/// `y = A x` for a sparse matrix of 3 x 3 blocks, with one thread for each row of blocks.
#[kernel]
pub fn spmv_blocks(
    starts: &[u32],
    columns: &[u32],
    blocks: &[[[f64; 3]; 3]],
    x: &[[f64; 3]],
    y: Out<[f64; 3]>,
) {
    for (row, y) in y.owned() {
        let mut sums = [0.0f64; 3];
        for entry in starts[row] as usize..starts[row + 1] as usize {
            let v = x[columns[entry] as usize];
            for (sum, a) in sums.iter_mut().zip(&blocks[entry]) {
                *sum += a[0] * v[0] + a[1] * v[1] + a[2] * v[2];
            }
        }
        *y = sums;
    }
}
