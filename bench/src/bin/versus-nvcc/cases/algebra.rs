//! The kernels of `algebra.cu`.

use std::array::from_fn;

use fastrand::Rng;
use warpsmith::Grid;
use warpsmith_twins::algebra as twins;

use super::inputs::{doubles, floats, signed};
use super::{linear, uneven};
use crate::duel::{Duel, Outcome};

pub fn daxpby(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n));
    let x = device.upload(&doubles(1, n))?;
    duel.run(
        linear(n / 8),
        doubles(2, n),
        |grid, y| twins::daxpby::launch(device, grid, 2.5, &x, 0.5, y),
        |y| values![2.5, &x, 0.5, y, n as i32],
    )
}

pub fn ddot(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n));
    let (x, y) = (
        device.upload(&doubles(1, n))?,
        device.upload(&doubles(2, n))?,
    );
    duel.run(
        linear(n / 50),
        vec![0.0f64],
        |grid, total| twins::ddot::launch(device, grid, &x, &y, total),
        |total| values![&x, &y, total, n as i32],
    )
}

pub fn gesummv(duel: &Duel, n: usize) -> Outcome {
    let (device, rows, width) = (duel.device, uneven(n / 128), 250);
    let a = device.upload(&floats(1, rows * width))?;
    let b = device.upload(&floats(2, rows * width))?;
    let x = device.upload(&floats(3, width))?;
    duel.run(
        linear(rows),
        vec![0.0f32; rows],
        |grid, y| twins::gesummv::launch(device, grid, 1.5, &a, 1.2, &b, &x, y),
        |y| values![1.5f32, &a, 1.2f32, &b, &x, y, rows as i32, width as i32],
    )
}

pub fn gemv_columns(duel: &Duel, n: usize) -> Outcome {
    let (device, rows, columns) = (duel.device, 300, uneven(n / 128));
    let a = device.upload(&floats(1, rows * columns))?;
    let x = device.upload(&floats(2, rows))?;
    duel.run(
        linear(columns),
        vec![0.0f32; columns],
        |grid, y| twins::gemv_columns::launch(device, grid, &a, &x, rows as i32, columns as i32, y),
        |y| values![&a, &x, rows as i32, columns as i32, y],
    )
}

pub fn gemv_warps(duel: &Duel, n: usize) -> Outcome {
    let (device, rows, width) = (duel.device, uneven(n / 1024), 2000);
    let a = device.upload(&floats(1, rows * width))?;
    let x = device.upload(&floats(2, width))?;
    duel.run(
        linear(32 * rows),
        vec![0.0f32; rows],
        |grid, y| twins::gemv_warps::launch(device, grid, &a, &x, y),
        |y| values![&a, &x, y, rows as i32, width as i32],
    )
}

pub fn dsyrk(duel: &Duel, n: usize) -> Outcome {
    let (device, n, depth) = (duel.device, uneven(n.isqrt() / 4), 200);
    let a = device.upload(&doubles(1, n * depth))?;
    duel.run(
        Grid::plane([n, n]).block([32, 8, 1]),
        doubles(2, n * n),
        |grid, c| twins::dsyrk::launch(device, grid, 1.5, &a, depth, 0.5, (c, [n, n])),
        |c| values![1.5, &a, depth as i32, 0.5, c, n as i32],
    )
}

pub fn matmul_tiled(duel: &Duel, n: usize) -> Outcome {
    let (device, [m, n, depth]) = (duel.device, [uneven(n.isqrt() / 4), n.isqrt() / 4, 300]);
    let a = device.upload(&floats(1, m * depth))?;
    let b = device.upload(&floats(2, depth * n))?;
    duel.run(
        Grid::plane([n, m]).block([16, 16, 1]),
        vec![0.0f32; m * n],
        |grid, c| {
            twins::matmul_tiled::launch(device, grid, &a, &b, m as u32, n as u32, depth as u32, c)
        },
        |c| values![&a, &b, m as i32, n as i32, depth as i32, c],
    )
}

pub fn lu_update(duel: &Duel, n: usize) -> Outcome {
    let (n, k) = (uneven(n.isqrt()), 10);
    duel.run(
        Grid::plane([n - k - 1; 2]).block([32, 8, 1]),
        floats(1, n * n),
        |grid, a| twins::lu_update::launch(duel.device, grid, n, k, a),
        |a| values![n as i32, k as i32, a],
    )
}

pub fn mvt(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(2 * n.isqrt()));
    let a = device.upload(&floats(1, n * n))?;
    let (y1, y2) = (device.upload(&floats(2, n))?, device.upload(&floats(3, n))?);
    duel.run(
        linear(n),
        (floats(4, n), floats(5, n)),
        |grid, (x1, x2)| twins::mvt::launch(device, grid, &a, &y1, &y2, x1, x2),
        |(x1, x2)| values![&a, &y1, &y2, x1, x2, n as i32],
    )
}

pub fn trmm(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [n, m]) = (duel.device, [uneven(n / 512), 150]);
    let a = device.upload(&doubles(1, m * m))?;
    let b = device.upload(&doubles(2, m * n))?;
    duel.run(
        Grid::plane(shape).block([32, 8, 1]),
        vec![0.0f64; m * n],
        |grid, out| twins::trmm::launch(device, grid, 1.5, (&a, [m, m]), (&b, shape), (out, shape)),
        |out| values![1.5f64, &a, &b, out, m as i32, n as i32],
    )
}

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

/// A heavy diagonal makes each matrix positive definite. Only the lower half is read.
pub fn cholesky_batch(duel: &Duel, n: usize) -> Outcome {
    let (device, n, mut random) = (duel.device, uneven(n / 64), Rng::with_seed(1));
    let mut entry = |i, j| random.f64() + if i == j { 6.0 } else { 0.0 };
    let matrices = (0..n).map(|_| from_fn(|i| from_fn(|j| entry(i, j))));
    let matrices = device.upload(&Vec::from_iter(matrices))?;
    duel.run(
        linear(n),
        vec![[[0.0f64; 6]; 6]; n],
        |grid, out| twins::cholesky_batch::launch(device, grid, &matrices, out),
        |out| values![&matrices, out, n as i32],
    )
}

pub fn cg_update(duel: &Duel, n: usize) -> Outcome {
    let (device, n, alpha) = (duel.device, uneven(n / 2), 0.3f64);
    let (p, ap) = (
        device.upload(&doubles(1, n))?,
        device.upload(&doubles(2, n))?,
    );
    duel.run(
        linear(n.div_ceil(8)),
        (doubles(3, n), doubles(4, n), vec![0.0f64]),
        |grid, (x, r, norm)| twins::cg_update::launch(device, grid, alpha, &p, &ap, x, r, norm),
        |(x, r, norm)| values![alpha, &p, &ap, x, r, norm, n as i32],
    )
}
