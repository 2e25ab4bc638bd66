//! The kernels of `drawn.cu`.

use std::array::from_fn;
use std::f32::consts::TAU;

use half::bf16;
use warpsmith::Grid;
use warpsmith_twins::drawn::{self as twins, RimPoint, TreeNode};
use warpsmith_twins::transforms::Complex;

use super::inputs::{arrays, below, bytes, doubles, floats, ints, signed};
use super::{linear, picture, uneven};
use crate::duel::{Duel, Outcome};

pub fn syr2k(duel: &Duel, n: usize) -> Outcome {
    let (device, side, depth) = (duel.device, uneven(n.isqrt() / 4), 50);
    let (shape, alpha, beta) = ([depth, side], 1.5f64, 0.5f64);
    let a = device.upload(&doubles(1, side * depth))?;
    let b = device.upload(&doubles(2, side * depth))?;
    duel.run(
        Grid::plane([side, side]).block([32, 8, 1]),
        doubles(3, side * side),
        |grid, c| {
            let c = (c, [side, side]);
            twins::syr2k::launch(device, grid, alpha, (&a, shape), (&b, shape), beta, c)
        },
        |c| values![alpha, &a, &b, depth as i32, beta, c, side as i32],
    )
}

/// A heavy diagonal makes pivoting needless.
pub fn lu_tiles(duel: &Duel, n: usize) -> Outcome {
    let (device, count) = (duel.device, uneven(n / 1024));
    let mut matrices = floats(1, 256 * count);
    for matrix in matrices.chunks_mut(256) {
        for entry in matrix.iter_mut().step_by(17) {
            *entry += 16.0;
        }
    }
    let matrices = device.upload(&matrices)?;
    duel.run(
        Grid::blocks([count, 1, 1]).block([16, 16, 1]),
        vec![0.0f32; 256 * count],
        |grid, out| twins::lu_tiles::launch(device, grid, &matrices, out),
        |out| values![&matrices, out],
    )
}

/// Every entry is from 0 to 1, so every eigenvalue is from -2 to 3.
pub fn bisect_eigenvalues(duel: &Duel, n: usize) -> Outcome {
    let (device, size, precision) = (duel.device, 24, 1e-11f64);
    let (n, bounds @ [lowest, highest]) = (size * uneven(n / 4096), [-2.0f64, 3.0]);
    let mut squares = doubles(2, n);
    for first in squares.iter_mut().step_by(size) {
        *first = 0.0;
    }
    let (diagonals, squares) = (device.upload(&doubles(1, n))?, device.upload(&squares)?);
    duel.run(
        linear(n),
        vec![0.0f64; n],
        |grid, out| {
            twins::bisect_eigenvalues::launch(
                device, grid, &diagonals, &squares, size, bounds, precision, out,
            )
        },
        |out| {
            values![
                &diagonals,
                &squares,
                size as i32,
                lowest,
                highest,
                precision,
                out,
                n as i32
            ]
        },
    )
}

pub fn adjust_weights(duel: &Duel, n: usize) -> Outcome {
    let (device, count, units) = (duel.device, uneven(n / 32), 30);
    let (n, rate, momentum) = ((count + 1) * units, 0.3f32, 0.4f32);
    let inputs = device.upload(&floats(1, count))?;
    let errors = device.upload(&signed(2, units, |x| 0.1 * x))?;
    duel.run(
        linear(n),
        (floats(3, n), signed(4, n, |x| 0.01 * x)),
        |grid, (weights, changes)| {
            twins::adjust_weights::launch(
                device, grid, &inputs, &errors, rate, momentum, weights, changes,
            )
        },
        |(weights, changes)| {
            values![
                &inputs,
                count as i32,
                &errors,
                units as i32,
                rate,
                momentum,
                weights,
                changes
            ]
        },
    )
}

pub fn gelu_backward(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n));
    let input = device.upload(&signed(1, n, |x| x))?;
    let gradient = device.upload(&signed(2, n, |x| x))?;
    duel.run(
        linear(n),
        vec![0.0f32; n],
        |grid, out| twins::gelu_backward::launch(device, grid, &input, &gradient, out),
        |out| values![&input, &gradient, out, n as i32],
    )
}

pub fn residual_norm(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h]) = (duel.device, [768, uneven(n / 1024)]);
    let random = |seed, count| device.upload(&signed(seed, count, bf16::from_f32));
    let (stream, branch) = (random(1, w * h)?, random(2, w * h)?);
    let (weights, biases) = (random(3, w)?, random(4, w)?);
    duel.run(
        linear(32 * h),
        (vec![bf16::ZERO; w * h], vec![bf16::ZERO; w * h]),
        |grid, (sums, normed)| {
            let (stream, branch) = ((&stream, shape), (&branch, shape));
            let (sums, normed) = ((sums, w), (normed, w));
            twins::residual_norm::launch(
                device, grid, stream, branch, &weights, &biases, sums, normed,
            )
        },
        |(sums, normed)| {
            values![
                &stream, &branch, &weights, &biases, sums, normed, w as i32, h as i32
            ]
        },
    )
}

/// The tree is full and holds the even keys, so half of the queries find a record.
pub fn btree_find(duel: &Duel, n: usize) -> Outcome {
    let (device, n, height) = (duel.device, uneven(n / 8), 4u32);
    let (count, mut nodes) = (16usize.pow(height), Vec::new());
    for level in 0..height {
        let (across, keys_per_child) = (16usize.pow(level), 2 * 16usize.pow(height - 1 - level));
        let is_leaf = level == height - 1;
        let first_child = if is_leaf { 0 } else { nodes.len() + across };
        nodes.extend((0..across).map(|i| TreeNode {
            keys: from_fn(|k| ((16 * i + k) * keys_per_child) as i32),
            children: from_fn(|k| (first_child + 16 * i + k) as u32),
        }));
    }
    let nodes = device.upload(&nodes)?;
    let records = device.upload(&ints(below(1, count, 1_000_000)))?;
    let queries = device.upload(&ints(below(2, n, 2 * count)))?;
    duel.run(
        linear(n),
        vec![0i32; n],
        |grid, out| {
            twins::btree_find::launch(device, grid, &nodes, height, &records, &queries, out)
        },
        |out| values![&nodes, height as i32, &records, &queries, out, n as i32],
    )
}

pub fn circle_scores(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h], circles, points) = (duel.device, picture(n / 64), 5, 36);
    let rims = (0..circles * points).map(|i| {
        let (radius, angle) = (6 + i / points, TAU * (i % points) as f32 / points as f32);
        let normal = [angle.cos(), angle.sin()];
        let offset = normal.map(|x| (radius as f32 * x).round() as i32);
        RimPoint { offset, normal }
    });
    let rims = device.upload(&Vec::from_iter(rims))?;
    let slope_x = device.upload(&signed(1, w * h, |x| x))?;
    let slope_y = device.upload(&signed(2, w * h, |x| x))?;
    duel.run(
        Grid::plane(shape).block([16, 16, 1]),
        vec![0.0f32; w * h],
        |grid, out| {
            let (slope_x, slope_y) = ((&slope_x, shape), (&slope_y, shape));
            twins::circle_scores::launch(
                device,
                grid,
                slope_x,
                slope_y,
                &rims,
                points,
                (out, shape),
            )
        },
        |out| {
            values![
                &slope_x,
                &slope_y,
                &rims,
                circles as i32,
                points as i32,
                out,
                w as i32,
                h as i32
            ]
        },
    )
}

pub fn match_template(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h]) = (duel.device, picture(n / 4));
    let (image, pattern) = (device.upload(&bytes(1, w * h))?, floats(2, 64));
    let mean = pattern.iter().sum::<f32>() / 64.0;
    let centred = pattern.iter().map(|x| x - mean);
    let length = centred.clone().map(|x| x * x).sum::<f32>().sqrt();
    let pattern = device.upload(&Vec::from_iter(centred.map(|x| x / length)))?;
    duel.run(
        Grid::blocks([w.div_ceil(16), h.div_ceil(16), 1]).block([16, 16, 1]),
        vec![0.0f32; w * h],
        |grid, out| {
            twins::match_template::launch(device, grid, (&image, shape), &pattern, (out, shape))
        },
        |out| values![&image, &pattern, out, w as i32, h as i32],
    )
}

/// The sea has a sample for each metre at any size, so the phases stay small.
pub fn ocean_spectrum(duel: &Duel, n: usize) -> Outcome {
    let (device, side) = (duel.device, uneven(n.isqrt()));
    let (shape, step, time) = ([side, side], TAU / side as f32, 2.5f32);
    let waves = arrays(signed(1, 2 * side * side, |x| x)).into_iter();
    let start = device.upload(&Vec::from_iter(waves.map(|[re, im]| Complex { re, im })))?;
    duel.run(
        Grid::plane(shape).block([16, 16, 1]),
        vec![Complex { re: 0.0, im: 0.0 }; side * side],
        |grid, out| {
            twins::ocean_spectrum::launch(device, grid, (&start, shape), step, time, (out, shape))
        },
        |out| values![&start, step, time, out, side as i32, side as i32],
    )
}
