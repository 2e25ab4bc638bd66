//! The kernels of `networks.cu`.

use half::{bf16, f16};
use warpsmith::{Grid, Value};
use warpsmith_twins::networks::{self as twins, Patches, SavedArguments};

use super::inputs::{below, floats, ints, row_starts, signed};
use super::{linear, uneven};
use crate::duel::{Duel, Outcome};

pub fn im2col(duel: &Duel, n: usize) -> Outcome {
    let (device, channels) = (duel.device, n.div_ceil(4096).min(1 << 15));
    let patches = Patches {
        width: 56,
        height: 54,
        size: 3,
        pad: 1,
        stride: 2,
        columns: 28,
        rows: 27,
    };
    let (image, n) = (
        device.upload(&floats(1, channels * 56 * 54))?,
        channels * 28 * 27,
    );
    duel.run(
        linear(n),
        vec![0.0f32; 9 * n],
        |grid, out| twins::im2col::launch(device, grid, &image, patches, n as i32, out),
        |out| values![&image, Value::of(patches), n as i32, out],
    )
}

pub fn layer_forward(duel: &Duel, n: usize) -> Outcome {
    let (device, blocks) = (duel.device, (n / 256).min(65535));
    let input = device.upload(&floats(1, 16 * blocks + 1))?;
    let weights = device.upload(&floats(2, 17 * (16 * blocks + 1)))?;
    duel.run(
        Grid::blocks([1, blocks, 1]).block([16, 16, 1]),
        vec![0.0f32; 16 * blocks],
        |grid, out| twins::layer_forward::launch(device, grid, &input, &weights, 16, out),
        |out| values![&input, &weights, 16, out],
    )
}

pub fn online_softmax(duel: &Duel, n: usize) -> Outcome {
    let (device, length, rows) = (duel.device, 480, uneven((n / 128).min(1 << 19)));
    let scores = device.upload(&signed(1, length * rows, |x| 4.0 * x))?;
    duel.run(
        linear(32 * rows),
        vec![0.0f32; length * rows],
        |grid, out| twins::online_softmax::launch(device, grid, &scores, length, 0.125, out),
        |out| values![&scores, length as i32, 0.125f32, out, rows as i32],
    )
}

pub fn attend_values(duel: &Duel, n: usize) -> Outcome {
    let (device, heads) = (duel.device, 4 * n.div_ceil(8192).min(1 << 14));
    let (last, capacity, size, group) = (170u32, 256u32, 128u32, 4u32);
    let width = heads as u32 / group * size;
    let weights = device.upload(&floats(1, heads * capacity as usize))?;
    let cache = device.upload(&signed(2, (capacity * width) as usize, f16::from_f32))?;
    duel.run(
        Grid::linear(64 * heads).block([64, 1, 1]),
        vec![f16::ZERO; heads * size as usize],
        |grid, out| {
            twins::attend_values::launch(
                device, grid, &weights, &cache, last, capacity, size, group, width, out,
            )
        },
        |out| values![&weights, &cache, last, capacity, size, group, width, out],
    )
}

pub fn softmax_backward(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [width, rows]) = (duel.device, [700, uneven((n / 512).min(1 << 18))]);
    let p = device.upload(&signed(1, width * rows, |x| (x + 4.0) / 2800.0))?;
    let g = device.upload(&signed(2, width * rows, |x| x))?;
    duel.run(
        linear(32 * rows),
        vec![0.0f32; width * rows],
        |grid, out| {
            let (p, g) = ((&p, shape), (&g, shape));
            twins::softmax_backward::launch(device, grid, p, g, 0.125, (out, width))
        },
        |out| values![&p, &g, 0.125f32, out, width as i32, rows as i32],
    )
}

pub fn encoder_backward(duel: &Duel, n: usize) -> Outcome {
    let (device, rows, length, width) = (duel.device, uneven(n / 256), 24, 192);
    let (g, count) = (&device.upload(&floats(1, rows * width))?, rows * width);
    let ids = &device.upload(&ints(below(2, rows, 300)))?;
    duel.run(
        linear(count),
        (vec![0.0f32; 300 * width], vec![0.0f32; length * width]),
        |grid, (a, b)| twins::encoder_backward::launch(device, grid, g, ids, length, width, a, b),
        |(a, b)| values![g, ids, length as i32, width as i32, a, b, count as i32],
    )
}

pub fn layernorm_backward(duel: &Duel, n: usize) -> Outcome {
    let (device, width, rows) = (duel.device, 768, uneven(n / 1024));
    let input = &device.upload(&signed(1, width * rows, |x| x))?;
    let weight = &device.upload(&floats(2, width))?;
    let moments = &device.upload(floats(3, 2 * rows).as_chunks::<2>().0)?;
    let g = &device.upload(&signed(4, width * rows, |x| x))?;
    duel.run(
        linear(32 * rows),
        (floats(5, width * rows), floats(6, width), floats(7, width)),
        |grid, (dx, dw, db)| {
            let saved = SavedArguments {
                input,
                weight,
                moments,
            };
            twins::layernorm_backward::launch(device, grid, saved, g, (dx, width), dw, db)
        },
        |(dx, dw, db)| {
            let (width, rows) = (width as i32, rows as i32);
            values![input, weight, moments, g, dx, dw, db, width, rows]
        },
    )
}

pub fn group_norm(duel: &Duel, n: usize) -> Outcome {
    let (device, channels, per_group, area) = (duel.device, 64, 8, 28 * 28);
    let (groups, size) = (n.div_ceil(65536) * channels / per_group, per_group * area);
    let input = device.upload(&signed(1, groups * size, |x| x + 1.0))?;
    let weights = device.upload(&floats(2, channels))?;
    let biases = device.upload(&floats(3, channels))?;
    duel.run(
        linear(256 * groups),
        vec![0.0f32; groups * size],
        |grid, out| {
            let out = (out, size);
            twins::group_norm::launch(
                device, grid, &input, &weights, &biases, per_group, area, out,
            )
        },
        |out| {
            values![
                &input,
                &weights,
                &biases,
                channels as i32,
                per_group as i32,
                area as i32,
                out
            ]
        },
    )
}

pub fn bias_backward(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h]) = (duel.device, [uneven(n.isqrt()), 2 * n.isqrt()]);
    let gradient = device.upload(&signed(1, w * h, bf16::from_f32))?;
    duel.run(
        Grid::blocks([w.div_ceil(32), 1, 1]).block([32, 8, 1]),
        floats(2, w),
        |grid, out| twins::bias_backward::launch(device, grid, (&gradient, shape), out),
        |out| values![&gradient, w as i32, h as i32, out],
    )
}

pub fn route_experts(duel: &Duel, n: usize) -> Outcome {
    let (device, n, experts) = (duel.device, uneven(n / 64), 60);
    let logits = device.upload(&signed(1, n * experts, f16::from_f32))?;
    duel.run(
        linear(n),
        (vec![[0u32; 2]; n], vec![[0.0f32; 2]; n]),
        |grid, (chosen, gates)| {
            twins::route_experts::launch(device, grid, &logits, experts, chosen, gates)
        },
        |(chosen, gates)| values![&logits, experts as i32, chosen, gates, n as i32],
    )
}

pub fn embedding_bag(duel: &Duel, n: usize) -> Outcome {
    let (device, bags, shape @ [width, height]) = (duel.device, uneven(n / 2048), [300, 1000]);
    let table = device.upload(&signed(3, width * height, f16::from_f32))?;
    let starts = row_starts(bags, 1..=20);
    let ids = device.upload(&below(2, starts[bags] as usize, height))?;
    let starts = device.upload(&starts)?;
    duel.run(
        Grid::blocks([bags, 1, 1]).block([128, 1, 1]),
        vec![f16::ZERO; width * bags],
        |grid, out| {
            twins::embedding_bag::launch(device, grid, (&table, shape), &starts, &ids, (out, width))
        },
        |out| values![&table, &starts, &ids, out, width as i32],
    )
}

pub fn winograd_input(duel: &Duel, n: usize) -> Outcome {
    // A grid is at most 65,535 blocks deep.
    let (device, shape @ [w, h, d]) = (duel.device, [56, 56, n.div_ceil(4096).min(65535)]);
    let tiles @ [across, down, _] = [w / 2, h / 2, d];
    let input = device.upload(&floats(1, w * h * d))?;
    duel.run(
        Grid::volume(tiles).block([32, 4, 1]),
        vec![0.0f32; 16 * across * down * d],
        |grid, out| twins::winograd_input::launch(device, grid, (&input, shape), (out, tiles)),
        |out| {
            values![
                &input,
                w as i32,
                h as i32,
                out,
                across as i32,
                down as i32,
                d as i32
            ]
        },
    )
}
