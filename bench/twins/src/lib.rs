//! The kernels that `versus-nvcc` measures, in safe Rust, with the algorithms and launch shapes of their
//! twins in CUDA C++.
//!
//! This file has the ten classic kernels of `../cuda/baselines.cu`. Each module goes with the `.cu` file of
//! its name, and is written the obvious way and not tuned: a slow kernel is for the compiler to cure.

#![no_std]
#![forbid(unsafe_code)]

pub mod algebra;
pub mod analytics;
pub mod applied;
pub mod assorted;
pub mod drawn;
pub mod engineering;
pub mod everyday;
pub mod geometry;
pub mod idiomatic;
pub mod images;
pub mod inference;
pub mod learning;
pub mod mixed_data;
pub mod mixed_physics;
pub mod networks;
pub mod reductions;
pub mod sampled;
pub mod science;
pub mod sequences;
pub mod solvers;
pub mod sparse;
pub mod statistics;
pub mod transforms;
pub mod untried;
pub mod untuned;
pub mod vectors;
pub mod vision;

/// The kernels of `examples/short`, which go with `short.cu` and `volume.cu`.
pub mod short {
    include!(concat!(env!("OUT_DIR"), "/short.rs"));
}

use core::array::from_fn;

use warpsmith::prelude::*;
use warpsmith::{Float, Vector};

/// Four floats that move as one.
pub type Float4 = Vector<f32, 4>;

/// All the kernels as one module, with their specialised entries.
#[cfg(not(target_os = "cuda"))]
pub const PTX: &str = include_str!(concat!(env!("WARPSMITH_KERNELS"), "/entries.ptx"));

/// `y += a x`.
#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: Out<f32>) {
    for (i, y) in y.owned() {
        *y += a * x[i];
    }
}

/// `a = b + s c`, four elements at a time.
#[kernel]
pub fn triad4(s: f32, b: &[Float4], c: &[Float4], a: Out<Float4>) {
    for (i, a) in a.owned() {
        *a = b[i] + c[i] * s;
    }
}

fn warp_sum(value: f32) -> f32 {
    [16, 8, 4, 2, 1].into_iter().fold(value, |sum, distance| {
        sum + warp::shuffle_down(sum, distance)
    })
}

/// Adds the sum of `x` to `total[0]`.
#[kernel(block = 256)]
pub fn reduce_sum(x: &[f32], total: Cells<f32>) {
    let (partial, t) = (shared![f32; 8], thread::index_in_block());
    let mut sum = 0.0;
    for i in grid::stride(x.len()) {
        sum += x[i];
    }
    sum = warp_sum(sum);
    if warp::lane() == 0 {
        partial.set(warp::index(), sum);
    }
    block::sync();
    if t < 32 {
        sum = warp_sum(if t < 8 { partial.get(t) } else { 0.0 });
        if t == 0 {
            total.atomic(0).add(sum);
        }
    }
}

/// One block for each 32 x 32 tile of `out`.
#[kernel(block = (32, 8))]
pub fn transpose(input: Tensor<f32, 2>, out: Out<f32, Tiles<32, 32>>) {
    // A row of 33 puts the elements of a column in different banks.
    let staged = shared![[f32; 33]; 32];
    let [x, y, _] = thread::position().map(|n| n as usize);
    for ([left, top], tile) in out.owned() {
        for y in [y, y + 8, y + 16, y + 24] {
            if let Some(&value) = input.get([top + x, left + y]) {
                staged.row(y).set(x, value);
            }
        }
        block::sync();
        for y in [y, y + 8, y + 16, y + 24] {
            if tile.contains([x, y]) {
                tile.set([x, y], staged.row(x).get(y));
            }
        }
        block::sync();
    }
}

/// The mean of each cell's four neighbours. The border is left as it is.
#[kernel]
pub fn jacobi(input: Tensor<f32, 2>, out: Out<f32, Interior<2>>) {
    for ([x, y], out) in out.owned() {
        *out =
            0.25 * (input[[x - 1, y]] + input[[x + 1, y]] + input[[x, y - 1]] + input[[x, y + 1]]);
    }
}

/// Adds to 256 bins.
#[kernel(block = 256)]
pub fn histogram(bytes: &[u8], bins: Cells<u32>) {
    let (local, t) = (shared![u32; 256], thread::index_in_block());
    local.set(t, 0);
    block::sync();
    for i in grid::stride(bytes.len()) {
        local.atomic(bytes[i].into()).add(1);
    }
    block::sync();
    bins.atomic(t).add(local.get(t));
}

/// The acceleration of each body, which is x, y, z and mass.
#[kernel(block = 256)]
pub fn nbody(bodies: &[Float4], softening2: f32, accelerations: Out<Float4>) {
    let (tile, t) = (shared![Float4; 256], thread::index_in_block());
    let body = |i| bodies.get(i).copied().unwrap_or_default();
    for (i, acceleration) in accelerations.lockstep() {
        let (Vector(me), mut sum) = (body(i), [0.0; 3]);
        for base in (0..bodies.len()).step_by(256) {
            tile.set(t, body(base + t));
            block::sync();
            unroll!(
                16,
                for j in 0..256 {
                    let Vector(other) = tile.get(j);
                    let d: [f32; 3] = from_fn(|k| other[k] - me[k]);
                    let inverse = (softening2 + d[0] * d[0] + d[1] * d[1] + d[2] * d[2]).rsqrt();
                    let pull = other[3] * inverse * inverse * inverse;
                    sum = from_fn(|k| sum[k] + d[k] * pull);
                }
            );
            block::sync();
        }
        if let Some(acceleration) = acceleration {
            *acceleration = Vector([sum[0], sum[1], sum[2], 0.0]);
        }
    }
}

/// `C = A B`, row-major, with widths in groups of four. One block for each 64 x 64 tile of `C`, whose
/// extents are multiples of 64; the width of `A` is a multiple of 16.
#[kernel(block = 256)]
pub fn sgemm(a: Tensor<Float4, 2>, b: Tensor<Float4, 2>, c: Out<Float4, Tiles<16, 64>>) {
    let (a_tile, b_tile) = (shared![[Float4; 16]; 16], shared![[Float4; 16]; 16]);
    let t = thread::index_in_block();
    let (x, y) = (t % 16, t / 16);
    for ([left, top], tile) in c.owned() {
        let mut sums = [[0.0; 4]; 4];
        for step in 0..a.shape()[0] / 4 {
            let Vector(of_a) = a[[4 * step + t % 4, top + t / 4]];
            for (k, value) in of_a.into_iter().enumerate() {
                a_tile.row(t % 4 * 4 + k).cast().set(t / 4, value);
            }
            b_tile.row(y).set(x, b[[left + x, 16 * step + y]]);
            block::sync();
            unroll!(
                16,
                for k in 0..16 {
                    let (Vector(column), Vector(row)) =
                        (a_tile.row(k).get(y), b_tile.row(k).get(x));
                    sums = from_fn(|i| from_fn(|j| sums[i][j] + column[i] * row[j]));
                }
            );
            block::sync();
        }
        for (i, sums) in sums.into_iter().enumerate() {
            tile.set([x, 4 * y + i], Vector(sums));
        }
    }
}

/// The price of each European call.
#[kernel]
pub fn black_scholes(
    spot: &[f32],
    strike: &[f32],
    years: &[f32],
    rate: f32,
    vol: f32,
    call: Out<f32>,
) {
    let normal = |d: f32| 0.5 + 0.5 * Float::erf(d * core::f32::consts::FRAC_1_SQRT_2);
    for (i, call) in call.owned() {
        let (s, x, t) = (spot[i], strike[i], years[i]);
        let spread = vol * t.sqrt();
        let d1 = ((s / x).ln() + (rate + 0.5 * vol * vol) * t) / spread;
        *call = s * normal(d1) - x * (-rate * t).exp() * normal(d1 - spread);
    }
}

/// `y = A x` for a CSR matrix, with one thread for each row.
#[kernel]
pub fn spmv(row_start: &[u32], columns: &[u32], values: &[f64], x: &[f64], y: Out<f64>) {
    for (row, y) in y.owned() {
        let entries = row_start[row] as usize..row_start[row + 1] as usize;
        let entries = values[entries.clone()].iter().zip(&columns[entries]);
        *y = entries.fold(0.0, |sum, (value, &column)| {
            sum + value * x[column as usize]
        });
    }
}
