//! The kernels of `statistics.cu`.

use std::f32::consts::TAU;

use fastrand::Rng;
use warpsmith::{Grid, Value};
use warpsmith_twins::statistics::{self as twins, AsianCall, Member, Place};

use super::inputs::{below, doubles, floats, ints, row_starts, signed};
use super::{linear, uneven};
use crate::duel::{Duel, Outcome};

pub fn covariance(duel: &Duel, n: usize) -> Outcome {
    let (device, m, count) = (duel.device, uneven(n.isqrt() / 2), 100);
    let data = device.upload(&doubles(1, count * m))?;
    let means = device.upload(&doubles(2, m))?;
    duel.run(
        Grid::plane([m, m]).block([32, 8, 1]),
        vec![0.0f64; m * m],
        |grid, out| twins::covariance::launch(device, grid, &data, &means, out),
        |out| values![&data, &means, m as i32, count as i32, out],
    )
}

pub fn correlation(duel: &Duel, n: usize) -> Outcome {
    let (device, m, rows) = (duel.device, uneven(n.isqrt() / 2), 140);
    let data = device.upload(&signed(1, m * rows, |x| x / 27.0))?;
    duel.run(
        Grid::plane([m, m]).block([32, 8, 1]),
        vec![0.0f32; m * m],
        |grid, out| twins::correlation::launch(device, grid, &data, m, out),
        |out| values![&data, m as i32, rows as i32, out],
    )
}

pub fn place_distances(duel: &Duel, n: usize) -> Outcome {
    let (device, n, mut random) = (duel.device, uneven(n), Rng::with_seed(1));
    let mut place = || Place {
        latitude: 90.0 * random.f32(),
        longitude: 180.0 * random.f32(),
    };
    let places = device.upload(&Vec::from_iter((0..n).map(|_| place())))?;
    let target = place();
    duel.run(
        linear(n),
        vec![0.0f32; n],
        |grid, out| twins::place_distances::launch(device, grid, &places, target, out),
        |out| values![&places, Value::of(target), out, n as i32],
    )
}

/// The inputs are whole numbers, so both sides agree exactly on which points switch.
pub fn cluster_gain(duel: &Duel, n: usize) -> Outcome {
    let (device, n, depth, width) = (duel.device, uneven(n / 16), 34, 11);
    let points = &device.upload(&signed(1, depth * n, f32::floor))?;
    let mut random = Rng::with_seed(2);
    let members = (0..n).map(|_| Member {
        weight: random.u32(1..4) as f32,
        cost: random.u32(..1200) as f32,
        centre: random.i32(0..width as i32 - 1),
    });
    let members = &device.upload(&Vec::from_iter(members))?;
    let [d, w, count] = [depth, width, n].map(|size| size as i32);
    duel.run(
        linear(n),
        (vec![0.0f32; n * width], vec![0u8; n]),
        |grid, (work, flags)| {
            let work = (work, width);
            twins::cluster_gain::launch(device, grid, points, depth, members, 17, work, flags)
        },
        |(work, flags)| values![points, d, members, 17, work, w, flags, count],
    )
}

pub fn resample(duel: &Duel, n: usize) -> Outcome {
    let (device, n, count) = (duel.device, uneven(n / 32), 500);
    let mut weights = doubles(1, count);
    weights.sort_by(f64::total_cmp);
    let draws = Vec::from_iter((0..n).map(|i| (i as f64 + 0.5) / n as f64));
    let (weights, draws) = (&device.upload(&weights)?, &device.upload(&draws)?);
    let xs = &device.upload(&doubles(2, count))?;
    let ys = &device.upload(&doubles(3, count))?;
    duel.run(
        linear(n),
        (vec![0.0f64; n], vec![0.0f64; n]),
        |grid, (x, y)| twins::resample::launch(device, grid, weights, draws, xs, ys, x, y),
        |(x, y)| values![weights, count as i32, draws, xs, ys, x, y, n as i32],
    )
}

pub fn quasirandom(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [n, dimensions]) = (duel.device, [uneven(n / 8), 3]);
    let directions = below(1, 31 * dimensions, 1 << 31);
    let directions = device.upload(directions.as_chunks::<31>().0)?;
    duel.run(
        Grid::plane([n / 4, dimensions]).block([128, 3, 1]),
        vec![0.0f32; n * dimensions],
        |grid, out| twins::quasirandom::launch(device, grid, &directions, 12345, (out, shape)),
        |out| values![&directions, 12345u32, out, n as i32, dimensions as i32],
    )
}

pub fn travel_above(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 32));
    let starts = row_starts(n, 20..=80);
    let prices = &device.upload(&floats(3, starts[n] as usize))?;
    let starts = &device.upload(&ints(starts))?;
    duel.run(
        linear(n),
        (vec![0u16; n], vec![0.0f32; n]),
        |grid, (a, b)| twins::travel_above::launch(device, grid, prices, starts, 0.02, a, b),
        |(a, b)| values![prices, starts, 0.02f32, a, b, n as i32],
    )
}

pub fn asian_calls(duel: &Duel, n: usize) -> Outcome {
    let (device, n, mut random) = (duel.device, uneven(n / 2048), Rng::with_seed(1));
    let shape @ [paths, steps] = [256, 52];
    let options = (0..n).map(|_| AsianCall {
        spot: 90.0 + 20.0 * random.f32(),
        strike: 90.0 + 20.0 * random.f32(),
        drift: 0.001 * random.f32(),
        spread: 0.02 + 0.03 * random.f32(),
    });
    let options = device.upload(&Vec::from_iter(options))?;
    let normal = |_| (-2.0 * (1.0 - random.f32()).ln()).sqrt() * (TAU * random.f32()).cos();
    let normals = device.upload(&Vec::from_iter((0..paths * steps).map(normal)))?;
    duel.run(
        linear(32 * n),
        vec![0.0f32; n],
        |grid, out| twins::asian_calls::launch(device, grid, &options, (&normals, shape), out),
        |out| {
            values![
                &options,
                &normals,
                paths as i32,
                steps as i32,
                out,
                n as i32
            ]
        },
    )
}
