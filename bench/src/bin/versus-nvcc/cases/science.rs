//! The kernels of `science.cu`.

use std::array::from_fn;

use fastrand::Rng;
use warpsmith::{Grid, Value, Vector};
use warpsmith_twins::science::{self as twins, Charge, Chip, Measurement, Particle};

use super::inputs::{arrays, below, doubles, floats, groups, ints, signed};
use super::{linear, picture, uneven};
use crate::duel::{Duel, Outcome};

pub fn advance(duel: &Duel, n: usize) -> Outcome {
    let (n, gravity) = (uneven(n / 4), [0.5f32, -9.8, 0.25]);
    let particle = |&[x, y, z, u, v, w]: &[f32; 6]| Particle {
        position: [x, y, z],
        velocity: [u, v, w],
    };
    duel.run(
        linear(n),
        Vec::from_iter(floats(1, 6 * n).as_chunks().0.iter().map(particle)),
        |grid, particles| twins::advance::launch(duel.device, grid, gravity, 0.01, particles),
        |particles| values![Value::of(gravity), 0.01f32, particles, n as i32],
    )
}

/// The atoms are near the points of a lattice, so that no pair's force dwarfs the others.
pub fn lennard_jones(duel: &Duel, n: usize) -> Outcome {
    let (device, n, count) = (duel.device, uneven(n / 32), 50);
    let lattice = |i: usize| Vector([i % 4, i / 4 % 4, i / 16, 0].map(|x| x as f32));
    let place = |(i, offset)| lattice(i) + offset * 0.1;
    let atoms = groups(1, n).into_iter().enumerate().map(place);
    let atoms = device.upload(&Vec::from_iter(atoms))?;
    let neighbour = |(i, ahead)| ((i + 1 + ahead as usize) % n) as u32;
    let neighbours = below(2, count * n, 64).into_iter().enumerate();
    let neighbours = device.upload(&Vec::from_iter(neighbours.map(neighbour)))?;
    duel.run(
        linear(n),
        vec![[0.0f32; 3]; n],
        |grid, forces| {
            twins::lennard_jones::launch(device, grid, &atoms, &neighbours, count, 12.0, forces)
        },
        |forces| values![&atoms, &neighbours, count as i32, 12.0f32, forces, n as i32],
    )
}

pub fn hotspot(duel: &Duel, n: usize) -> Outcome {
    let (device, [w, h]) = (duel.device, picture(n));
    let power = device.upload(&floats(1, w * h))?;
    let heat = device.upload(&floats(2, w * h))?;
    let chip = Chip {
        width: w as i32,
        height: h as i32,
        conductance: [0.8, 0.6, 0.05],
        ambient: 0.3,
        step: 0.1,
    };
    duel.run(
        Grid::plane([w, h]).block([16, 16, 1]),
        vec![0.0f32; w * h],
        |grid, out| twins::hotspot::launch(device, grid, chip, &power, &heat, out),
        |out| values![Value::of(chip), &power, &heat, out],
    )
}

pub fn pathfinder(duel: &Duel, n: usize) -> Outcome {
    let (device, width, row) = (duel.device, uneven(n / 2), 2);
    let costs = |seed, count| Vec::from_iter(below(seed, count, 10).iter().map(|&x| x as i32));
    let wall = device.upload(&costs(1, 3 * width))?;
    let above = device.upload(&costs(2, width))?;
    duel.run(
        linear(width),
        vec![0i32; width],
        |grid, out| twins::pathfinder::launch(device, grid, &wall, &above, row, out),
        |out| values![&wall, &above, row as i32, out, width as i32],
    )
}

/// The features are small integers, so that rounding cannot decide between two centres.
pub fn kmeans_assign(duel: &Duel, n: usize) -> Outcome {
    let (device, n, features, clusters) = (duel.device, uneven(n / 64), 34, 10);
    let rows = |seed, count| {
        let numbers = below(seed, count * features, 100);
        device.upload(&Vec::from_iter(numbers.iter().map(|&x| x as f32)))
    };
    let (points, centres) = (rows(1, n)?, rows(2, clusters)?);
    duel.run(
        linear(n),
        vec![0u32; n],
        |grid, nearest| {
            twins::kmeans_assign::launch(device, grid, &points, &centres, features, nearest)
        },
        |nearest| {
            values![
                &points,
                &centres,
                features as i32,
                clusters as i32,
                nearest,
                n as i32
            ]
        },
    )
}

pub fn horner(duel: &Duel, n: usize) -> Outcome {
    let (device, n, count) = (duel.device, uneven(n / 4), 21);
    let coefficients = device.upload(&doubles(1, count))?;
    let x = device.upload(&doubles(2, n))?;
    duel.run(
        linear(n),
        vec![0.0f64; n],
        |grid, y| twins::horner::launch(device, grid, &coefficients, &x, y),
        |y| values![&coefficients, count as i32, &x, y, n as i32],
    )
}

pub fn heat3d(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [nx, ny, nz]) = (duel.device, [120, 62, (n / 8192).min(1 << 14) + 2]);
    let old = device.upload(&doubles(1, nx * ny * nz))?;
    duel.run(
        Grid::volume(shape).block([32, 8, 1]),
        vec![0.0f64; nx * ny * nz],
        |grid, new| twins::heat3d::launch(device, grid, (&old, shape), (new, shape)),
        |new| values![&old, new, nx as i32, ny as i32, nz as i32],
    )
}

pub fn acoustic_wave(duel: &Duel, n: usize) -> Outcome {
    let (device, area) = (duel.device, (n / 16).min(1 << 23));
    let [nx, ny] = picture(area).map(|side| side + 8);
    let (shape, count) = ([nx, ny, 20], nx * ny * 20);
    let now = device.upload(&floats(1, count))?;
    let speed2 = device.upload(&floats(2, count))?;
    let taps = [-205.0 / 72.0, 1.6, -0.2, 8.0 / 315.0, -1.0f32 / 560.0];
    duel.run(
        Grid::volume(shape).block([32, 4, 2]),
        floats(3, count),
        |grid, field| {
            let (now, speed2) = ((&now, shape), (&speed2, shape));
            twins::acoustic_wave::launch(device, grid, now, speed2, taps, (field, shape))
        },
        |field| {
            values![
                &now,
                &speed2,
                Value::of(taps),
                field,
                nx as i32,
                ny as i32,
                20
            ]
        },
    )
}

pub fn lava_md(duel: &Duel, n: usize) -> Outcome {
    let (device, boxes, count, mut random) = (duel.device, n / 8192, 7, Rng::with_seed(1));
    let particles = (0..64 * boxes).map(|_| Charge {
        position: from_fn(|_| random.f64()),
        charge: random.f64(),
    });
    let particles = &device.upload(&Vec::from_iter(particles))?;
    let near = &device.upload(&ints(below(2, boxes * count, boxes)))?;
    duel.run(
        Grid::blocks([boxes, 1, 1]).block([64, 1, 1]),
        vec![[0.0f64; 4]; 64 * boxes],
        |grid, out| twins::lava_md::launch(device, grid, particles, near, count, 0.5, out),
        |out| values![particles, near, count as i32, 0.5f64, out],
    )
}

pub fn needleman_wunsch(duel: &Duel, n: usize) -> Outcome {
    let (device, tiles) = (duel.device, n.isqrt() / 32);
    let (columns, count) = (32 * tiles as i32 + 1, (32 * tiles + 1).pow(2));
    let similarity = device.upload(&signed(1, count, |x| (2.0 * x) as i32))?;
    duel.run(
        Grid::blocks([tiles, 1, 1]).block([32, 1, 1]),
        ints(below(2, count, 50)),
        |grid, table| twins::needleman_wunsch::launch(device, grid, &similarity, table, columns, 3),
        |table| values![&similarity, table, columns, 3],
    )
}

pub fn advect_dye(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h], dt) = (duel.device, picture(n), 0.6f32);
    let dye = device.upload(&floats(1, w * h))?;
    let velocity = device.upload(&arrays(signed(2, 2 * w * h, |x| x)))?;
    duel.run(
        Grid::plane(shape).block([32, 8, 1]),
        vec![0.0f32; w * h],
        |grid, out| {
            twins::advect_dye::launch(
                device,
                grid,
                (&dye, shape),
                (&velocity, shape),
                dt,
                (out, shape),
            )
        },
        |out| values![&dye, &velocity, dt, out, w as i32, h as i32],
    )
}

pub fn cross_sections(duel: &Duel, n: usize) -> Outcome {
    let (device, n, mut random) = (duel.device, uneven(n / 64), Rng::with_seed(3));
    let (nuclides, points) = (12, 1000);
    let tables = (0..nuclides * points).map(|i| Measurement {
        energy: ((i % points) as f64 + 0.5 * random.f64()) / points as f64,
        sections: from_fn(|_| random.f64()),
    });
    let tables = device.upload(&Vec::from_iter(tables))?;
    let energies = device.upload(&doubles(1, n))?;
    let densities = device.upload(&doubles(2, nuclides))?;
    duel.run(
        linear(n),
        vec![[0.0f64; 3]; n],
        |grid, out| {
            twins::cross_sections::launch(device, grid, &energies, &tables, points, &densities, out)
        },
        |out| {
            values![
                &energies,
                &tables,
                points as i32,
                &densities,
                nuclides as i32,
                out,
                n as i32
            ]
        },
    )
}
