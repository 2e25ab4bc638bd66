//! The three kernels of an iteration. Every scalar stays on the device, and so does the decision to stop.
//!
//! x is the solution, r its residual, z = r / diag(A), p the direction of search, and q = A p.

use warpsmith::prelude::*;

/// The rows that are stored side by side, one for each lane of a warp.
pub const SLICE: usize = warp::LANES;

/// A matrix in sliced ELLPACK form, so that a warp reads one entry of each of its rows from one place.
/// The rows of a slice are padded with zeros to the length of the longest.
#[derive(Parameter)]
pub struct Sparse<'a> {
    /// Where each slice starts, and where the last ends.
    pub starts: &'a [usize],
    /// The column of each entry.
    pub columns: &'a [[u32; SLICE]],
    /// Its value.
    pub values: &'a [[f64; SLICE]],
}

impl Sparse<'_> {
    #[inline(always)]
    fn row_times(&self, row: usize, vector: &[f64]) -> f64 {
        let (slice, lane) = (row / SLICE, row % SLICE);
        let range = self.starts[slice]..self.starts[slice + 1];
        (self.values[range.clone()].iter().zip(&self.columns[range]))
            .map(|(values, columns)| values[lane] * vector[columns[lane] as usize])
            .sum()
    }
}

/// The scalars that one iteration hands to the next.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Progress {
    /// The iterations so far.
    pub iterations: u64,
    /// The most that there may be.
    pub limit: u64,
    /// r · z
    pub rz: f64,
    /// r · r
    pub rr: f64,
    /// The r · r that is small enough.
    pub goal: f64,
    /// The last p · A p, which is positive if A is positive definite.
    pub curvature: f64,
}

impl Progress {
    /// Once this is false the kernels do nothing, so the host may queue more iterations than are needed.
    /// A NaN makes it false.
    #[inline]
    pub fn is_running(&self) -> bool {
        self.rr > self.goal && self.curvature > 0.0 && self.iterations < self.limit
    }
}

/// q = A p, and p · q.
#[kernel]
pub fn multiply(now: &Progress, a: Sparse, p: &[f64], q: Out<f64>, pq: Sum<f64>) {
    if !now.is_running() {
        return;
    }
    for (i, q) in q.owned() {
        *q = a.row_times(i, p);
        pq.add(p[i] * *q);
    }
}

/// r -= α q, and then r · z and r · r. `jacobi` is one over the diagonal.
#[kernel]
pub fn descend(
    now: &Progress,
    pq: &f64,
    q: &[f64],
    jacobi: &[f64],
    r: Out<f64>,
    dots: Sum<[f64; 2]>,
) {
    if !now.is_running() {
        return;
    }
    let alpha = now.rz / pq;
    for (i, r) in r.owned() {
        *r -= alpha * q[i];
        dots.add([*r * (*r * jacobi[i]), *r * *r]);
    }
}

/// What the other two kernels found.
#[derive(Parameter)]
pub struct Found<'a> {
    /// p · q
    pub pq: &'a f64,
    /// r · z and r · r
    pub dots: &'a [f64; 2],
}

/// x += α p, and p = z + β p. The update of x is here because this kernel has to read p anyway.
#[kernel]
pub fn turn(
    now: &Progress,
    found: Found,
    r: &[f64],
    jacobi: &[f64],
    x: Out<f64>,
    p: Out<f64>,
    next: Out<Progress>,
) {
    let mut after = *now;
    if now.is_running() {
        after.iterations += 1;
        (after.curvature, [after.rz, after.rr]) = (*found.pq, *found.dots);
        let (alpha, beta) = (now.rz / after.curvature, after.rz / now.rz);
        for (i, (x, p)) in x.owned().zip(p.owned()) {
            *x += alpha * *p;
            *p = r[i] * jacobi[i] + beta * *p;
        }
    }
    for (_, next) in next.owned() {
        *next = after;
    }
}
