//! The kernels of `drawn.cu`.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use half::bf16;
use warpsmith::Grid;
use warpsmith_twins::drawn::{self as twins, AsianCall};

use super::inputs::{bytes, doubles, floats, signed, words};
use super::{linear, picture, uneven};
use crate::duel::{Duel, Outcome};

pub fn doitgen(duel: &Duel, n: usize) -> Outcome {
    // A grid is at most 65,535 blocks deep.
    let (device, shape @ [w, h, d]) = (duel.device, [60, 40, n.div_ceil(8192).min(65535)]);
    let a = device.upload(&doubles(1, w * h * d))?;
    let matrix = device.upload(&doubles(2, w * w))?;
    duel.run(
        Grid::volume(shape).block([32, 8, 1]),
        vec![0.0f64; w * h * d],
        |grid, out| {
            twins::doitgen::launch(device, grid, (&a, shape), (&matrix, [w, w]), (out, shape))
        },
        |out| values![&a, &matrix, out, w as i32, h as i32],
    )
}

pub fn gram_schmidt(duel: &Duel, n: usize) -> Outcome {
    let (device, width, height) = (duel.device, 1000, uneven(n.min(1 << 26) / 512));
    let direction = signed(1, width, f64::from);
    let length = direction.iter().map(|x| x * x).sum::<f64>().sqrt();
    let unit = device.upload(&Vec::from_iter(direction.iter().map(|x| x / length)))?;
    duel.run(
        linear(32 * height),
        (doubles(2, width * height), vec![0.0f64; height]),
        |grid, (rows, along)| {
            twins::gram_schmidt::launch(device, grid, &unit, (rows, width), along)
        },
        |(rows, along)| values![&unit, rows, along, width as i32, height as i32],
    )
}

pub fn haar_level(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 2));
    let signal = device.upload(&floats(1, 2 * n))?;
    duel.run(
        linear(n),
        (vec![0.0f32; n], vec![0.0f32; n]),
        |grid, (averages, details)| {
            twins::haar_level::launch(device, grid, &signal, averages, details)
        },
        |(averages, details)| values![&signal, averages, details, n as i32],
    )
}

pub fn recursive_blur(duel: &Duel, n: usize) -> Outcome {
    let (device, [w, h], decay) = (duel.device, picture(n), 0.2f32);
    let image = device.upload(&bytes(1, w * h))?;
    duel.run(
        Grid::linear(w).block([64, 1, 1]),
        vec![0.0f32; w * h],
        |grid, out| twins::recursive_blur::launch(device, grid, &image, w, h, decay, out),
        |out| values![&image, w as i32, h as i32, decay, out],
    )
}

pub fn group_norm(duel: &Duel, n: usize) -> Outcome {
    let (device, channels, per_group, area) = (duel.device, 64, 8, 28 * 28);
    let (groups, size) = (n.div_ceil(65536) * channels / per_group, per_group * area);
    let input = device.upload(&signed(1, groups * size, |x| x + 1.0))?;
    let weights = device.upload(&floats(2, channels))?;
    let biases = device.upload(&floats(3, channels))?;
    duel.run(
        linear(256 * groups),
        vec![0.0f32; groups * size],
        |grid, out| {
            let out = (out, size);
            twins::group_norm::launch(
                device, grid, &input, &weights, &biases, per_group, area, out,
            )
        },
        |out| {
            values![
                &input,
                &weights,
                &biases,
                channels as i32,
                per_group as i32,
                area as i32,
                out
            ]
        },
    )
}

pub fn bias_backward(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h]) = (duel.device, [uneven(n.isqrt()), 2 * n.isqrt()]);
    let gradient = device.upload(&signed(1, w * h, bf16::from_f32))?;
    duel.run(
        Grid::blocks([w.div_ceil(32), 1, 1]).block([32, 8, 1]),
        floats(2, w),
        |grid, out| twins::bias_backward::launch(device, grid, (&gradient, shape), out),
        |out| values![&gradient, w as i32, h as i32, out],
    )
}

pub fn merge_sort_runs(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, (n / 8).next_multiple_of(256));
    duel.run(
        linear(n),
        words(1, n),
        |grid, keys| twins::merge_sort_runs::launch(device, grid, keys),
        |keys| values![keys],
    )
}

/// The detector is wider than the image's diagonal. The readings are smooth, so rounding moves a result little.
pub fn backproject(duel: &Duel, n: usize) -> Outcome {
    let (device, side, views) = (duel.device, uneven(n.isqrt() / 4), 90);
    let (shape, bins, centre) = ([side, side], 3 * side / 2 + 4, (side / 2) as f32);
    let readings = (0..views * bins).map(|i| 1.0 + (0.1 * (i % bins + i / bins) as f32).sin());
    let sinogram = device.upload(&Vec::from_iter(readings))?;
    let angles = (0..views).map(|k| PI * k as f32 / views as f32);
    let directions = device.upload(&Vec::from_iter(angles.map(|a| [a.cos(), a.sin()])))?;
    duel.run(
        Grid::plane(shape).block([16, 16, 1]),
        vec![0.0f32; side * side],
        |grid, out| {
            twins::backproject::launch(
                device,
                grid,
                &sinogram,
                bins,
                &directions,
                centre,
                (out, shape),
            )
        },
        |out| {
            values![
                &sinogram,
                bins as i32,
                &directions,
                views as i32,
                centre,
                out,
                side as i32
            ]
        },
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

/// The table has random counts of up to five triangles.
pub fn classify_voxels(duel: &Duel, n: usize) -> Outcome {
    // A grid is at most 65,535 blocks deep.
    let (device, shape @ [w, h, d]) = (duel.device, [60, 60, n.div_ceil(4096).min(65535)]);
    let (field, level) = (device.upload(&bytes(1, w * h * d))?, 100u32);
    let table = device.upload(&Vec::from_iter(bytes(2, 256).iter().map(|b| b % 6 * 3)))?;
    duel.run(
        Grid::volume(shape).block([32, 8, 1]),
        (vec![0u8; w * h * d], vec![0u32; w * h * d]),
        |grid, (cubes, counts)| {
            let (cubes, counts) = ((cubes, shape), (counts, shape));
            twins::classify_voxels::launch(
                device,
                grid,
                (&field, shape),
                level,
                &table,
                cubes,
                counts,
            )
        },
        |(cubes, counts)| {
            values![
                &field, level, &table, cubes, counts, w as i32, h as i32, d as i32
            ]
        },
    )
}
