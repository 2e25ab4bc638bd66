//! The input and launch of each of the ten kernels, for nvcc's version and ours.

use warpsmith::{Buffer, Grid, Value};
use warpsmith_bench::baselines::uniform;
use warpsmith_twins::*;

use crate::duel::{Duel, Outcome};

/// Sets up a kernel with about `n` elements, which is a power of four.
pub type Case = fn(&Duel, usize) -> Outcome;

pub const CASES: [(&str, Case); 10] = [
    ("saxpy", saxpy_case),
    ("triad4", triad4_case),
    ("reduce_sum", reduce_sum_case),
    ("transpose", transpose_case),
    ("jacobi", jacobi_case),
    ("histogram", histogram_case),
    ("nbody", nbody_case),
    ("sgemm", sgemm_case),
    ("black_scholes", black_scholes_case),
    ("spmv", spmv_case),
];

/// The kernels that are launched with fewer threads than elements, and so run their general entry.
pub const STRIDING: [&str; 2] = ["reduce_sum", "histogram"];

macro_rules! values {
    ($($value:expr),*) => { vec![$(Value::from($value)),*] };
}

fn floats(seed: u64, count: usize) -> Vec<f32> {
    uniform(seed, count as u32)
}

fn groups(seed: u64, count: usize) -> Vec<Float4> {
    floats(seed, 4 * count)
        .as_chunks()
        .0
        .iter()
        .map(|&four| four.into())
        .collect()
}

fn linear(threads: usize) -> Grid {
    Grid::linear(threads).block([256, 1, 1])
}

fn saxpy_case(duel: &Duel, n: usize) -> Outcome {
    let (device, x) = (duel.device, duel.device.upload(&floats(1, n))?);
    duel.run(
        linear(n),
        &floats(2, n),
        |grid, y| saxpy::launch(device, grid, 2.5, &x, y),
        |y| values![2.5f32, &x, y, n as u32],
    )
}

fn triad4_case(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, n / 4);
    let (b, c) = (device.upload(&groups(1, n))?, device.upload(&groups(2, n))?);
    duel.run(
        linear(n),
        &groups(3, n),
        |grid, a| triad4::launch(device, grid, 0.3, &b, &c, a),
        |a| values![0.3f32, &b, &c, a, n as u32],
    )
}

fn reduce_sum_case(duel: &Duel, n: usize) -> Outcome {
    let (device, x) = (duel.device, duel.device.upload(&floats(1, n))?);
    duel.run(
        linear(n / 64),
        &[0.0f32],
        |grid, total| reduce_sum::launch(device, grid, &x, total),
        |total| values![&x, total, n as u32],
    )
}

fn transpose_case(duel: &Duel, n: usize) -> Outcome {
    let (device, side, input) = (duel.device, n.isqrt(), duel.device.upload(&floats(1, n))?);
    duel.run(
        Grid::blocks([side / 32, side / 32, 1]).block([32, 8, 1]),
        &floats(2, n),
        |grid, out| transpose::launch(device, grid, (&input, [side; 2]), (out, [side; 2])),
        |out| values![&input, out, side as u32, side as u32],
    )
}

fn jacobi_case(duel: &Duel, n: usize) -> Outcome {
    let (device, side, input) = (duel.device, n.isqrt(), duel.device.upload(&floats(1, n))?);
    duel.run(
        Grid::plane([side; 2]).block([32, 8, 1]),
        &floats(2, n),
        |grid, out| jacobi::launch(device, grid, (&input, [side; 2]), (out, [side; 2])),
        |out| values![&input, out, side as u32, side as u32],
    )
}

fn histogram_case(duel: &Duel, n: usize) -> Outcome {
    let bytes: Vec<_> = floats(1, n).iter().map(|x| (x * 256.0) as u8).collect();
    let (device, bytes) = (duel.device, duel.device.upload(&bytes)?);
    duel.run(
        linear(n / 64),
        &[0u32; 256],
        |grid, bins| histogram::launch(device, grid, &bytes, bins),
        |bins| values![&bytes, bins, n as u32],
    )
}

fn nbody_case(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, (n / 512).max(512));
    let bodies = device.upload(&groups(1, n))?;
    duel.run(
        linear(n),
        &groups(2, n),
        |grid, out| nbody::launch(device, grid, &bodies, 0.01, out),
        |out| values![&bodies, out, 0.01f32, n as u32],
    )
}

fn sgemm_case(duel: &Duel, n: usize) -> Outcome {
    let (device, side) = (duel.device, n.isqrt() / 2);
    let (shape, count) = ([side / 4, side], side * side / 4);
    let (a, b) = (
        device.upload(&groups(1, count))?,
        device.upload(&groups(2, count))?,
    );
    duel.run(
        Grid::blocks([side / 64, side / 64, 1]).block([256, 1, 1]),
        &groups(3, count),
        |grid, c| sgemm::launch(device, grid, (&a, shape), (&b, shape), (c, shape)),
        |c| values![&a, &b, c, side as u32, side as u32],
    )
}

fn black_scholes_case(duel: &Duel, n: usize) -> Outcome {
    let device = duel.device;
    let column = |seed, low: f32| {
        device.upload(
            &floats(seed, n)
                .iter()
                .map(|x| low * (1.0 + 2.0 * x))
                .collect::<Vec<_>>(),
        )
    };
    let (spot, strike, years) = (column(1, 50.0)?, column(2, 50.0)?, column(3, 0.5)?);
    duel.run(
        linear(n),
        &floats(4, n),
        |grid, call| black_scholes::launch(device, grid, &spot, &strike, &years, 0.02, 0.3, call),
        |call| values![&spot, &strike, &years, call, 0.02f32, 0.3f32, n as u32],
    )
}

/// Rows of 0 to 16 entries, near the diagonal.
fn spmv_case(duel: &Duel, n: usize) -> Outcome {
    let (device, rows, mut random) = (duel.device, n / 8, fastrand::Rng::with_seed(1));
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for row in 0..rows as u32 {
        columns.extend(
            (0..random.u32(0..=16))
                .map(|_| (row + random.u32(0..1000)) % rows as u32)
                .collect::<Vec<_>>(),
        );
        starts.push(columns.len() as u32);
    }
    let doubles = |seed, count| {
        floats(seed, count)
            .into_iter()
            .map(f64::from)
            .collect::<Vec<_>>()
    };
    let (entries, x) = (
        device.upload(&doubles(2, columns.len()))?,
        device.upload(&doubles(3, rows))?,
    );
    let [starts, columns]: [Buffer<u32>; 2] = [device.upload(&starts)?, device.upload(&columns)?];
    duel.run(
        linear(rows),
        &doubles(4, rows),
        |grid, y| spmv::launch(device, grid, &starts, &columns, &entries, &x, y),
        |y| values![&starts, &columns, &entries, &x, y, rows as u32],
    )
}
