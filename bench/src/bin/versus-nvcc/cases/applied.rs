//! The kernels of `applied.cu`.

use std::array::from_fn;

use fastrand::Rng;
use half::f16;
use warpsmith::Grid;
use warpsmith_twins::applied::{self as twins, Detection, Q8, TreeNode};

use super::inputs::{below, bytes, floats, row_starts, signed};
use super::{linear, picture, uneven};
use crate::duel::{Duel, Outcome};

pub fn depthwise_conv(duel: &Duel, n: usize) -> Outcome {
    // A grid is at most 65,535 blocks deep.
    let (device, channels) = (duel.device, n.div_ceil(4096).min(65535));
    let shape @ [w, h, _] = [56, 56, channels];
    let input = device.upload(&signed(1, w * h * channels, |x| x))?;
    let weights = floats(2, 9 * channels);
    let filters = device.upload(weights.as_chunks::<3>().0.as_chunks::<3>().0)?;
    let biases = device.upload(&floats(3, channels))?;
    duel.run(
        Grid::volume(shape).block([32, 8, 1]),
        vec![0.0f32; w * h * channels],
        |grid, out| {
            twins::depthwise_conv::launch(
                device,
                grid,
                (&input, shape),
                &filters,
                &biases,
                (out, shape),
            )
        },
        |out| values![&input, &filters, &biases, out, w as i32, h as i32],
    )
}

pub fn q8_gemv(duel: &Duel, n: usize) -> Outcome {
    let (device, rows, count) = (duel.device, uneven(n / 512), 4096 / 32);
    let mut random = Rng::with_seed(1);
    let mut blocks = |count| {
        Vec::from_iter((0..count).map(|_| Q8 {
            scale: f16::from_f32(random.f32() / 128.0),
            steps: from_fn(|_| random.i8(..)),
        }))
    };
    let a = device.upload(&blocks(rows * count))?;
    let x = device.upload(&blocks(count))?;
    duel.run(
        linear(32 * rows),
        vec![0.0f32; rows],
        |grid, y| twins::q8_gemv::launch(device, grid, &a, &x, y),
        |y| values![&a, &x, count as i32, y, rows as i32],
    )
}

/// The corners are small whole numbers, so no rounding decides a bit.
pub fn overlap_masks(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(4 * n.isqrt()));
    let (words, corners) = (n.div_ceil(64), below(1, 4 * n, 200));
    let detection = |&[x, y, w, h]: &[u32; 4]| Detection {
        low: [x as f32, y as f32],
        high: [(x + w + 20) as f32, (y + h + 20) as f32],
    };
    let boxes = device.upload(&Vec::from_iter(corners.as_chunks().0.iter().map(detection)))?;
    duel.run(
        Grid::blocks([words, words, 1]).block([64, 1, 1]),
        vec![0u64; n * words],
        |grid, masks| twins::overlap_masks::launch(device, grid, &boxes, 0.5, masks),
        |masks| values![&boxes, n as i32, 0.5f32, masks],
    )
}

pub fn winding_number(duel: &Duel, n: usize) -> Outcome {
    let (device, n, corners) = (duel.device, uneven(n / 8), 75);
    let coordinates = |seed, count| signed(seed, 2 * count, |x| (1000.0 * x) as i32);
    let mut outline = coordinates(1, corners - 1);
    outline.extend_from_within(..2);
    let outline = device.upload(outline.as_chunks::<2>().0)?;
    let points = device.upload(coordinates(2, n).as_chunks::<2>().0)?;
    duel.run(
        linear(n),
        vec![0i8; n],
        |grid, out| twins::winding_number::launch(device, grid, &outline, &points, out),
        |out| values![&outline, corners as i32, &points, out, n as i32],
    )
}

pub fn murmur3(duel: &Duel, n: usize) -> Outcome {
    let (device, n, seed) = (duel.device, uneven(n / 8), 42u32);
    let starts = row_starts(n, 5..=80);
    let text = device.upload(&bytes(3, starts[n] as usize))?;
    let starts = device.upload(&starts)?;
    duel.run(
        linear(n),
        vec![0u32; n],
        |grid, hashes| twins::murmur3::launch(device, grid, &text, &starts, seed, hashes),
        |hashes| values![&text, &starts, seed, hashes, n as i32],
    )
}

pub fn viterbi_step(duel: &Duel, n: usize) -> Outcome {
    let (device, sequences, states) = (duel.device, uneven(n / 1024), 120);
    let logarithms = |seed, rows: usize| device.upload(&signed(seed, rows * states, |x| x - 4.0));
    let (scores, transitions) = (&logarithms(1, sequences)?, &logarithms(2, states)?);
    let (emissions, symbols) = (&logarithms(3, 256)?, &device.upload(&bytes(4, sequences))?);
    let (count, states) = (sequences * states, states as i32);
    duel.run(
        Grid::linear(128 * sequences).block([128, 1, 1]),
        (vec![0.0f32; count], vec![0u16; count]),
        |grid, (next, back)| {
            twins::viterbi_step::launch(
                device,
                grid,
                scores,
                transitions,
                emissions,
                symbols,
                states,
                next,
                back,
            )
        },
        |(next, back)| values![scores, transitions, emissions, symbols, states, next, back],
    )
}

/// Frames of 25 ms every 10 ms, at 16 kHz.
pub fn autocorrelation(duel: &Duel, n: usize) -> Outcome {
    let (device, length, hop) = (duel.device, 400, 160);
    let shape @ [lags, frames] = [120, uneven(n / 2048)];
    let signal = device.upload(&signed(1, (frames - 1) * hop + length, |x| x))?;
    duel.run(
        Grid::plane(shape).block([64, 4, 1]),
        vec![0.0f32; lags * frames],
        |grid, out| {
            twins::autocorrelation::launch(device, grid, &signal, length, hop, (out, shape))
        },
        |out| {
            values![
                &signal,
                length as i32,
                hop as i32,
                out,
                lags as i32,
                frames as i32
            ]
        },
    )
}

pub fn sph_density(duel: &Duel, n: usize) -> Outcome {
    let (device, side, mut random) = (duel.device, uneven(n.isqrt() / 8), Rng::with_seed(3));
    let starts = row_starts(side * side, 4..=12);
    let mut positions = Vec::new();
    for (cell, &end) in starts[1..].iter().enumerate() {
        let corner = [cell % side, cell / side];
        positions.resize_with(end as usize, || {
            corner.map(|edge| edge as f64 + f64::from(random.f32()))
        });
    }
    let (n, side) = (positions.len(), side as i32);
    let (positions, starts) = (device.upload(&positions)?, device.upload(&starts)?);
    duel.run(
        linear(n),
        vec![0.0f64; n],
        |grid, out| twins::sph_density::launch(device, grid, &positions, &starts, side, out),
        |out| values![&positions, &starts, side, out, n as i32],
    )
}

pub fn demosaic(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h]) = (duel.device, picture(n));
    let raw = device.upload(&signed(1, w * h, |x| (2000.0 * (x + 4.0)) as u16))?;
    duel.run(
        Grid::plane(shape).block([32, 8, 1]),
        vec![[0u16; 3]; w * h],
        |grid, rgb| twins::demosaic::launch(device, grid, (&raw, shape), (rgb, shape)),
        |rgb| values![&raw, rgb, w as i32, h as i32],
    )
}

/// Each tree is laid out as a heap of eight levels, and some of its branches end early.
pub fn random_forest(duel: &Duel, n: usize) -> Outcome {
    let (device, n, mut random) = (duel.device, uneven(n / 16), Rng::with_seed(1));
    let (trees, size, features) = (25, 255, 28);
    let nodes = (0..trees * size).map(|i| {
        let place = i % size;
        let is_leaf = place >= size / 2 || (place >= 7 && random.u8(..6) == 0);
        TreeNode {
            feature: if is_leaf {
                -1
            } else {
                random.i32(0..features as i32)
            },
            value: random.f32(),
            left: i + place + 1,
        }
    });
    let nodes = device.upload(&Vec::from_iter(nodes))?;
    let roots = device.upload(&Vec::from_iter((0..trees).map(|tree| tree * size)))?;
    let samples = device.upload(&floats(2, n * features))?;
    duel.run(
        linear(n),
        vec![0.0f32; n],
        |grid, out| {
            twins::random_forest::launch(device, grid, &nodes, &roots, &samples, features, out)
        },
        |out| {
            values![
                &nodes,
                &roots,
                trees,
                &samples,
                features as i32,
                out,
                n as i32
            ]
        },
    )
}
