//! Kernels from linear algebra, imaging, coding, particle physics and the training of networks.

use core::f32::consts::FRAC_1_PI;

use warpsmith::prelude::*;

use crate::vectors::Vec3;

/// Reflects each column of a column-major matrix in the plane normal to the unit vector `v`, as in a step of a QR
/// factorisation. One block takes each column.
#[kernel(block = 256)]
pub fn householder_columns(v: &[f64], matrix: Out<f64, Per<Block, EvenRows>>) {
    for (_, mut column) in matrix.owned() {
        let part: f64 = column.iter_mut().map(|(i, a)| v[i] * *a).sum();
        let twice = 2.0 * block::reduce(part, |a, b| a + b);
        for (i, a) in column {
            *a -= twice * v[i];
        }
    }
}

/// The eigenvalues of each symmetric 3 x 3 matrix, unsorted, by sweeps of Jacobi rotations.
#[kernel]
pub fn jacobi_eigenvalues(matrices: &[[[f64; 3]; 3]], eigenvalues: Out<[f64; 3]>) {
    for (i, eigenvalues) in eigenvalues.owned() {
        let mut a = matrices[i];
        for _ in 0..10 {
            if a[0][1].abs() + a[0][2].abs() + a[1][2].abs() < 1e-12 {
                break;
            }
            for p in 0..2 {
                for q in p + 1..3 {
                    let (r, off) = (3 - p - q, a[p][q]);
                    if off == 0.0 {
                        continue;
                    }
                    let gap = 0.5 * (a[q][q] - a[p][p]);
                    let tangent = off / (gap + (gap * gap + off * off).sqrt().copysign(gap));
                    let cosine = 1.0 / (1.0 + tangent * tangent).sqrt();
                    let sine = tangent * cosine;
                    let (with_p, with_q) = (a[r][p], a[r][q]);
                    a[p][p] -= tangent * off;
                    a[q][q] += tangent * off;
                    a[p][q] = 0.0;
                    a[q][p] = 0.0;
                    a[r][p] = cosine * with_p - sine * with_q;
                    a[r][q] = sine * with_p + cosine * with_q;
                    a[p][r] = a[r][p];
                    a[q][r] = a[r][q];
                }
            }
        }
        *eigenvalues = [a[0][0], a[1][1], a[2][2]];
    }
}

/// One step of the motion gradient vector flow, which spreads an image's edges in the direction of `velocity`.
#[kernel]
pub fn gradient_flow(
    edges: Tensor<f32, 2>,
    old: Tensor<f32, 2>,
    velocity: [f32; 2],
    new: Out<f32, Dense<2>>,
) {
    for (cell, new) in new.owned() {
        let (here, mut inflow) = (old[cell], 0.0);
        for dy in -1..=1 {
            for dx in -1..=1 {
                if dx == 0 && dy == 0 {
                    continue;
                }
                let difference = old.clamped(cell, [dx, dy]) - here;
                let along = dx as f32 * velocity[0] + dy as f32 * velocity[1];
                inflow += (0.5 + FRAC_1_PI * (difference * along).atan()) * difference;
            }
        }
        let edge = edges[cell];
        *new = here + 0.05 * inflow - 0.1 * edge * (here - edge);
    }
}

/// The weights of four neighbouring samples in a Catmull-Rom spline, at `t` from the second to the third.
fn cubic_weights(t: f32) -> [f32; 4] {
    [
        t * (t * (1.0 - 0.5 * t) - 0.5),
        1.0 + t * t * (1.5 * t - 2.5),
        t * (0.5 + t * (2.0 - 1.5 * t)),
        t * t * (0.5 * t - 0.5),
    ]
}

/// Enlarges an image with bicubic interpolation. Neighbouring pixels of `out` are `step` apart in the image.
#[kernel]
pub fn bicubic_zoom(image: Tensor<u8, 2>, step: f32, out: Out<f32, Dense<2>>) {
    for ([x, y], out) in out.owned() {
        let (u, v) = (x as f32 * step, y as f32 * step);
        let corner = [u as usize, v as usize];
        let (across, down) = (cubic_weights(u.fract()), cubic_weights(v.fract()));
        let row = |dy: isize| -> f32 {
            (-1..3)
                .zip(across)
                .map(|(dx, weight)| weight * f32::from(image.clamped(corner, [dx, dy])))
                .sum()
        };
        let value: f32 = (-1..3).zip(down).map(|(dy, weight)| weight * row(dy)).sum();
        *out = value.clamp(0.0, 255.0);
    }
}

/// The code of a symbol.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Code {
    /// The code, in the low bits.
    pub bits: u16,
    /// The number of bits.
    pub length: u16,
}

/// The number of symbols in a packet.
pub const PACKET: usize = 64;

/// Packs the codes of each packet into a row of words, from the high bit down, and gives their length in bits.
#[kernel]
pub fn huffman_encode(
    symbols: &[u8],
    codes: &[Code],
    packed: Out<u32, EvenRows>,
    lengths: Out<u32>,
) {
    for (i, (words, length)) in packed.owned().zip(lengths.owned()) {
        let (mut pending, mut count, mut written) = (0u64, 0u32, 0);
        for &symbol in &symbols[i * PACKET..(i + 1) * PACKET] {
            let code = codes[usize::from(symbol)];
            pending = (pending << code.length) | u64::from(code.bits);
            count += u32::from(code.length);
            if count >= 32 {
                count -= 32;
                words[written] = (pending >> count) as u32;
                written += 1;
            }
        }
        if count > 0 {
            words[written] = (pending << (32 - count)) as u32;
        }
        *length = 32 * written as u32 + count;
    }
}

/// How many bases from each place of a query match a path from the root of a trie. A node has a child for each of the
/// four bases, and 0 means none.
#[kernel]
pub fn longest_matches(trie: &[[u16; 4]], query: &[u8], lengths: Out<u8>) {
    for (i, length) in lengths.owned() {
        *length = query[i..]
            .iter()
            .scan(0u16, |node, &base| {
                *node = trie[usize::from(*node)][usize::from(base)];
                Some(*node)
            })
            .take_while(|&node| node != 0)
            .count() as u8;
    }
}

/// The prime modulus of `ntt_runs`.
pub const MODULUS: u32 = 12_289;

/// The negacyclic number-theoretic transform of each run of 512 coefficients, with one block for each. `roots` and the
/// results are in bit-reversed order.
#[kernel(block = 256)]
pub fn ntt_runs(roots: &[u16], values: Cells<u16>) {
    let (staged, t) = (shared![u32; 512], thread::index_in_block());
    let start = 512 * block::index();
    staged.set(t, values.get(start + t) as u32);
    staged.set(t + 256, values.get(start + t + 256) as u32);
    block::sync();
    for stage in 0..9 {
        let span = 256 >> stage;
        let group = t >> (8 - stage);
        let low = 2 * span * group + (t & (span - 1));
        let a = staged.get(low);
        let b = staged.get(low + span) * roots[(1 << stage) + group] as u32 % MODULUS;
        staged.set(low, (a + b) % MODULUS);
        staged.set(low + span, (a + MODULUS - b) % MODULUS);
        block::sync();
    }
    values.set(start + t, staged.get(t) as u16);
    values.set(start + t + 256, staged.get(t + 256) as u16);
}

/// A soft sphere.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Grain {
    /// Its centre.
    pub position: Vec3,
    /// Its velocity.
    pub velocity: Vec3,
    /// Its radius.
    pub radius: f32,
}

impl Grain {
    /// The force from another grain, if they touch. It has a damped spring and a shear, and grows with the overlap.
    fn contact(&self, other: &Grain, stiffness: f32, damping: f32, shear: f32) -> Option<Vec3> {
        let offset = other.position - self.position;
        let distance = offset.dot(offset).sqrt();
        let overlap = self.radius + other.radius - distance;
        if overlap <= 0.0 {
            return None;
        }
        let normal = offset * (1.0 / distance);
        let relative = other.velocity - self.velocity;
        let parting = relative.dot(normal);
        let sliding = relative - normal * parting;
        Some((normal * (damping * parting - stiffness) + sliding * shear) * overlap)
    }
}

/// The force on each grain from those of its neighbours that it touches. The lists of neighbours are in CSR form.
#[kernel]
pub fn collide_grains(
    grains: &[Grain],
    starts: &[u32],
    neighbours: &[u32],
    stiffness: f32,
    damping: f32,
    shear: f32,
    forces: Out<[f32; 3]>,
) {
    for (i, force) in forces.owned() {
        let grain = grains[i];
        let total = neighbours[starts[i] as usize..starts[i + 1] as usize]
            .iter()
            .filter_map(|&j| grain.contact(&grains[j as usize], stiffness, damping, shear))
            .fold(Vec3::new(0.0, 0.0, 0.0), |sum, push| sum + push);
        *force = [total.x, total.y, total.z];
    }
}

/// The gradients of weight normalisation, in which a row of weights is `gain * v / |v|`. One warp takes each row.
#[kernel]
pub fn weight_norm_backward(
    v: &[f32],
    gains: &[f32],
    gradient: &[f32],
    width: usize,
    v_gradient: Cells<f32>,
    gain_gradient: Cells<f32>,
) {
    let (row, lane) = (thread::index() / 32, warp::lane());
    if row >= gains.len() {
        return;
    }
    let (mut squares, mut dot) = (0.0f32, 0.0f32);
    for k in (lane..width).step_by(32) {
        let x = v[row * width + k];
        squares += x * x;
        dot += x * gradient[row * width + k];
    }
    let squares = warp::reduce(squares, |a, b| a + b);
    let dot = warp::reduce(dot, |a, b| a + b);
    let inverse = squares.rsqrt();
    let (scale, along) = (gains[row] * inverse, dot / squares);
    for k in (lane..width).step_by(32) {
        let at = row * width + k;
        v_gradient.set(at, scale * (gradient[at] - along * v[at]));
    }
    if lane == 0 {
        gain_gradient.set(row, dot * inverse);
    }
}

fn noise(index: u32, seed: u32) -> u32 {
    let mut hash = index.wrapping_mul(0x9e37_79b1).wrapping_add(seed);
    hash = (hash ^ (hash >> 15)).wrapping_mul(0x6b43_a9b5);
    hash ^ (hash >> 16)
}

/// Rounds each finite weight to the bits of a `bf16`, up or down at random, so that the mean error is zero.
#[kernel]
pub fn round_stochastic(weights: &[f32], seed: u32, rounded: Cells<u16>) {
    let i = thread::index();
    if i < weights.len() {
        let bits = weights[i].to_bits() + (noise(i as u32, seed) & 0xffff);
        rounded.set(i, (bits >> 16) as u16);
    }
}
