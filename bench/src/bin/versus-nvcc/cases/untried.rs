//! The kernels of `untried.cu`.

use std::iter::successors;

use warpsmith::Grid;
use warpsmith_twins::untried::{self as twins, Code, Grain, MODULUS, PACKET};
use warpsmith_twins::vectors::Vec3;

use super::inputs::{arrays, below, bytes, doubles, floats, row_starts, signed};
use super::{linear, picture, uneven};
use crate::duel::{Duel, Outcome};

pub fn householder_columns(duel: &Duel, n: usize) -> Outcome {
    let (device, rows, columns) = (duel.device, 1500, uneven(n / 2048));
    let v = signed(1, rows, f64::from);
    let length = v.iter().map(|x| x * x).sum::<f64>().sqrt();
    let v = device.upload(&Vec::from_iter(v.iter().map(|x| x / length)))?;
    duel.run(
        linear(256 * columns),
        doubles(2, rows * columns),
        |grid, matrix| twins::householder_columns::launch(device, grid, &v, (matrix, rows)),
        |matrix| values![&v, matrix, rows as i32],
    )
}

pub fn jacobi_eigenvalues(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 32));
    let entries = arrays::<_, 6>(signed(1, 6 * n, f64::from)).into_iter();
    let matrices = entries.map(|[a, b, c, d, e, f]| [[a, b, c], [b, d, e], [c, e, f]]);
    let matrices = device.upload(&Vec::from_iter(matrices))?;
    duel.run(
        linear(n),
        vec![[0.0f64; 3]; n],
        |grid, out| twins::jacobi_eigenvalues::launch(device, grid, &matrices, out),
        |out| values![&matrices, out, n as i32],
    )
}

pub fn gradient_flow(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h]) = (duel.device, picture(n / 4));
    let velocity @ [vx, vy] = [2.0f32, 0.5];
    let edges = device.upload(&floats(1, w * h))?;
    let old = device.upload(&floats(2, w * h))?;
    duel.run(
        Grid::plane(shape).block([32, 8, 1]),
        vec![0.0f32; w * h],
        |grid, new| {
            let (edges, old) = ((&edges, shape), (&old, shape));
            twins::gradient_flow::launch(device, grid, edges, old, velocity, (new, shape))
        },
        |new| values![&edges, &old, vx, vy, new, w as i32, h as i32],
    )
}

/// The step is exact in binary, so the positions have no rounding error at any size.
pub fn bicubic_zoom(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h], step) = (duel.device, picture(n / 4), 0.375f32);
    let small @ [image_w, image_h] = shape.map(|extent| (3 * extent).div_ceil(8));
    let image = device.upload(&bytes(1, image_w * image_h))?;
    duel.run(
        Grid::plane(shape).block([16, 16, 1]),
        vec![0.0f32; w * h],
        |grid, out| twins::bicubic_zoom::launch(device, grid, (&image, small), step, (out, shape)),
        |out| {
            values![
                &image,
                image_w as i32,
                image_h as i32,
                step,
                out,
                w as i32,
                h as i32
            ]
        },
    )
}

/// The code is canonical, with at most 8 bits. A symbol whose code has `k` bits has the probability `2^-k`.
pub fn huffman_encode(duel: &Duel, n: usize) -> Outcome {
    let (device, n, width) = (duel.device, uneven(n / PACKET), PACKET / 4);
    let (mut codes, mut by_byte) = (Vec::new(), Vec::new());
    for length in [2u16, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 8, 8, 8] {
        let bits = by_byte.len() as u16 >> (8 - length);
        by_byte.resize(by_byte.len() + (256 >> length), codes.len() as u8);
        codes.push(Code { bits, length });
    }
    let symbols = bytes(1, n * PACKET).into_iter();
    let symbols = device.upload(&Vec::from_iter(symbols.map(|x| by_byte[usize::from(x)])))?;
    let codes = device.upload(&codes)?;
    duel.run(
        linear(n),
        (vec![0u32; n * width], vec![0u32; n]),
        |grid, (packed, lengths)| {
            twins::huffman_encode::launch(device, grid, &symbols, &codes, (packed, width), lengths)
        },
        |(packed, lengths)| values![&symbols, &codes, packed, width as i32, lengths, n as i32],
    )
}

/// The trie holds every run of 12 bases in a reference of 4096. The query repeats the reference, with one base in 16
/// drawn at random.
pub fn longest_matches(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 4));
    let (reference, mut trie) = (below(1, 4096, 4), vec![[0u16; 4]]);
    for run in reference.windows(12) {
        let mut node = 0;
        for &base in run {
            if trie[node][base as usize] == 0 {
                trie[node][base as usize] = trie.len() as u16;
                trie.push([0; 4]);
            }
            node = usize::from(trie[node][base as usize]);
        }
    }
    let query = below(2, n, 64).into_iter().zip(reference.iter().cycle());
    let query = query.map(|(x, &base)| (if x < 4 { x } else { base }) as u8);
    let (trie, query) = (
        device.upload(&trie)?,
        device.upload(&Vec::from_iter(query))?,
    );
    duel.run(
        linear(n),
        vec![0u8; n],
        |grid, out| twins::longest_matches::launch(device, grid, &trie, &query, out),
        |out| values![&trie, &query, out, n as i32],
    )
}

/// The roots are the powers of 49, which has the order 1024.
pub fn ntt_runs(duel: &Duel, n: usize) -> Outcome {
    let (device, runs) = (duel.device, uneven(n / 2048));
    let powers = Vec::from_iter(successors(Some(1u32), |x| Some(49 * x % MODULUS)).take(512));
    let roots = (0..512u32).map(|k| powers[(k.reverse_bits() >> 23) as usize] as u16);
    let roots = device.upload(&Vec::from_iter(roots))?;
    let coefficients = below(1, 512 * runs, MODULUS as usize).into_iter();
    duel.run(
        linear(256 * runs),
        Vec::from_iter(coefficients.map(|x| x as u16)),
        |grid, coefficients| twins::ntt_runs::launch(device, grid, &roots, coefficients),
        |coefficients| values![&roots, coefficients],
    )
}

/// The grains are in a unit cube. The neighbours of each are among the next 64, so none is its own neighbour.
pub fn collide_grains(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 16));
    let (stiffness, damping, shear) = (50.0f32, 2.0f32, 1.0f32);
    let grains = arrays::<_, 7>(floats(3, 7 * n)).into_iter();
    let grains = grains.map(|[x, y, z, u, v, w, size]| Grain {
        position: Vec3::new(x, y, z),
        velocity: Vec3::new(u, v, w),
        radius: 0.2 + 0.2 * size,
    });
    let grains = device.upload(&Vec::from_iter(grains))?;
    let starts = row_starts(n, 6..=18);
    let owners = (0..n).flat_map(|i| (starts[i]..starts[i + 1]).map(move |_| i as u32));
    let neighbours = owners.zip(below(2, starts[n] as usize, 64.min(n - 1)));
    let neighbours = neighbours.map(|(i, x)| (i + 1 + x) % n as u32);
    let neighbours = device.upload(&Vec::from_iter(neighbours))?;
    let starts = device.upload(&starts)?;
    duel.run(
        linear(n),
        vec![[0.0f32; 3]; n],
        |grid, out| {
            twins::collide_grains::launch(
                device,
                grid,
                &grains,
                &starts,
                &neighbours,
                stiffness,
                damping,
                shear,
                out,
            )
        },
        |out| {
            values![
                &grains,
                &starts,
                &neighbours,
                stiffness,
                damping,
                shear,
                out,
                n as i32
            ]
        },
    )
}

pub fn weight_norm_backward(duel: &Duel, n: usize) -> Outcome {
    let (device, width, rows) = (duel.device, 576, uneven(n / 1024));
    let v = device.upload(&signed(1, width * rows, |x| 0.1 * x))?;
    let gains = device.upload(&floats(2, rows))?;
    let gradient = device.upload(&signed(3, width * rows, |x| x))?;
    duel.run(
        linear(32 * rows),
        (vec![0.0f32; width * rows], vec![0.0f32; rows]),
        |grid, (of_v, of_gains)| {
            twins::weight_norm_backward::launch(
                device, grid, &v, &gains, &gradient, width, of_v, of_gains,
            )
        },
        |(of_v, of_gains)| {
            values![
                &v,
                &gains,
                &gradient,
                width as i32,
                rows as i32,
                of_v,
                of_gains
            ]
        },
    )
}

pub fn round_stochastic(duel: &Duel, n: usize) -> Outcome {
    let (device, n, seed) = (duel.device, uneven(n), 2024u32);
    let weights = device.upload(&signed(1, n, |x| x))?;
    duel.run(
        linear(n),
        vec![0u16; n],
        |grid, out| twins::round_stochastic::launch(device, grid, &weights, seed, out),
        |out| values![&weights, seed as i32, out, n as i32],
    )
}
