//! The kernels of `images.cu`.

use std::array::from_fn;

use warpsmith::{Grid, Value};
use warpsmith_twins::images as twins;

use super::inputs::{bytes, floats};
use super::{linear, picture};
use crate::duel::{Duel, Outcome};

pub fn blend_u8(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, 3 * picture(n).iter().product::<usize>());
    let (first, second) = (device.upload(&bytes(1, n))?, device.upload(&bytes(2, n))?);
    duel.run(
        linear(n),
        vec![0u8; n],
        |grid, out| twins::blend_u8::launch(device, grid, &first, &second, 77, out),
        |out| values![&first, &second, 77, out, n as i32],
    )
}

pub fn grayscale(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, picture(n).iter().product::<usize>());
    let pixels = device.upload(bytes(1, 4 * n).as_chunks::<4>().0)?;
    duel.run(
        linear(n),
        vec![0u8; n],
        |grid, out| twins::grayscale::launch(device, grid, &pixels, out),
        |out| values![&pixels, out, n as i32],
    )
}

pub fn tone_curve(duel: &Duel, n: usize) -> Outcome {
    let knots: [f32; 17] = from_fn(|k| (k as f32 / 16.0).sqrt());
    duel.run(
        linear(n),
        floats(1, n),
        |grid, pixels| twins::tone_curve::launch(duel.device, grid, knots, pixels),
        |pixels| values![Value::of(knots), pixels, n as i32],
    )
}

pub fn sobel(duel: &Duel, n: usize) -> Outcome {
    let (device, [w, h]) = (duel.device, picture(n));
    // Keep the image dim, or nearly every edge would saturate.
    let dim: Vec<_> = bytes(1, w * h).iter().map(|byte| byte / 4).collect();
    let image = device.upload(&dim)?;
    duel.run(
        Grid::plane([w, h]).block([16, 16, 1]),
        vec![0u8; w * h],
        |grid, out| twins::sobel::launch(device, grid, &image, w as i32, h as i32, out),
        |out| values![&image, w as i32, h as i32, out],
    )
}

pub fn median3x3(duel: &Duel, n: usize) -> Outcome {
    let (device, [w, h]) = (duel.device, picture(n));
    let image = device.upload(&floats(1, w * h))?;
    duel.run(
        Grid::plane([w, h]).block([32, 8, 1]),
        vec![0.0f32; w * h],
        |grid, out| twins::median3x3::launch(device, grid, (&image, [w, h]), (out, [w, h])),
        |out| values![&image, out, w as i32, h as i32],
    )
}

/// Enlarges by 8/5.
pub fn resize(duel: &Duel, n: usize) -> Outcome {
    let (device, [width, height], step) = (duel.device, picture(n), 0.625f32);
    let ([w, h], n) = ([width, height].map(|x| (5 * x).div_ceil(8)), width * height);
    let image = device.upload(&floats(1, w * h))?;
    duel.run(
        linear(n),
        vec![0.0f32; n],
        |grid, out| twins::resize::launch(device, grid, (&image, [w, h]), step, width, out),
        |out| {
            values![
                &image,
                w as i32,
                h as i32,
                step,
                width as i32,
                out,
                n as i32
            ]
        },
    )
}

pub fn convolve_rows(duel: &Duel, n: usize) -> Outcome {
    let (device, [w, h]) = (duel.device, [4 * n.isqrt() - 24, n.isqrt() / 4]);
    let image = device.upload(&floats(1, w * h))?;
    let taps: [f32; 17] = from_fn(|k| 1.0 / (1 + k.abs_diff(7)) as f32);
    duel.run(
        Grid::plane([w, h]).block([256, 1, 1]),
        vec![0.0f32; w * h],
        |grid, out| twins::convolve_rows::launch(device, grid, &image, taps, w, out),
        |out| values![&image, Value::of(taps), w as i32, out],
    )
}
