//! The kernels of `vision.cu`.

use std::f32::consts::PI;

use fastrand::Rng;
use warpsmith::Grid;
use warpsmith_twins::vision as twins;

use super::inputs::{arrays, bytes, signed};
use super::{linear, picture, uneven};
use crate::duel::{Duel, Outcome};

pub fn motion_mask(duel: &Duel, n: usize) -> Outcome {
    let (device, n, threshold) = (duel.device, uneven(n), 40u8);
    let (frame, background) = (device.upload(&bytes(1, n))?, device.upload(&bytes(2, n))?);
    duel.run(
        linear(n),
        vec![0u8; n],
        |grid, mask| twins::motion_mask::launch(device, grid, &frame, &background, threshold, mask),
        |mask| values![&frame, &background, threshold, mask, n as i32],
    )
}

pub fn integral_rows(duel: &Duel, n: usize) -> Outcome {
    let (device, [w, h]) = (duel.device, picture(n).map(uneven));
    let image = device.upload(&bytes(1, w * h))?;
    duel.run(
        linear(32 * h),
        vec![0u32; w * h],
        |grid, out| twins::integral_rows::launch(device, grid, &image, w, h, out),
        |out| values![&image, w as i32, h as i32, out],
    )
}

pub fn harris_response(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h], k) = (duel.device, picture(n), 0.04f32);
    let image = device.upload(&bytes(1, w * h))?;
    duel.run(
        Grid::blocks([w.div_ceil(16), h.div_ceil(16), 1]).block([16, 16, 1]),
        vec![0.0f32; w * h],
        |grid, out| twins::harris_response::launch(device, grid, (&image, shape), k, (out, shape)),
        |out| values![&image, k, out, w as i32, h as i32],
    )
}

pub fn thin_edges(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h], low, high) = (duel.device, picture(n), 200i32, 600i32);
    let gradients = device.upload(&arrays::<_, 2>(signed(1, 2 * w * h, |x| {
        (100.0 * x) as i16
    })))?;
    duel.run(
        Grid::plane(shape).block([32, 8, 1]),
        vec![0u8; w * h],
        |grid, edges| {
            twins::thin_edges::launch(device, grid, (&gradients, shape), low, high, (edges, shape))
        },
        |edges| values![&gradients, low, high, edges, w as i32, h as i32],
    )
}

/// The directions have ten bits after the point, so each distance is exact and both sides choose the same bin.
pub fn hough_votes(duel: &Duel, n: usize) -> Outcome {
    let (device, n, mut random) = (duel.device, uneven(n / 64), Rng::with_seed(1));
    let (shape @ [distances, angles], offset) = ([2500, 90], 1024.0f32);
    let points = (0..n).map(|_| [random.u16(..1024), random.u16(..1024)]);
    let points = device.upload(&Vec::from_iter(points))?;
    let direction = |k| {
        let angle = PI * k as f32 / angles as f32;
        [angle.cos(), angle.sin()].map(|x| (1024.0 * x).round() / 1024.0)
    };
    let directions = device.upload(&Vec::from_iter((0..angles).map(direction)))?;
    duel.run(
        linear(n),
        vec![0u32; distances * angles],
        |grid, out| {
            twins::hough_votes::launch(device, grid, &points, &directions, offset, (out, shape))
        },
        |out| {
            values![
                &points,
                n as i32,
                &directions,
                angles as i32,
                offset,
                out,
                distances as i32
            ]
        },
    )
}

pub fn motion_search(duel: &Duel, n: usize) -> Outcome {
    let (device, patches @ [across, down]) = (duel.device, picture(n / 1024));
    let (shape @ [w, h], wider) = (patches.map(|n| 8 * n), patches.map(|n| 8 * n + 16));
    let frame = device.upload(&bytes(1, w * h))?;
    let reference = device.upload(&bytes(2, wider[0] * wider[1]))?;
    duel.run(
        Grid::blocks([across, down, 1]).block([16, 16, 1]),
        vec![u32::MAX; across * down],
        |grid, best| {
            twins::motion_search::launch(
                device,
                grid,
                (&frame, shape),
                (&reference, wider),
                (best, patches),
            )
        },
        |best| values![&frame, w as i32, &reference, wider[0] as i32, best],
    )
}
