//! The kernels of `everyday.cu`.

use warpsmith::{Grid, Value};
use warpsmith_twins::everyday::{self as twins, Filter, Point, Road};

use super::inputs::{arrays, below, bytes, ints, row_starts, sparse_rows, words};
use super::{linear, picture, uneven};
use crate::duel::{Duel, Outcome};

/// The table ends almost half full.
pub fn ordered_insert(duel: &Duel, n: usize) -> Outcome {
    let (device, slots, n) = (duel.device, n / 2, uneven(n / 4));
    let keys = device.upload(&words(1, n))?;
    duel.run(
        linear(n),
        vec![0u32; slots],
        |grid, table| twins::ordered_insert::launch(device, grid, &keys, table),
        |table| values![&keys, n as i32, table, slots as u32 - 1],
    )
}

/// A quarter of the nodes are unreached.
pub fn shorten_paths(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 8));
    let [starts, ends] = sparse_rows(n, 2..=14);
    let lengths = below(3, ends.len(), 100);
    let roads = ends
        .into_iter()
        .zip(lengths)
        .map(|(to, length)| Road { to, length });
    let (starts, roads) = (
        device.upload(&starts)?,
        device.upload(&Vec::from_iter(roads))?,
    );
    let known = below(4, n, 1000).into_iter();
    let known = Vec::from_iter(known.map(|x| if x < 750 { x } else { u32::MAX }));
    let distances = device.upload(&known)?;
    duel.run(
        linear(n),
        (known, vec![0u8; n]),
        |grid, (next, changed)| {
            twins::shorten_paths::launch(device, grid, &starts, &roads, &distances, next, changed)
        },
        |(next, changed)| values![&starts, &roads, &distances, n as i32, next, changed],
    )
}

/// The coordinates have few bits, so the products and sums are exact whether or not they are fused.
pub fn splat_points(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h]) = (duel.device, picture(n / 4));
    let (threads, n) = (n / 16, uneven(n / 2));
    let places = arrays::<_, 3>(bytes(1, 3 * n)).into_iter().zip(words(2, n));
    let points = places.map(|(place, colour)| Point {
        position: place.map(|x| f32::from(x) / 64.0 - 2.0),
        colour,
    });
    let points = device.upload(&Vec::from_iter(points))?;
    let [cx, cy] = shape.map(|side| (side / 2) as f32);
    let camera = [
        [cx, 0.0, cx, 3.0 * cx],
        [0.0, cx, cy, 3.0 * cy],
        [0.0, 0.0, 1.0, 3.0],
    ];
    duel.run(
        linear(threads),
        vec![u64::MAX; w * h],
        |grid, frame| twins::splat_points::launch(device, grid, &points, camera, (frame, shape)),
        |frame| {
            values![
                &points,
                n as i32,
                Value::of(camera),
                frame,
                w as i32,
                h as i32
            ]
        },
    )
}

pub fn nv12_to_rgba(duel: &Duel, n: usize) -> Outcome {
    let (device, half) = (duel.device, picture(n / 4));
    let shape @ [w, h] = half.map(|side| 2 * side);
    let luma = device.upload(&bytes(1, w * h))?;
    let chroma = device.upload(&arrays::<_, 2>(bytes(2, w * h / 2)))?;
    duel.run(
        Grid::plane(shape).block([32, 8, 1]),
        vec![[0u8; 4]; w * h],
        |grid, out| {
            twins::nv12_to_rgba::launch(device, grid, (&luma, shape), (&chroma, half), (out, shape))
        },
        |out| values![&luma, &chroma, out, w as i32, h as i32],
    )
}

pub fn base64_encode(duel: &Duel, n: usize) -> Outcome {
    let (device, groups) = (duel.device, uneven(n / 2));
    let n = 3 * groups - 1;
    let input = device.upload(&bytes(1, n))?;
    duel.run(
        linear(groups),
        vec![0u8; 4 * groups],
        |grid, text| twins::base64_encode::launch(device, grid, &input, text),
        |text| values![&input, n as i32, text],
    )
}

pub fn crc32_packets(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 64));
    let starts = row_starts(n, 64..=256);
    let input = device.upload(&bytes(2, starts[n] as usize))?;
    let starts = device.upload(&starts)?;
    duel.run(
        linear(n),
        vec![0u32; n],
        |grid, sums| twins::crc32_packets::launch(device, grid, &input, &starts, sums),
        |sums| values![&input, &starts, sums, n as i32],
    )
}

pub fn census_transform(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h]) = (duel.device, picture(n / 4));
    let image = device.upload(&Vec::from_iter(
        below(1, w * h, 4096).into_iter().map(|x| x as u16),
    ))?;
    duel.run(
        Grid::blocks([w.div_ceil(32), h.div_ceil(8), 1]).block([32, 8, 1]),
        vec![0u32; w * h],
        |grid, out| twins::census_transform::launch(device, grid, (&image, shape), (out, shape)),
        |out| values![&image, out, w as i32, h as i32],
    )
}

pub fn filtered_revenue(duel: &Duel, n: usize) -> Outcome {
    let (device, threads, n) = (duel.device, n / 32, uneven(n));
    let days = device.upload(&Vec::from_iter(
        below(1, n, 2555).into_iter().map(|x| x as u16),
    ))?;
    let small = |seed, limit| {
        device.upload(&Vec::from_iter(
            below(seed, n, limit).into_iter().map(|x| x as u8),
        ))
    };
    let (discounts, quantities) = (small(2, 11)?, small(3, 50)?);
    let prices = device.upload(&ints(below(4, n, 10_000_000)))?;
    let filter = Filter {
        days: [730, 1094],
        discounts: [5, 7],
        most_quantity: 23,
    };
    duel.run(
        linear(threads),
        vec![0i64],
        |grid, total| {
            twins::filtered_revenue::launch(
                device,
                grid,
                &days,
                &discounts,
                &quantities,
                &prices,
                filter,
                total,
            )
        },
        |total| {
            values![
                &days,
                &discounts,
                &quantities,
                &prices,
                n as i32,
                Value::of(filter),
                total
            ]
        },
    )
}

/// Half of the pixels know a seed.
pub fn jump_flood(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h], jump) = (duel.device, picture(n / 4), 8i32);
    let seeds = below(1, w * h, 2 * w * h)
        .into_iter()
        .map(|at| match at as usize {
            at if at < w * h => [(at % w) as i16, (at / w) as i16],
            _ => [-1, -1],
        });
    let seeds = device.upload(&Vec::from_iter(seeds))?;
    duel.run(
        Grid::plane(shape).block([16, 16, 1]),
        vec![[0i16; 2]; w * h],
        |grid, out| twins::jump_flood::launch(device, grid, &seeds, jump, out, w as i32, h as i32),
        |out| values![&seeds, jump, out, w as i32, h as i32],
    )
}

/// One sample in 16 falls in the first eight bins, which saturate.
pub fn saturating_histogram(duel: &Duel, n: usize) -> Outcome {
    let (device, threads, bins, n) = (duel.device, n / 32, n / 4, uneven(n));
    let samples = below(1, n, bins).into_iter().zip(bytes(2, n));
    let samples = samples.map(|(bin, coin)| if coin < 16 { bin % 8 } else { bin });
    let samples = device.upload(&Vec::from_iter(samples))?;
    duel.run(
        linear(threads),
        vec![0u32; bins / 4],
        |grid, out| twins::saturating_histogram::launch(device, grid, &samples, out),
        |out| values![&samples, n as i32, out],
    )
}
