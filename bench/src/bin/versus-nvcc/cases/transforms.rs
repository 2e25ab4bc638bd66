//! The kernels of `transforms.cu`.

use warpsmith_twins::transforms::{self as twins, Complex};

use super::inputs::signed;
use super::linear;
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
