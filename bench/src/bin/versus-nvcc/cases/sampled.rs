//! The kernels of `sampled.cu`.

use half::{bf16, f16};
use warpsmith::{Grid, Value};
use warpsmith_twins::sampled::{self as twins, Slopes};

use super::inputs::{arrays, below, bytes, doubles, floats, signed, sparse_rows, words};
use super::{linear, picture, uneven};
use crate::duel::{Duel, Outcome};

pub fn sgd_momentum(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n));
    let (rate, momentum, decay) = (0.1f32, 0.9f32, 0.01f32);
    let gradients = device.upload(&signed(1, n, |x| x))?;
    duel.run(
        linear(n),
        (floats(2, n), floats(3, n)),
        |grid, (weights, velocities)| {
            twins::sgd_momentum::launch(
                device, grid, &gradients, rate, momentum, decay, weights, velocities,
            )
        },
        |(weights, velocities)| {
            values![
                &gradients, rate, momentum, decay, weights, velocities, n as i32
            ]
        },
    )
}

pub fn mix_audio(duel: &Duel, n: usize) -> Outcome {
    let (device, n, gain) = (duel.device, uneven(n), 180i32);
    let sound = |seed| signed(seed, n, |x| (6000.0 * x) as i16);
    let track = device.upload(&sound(1))?;
    duel.run(
        linear(n),
        sound(2),
        |grid, mix| twins::mix_audio::launch(device, grid, &track, gain, mix),
        |mix| values![&track, gain, mix, n as i32],
    )
}

pub fn gas_pressure(duel: &Duel, n: usize) -> Outcome {
    let (device, n, gamma) = (duel.device, uneven(n / 2), 1.4f64);
    let density = device.upload(&doubles(1, n))?;
    let energy = device.upload(&doubles(2, n))?;
    duel.run(
        linear(n),
        vec![0.0f64; n],
        |grid, out| twins::gas_pressure::launch(device, grid, &density, &energy, gamma, out),
        |out| values![&density, &energy, gamma, out, n as i32],
    )
}

pub fn conv3d(duel: &Duel, n: usize) -> Outcome {
    let (device, [w, h], d) = (duel.device, picture(n / 64), 30);
    let shape = [w, h, d];
    let input = device.upload(&floats(1, w * h * d))?;
    let rows = arrays::<_, 3>(floats(2, 27));
    let weights = arrays::<_, 3>(arrays::<_, 3>(rows))[0];
    duel.run(
        Grid::volume(shape).block([32, 8, 1]),
        vec![0.0f32; w * h * d],
        |grid, out| twins::conv3d::launch(device, grid, (&input, shape), weights, (out, shape)),
        |out| {
            values![
                &input,
                Value::of(weights),
                out,
                w as i32,
                h as i32,
                d as i32
            ]
        },
    )
}

/// A large value at lag 0 keeps each system well conditioned.
pub fn durbin(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 32));
    let mut lags = arrays::<_, 11>(doubles(1, 11 * n));
    for frame in &mut lags {
        frame[0] += 12.0;
    }
    let lags = device.upload(&lags)?;
    duel.run(
        linear(n),
        vec![[0.0f64; 10]; n],
        |grid, out| twins::durbin::launch(device, grid, &lags, out),
        |out| values![&lags, out, n as i32],
    )
}

/// The energy is more than the kinetic energy, so the pressure is positive.
pub fn step_factors(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 4));
    let above = |seed, least: f32| floats(seed, n).into_iter().map(move |x| least + x);
    let state = above(1, 1.0).chain(floats(2, 3 * n)).chain(above(3, 3.0));
    let state = device.upload(&Vec::from_iter(state))?;
    let areas = device.upload(&Vec::from_iter(above(4, 0.5)))?;
    duel.run(
        linear(n),
        vec![0.0f32; n],
        |grid, out| twins::step_factors::launch(device, grid, &state, &areas, n as u32, out),
        |out| values![&state, &areas, n as i32, out],
    )
}

pub fn particle_likelihood(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h], n) = (duel.device, picture(n / 16), uneven(n / 64));
    let frame = device.upload(&bytes(1, w * h))?;
    let places = arrays::<_, 2>(doubles(2, 2 * n)).into_iter();
    let places = places.map(|[x, y]| [x * (w - 1) as f64, y * (h - 1) as f64]);
    let places = device.upload(&Vec::from_iter(places))?;
    let square = (0..81i32).map(|i| [i % 9 - 4, i / 9 - 4]);
    let disc = Vec::from_iter(square.filter(|&[x, y]| x * x + y * y < 25));
    let (points, disc) = (disc.len(), device.upload(&disc)?);
    duel.run(
        linear(n),
        doubles(3, n),
        |grid, weights| {
            twins::particle_likelihood::launch(
                device,
                grid,
                (&frame, shape),
                &places,
                &disc,
                weights,
            )
        },
        |weights| {
            values![
                &frame,
                w as i32,
                h as i32,
                &places,
                &disc,
                points as i32,
                weights,
                n as i32
            ]
        },
    )
}

pub fn lift_rows(duel: &Duel, n: usize) -> Outcome {
    let (device, rows) = (duel.device, uneven(n / 512));
    let samples = device.upload(&signed(1, 512 * rows, |x| (500.0 * x) as i16))?;
    duel.run(
        linear(256 * rows),
        vec![0i32; 512 * rows],
        |grid, bands| twins::lift_rows::launch(device, grid, &samples, bands),
        |bands| values![&samples, bands],
    )
}

/// The cells are near rest, and so away from the voltages at which a rate is 0 / 0.
pub fn hodgkin_huxley(duel: &Duel, n: usize) -> Outcome {
    let (device, n, dt, steps) = (duel.device, uneven(n / 128), 0.01f64, 10u32);
    let currents = device.upload(&doubles(1, n))?;
    let cells = doubles(2, n)
        .into_iter()
        .map(|x| [15.0 * x - 75.0, 0.05, 0.6, 0.32]);
    duel.run(
        linear(n),
        Vec::from_iter(cells),
        |grid, cells| twins::hodgkin_huxley::launch(device, grid, &currents, dt, steps, cells),
        |cells| values![&currents, dt, steps as i32, cells, n as i32],
    )
}

pub fn horn_schunck(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h], smoothness) = (duel.device, picture(n / 4), 0.2f32);
    let slopes = arrays::<_, 3>(signed(1, 3 * w * h, |x| x)).into_iter();
    let slopes = device.upload(&Vec::from_iter(slopes.map(|[x, y, time]| Slopes {
        x,
        y,
        time,
    })))?;
    let flow = device.upload(&arrays::<_, 2>(signed(2, 2 * w * h, |x| x)))?;
    duel.run(
        Grid::plane(shape).block([32, 8, 1]),
        vec![[0.0f32; 2]; w * h],
        |grid, next| {
            let (slopes, flow) = ((&slopes, shape), (&flow, shape));
            twins::horn_schunck::launch(device, grid, slopes, flow, smoothness, (next, shape))
        },
        |next| values![&slopes, &flow, smoothness, next, w as i32, h as i32],
    )
}

/// The matrix has few bits, so its products and sums are exact whether or not they are fused.
pub fn warp_perspective(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h]) = (duel.device, picture(n / 2));
    let image = device.upload(&bytes(1, w * h))?;
    let tilt = 0.125 / w.next_power_of_two() as f32;
    let matrix = [1.0625, 0.125, -3.5, -0.0625, 1.125, 2.25, tilt, tilt, 1.0];
    duel.run(
        Grid::plane(shape).block([32, 8, 1]),
        vec![0.0f32; w * h],
        |grid, out| {
            twins::warp_perspective::launch(device, grid, &image, matrix, out, w as i32, h as i32)
        },
        |out| values![&image, Value::of(matrix), out, w as i32, h as i32],
    )
}

/// The coordinates have 24 bits, so the sum of their squares is exact.
pub fn estimate_pi(duel: &Duel, n: usize) -> Outcome {
    let (device, threads, n, darts) = (duel.device, n / 256, uneven(n / 64), 100u32);
    let seeds = device.upload(&words(1, n))?;
    duel.run(
        linear(threads),
        vec![0u32],
        |grid, hits| twins::estimate_pi::launch(device, grid, &seeds, darts, hits),
        |hits| values![&seeds, n as i32, darts as i32, hits],
    )
}

pub fn logit_gradient(duel: &Duel, n: usize) -> Outcome {
    let (device, tokens, words) = (duel.device, n.isqrt() / 8, uneven(4 * n.isqrt()));
    let n = tokens * words;
    let probabilities = device.upload(&floats(1, n))?;
    let targets = device.upload(&below(2, tokens, words))?;
    let losses = device.upload(&floats(3, tokens))?;
    duel.run(
        linear(n),
        floats(4, n),
        |grid, out| {
            twins::logit_gradient::launch(
                device,
                grid,
                &probabilities,
                &targets,
                &losses,
                words,
                out,
            )
        },
        |out| {
            values![
                &probabilities,
                &targets,
                &losses,
                words as i32,
                out,
                n as i32
            ]
        },
    )
}

pub fn rmsnorm_backward(duel: &Duel, n: usize) -> Outcome {
    let (device, rows, width) = (duel.device, uneven(n / 4096), 3072);
    let random = |seed, count| device.upload(&signed(seed, count, bf16::from_f32));
    let (input, gradient) = (random(1, rows * width)?, random(2, rows * width)?);
    let (weights, scales) = (random(3, width)?, device.upload(&floats(4, rows))?);
    duel.run(
        linear(256 * rows),
        vec![bf16::ZERO; rows * width],
        |grid, out| {
            twins::rmsnorm_backward::launch(device, grid, &input, &gradient, &weights, &scales, out)
        },
        |out| values![&input, &gradient, &weights, &scales, out, width as i32],
    )
}

pub fn cosine_rows(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h]) = (duel.device, [384, uneven(n / 512)]);
    let a = device.upload(&signed(1, w * h, f16::from_f32))?;
    let b = device.upload(&signed(2, w * h, f16::from_f32))?;
    duel.run(
        linear(32 * h),
        vec![0.0f32; h],
        |grid, out| twins::cosine_rows::launch(device, grid, (&a, shape), (&b, shape), out),
        |out| values![&a, &b, out, w as i32, h as i32],
    )
}

/// Three quarters of the bits are set, so about one key in six passes every probe.
pub fn bloom_query(duel: &Duel, n: usize) -> Outcome {
    let (device, size, n, probes) = (duel.device, uneven(n / 64), uneven(n / 8), 6u32);
    let filter = words(1, size).into_iter().zip(words(2, size));
    let filter = device.upload(&Vec::from_iter(filter.map(|(a, b)| a | b)))?;
    let keys = arrays::<_, 8>(bytes(3, 8 * n)).into_iter();
    let keys = device.upload(&Vec::from_iter(keys.map(u64::from_le_bytes)))?;
    duel.run(
        linear(n),
        vec![0u8; n],
        |grid, found| twins::bloom_query::launch(device, grid, &filter, probes, &keys, found),
        |found| {
            values![
                &filter,
                32 * size as u32,
                probes as i32,
                &keys,
                found,
                n as i32
            ]
        },
    )
}

pub fn manhattan_tiles(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h], depth) = (duel.device, picture(n / 16), 100);
    let a = device.upload(&floats(1, h * depth))?;
    let b = device.upload(&floats(2, w * depth))?;
    duel.run(
        Grid::blocks([w.div_ceil(16), h.div_ceil(16), 1]).block([16, 16, 1]),
        vec![0.0f32; w * h],
        |grid, out| {
            let (a, b) = ((&a, [depth, h]), (&b, [depth, w]));
            twins::manhattan_tiles::launch(device, grid, a, b, (out, shape))
        },
        |out| values![&a, &b, depth as i32, out, w as i32, h as i32],
    )
}

pub fn match_descriptors(duel: &Duel, n: usize) -> Outcome {
    let (device, n, count) = (duel.device, uneven(n / 256), 500);
    let known = device.upload(&arrays::<_, 8>(words(1, 8 * count)))?;
    let queries = device.upload(&arrays::<_, 8>(words(2, 8 * n)))?;
    duel.run(
        linear(n),
        vec![-1i32; n],
        |grid, out| twins::match_descriptors::launch(device, grid, &known, &queries, out),
        |out| values![&known, count as i32, &queries, out, n as i32],
    )
}

/// The mesh is a lattice with two triangles in each square.
pub fn vertex_normals(duel: &Duel, n: usize) -> Outcome {
    let (device, threads, [w, h]) = (duel.device, n / 32, picture(n / 16));
    let vertices = device.upload(&arrays::<_, 3>(floats(1, 3 * w * h)))?;
    let squares = (0..w * (h - 1)).filter(|i| i % w != w - 1);
    let triangles = squares.flat_map(|i| [[i, i + 1, i + w], [i + 1, i + w + 1, i + w]]);
    let triangles = Vec::from_iter(triangles.map(|corners| corners.map(|i| i as u32)));
    let (n, triangles) = (triangles.len(), device.upload(&triangles)?);
    duel.run(
        linear(threads),
        vec![0.0f32; 3 * w * h],
        |grid, out| twins::vertex_normals::launch(device, grid, &vertices, &triangles, out),
        |out| values![&vertices, &triangles, n as i32, out],
    )
}

pub fn spmv_blocks(duel: &Duel, n: usize) -> Outcome {
    let (device, rows) = (duel.device, uneven(n / 256));
    let [starts, columns] = sparse_rows(rows, 8..=27);
    let blocks: Vec<[[f64; 3]; 3]> = arrays(arrays(doubles(3, 9 * columns.len())));
    let (starts, columns) = (device.upload(&starts)?, device.upload(&columns)?);
    let blocks = device.upload(&blocks)?;
    let x = device.upload(&arrays::<_, 3>(doubles(4, 3 * rows)))?;
    duel.run(
        linear(rows),
        vec![[0.0f64; 3]; rows],
        |grid, y| twins::spmv_blocks::launch(device, grid, &starts, &columns, &blocks, &x, y),
        |y| values![&starts, &columns, &blocks, &x, y, rows as i32],
    )
}
