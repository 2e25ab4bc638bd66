//! Simulation and data mining, mostly of the kinds in Rodinia and PolyBench.

use warpsmith::prelude::*;

/// A point that moves.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Particle {
    /// Where it is.
    pub position: [f32; 3],
    /// How fast it goes.
    pub velocity: [f32; 3],
}

/// One Euler step under a constant acceleration.
#[kernel]
pub fn advance(gravity: [f32; 3], dt: f32, particles: Out<Particle>) {
    for (_, particle) in particles.owned() {
        for (k, pull) in gravity.into_iter().enumerate() {
            particle.velocity[k] += pull * dt;
            particle.position[k] += particle.velocity[k] * dt;
        }
    }
}

/// The Lennard-Jones force on each atom. Row `k` of `neighbours` holds the `k`th neighbour of every atom.
#[kernel]
pub fn lennard_jones(
    atoms: &[Vector<f32, 4>],
    neighbours: &[u32],
    count: usize,
    cutoff2: f32,
    forces: Out<[f32; 3]>,
) {
    for (i, force) in forces.owned() {
        let (me, mut sum) = (atoms[i], [0.0; 3]);
        for k in 0..count {
            let d = me - atoms[neighbours[k * atoms.len() + i] as usize];
            let r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
            if r2 < cutoff2 {
                let inverse2 = 1.0 / r2;
                let inverse6 = inverse2 * inverse2 * inverse2;
                let push = inverse2 * inverse6 * (48.0 * inverse6 - 24.0);
                sum = [0, 1, 2].map(|axis| sum[axis] + push * d[axis]);
            }
        }
        *force = sum;
    }
}

/// What a step of [`hotspot()`] needs to know of a chip.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Chip {
    /// Its cells along x.
    pub width: i32,
    /// Its cells along y.
    pub height: i32,
    /// The conductance along x, along y, and to the air.
    pub conductance: [f32; 3],
    /// The temperature of the air.
    pub ambient: f32,
    /// The time step over the heat capacity.
    pub step: f32,
}

/// One step of a chip's temperature, with one thread for each cell and insulated edges.
#[kernel]
pub fn hotspot(chip: Chip, power: &[f32], heat: &[f32], out: Cells<f32>) {
    let [x, y, _] = thread::position_in_grid().map(|n| n as i32);
    if x >= chip.width || y >= chip.height {
        return;
    }
    let at = |x: i32, y: i32| {
        let (x, y) = (x.clamp(0, chip.width - 1), y.clamp(0, chip.height - 1));
        heat[(y * chip.width + x) as usize]
    };
    let (i, here) = ((y * chip.width + x) as usize, at(x, y));
    let flow = chip.conductance[0] * (at(x - 1, y) + at(x + 1, y) - 2.0 * here)
        + chip.conductance[1] * (at(x, y - 1) + at(x, y + 1) - 2.0 * here)
        + chip.conductance[2] * (chip.ambient - here);
    out.set(i, here + chip.step * (power[i] + flow));
}

/// The cheapest way to each cell of row `row`, from one of the three cells above it.
#[kernel]
pub fn pathfinder(wall: &[i32], above: &[i32], row: usize, out: Out<i32>) {
    let width = above.len();
    for (x, out) in out.owned() {
        let mut best = above[x];
        if x > 0 {
            best = best.min(above[x - 1]);
        }
        if x + 1 < width {
            best = best.min(above[x + 1]);
        }
        *out = best + wall[row * width + x];
    }
}

/// The nearest centre to each point. Both are rows of `features` numbers.
#[kernel]
pub fn kmeans_assign(points: &[f32], centres: &[f32], features: usize, nearest: Out<u32>) {
    for (i, nearest) in nearest.owned() {
        let point = &points[i * features..][..features];
        let (mut best, mut least) = (0, f32::INFINITY);
        for (k, centre) in centres.chunks_exact(features).enumerate() {
            let pairs = point.iter().zip(centre);
            let distance: f32 = pairs.map(|(p, c)| (p - c) * (p - c)).sum();
            if distance < least {
                (best, least) = (k, distance);
            }
        }
        *nearest = best as u32;
    }
}

/// A polynomial at each point by Horner's rule. The constant term comes first.
#[kernel]
pub fn horner(coefficients: &[f64], x: &[f64], y: Out<f64>) {
    for (i, y) in y.owned() {
        let x = x[i];
        *y = coefficients.iter().rev().fold(0.0, |sum, c| sum * x + c);
    }
}

/// One step of the heat equation in three dimensions, with fixed faces.
#[kernel]
pub fn heat3d(old: Tensor<f64, 3>, new: Out<f64, Interior<3>>) {
    for ([x, y, z], new) in new.owned() {
        let centre = old[[x, y, z]];
        *new = 0.125 * (old[[x, y, z + 1]] - 2.0 * centre + old[[x, y, z - 1]])
            + 0.125 * (old[[x, y + 1, z]] - 2.0 * centre + old[[x, y - 1, z]])
            + 0.125 * (old[[x + 1, y, z]] - 2.0 * centre + old[[x - 1, y, z]])
            + centre;
    }
}

/// One step of the acoustic wave equation, of eighth order in space. `field` holds the step before, then the next.
#[kernel]
pub fn acoustic_wave(
    now: Tensor<f32, 3>,
    speed2: Tensor<f32, 3>,
    taps: [f32; 5],
    field: Out<f32, Interior<3, 4>>,
) {
    for (at @ [x, y, z], field) in field.owned() {
        let mut laplacian = 3.0 * taps[0] * now[at];
        for r in 1..=4 {
            let across = now[[x - r, y, z]] + now[[x + r, y, z]];
            let down = now[[x, y - r, z]] + now[[x, y + r, z]];
            let deep = now[[x, y, z - r]] + now[[x, y, z + r]];
            laplacian += taps[r] * (across + down + deep);
        }
        *field = 2.0 * now[at] - *field + speed2[at] * laplacian;
    }
}

/// A point with a charge.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Charge {
    /// x, y and z.
    pub position: [f64; 3],
    /// Its strength.
    pub charge: f64,
}

/// The force and the potential on each particle from the boxes around its own. A block takes a box of 64.
#[kernel(block = 64)]
pub fn lava_md(
    particles: &[Charge],
    neighbours: &[i32],
    count: usize,
    alpha: f64,
    forces: Cells<[f64; 4]>,
) {
    let (staged, t) = (shared![Charge; 64], thread::index_in_block());
    let (own, mut total) = (particles[thread::index()].position, [0.0; 4]);
    for &other in &neighbours[block::index() * count..][..count] {
        staged.set(t, particles[other as usize * 64 + t]);
        block::sync();
        for j in 0..64 {
            let Charge { position, charge } = staged.get(j);
            let d = [0, 1, 2].map(|k| own[k] - position[k]);
            let potential = charge * (-alpha * (d[0] * d[0] + d[1] * d[1] + d[2] * d[2])).exp();
            for k in 0..3 {
                total[k] += 2.0 * potential * d[k];
            }
            total[3] += potential;
        }
        block::sync();
    }
    forces.set(thread::index(), total);
}

/// Fills the 32 × 32 tiles on one anti-diagonal of a sequence alignment's table, with a block for each tile.
#[kernel(block = 32)]
pub fn needleman_wunsch(similarity: &[i32], table: Cells<i32>, columns: i32, penalty: i32) {
    let (score, gain) = (shared![[i32; 33]; 33], shared![[i32; 32]; 32]);
    let (t, bx) = (thread::position()[0] as i32, block::position()[0] as i32);
    let by = grid::shape()[0] as i32 - 1 - bx;
    let (corner, lane) = (32 * by * columns + 32 * bx, t as usize);
    for y in 0..32 {
        let at = corner + (y + 1) * columns + t + 1;
        gain.row(y as usize).set(lane, similarity[at as usize]);
    }
    if t == 0 {
        score.row(0).set(0, table.get(corner as usize));
    }
    let above = table.get((corner + t + 1) as usize);
    let left = table.get((corner + (t + 1) * columns) as usize);
    score.row(0).set(lane + 1, above);
    score.row(lane + 1).set(0, left);
    block::sync();
    for wave in 0..63 {
        let y = wave - t;
        if (0..32).contains(&y) {
            let y = y as usize;
            let matched = score.row(y).get(lane) + gain.row(y).get(lane);
            let gap = score.row(y).get(lane + 1).max(score.row(y + 1).get(lane));
            score.row(y + 1).set(lane + 1, matched.max(gap - penalty));
        }
        block::sync();
    }
    for y in 1..=32 {
        let at = corner + y * columns + t + 1;
        table.set(at as usize, score.row(y as usize).get(lane + 1));
    }
}

/// Semi-Lagrangian advection on a torus: each cell takes the dye from where its fluid was a step ago.
#[kernel]
pub fn advect_dye(
    dye: Tensor<f32, 2>,
    velocity: Tensor<[f32; 2], 2>,
    dt: f32,
    out: Out<f32, Dense<2>>,
) {
    for (cell, out) in out.owned() {
        let [u, v] = velocity[cell].map(|speed| -dt * speed);
        let (s, t) = (u - u.floor(), v - v.floor());
        let (dx, dy) = (u.floor() as isize, v.floor() as isize);
        let at = |i, j| dye.periodic(cell, [dx + i, dy + j]);
        *out = (1.0 - t) * ((1.0 - s) * at(0, 0) + s * at(1, 0))
            + t * ((1.0 - s) * at(0, 1) + s * at(1, 1));
    }
}

/// A nuclide's cross sections at one energy.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Measurement {
    /// The energy of the neutron.
    pub energy: f64,
    /// For scattering, capture and fission.
    pub sections: [f64; 3],
}

/// The cross sections of a material for each neutron. Each nuclide has a table of `points` measurements, sorted by energy.
#[kernel]
pub fn cross_sections(
    energies: &[f64],
    tables: &[Measurement],
    points: usize,
    densities: &[f64],
    out: Out<[f64; 3]>,
) {
    for (i, out) in out.owned() {
        let (energy, mut totals) = (energies[i], [0.0; 3]);
        for (table, density) in tables.chunks(points).zip(densities) {
            let above = table
                .partition_point(|m| m.energy < energy)
                .clamp(1, points - 1);
            let (low, high) = (table[above - 1], table[above]);
            let t = (energy - low.energy) / (high.energy - low.energy);
            for (k, total) in totals.iter_mut().enumerate() {
                *total += density * (low.sections[k] + t * (high.sections[k] - low.sections[k]));
            }
        }
        *out = totals;
    }
}
