//! The kernels of `learning.cu`.

use half::{bf16, f16};
use warpsmith::Value;
use warpsmith_twins::learning::{self as twins, Adam};

use super::inputs::{below, floats, signed};
use super::{linear, uneven};
use crate::duel::{Duel, Outcome};

/// The channels of the smallest GPT-2.
const CHANNELS: usize = 768;

pub fn add_f16(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, n / 512 * CHANNELS);
    let a = device.upload(&signed(1, n, f16::from_f32))?;
    let b = device.upload(&signed(2, n, f16::from_f32))?;
    duel.run(
        linear(n),
        vec![f16::ZERO; n],
        |grid, out| twins::add_f16::launch(device, grid, &a, &b, out),
        |out| values![&a, &b, out, n as i32],
    )
}

pub fn relu_backward(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n));
    let input = device.upload(&signed(1, n, f32::from))?;
    let gradient = device.upload(&floats(2, n))?;
    duel.run(
        linear(n),
        floats(3, n),
        |grid, out| twins::relu_backward::launch(device, grid, &input, &gradient, n as u32, out),
        |out| values![&input, &gradient, n as i32, out],
    )
}

pub fn gelu_bf16(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, n / 1024 * CHANNELS);
    let input = device.upload(&signed(1, n, bf16::from_f32))?;
    duel.run(
        linear(n),
        vec![bf16::ZERO; n],
        |grid, out| twins::gelu_bf16::launch(device, grid, &input, out),
        |out| values![&input, out, n as i32],
    )
}

pub fn layernorm(duel: &Duel, n: usize) -> Outcome {
    let (device, rows) = (duel.device, uneven(n / 512));
    let x = device.upload(&floats(1, rows * CHANNELS))?;
    let weight = device.upload(&floats(2, CHANNELS))?;
    let bias = device.upload(&floats(3, CHANNELS))?;
    let zeros = |count| vec![0.0f32; count];
    duel.run(
        linear(32 * rows),
        (zeros(rows * CHANNELS), zeros(rows), zeros(rows)),
        |grid, (out, means, scales)| {
            twins::layernorm::launch(device, grid, &x, &weight, &bias, out, means, scales)
        },
        |(out, means, scales)| {
            values![
                &x,
                &weight,
                &bias,
                out,
                means,
                scales,
                rows as i32,
                CHANNELS as i32
            ]
        },
    )
}

pub fn rmsnorm_f16(duel: &Duel, n: usize) -> Outcome {
    let (device, rows, width) = (duel.device, n / 4096, 5120);
    let x = device.upload(&signed(1, rows * width, f16::from_f32))?;
    let weight = device.upload(&signed(2, width, f16::from_f32))?;
    duel.run(
        linear(256 * rows),
        vec![f16::ZERO; rows * width],
        |grid, out| twins::rmsnorm_f16::launch(device, grid, &x, &weight, width as u32, out),
        |out| values![&x, &weight, width as i32, out],
    )
}

pub fn embed(duel: &Duel, n: usize) -> Outcome {
    let (device, rows, words, length) = (duel.device, n / 1024, n.isqrt(), n.isqrt() / 16);
    let (tokens, n) = (device.upload(&below(1, rows, words))?, rows * CHANNELS);
    let of_token = device.upload(&floats(2, words * CHANNELS))?;
    let of_place = device.upload(&floats(3, length * CHANNELS))?;
    duel.run(
        linear(n),
        vec![0.0f32; n],
        |grid, out| {
            twins::embed::launch(
                device, grid, &tokens, &of_token, &of_place, length, CHANNELS, out,
            )
        },
        |out| {
            values![
                &tokens,
                &of_token,
                &of_place,
                length as i32,
                CHANNELS as i32,
                out,
                n as i32
            ]
        },
    )
}

pub fn split_heads(duel: &Duel, n: usize) -> Outcome {
    let (device, side) = (duel.device, n.isqrt() as u32);
    let [batch, length, heads, size] = [side / 64, 5 * side / 64, 12, 64];
    let n = batch * length * heads * size;
    let input = device.upload(&floats(1, n as usize))?;
    duel.run(
        linear(n as usize),
        vec![0.0f32; n as usize],
        |grid, out| twins::split_heads::launch(device, grid, &input, length, heads, size, n, out),
        |out| values![&input, length, heads, size, n, out],
    )
}

pub fn adamw(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 2));
    let gradients = device.upload(&signed(1, n, f32::from))?;
    let adam = Adam {
        rate: 0.01,
        betas: [0.9, 0.999],
        corrections: [0.65, 0.01],
        epsilon: 1e-8,
        decay: 0.1,
    };
    duel.run(
        linear(n),
        (floats(2, n), floats(3, n), floats(4, n)),
        |grid, (weights, m, v)| twins::adamw::launch(device, grid, adam, &gradients, weights, m, v),
        |(weights, m, v)| values![Value::of(adam), &gradients, weights, m, v, n as i32],
    )
}
