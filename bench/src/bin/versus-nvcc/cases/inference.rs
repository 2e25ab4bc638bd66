//! The kernels of `inference.cu`.

use half::{bf16, f16};
use warpsmith::Grid;
use warpsmith_twins::inference::{self as twins, Activation, Region};

use super::inputs::{arrays, below, bytes, floats, signed};
use super::{linear, uneven};
use crate::duel::{Duel, Outcome};

pub fn gradient_norm(duel: &Duel, n: usize) -> Outcome {
    let (device, threads, n) = (duel.device, (n / 32).min(1 << 18), uneven(n));
    let gradients = device.upload(&signed(1, n, bf16::from_f32))?;
    duel.run(
        linear(threads),
        vec![0.0f32],
        |grid, total| twins::gradient_norm::launch(device, grid, &gradients, total),
        |total| values![&gradients, n as i32, total],
    )
}

pub fn batchnorm_statistics(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [pixels, channels, batch]) = (duel.device, [28 * 28, n / 4096, 8]);
    let input = device.upload(&floats(1, pixels * channels * batch))?;
    duel.run(
        Grid::blocks([channels, 1, 1]).block([256, 1, 1]),
        (vec![0.0f32; channels], vec![0.0f32; channels]),
        |grid, (means, scales)| {
            twins::batchnorm_statistics::launch(device, grid, (&input, shape), means, scales)
        },
        |(means, scales)| {
            values![
                &input,
                pixels as i32,
                channels as i32,
                batch as i32,
                means,
                scales
            ]
        },
    )
}

pub fn lstm_cell(duel: &Duel, n: usize) -> Outcome {
    let (device, units) = (duel.device, 650);
    let n = units * uneven(n / 2048);
    let gates = device.upload(&signed(1, 4 * n, |x| x))?;
    let biases = device.upload(&floats(2, 4 * units))?;
    duel.run(
        linear(n),
        (signed(3, n, |x| x), vec![0.0f32; n]),
        |grid, (cells, hidden)| {
            twins::lstm_cell::launch(device, grid, &gates, &biases, units, cells, hidden)
        },
        |(cells, hidden)| values![&gates, &biases, units as i32, cells, hidden, n as i32],
    )
}

pub fn roi_align(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h, channels, batch]) = (duel.device, [50, 38, 16, 2]);
    let (count, bins, samples) = (uneven(n / 4096), 7, 2);
    let n = count * channels * bins * bins;
    let boxes = arrays(floats(1, 4 * count))
        .into_iter()
        .zip(below(2, count, batch));
    let regions = boxes.map(|([x, y, across, down], image)| {
        let (left, top) = (25.0 * x, 19.0 * y);
        let edges = [
            left,
            top,
            left + 4.0 + 20.0 * across,
            top + 4.0 + 14.0 * down,
        ];
        Region { image, edges }
    });
    let regions = device.upload(&Vec::from_iter(regions))?;
    let features = device.upload(&floats(3, w * h * channels * batch))?;
    duel.run(
        linear(n),
        vec![0.0f32; n],
        |grid, out| {
            twins::roi_align::launch(
                device,
                grid,
                (&features, shape),
                &regions,
                bins,
                samples,
                out,
            )
        },
        |out| {
            values![
                &features,
                w as i32,
                h as i32,
                channels as i32,
                &regions,
                bins as i32,
                samples as i32,
                out,
                n as i32
            ]
        },
    )
}

pub fn average_pool_backward(duel: &Duel, n: usize) -> Outcome {
    let (device, planes) = (duel.device, uneven(n / 4096));
    let [side, pooled_side, window, stride, padding] = [56i32, 28, 3, 2, 1];
    let n = planes * side.pow(2) as usize;
    let gradient = device.upload(&signed(1, planes * pooled_side.pow(2) as usize, |x| x))?;
    duel.run(
        linear(n),
        vec![0.0f32; n],
        |grid, out| {
            twins::average_pool_backward::launch(
                device,
                grid,
                &gradient,
                side,
                pooled_side,
                window,
                stride,
                padding,
                out,
            )
        },
        |out| {
            values![
                &gradient,
                side,
                pooled_side,
                window,
                stride,
                padding,
                out,
                n as i32
            ]
        },
    )
}

pub fn bias_activation(duel: &Duel, n: usize) -> Outcome {
    let (device, channels, activation) = (duel.device, 96, Activation::HardSwish);
    let n = channels * uneven(n / 128);
    let biases = device.upload(&signed(1, channels, |x| f16::from_f32(0.1 * x)))?;
    duel.run(
        linear(n),
        signed(2, n, f16::from_f32),
        |grid, out| twins::bias_activation::launch(device, grid, &biases, activation, out),
        |out| values![&biases, channels as i32, activation as i32, out, n as i32],
    )
}

pub fn int8_matmul(duel: &Duel, n: usize) -> Outcome {
    let (device, side, depth, shift) = (duel.device, uneven(n.isqrt() / 4), 200, 11u32);
    let random = |seed| {
        device.upload(&Vec::from_iter(
            bytes(seed, side * depth).into_iter().map(u8::cast_signed),
        ))
    };
    let (a, b, tiles) = (random(1)?, random(2)?, side.div_ceil(16));
    duel.run(
        Grid::blocks([tiles, tiles, 1]).block([16, 16, 1]),
        vec![0i8; side * side],
        |grid, c| {
            twins::int8_matmul::launch(
                device,
                grid,
                (&a, [depth, side]),
                (&b, [side, depth]),
                shift,
                (c, [side, side]),
            )
        },
        |c| values![&a, &b, depth as i32, shift, c, side as i32, side as i32],
    )
}

/// The probabilities are multiples of 2⁻¹⁶, so their sums are exact in any order.
pub fn sample_tokens(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [vocabulary, rows]) = (duel.device, [2000, uneven(n / 1024)]);
    let counts = below(1, vocabulary * rows, 66).into_iter();
    let probabilities = device.upload(&Vec::from_iter(counts.map(|x| x as f32 / 65536.0)))?;
    let coins = device.upload(&floats(2, rows))?;
    duel.run(
        linear(32 * rows),
        vec![0u32; rows],
        |grid, out| {
            twins::sample_tokens::launch(device, grid, (&probabilities, shape), &coins, out)
        },
        |out| values![&probabilities, vocabulary as i32, &coins, out, rows as i32],
    )
}

pub fn decode_attention(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [size, capacity, heads]) =
        (duel.device, [128, 96, uneven((n / 2048).min(1 << 15))]);
    let random = |seed, rows| device.upload(&signed(seed, size * rows, |x| f16::from_f32(0.5 * x)));
    let (queries, keys, cached) = (
        random(1, heads)?,
        random(2, capacity * heads)?,
        random(3, capacity * heads)?,
    );
    let lengths = below(4, heads, capacity / 2).into_iter();
    let lengths = device.upload(&Vec::from_iter(lengths.map(|x| capacity as u32 - x)))?;
    duel.run(
        linear(32 * heads),
        vec![0.0f32; size * heads],
        |grid, out| {
            twins::decode_attention::launch(
                device,
                grid,
                (&queries, [size, heads]),
                (&keys, shape),
                (&cached, shape),
                &lengths,
                (out, [size, heads]),
            )
        },
        |out| {
            values![
                &queries,
                &keys,
                &cached,
                &lengths,
                capacity as i32,
                out,
                heads as i32
            ]
        },
    )
}

pub fn selective_scan(duel: &Duel, n: usize) -> Outcome {
    let (device, channels, length) = (duel.device, uneven(n / 128), 64);
    let inputs = device.upload(&signed(1, channels * length, |x| x))?;
    let steps = device.upload(&floats(2, channels * length))?;
    let eights =
        |seed, count: usize| device.upload(&arrays::<_, 8>(signed(seed, 8 * count, |x| -x.abs())));
    let (decays, b, c) = (eights(3, channels)?, eights(4, length)?, eights(5, length)?);
    duel.run(
        linear(channels),
        vec![0.0f32; channels * length],
        |grid, out| {
            twins::selective_scan::launch(device, grid, &inputs, &steps, &decays, &b, &c, out)
        },
        |out| {
            values![
                &inputs,
                &steps,
                &decays,
                &b,
                &c,
                out,
                channels as i32,
                length as i32
            ]
        },
    )
}
