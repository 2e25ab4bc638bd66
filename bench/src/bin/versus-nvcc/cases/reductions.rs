//! The kernels of `reductions.cu`.

use warpsmith_twins::reductions as twins;

use super::inputs::{floats, signed};
use super::{linear, uneven};
use crate::duel::{Duel, Outcome};

pub fn reduce_tree(duel: &Duel, n: usize) -> Outcome {
    let (device, blocks, n) = (duel.device, n / 4096, uneven(n) as u32);
    let input = device.upload(&signed(1, n as usize, |x| (100.0 * x) as i32))?;
    duel.run(
        linear(256 * blocks).shared::<i32>(256),
        vec![0i32; blocks],
        |grid, sums| twins::reduce_tree::launch(device, grid, &input, n, sums),
        |sums| values![&input, n, sums],
    )
}

pub fn scalar_products(duel: &Duel, n: usize) -> Outcome {
    let (device, count, length) = (duel.device, n / 2048, 4000);
    let a = device.upload(&floats(1, count * length))?;
    let b = device.upload(&floats(2, count * length))?;
    duel.run(
        linear(256 * count / 2),
        vec![0.0f32; count],
        |grid, out| twins::scalar_products::launch(device, grid, &a, &b, length, out),
        |out| values![&a, &b, length as i32, out, count as i32],
    )
}

pub fn shuffle_scan(duel: &Duel, n: usize) -> Outcome {
    duel.run(
        linear(n),
        (signed(1, n, |x| (10.0 * x) as i32), vec![0i32; n / 256]),
        |grid, (data, totals)| twins::shuffle_scan::launch(duel.device, grid, data, totals),
        |(data, totals)| values![data, totals],
    )
}
