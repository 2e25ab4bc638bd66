//! The kernels of `solvers.cu`.

use warpsmith::Grid;
use warpsmith_twins::solvers::{self as twins, Atom, Equation};

use super::inputs::{arrays, below, bytes, doubles, floats, ints, signed};
use super::{linear, picture, uneven};
use crate::duel::{Duel, Outcome};

pub fn gemver_update(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h]) = (duel.device, picture(n));
    let random = |seed, count| device.upload(&doubles(seed, count));
    let (u1, v1, u2, v2) = (random(1, h)?, random(2, w)?, random(3, h)?, random(4, w)?);
    duel.run(
        Grid::plane(shape).block([32, 8, 1]),
        doubles(5, w * h),
        |grid, a| twins::gemver_update::launch(device, grid, &u1, &v1, &u2, &v2, (a, shape)),
        |a| values![&u1, &v1, &u2, &v2, a, w as i32, h as i32],
    )
}

pub fn symm(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h]) = (duel.device, [uneven(n / 1024), 120]);
    let (alpha, beta) = (1.5f32, 0.5f32);
    let (a, b) = (
        device.upload(&floats(1, h * h))?,
        device.upload(&floats(2, w * h))?,
    );
    duel.run(
        Grid::plane(shape).block([32, 8, 1]),
        floats(3, w * h),
        |grid, c| {
            twins::symm::launch(
                device,
                grid,
                alpha,
                (&a, [h, h]),
                (&b, shape),
                beta,
                (c, shape),
            )
        },
        |c| values![alpha, &a, &b, beta, c, w as i32, h as i32],
    )
}

pub fn nussinov_diagonal(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven((4 * n.isqrt()).min(16384)));
    let span = n / 4;
    let bases = device.upload(&Vec::from_iter(bytes(1, n).into_iter().map(|x| x % 4)))?;
    duel.run(
        linear(n - span),
        ints(below(2, n * n, 100)),
        |grid, table| {
            twins::nussinov_diagonal::launch(device, grid, &bases, n as i32, span as i32, table)
        },
        |table| values![&bases, n as i32, span as i32, table],
    )
}

pub fn forward_substitute(duel: &Duel, n: usize) -> Outcome {
    let (device, systems) = (duel.device, uneven(n / 512));
    let factors = device.upload(&signed(1, 1024 * systems, |x| f64::from(x) / 64.0))?;
    duel.run(
        linear(32 * systems),
        doubles(2, 32 * systems),
        |grid, x| twins::forward_substitute::launch(device, grid, &factors, x),
        |x| values![&factors, x, systems as i32],
    )
}

pub fn cutoff_potential(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h, d]) = (duel.device, [30, 30, uneven(n / 8192)]);
    let (count, spacing, cutoff) = (150, 0.5f32, 6.0f32);
    let atoms = arrays(floats(1, 4 * count))
        .into_iter()
        .map(|[x, y, z, q]| Atom {
            position: [x * w as f32, y * h as f32, z * d as f32].map(|x| x * spacing),
            charge: q - 0.5,
        });
    let atoms = device.upload(&Vec::from_iter(atoms))?;
    duel.run(
        Grid::volume(shape).block([8, 8, 4]),
        vec![0.0f32; w * h * d],
        |grid, out| {
            twins::cutoff_potential::launch(device, grid, &atoms, spacing, cutoff, (out, shape))
        },
        |out| {
            values![
                &atoms,
                count as i32,
                spacing,
                cutoff,
                out,
                w as i32,
                h as i32,
                d as i32
            ]
        },
    )
}

pub fn sddmm(duel: &Duel, n: usize) -> Outcome {
    let (device, side, entries, depth) = (duel.device, n / 512, uneven(n / 64), 128);
    let mut rows = below(1, entries, side);
    rows.sort_unstable();
    let (rows, columns) = (
        device.upload(&rows)?,
        device.upload(&below(2, entries, side))?,
    );
    let (a, b) = (
        device.upload(&floats(3, side * depth))?,
        device.upload(&floats(4, side * depth))?,
    );
    duel.run(
        linear(32 * entries),
        floats(5, entries),
        |grid, out| twins::sddmm::launch(device, grid, &rows, &columns, &a, &b, depth, out),
        |out| values![&rows, &columns, &a, &b, depth as i32, out, entries as i32],
    )
}

/// The energy is always above the kinetic energy, so the pressure is positive.
pub fn fastest_signal(duel: &Duel, n: usize) -> Outcome {
    let (device, threads, n, gamma) = (duel.device, n / 32, uneven(n), 1.4f64);
    let around = |seed, mean| device.upload(&signed(seed, n, |x| mean + f64::from(x) / 8.0));
    let (density, momentum, energy) = (around(1, 1.0)?, around(2, 0.0)?, around(3, 2.5)?);
    duel.run(
        linear(threads),
        vec![0.0f64],
        |grid, out| {
            twins::fastest_signal::launch(device, grid, &density, &momentum, &energy, gamma, out)
        },
        |out| values![&density, &momentum, &energy, n as i32, gamma, out],
    )
}

pub fn restrict_volume(duel: &Duel, n: usize) -> Outcome {
    let (device, side) = (
        duel.device,
        (n as f64 / 2.0).cbrt().round().min(256.0) as usize - 1,
    );
    let fine_side = 2 * side + 1;
    let fine = device.upload(&doubles(1, fine_side.pow(3)))?;
    duel.run(
        Grid::volume([side; 3]).block([32, 4, 2]),
        vec![0.0f64; side.pow(3)],
        |grid, out| {
            twins::restrict_volume::launch(device, grid, (&fine, [fine_side; 3]), (out, [side; 3]))
        },
        |out| values![&fine, fine_side as i32, out, side as i32],
    )
}

pub fn cyclic_reduction(duel: &Duel, n: usize) -> Outcome {
    let (device, systems) = (duel.device, uneven(n / 512));
    let rows = arrays(floats(1, 4 * 128 * systems)).into_iter().enumerate();
    let equations = rows.map(|(i, [lower, diagonal, upper, right])| Equation {
        lower: if i % 128 == 0 { 0.0 } else { -lower },
        diagonal: 2.0 + diagonal,
        upper: if i % 128 == 127 { 0.0 } else { -upper },
        right,
    });
    let equations = device.upload(&Vec::from_iter(equations))?;
    duel.run(
        Grid::blocks([systems, 1, 1]).block([128, 1, 1]),
        vec![0.0f32; 128 * systems],
        |grid, x| twins::cyclic_reduction::launch(device, grid, &equations, x),
        |x| values![&equations, x],
    )
}

pub fn shallow_water(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h], ratio) = (duel.device, picture(n / 4), 0.05f32);
    let cells = arrays(floats(1, 3 * w * h)).into_iter();
    let old = device.upload(&Vec::from_iter(
        cells.map(|[h, u, v]| [1.0 + h, u - 0.5, v - 0.5]),
    ))?;
    duel.run(
        Grid::plane(shape).block([32, 8, 1]),
        vec![[0.0f32; 3]; w * h],
        |grid, out| twins::shallow_water::launch(device, grid, (&old, shape), ratio, (out, shape)),
        |out| values![&old, ratio, out, w as i32, h as i32],
    )
}
