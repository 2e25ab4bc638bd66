//! Linear algebra and simulation, as a user would write them from the guide.

use core::array::from_fn;

use warpsmith::prelude::*;

/// `A += u1 v1ᵀ + u2 v2ᵀ`.
#[kernel]
pub fn gemver_update(u1: &[f64], v1: &[f64], u2: &[f64], v2: &[f64], a: Out<f64, Dense<2>>) {
    for ([j, i], a) in a.owned() {
        *a += u1[i] * v1[j] + u2[i] * v2[j];
    }
}

/// `C = alpha A B + beta C`, where only the lower triangle of the symmetric `A` is read.
#[kernel]
pub fn symm(alpha: f32, a: Tensor<f32, 2>, b: Tensor<f32, 2>, beta: f32, c: Out<f32, Dense<2>>) {
    for ([j, i], c) in c.owned() {
        let mut sum = 0.0;
        for k in 0..b.shape()[1] {
            let entry = if k <= i { a[[k, i]] } else { a[[i, k]] };
            sum += entry * b[[j, k]];
        }
        *c = alpha * sum + beta * *c;
    }
}

/// One diagonal of Nussinov's table: the most pairs that the bases from `i` to `i + span` can form.
#[kernel]
pub fn nussinov_diagonal(bases: &[u8], n: i32, span: i32, table: Cells<i32>) {
    let i = thread::index() as i32;
    let j = i + span;
    if j >= n {
        return;
    }
    let at = |row: i32, column: i32| table.get((row * n + column) as usize);
    let is_pair = bases[i as usize] + bases[j as usize] == 3;
    let mut best = at(i + 1, j - 1) + i32::from(is_pair);
    for k in i..j {
        best = best.max(at(i, k) + at(k + 1, j));
    }
    table.set((i * n + j) as usize, best);
}

/// Solves unit lower triangular systems of 32 rows in place, with a warp for each. The factors are column-major.
#[kernel]
pub fn forward_substitute(factors: &[f64], x: Cells<f64>) {
    let (system, lane) = (thread::index() / 32, warp::lane());
    if system >= x.len() / 32 {
        return;
    }
    let factor = &factors[1024 * system..][..1024];
    let mut value = x.get(32 * system + lane);
    for k in 0..31 {
        let solved = warp::shuffle(value, k);
        if lane > k {
            value -= factor[32 * k + lane] * solved;
        }
    }
    x.set(32 * system + lane, value);
}

/// A point charge.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Atom {
    /// Where it is.
    pub position: [f32; 3],
    /// Its charge.
    pub charge: f32,
}

/// The Coulomb potential at each point of a lattice, which fades to 0 at `cutoff` from an atom.
#[kernel]
pub fn cutoff_potential(atoms: &[Atom], spacing: f32, cutoff: f32, potential: Out<f32, Dense<3>>) {
    let limit = cutoff * cutoff;
    let inverse = 1.0 / limit;
    for (point, potential) in potential.owned() {
        let point = point.map(|n| spacing * n as f32);
        *potential = atoms
            .iter()
            .map(|atom| {
                let [dx, dy, dz] = from_fn(|k| atom.position[k] - point[k]);
                (atom.charge, dx * dx + dy * dy + dz * dz)
            })
            .filter(|&(_, r2)| r2 < limit)
            .map(|(charge, r2)| {
                let fade = 1.0 - r2 * inverse;
                charge * r2.rsqrt() * fade * fade
            })
            .sum();
    }
}

/// Multiplies each entry of a sparse matrix by that entry of `A Bᵀ`, with a warp for each.
#[kernel]
pub fn sddmm(
    rows: &[u32],
    columns: &[u32],
    a: &[f32],
    b: &[f32],
    depth: usize,
    values: Cells<f32>,
) {
    let entry = thread::index() / 32;
    if entry >= values.len() {
        return;
    }
    let left = &a[rows[entry] as usize * depth..][..depth];
    let right = &b[columns[entry] as usize * depth..][..depth];
    let part: f32 = Warp::stride(0..depth).map(|k| left[k] * right[k]).sum();
    let sum = warp::reduce(part, |a, b| a + b);
    if warp::lane() == 0 {
        values.set(entry, values.get(entry) * sum);
    }
}

/// Raises `fastest[0]` to the highest speed of a sound wave in a flowing gas, which limits the time step.
#[kernel(block = 256)]
pub fn fastest_signal(
    density: &[f64],
    momentum: &[f64],
    energy: &[f64],
    gamma: f64,
    fastest: Cells<f64>,
) {
    let (partial, t) = (shared![f64; 256], thread::index_in_block());
    let mut top = 0.0f64;
    for i in grid::stride(density.len()) {
        let speed = momentum[i] / density[i];
        let pressure = (gamma - 1.0) * (energy[i] - 0.5 * momentum[i] * speed);
        top = top.max(speed.abs() + (gamma * pressure / density[i]).sqrt());
    }
    partial.set(t, top);
    block::sync();
    let mut half = 128;
    while half > 0 {
        if t < half {
            partial.set(t, partial.get(t).max(partial.get(t + half)));
        }
        block::sync();
        half /= 2;
    }
    if t == 0 {
        fastest.atomic(0).update(|seen| seen.max(partial.get(0)));
    }
}

/// Multigrid's restriction by full weighting. A coarse side of `n` points goes with a fine one of `2 n + 1`.
#[kernel]
pub fn restrict_volume(fine: Tensor<f64, 3>, coarse: Out<f64, Dense<3>>) {
    const WEIGHTS: [f64; 3] = [0.25, 0.5, 0.25];
    for ([x, y, z], coarse) in coarse.owned() {
        let mut sum = 0.0;
        for (dz, wz) in WEIGHTS.iter().enumerate() {
            for (dy, wy) in WEIGHTS.iter().enumerate() {
                for (dx, wx) in WEIGHTS.iter().enumerate() {
                    sum += wz * wy * wx * fine[[2 * x + dx, 2 * y + dy, 2 * z + dz]];
                }
            }
        }
        *coarse = sum;
    }
}

/// A row of a tridiagonal system.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Equation {
    /// The coefficient of the unknown before this row's.
    pub lower: f32,
    /// The coefficient of this row's unknown.
    pub diagonal: f32,
    /// The coefficient of the unknown after this row's.
    pub upper: f32,
    /// The right-hand side.
    pub right: f32,
}

/// Solves tridiagonal systems of 128 rows by parallel cyclic reduction, with a block for each.
#[kernel(block = 128)]
pub fn cyclic_reduction(equations: &[Equation], x: Cells<f32>) {
    const IDENTITY: Equation = Equation {
        lower: 0.0,
        diagonal: 1.0,
        upper: 0.0,
        right: 0.0,
    };
    let (staged, t) = (shared![Equation; 128], thread::index_in_block());
    let mut own = equations[thread::index()];
    for level in 0..7 {
        let distance = 1 << level;
        staged.set(t, own);
        block::sync();
        let before = if t >= distance {
            staged.get(t - distance)
        } else {
            IDENTITY
        };
        let after = if t + distance < 128 {
            staged.get(t + distance)
        } else {
            IDENTITY
        };
        let (p, q) = (own.lower / before.diagonal, own.upper / after.diagonal);
        own = Equation {
            lower: -p * before.lower,
            diagonal: own.diagonal - p * before.upper - q * after.lower,
            upper: -q * after.upper,
            right: own.right - p * before.right - q * after.right,
        };
        block::sync();
    }
    x.set(thread::index(), own.right / own.diagonal);
}

const HALF_GRAVITY: f32 = 4.905;

fn flux_x([h, hu, hv]: [f32; 3]) -> [f32; 3] {
    let u = hu / h;
    [hu, hu * u + HALF_GRAVITY * h * h, hv * u]
}

fn flux_y([h, hu, hv]: [f32; 3]) -> [f32; 3] {
    let v = hv / h;
    [hv, hu * v, hv * v + HALF_GRAVITY * h * h]
}

/// A Lax-Friedrichs step of the shallow water equations on a torus. A cell has its depth and two momenta, and `ratio`
/// is the time step over the size of a cell.
#[kernel]
pub fn shallow_water(old: Tensor<[f32; 3], 2>, ratio: f32, next: Out<[f32; 3], Dense<2>>) {
    for (cell, next) in next.owned() {
        let [w, e, s, n] = [[-1, 0], [1, 0], [0, -1], [0, 1]].map(|step| old.periodic(cell, step));
        let (fw, fe, fs, fnorth) = (flux_x(w), flux_x(e), flux_y(s), flux_y(n));
        *next = from_fn(|k| {
            0.25 * (w[k] + e[k] + s[k] + n[k]) - 0.5 * ratio * (fe[k] - fw[k] + fnorth[k] - fs[k])
        });
    }
}
