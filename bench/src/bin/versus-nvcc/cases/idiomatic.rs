//! The kernels of `idiomatic.cu`.

use std::array::from_fn;

use fastrand::Rng;
use warpsmith::Grid;
use warpsmith_twins::idiomatic::{self as twins, Biquad, Ray, SolidRecord};
use warpsmith_twins::vectors::Vec3;

use super::inputs::{arrays, below, floats, row_starts, signed};
use super::{linear, picture, uneven};
use crate::duel::{Duel, Outcome};

/// Vectors whose parts are from -4 to 4 before `convert`.
fn vectors(seed: u64, count: usize, convert: impl Fn(f32) -> f32) -> Vec<Vec3> {
    let parts = arrays::<f32, 3>(signed(seed, 3 * count, convert));
    parts.into_iter().map(Vec3::from).collect()
}

/// Numbers below `limit`, each converted to a byte.
fn symbols(seed: u64, count: usize, limit: usize, convert: impl Fn(u32) -> u8) -> Vec<u8> {
    below(seed, count, limit).into_iter().map(convert).collect()
}

/// Each point is a little off its place in a flat sheet.
pub fn cloth_forces(duel: &Duel, n: usize) -> Outcome {
    let (device, [w, h], stiffness) = (duel.device, picture(n / 4), 50.0f32);
    let shifts = vectors(1, w * h, |x| 0.05 * x).into_iter().enumerate();
    let points = shifts.map(|(i, shift)| Vec3::from([(i % w) as f32, (i / w) as f32, 0.0]) + shift);
    let points = device.upload(&Vec::from_iter(points))?;
    duel.run(
        Grid::plane([w, h]).block([32, 8, 1]),
        vec![[0.0f32; 3]; w * h],
        |grid, out| {
            twins::cloth_forces::launch(device, grid, (&points, [w, h]), stiffness, (out, [w, h]))
        },
        |out| values![&points, w as i32, h as i32, stiffness, out],
    )
}

/// The paths are short, so rounding errors stay small.
pub fn lorenz_paths(duel: &Duel, n: usize) -> Outcome {
    let (device, n, steps) = (duel.device, uneven(n / 32), 30usize);
    let (rho, dt) = (28.0f32, 0.01f32);
    let starts = device.upload(&vectors(1, n, |x| 3.0 * x))?;
    duel.run(
        linear(n),
        (vec![[0.0f32; 3]; n], vec![0.0f32; n]),
        |grid, (ends, peaks)| {
            twins::lorenz_paths::launch(device, grid, &starts, rho, dt, steps, ends, peaks)
        },
        |(ends, peaks)| values![&starts, rho, dt, steps as i32, ends, peaks, n as i32],
    )
}

/// One cell in three is empty, and one player in 17 makes no move.
pub fn slide_tiles(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 16));
    let moves = device.upload(&symbols(1, n, 17, |x| (x / 4) as u8))?;
    let boards = symbols(2, 16 * n, 9, |x| x.saturating_sub(2) as u8);
    duel.run(
        linear(n),
        (boards, below(3, n, 1000)),
        |grid, (boards, scores)| twins::slide_tiles::launch(device, grid, &moves, boards, scores),
        |(boards, scores)| values![&moves, boards, scores, n as i32],
    )
}

/// Each shuffled deck gives ten hands.
pub fn poker_hands(duel: &Duel, n: usize) -> Outcome {
    let (device, n, mut random) = (duel.device, uneven(n / 8), Rng::with_seed(1));
    let (mut deck, mut cards) = (Vec::from_iter(0..52u8), Vec::new());
    while cards.len() < 5 * n {
        random.shuffle(&mut deck);
        cards.extend_from_slice(&deck[..50]);
    }
    cards.truncate(5 * n);
    let hands = device.upload(&arrays::<u8, 5>(cards))?;
    duel.run(
        linear(n),
        vec![u8::MAX; n],
        |grid, out| twins::poker_hands::launch(device, grid, &hands, out),
        |out| values![&hands, out, n as i32],
    )
}

/// The coordinates are multiples of 1/8, so the products are exact and both sides find the same hits.
pub fn pick_triangles(duel: &Duel, n: usize) -> Outcome {
    let (device, n, count) = (duel.device, uneven(n / 32), 45);
    let points = |seed, count| vectors(seed, count, |x| (8.0 * x).round() / 8.0);
    let rays = arrays::<_, 2>(points(1, 2 * n)).into_iter();
    let rays = rays.map(|[origin, direction]| Ray { origin, direction });
    let rays = device.upload(&Vec::from_iter(rays))?;
    let triangles = device.upload(&arrays::<_, 3>(points(2, 3 * count)))?;
    duel.run(
        linear(n),
        (vec![-2i32; n], vec![-1.0f32; n]),
        |grid, (picks, distances)| {
            twins::pick_triangles::launch(device, grid, &rays, &triangles, picks, distances)
        },
        |(picks, distances)| values![&rays, &triangles, count as i32, picks, distances, n as i32],
    )
}

/// The solids are in the unit cube, and one in seven is of an unknown kind.
pub fn blend_solids(duel: &Duel, n: usize) -> Outcome {
    let (device, count, side) = (duel.device, 14, ((n / 16) as f64).cbrt().round() as usize);
    let shape @ [w, h, d] = [side - 1, side, side - 1];
    let (spacing, blend) = (1.0 / side as f32, 0.1f32);
    let places = vectors(1, count, |x| 0.5 + 0.1 * x);
    let extents = vectors(2, count, |x| 0.12 + 0.02 * x);
    let solids = (0..count).map(|k| SolidRecord {
        kind: [0, 1, 2, 1, 0, 3, 2][k % 7],
        place: places[k],
        extent: extents[k],
        radius: 0.05 + 0.005 * k as f32,
    });
    let solids = device.upload(&Vec::from_iter(solids))?;
    duel.run(
        Grid::volume(shape).block([8, 8, 4]),
        vec![0.0f32; w * h * d],
        |grid, out| {
            twins::blend_solids::launch(device, grid, &solids, spacing, blend, (out, shape))
        },
        |out| {
            values![
                &solids,
                count as i32,
                spacing,
                blend,
                out,
                w as i32,
                h as i32,
                d as i32
            ]
        },
    )
}

/// Each filter boosts one band, and has its poles at a radius of 0.8.
pub fn equalise_clips(duel: &Duel, n: usize) -> Outcome {
    let (device, clips, samples) = (duel.device, uneven(n / 128), 100usize);
    let filters = [0.4f32, 0.9, 1.5, 2.3].map(|angle| Biquad {
        forward: [1.0, -1.4 * angle.cos(), 0.49],
        feedback: [-1.6 * angle.cos(), 0.64],
    });
    let filters = device.upload(&[filters])?;
    let input = device.upload(&signed(1, clips * samples, |x| 0.25 * x))?;
    duel.run(
        linear(clips),
        vec![0.0f32; clips * samples],
        |grid, out| twins::equalise_clips::launch(device, grid, &filters, &input, (out, samples)),
        |out| values![&filters, &input, out, samples as i32, clips as i32],
    )
}

pub fn spectral_shape(duel: &Duel, n: usize) -> Outcome {
    let (device, frames, bins) = (duel.device, uneven(n / 1024), 1025);
    let spectra = device.upload(&arrays::<f32, 2>(signed(1, 2 * bins * frames, |x| x)))?;
    duel.run(
        linear(256 * frames),
        vec![[0.0f32; 2]; frames],
        |grid, out| twins::spectral_shape::launch(device, grid, (&spectra, [bins, frames]), out),
        |out| values![&spectra, bins as i32, out],
    )
}

/// Each route is a random walk, and one cell in 200 is an obstacle.
pub fn route_costs(duel: &Duel, n: usize) -> Outcome {
    let (device, [w, h], n) = (duel.device, picture(n), uneven(n / 32));
    let map = device.upload(&symbols(2, w * h, 200, |x| {
        if x == 0 { u8::MAX } else { x as u8 }
    }))?;
    let (starts, mut random) = (row_starts(n, 3..=7), Rng::with_seed(3));
    let mut waypoints = Vec::new();
    for ends in starts.windows(2) {
        let mut at = [w, h].map(|side| random.i32(0..side as i32));
        for _ in ends[0]..ends[1] {
            waypoints.push(at);
            at = at.map(|x| x + random.i32(-12..=12));
        }
    }
    let (waypoints, starts) = (device.upload(&waypoints)?, device.upload(&starts)?);
    duel.run(
        linear(n),
        vec![-3i32; n],
        |grid, out| {
            twins::route_costs::launch(device, grid, (&map, [w, h]), &waypoints, &starts, out)
        },
        |out| values![&map, w as i32, h as i32, &waypoints, &starts, out, n as i32],
    )
}

pub fn integrate_gyros(duel: &Duel, n: usize) -> Outcome {
    let (device, n, steps, dt) = (duel.device, uneven(n / 64), 25, 0.02f32);
    let rates = device.upload(&vectors(1, steps * n, |x| x))?;
    let biases = device.upload(&vectors(2, n, |x| 0.01 * x))?;
    duel.run(
        linear(n),
        vec![[0.5f32; 4]; n],
        |grid, out| twins::integrate_gyros::launch(device, grid, &rates, &biases, dt, out),
        |out| values![&rates, &biases, dt, steps as i32, out, n as i32],
    )
}

/// The qualities are from 10 to 41.
pub fn trim_reads(duel: &Duel, n: usize) -> Outcome {
    let (device, n, least) = (duel.device, uneven(n / 64), 16u8);
    let starts = row_starts(n, 50..=100);
    let qualities = device.upload(&symbols(2, starts[n] as usize, 32, |x| 10 + x as u8))?;
    let starts = device.upload(&starts)?;
    duel.run(
        linear(n),
        vec![[u32::MAX; 2]; n],
        |grid, out| twins::trim_reads::launch(device, grid, &qualities, &starts, least, out),
        |out| values![&qualities, &starts, i32::from(least), out, n as i32],
    )
}

/// One base in 101 is unknown.
pub fn read_minimizers(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 64));
    let starts = row_starts(n, 50..=100);
    let bases = symbols(2, starts[n] as usize, 101, |x| b"ACGTN"[x as usize / 25]);
    let (bases, starts) = (device.upload(&bases)?, device.upload(&starts)?);
    duel.run(
        linear(n),
        vec![[0u32; 2]; n],
        |grid, out| twins::read_minimizers::launch(device, grid, &bases, &starts, out),
        |out| values![&bases, &starts, out, n as i32],
    )
}

/// A run has up to 16 bytes, and three rows in 50 are damaged.
pub fn unpack_runs(duel: &Duel, n: usize) -> Outcome {
    let (device, n, width) = (duel.device, uneven(n / 64), 90usize);
    let (mut packed, mut starts, mut random) = (Vec::new(), vec![0u32], Rng::with_seed(1));
    for row in 0..n {
        let mut left = match row % 50 {
            10 => width + 1,
            20 => width - 1,
            _ => width,
        };
        while left > 0 {
            let (count, repeats) = (random.usize(1..=16).min(left), random.bool());
            packed.push((u8::from(repeats) << 7) | (count - 1) as u8);
            let stored = if repeats { 1 } else { count };
            packed.extend((0..stored).map(|_| random.u8(..)));
            left -= count;
        }
        if row % 50 == 30 {
            packed.pop();
        }
        starts.push(packed.len() as u32);
    }
    let (packed, starts) = (device.upload(&packed)?, device.upload(&starts)?);
    duel.run(
        linear(n),
        (vec![0u8; n * width], vec![u8::MAX; n]),
        |grid, (rows, statuses)| {
            twins::unpack_runs::launch(device, grid, &packed, &starts, (rows, width), statuses)
        },
        |(rows, statuses)| values![&packed, &starts, rows, width as i32, statuses, n as i32],
    )
}

/// The image has bands of noisy gradients in different directions, which suit different filters.
pub fn choose_filters(duel: &Duel, n: usize) -> Outcome {
    let (device, w, h) = (duel.device, 300, uneven(n / 512));
    let pixels = below(1, w * h, 4)
        .into_iter()
        .enumerate()
        .map(|(i, noise)| {
            let (x, y) = (i % w, i / w);
            ([0, 9 * x, 9 * y, x * y / 4][y / 4 % 4] + noise as usize) as u8
        });
    let image = device.upload(&Vec::from_iter(pixels))?;
    duel.run(
        linear(32 * h),
        vec![u8::MAX; h],
        |grid, out| twins::choose_filters::launch(device, grid, (&image, [w, h]), out),
        |out| values![&image, w as i32, h as i32, out],
    )
}

pub fn mixture_weights(duel: &Duel, n: usize) -> Outcome {
    let (device, n, features) = (duel.device, uneven(n / 32), 13);
    let points = device.upload(&floats(1, features * n))?;
    let means = device.upload(&floats(2, 8 * features))?;
    let precisions = device.upload(&signed(3, 8 * features, |x| 6.0 + x))?;
    let biases: [f32; 8] = from_fn(|k| -0.25 * k as f32);
    let (biases, shape) = (device.upload(&biases)?, [features, 8]);
    duel.run(
        linear(n),
        vec![0.0f32; 8 * n],
        |grid, out| {
            twins::mixture_weights::launch(
                device,
                grid,
                (&points, [n, features]),
                (&means, shape),
                (&precisions, shape),
                &biases,
                out,
            )
        },
        |out| {
            values![
                &points,
                &means,
                &precisions,
                &biases,
                features as i32,
                out,
                n as i32
            ]
        },
    )
}

pub fn sparsemax(duel: &Duel, n: usize) -> Outcome {
    let (device, rows, width) = (duel.device, uneven(n / 1024), 300);
    let logits = device.upload(&signed(1, rows * width, |x| x))?;
    duel.run(
        linear(32 * rows),
        vec![-1.0f32; rows * width],
        |grid, out| twins::sparsemax::launch(device, grid, (&logits, [width, rows]), (out, width)),
        |out| values![&logits, width as i32, rows as i32, out],
    )
}
