//! The kernels of `transforms.cu`.

use std::f32::consts::PI;

use warpsmith::Grid;
use warpsmith_twins::transforms::{self as twins, Complex};

use super::inputs::{floats, signed};
use super::{linear, uneven};
use crate::duel::{Duel, Outcome};

pub fn walsh_runs(duel: &Duel, n: usize) -> Outcome {
    let (runs, log2) = (n.div_ceil(4096), 11u32);
    duel.run(
        linear(256 * runs).shared::<f32>(1 << log2),
        signed(1, runs << log2, |x| x),
        |grid, data| twins::walsh_runs::launch(duel.device, grid, data, log2),
        |data| values![data, log2],
    )
}

pub fn fft_pass(duel: &Duel, n: usize) -> Outcome {
    let n = n.min(1 << 27);
    let (device, span, parts) = (duel.device, 64, signed(1, 2 * n, |x| x));
    let input = parts
        .as_chunks()
        .0
        .iter()
        .map(|&[re, im]| Complex { re, im });
    let input = device.upload(&Vec::from_iter(input))?;
    duel.run(
        linear(n / 2),
        vec![Complex { re: 0.0, im: 0.0 }; n],
        |grid, out| twins::fft_pass::launch(device, grid, &input, span, out),
        |out| values![&input, n as i32 / 2, span as i32, out],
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
