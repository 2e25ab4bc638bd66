//! The kernels of `images.cu`.

use std::array::from_fn;

use fastrand::Rng;
use warpsmith::{Grid, Value};
use warpsmith_twins::images::{self as twins, Sphere};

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

pub fn convolve_columns(duel: &Duel, n: usize) -> Outcome {
    let (device, side) = (duel.device, n.isqrt());
    let (image, size) = (device.upload(&floats(1, n))?, side as i32);
    let taps: [f32; 17] = from_fn(|i| 1.0 / (2 + i.abs_diff(7)) as f32);
    duel.run(
        Grid::blocks([side / 16, side / 64, 1]).block([16, 8, 1]),
        vec![0.0f32; n],
        |grid, out| twins::convolve_columns::launch(device, grid, &image, size, size, taps, out),
        |out| values![&image, size, size, Value::of(taps), out],
    )
}

pub fn erode(duel: &Duel, n: usize) -> Outcome {
    let (device, [w, h]) = (duel.device, picture(n / 4));
    let image = device.upload(&bytes(1, w * h))?;
    let disc: [u8; 49] =
        from_fn(|i| u8::from((i / 7).abs_diff(3).pow(2) + (i % 7).abs_diff(3).pow(2) <= 10));
    let (mask, width, height) = (device.upload(&disc)?, w as i32, h as i32);
    duel.run(
        Grid::plane([w, h]).block([32, 8, 1]),
        vec![0u8; w * h],
        |grid, out| twins::erode::launch(device, grid, &image, width, height, &mask, 3, out),
        |out| values![&image, width, height, &mask, 3, out],
    )
}

pub fn stereo_match(duel: &Duel, n: usize) -> Outcome {
    let (device, [w, h], shifts) = (duel.device, picture(n / 16), 16);
    let shape @ [pitch, rows] = [w + shifts + 4, h + 4];
    let left = device.upload(&bytes(1, pitch * rows))?;
    let right = device.upload(&bytes(2, pitch * rows))?;
    duel.run(
        Grid::plane([w, h]).block([16, 8, 1]),
        vec![0u8; w * h],
        |grid, out| {
            let (left, right) = ((&left, shape), (&right, shape));
            twins::stereo_match::launch(device, grid, left, right, shifts, (out, [w, h]))
        },
        |out| {
            values![
                &left,
                &right,
                pitch as i32,
                shifts as i32,
                out,
                w as i32,
                h as i32
            ]
        },
    )
}

/// Centres and radii are whole numbers, so both sides agree exactly on what a ray hits.
pub fn trace_spheres(duel: &Duel, n: usize) -> Outcome {
    let (device, [w, h], mut random) = (duel.device, picture(n / 4), Rng::with_seed(1));
    let spheres: [Sphere; 30] = from_fn(|_| Sphere {
        centre: [w, h, w].map(|side| random.usize(..side) as f32),
        radius: random.usize(h / 16..h / 4).max(1) as f32,
        colour: from_fn(|_| random.f32()),
    });
    let (count, spheres) = (spheres.len() as i32, device.upload(&spheres)?);
    duel.run(
        Grid::plane([w, h]).block([16, 16, 1]),
        vec![[0.0f32; 3]; w * h],
        |grid, image| twins::trace_spheres::launch(device, grid, &spheres, (image, [w, h])),
        |image| values![&spheres, count, image, w as i32, h as i32],
    )
}

pub fn recursive_blur(duel: &Duel, n: usize) -> Outcome {
    let (device, [w, h], decay) = (duel.device, picture(n), 0.2f32);
    let image = device.upload(&bytes(1, w * h))?;
    duel.run(
        Grid::linear(w).block([64, 1, 1]),
        vec![0.0f32; w * h],
        |grid, out| twins::recursive_blur::launch(device, grid, &image, w, h, decay, out),
        |out| values![&image, w as i32, h as i32, decay, out],
    )
}

pub fn non_local_means(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h]) = (duel.device, picture(n / 64));
    let (image, radius, strength) = (device.upload(&floats(1, w * h))?, 3, 2.0f32);
    duel.run(
        Grid::plane(shape).block([16, 16, 1]),
        vec![0.0f32; w * h],
        |grid, out| {
            twins::non_local_means::launch(
                device,
                grid,
                (&image, shape),
                radius,
                strength,
                (out, shape),
            )
        },
        |out| values![&image, radius as i32, strength, out, w as i32, h as i32],
    )
}

pub fn bc4_encode(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h]) = (duel.device, picture(n / 16));
    let image = device.upload(&bytes(1, 16 * w * h))?;
    duel.run(
        Grid::plane(shape).block([16, 16, 1]),
        vec![0u64; w * h],
        |grid, blocks| {
            twins::bc4_encode::launch(device, grid, (&image, [4 * w, 4 * h]), (blocks, shape))
        },
        |blocks| values![&image, blocks, w as i32, h as i32],
    )
}
