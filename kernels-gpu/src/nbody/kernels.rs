//! The kernels of a kick-drift-kick step, and of the energy.

use core::array::from_fn;

use warpsmith::prelude::*;

use super::Body;

/// The threads of a block, and the bodies that a block holds in shared memory at a time. Eight warps share
/// each load, and at 8 KiB the tile does not limit occupancy.
const TILE: usize = 256;
/// The unroll factor of the inner loop. Independent pairs hide the latency of `rsqrt`.
const UNROLL: usize = 16;
/// The squared distance below which `1 / r³` would overflow. This is also what keeps a body from
/// acting on itself.
const TOO_CLOSE: f32 = 1e-24;

/// The units in which forces are computed. They bring a system of any size into the range of `f32`.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Units {
    /// The point that positions are measured from.
    pub origin: [f64; 3],
    /// One over the unit of length.
    pub per_length: f64,
    /// One over the unit of mass.
    pub per_mass: f64,
    /// The unit of acceleration that follows from those.
    pub acceleration: f64,
}

/// A body as the force kernel sees it, in two 16-byte loads.
///
/// Its position is the sum of two `f32`. So the distance within a close pair is right however far
/// the pair is from the origin, and yet the sum over all pairs needs no `f64`, which most GPUs run
/// at a small fraction of the speed.
#[derive(Clone, Copy, Debug, Default, Plain)]
#[repr(C, align(16))]
pub struct Source {
    coarse: [f32; 3],
    mass: f32,
    fine: [f32; 3],
    unused: f32,
}

impl Source {
    /// `body` in these units.
    pub fn new(body: &Body, units: &Units) -> Self {
        let position: [f64; 3] =
            from_fn(|k| (body.position[k] - units.origin[k]) * units.per_length);
        Self {
            coarse: position.map(|x| x as f32),
            mass: (body.mass * units.per_mass) as f32,
            fine: position.map(|x| (x - f64::from(x as f32)) as f32),
            unused: 0.0,
        }
    }

    fn offset_to(&self, other: &Self) -> [f32; 3] {
        from_fn(|k| (other.coarse[k] - self.coarse[k]) + (other.fine[k] - self.fine[k]))
    }
}

/// Computes the acceleration of each body from index `first` on, due to all the other bodies. `softening2` is
/// the square of the softening length.
#[kernel(block = TILE)]
pub fn accelerate(sources: &[Source], first: usize, softening2: f32, accelerations: Out<[f32; 3]>) {
    let (tile, slot) = (shared![Source; TILE], thread::index_in_block());
    // The last tile is padded with massless bodies, so the unrolled loop needs no remainder.
    let source = |i| sources.get(i).copied().unwrap_or_default();
    for (i, acceleration) in accelerations.lockstep() {
        let this: Source = source(first + i);
        let mut sum = [0.0; 3];
        for start in (0..sources.len()).step_by(TILE) {
            tile.set(slot, source(start + slot));
            block::sync();
            let filled = (sources.len() - start).min(TILE);
            for run in 0..filled.div_ceil(UNROLL) {
                for j in 0..UNROLL {
                    let other = tile.get(run * UNROLL + j);
                    let d = this.offset_to(&other);
                    let r2 = softening2 + d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
                    let inverse = if r2 > TOO_CLOSE { r2.rsqrt() } else { 0.0 };
                    let pull = other.mass * inverse * inverse * inverse;
                    sum = from_fn(|k| sum[k] + d[k] * pull);
                }
            }
            block::sync();
        }
        if let Some(acceleration) = acceleration {
            *acceleration = sum;
        }
    }
}

/// Changes each velocity by its acceleration over `dt`.
#[kernel]
pub fn kick(dt: f64, units: Units, accelerations: &[[f32; 3]], bodies: Out<Body>) {
    for (i, body) in bodies.owned() {
        let change = accelerations[i].map(|a| f64::from(a) * units.acceleration * dt);
        body.velocity = from_fn(|k| body.velocity[k] + change[k]);
    }
}

/// Moves each body by its velocity over `dt`, and updates its [`Source`]. If a body leaves the range of
/// `f32`, `overflow` records the first `step` in which that happened and the lowest such index.
#[kernel]
pub fn drift(
    dt: f64,
    units: Units,
    bodies: Out<Body>,
    sources: Out<Source>,
    step: u64,
    overflow: Cells<u64>,
) {
    for (i, (body, source)) in bodies.owned().zip(sources.owned()) {
        body.position = from_fn(|k| body.position[k] + body.velocity[k] * dt);
        *source = Source::new(body, &units);
        let [x, y, z] = source.coarse;
        if !(x.is_finite() && y.is_finite() && z.is_finite())
            && overflow.atomic(0).min(step) >= step
        {
            overflow.atomic(1).min(i as u64);
        }
    }
}

/// Computes the energy of each body from index `first` on: its kinetic energy plus its potential energy with
/// the bodies before it. It is all in `f64`, because the energy is used to judge the accuracy of the steps.
#[kernel]
pub fn energies(bodies: &[Body], first: usize, softening2: f64, energies: Out<f64>) {
    let square = |[x, y, z]: [f64; 3]| x * x + y * y + z * z;
    for (i, energy) in energies.owned() {
        let this = &bodies[first + i];
        let potential: f64 = (bodies[..first + i].iter())
            .map(|other| {
                let r2 = softening2 + square(from_fn(|k| other.position[k] - this.position[k]));
                other.mass / r2.sqrt()
            })
            .sum();
        *energy = this.mass * (0.5 * square(this.velocity) - potential);
    }
}
