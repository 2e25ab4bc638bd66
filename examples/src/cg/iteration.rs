//! The iteration, on the device.

use std::array::from_fn;

use warpsmith::{Buffer, Device, Graph, Grid, Result, Total};

use super::Matrix;
use super::kernels::{FoundArguments, Progress, SLICE, SparseArguments, descend, multiply, turn};

/// Conjugate gradients for one matrix. It trusts its own residual, which rounding moves away from the true
/// one; a [`Solver`](super::Solver) does not.
#[derive(Debug)]
pub struct Iteration {
    state: State,
    graph: Graph,
    jacobi: Vec<f64>,
}

#[derive(Debug)]
struct State {
    starts: Buffer<usize>,
    columns: Buffer<[u32; SLICE]>,
    values: Buffer<[f64; SLICE]>,
    jacobi: Buffer<f64>,
    x: Buffer<f64>,
    r: Buffer<f64>,
    p: Buffer<f64>,
    q: Buffer<f64>,
    pq: Total<f64>,
    dots: Total<[f64; 2]>,
    /// Each iteration reads one of these and writes the other. Between replays, the first is the current one.
    progress: [Buffer<Progress>; 2],
}

impl Iteration {
    /// The iterations in one replay of the graph. The number is even, so that a replay ends with its [`Progress`] in
    /// the buffer where it began.
    pub const REPLAY: u64 = 16;

    /// Puts `matrix` on `device`.
    pub fn new(device: &Device, matrix: &Matrix) -> Result<Self> {
        let rows = matrix.rows();
        let (mut starts, len) = (vec![0], matrix.padded_entries() / SLICE);
        let (mut columns, mut values) = (Vec::with_capacity(len), Vec::with_capacity(len));
        for first in (0..rows).step_by(SLICE) {
            let slice: [_; SLICE] = from_fn(|lane| matrix.row((first + lane).min(rows - 1)));
            for k in 0..slice.iter().map(|row| row.len()).fold(0, usize::max) {
                columns.push(slice.map(|row| row[k.min(row.len() - 1)].column));
                values.push(slice.map(|row| row.get(k).map_or(0.0, |entry| entry.value)));
            }
            starts.push(values.len());
        }
        let jacobi: Vec<_> = (0..rows).map(|row| matrix.diagonal(row).recip()).collect();
        let mut state = State {
            starts: device.upload(&starts)?,
            columns: device.upload(&columns)?,
            values: device.upload(&values)?,
            jacobi: device.upload(&jacobi)?,
            x: device.zeros(rows)?,
            r: device.zeros(rows)?,
            p: device.zeros(rows)?,
            q: device.zeros(rows)?,
            pq: Total::new(device)?,
            dots: Total::new(device)?,
            progress: [device.zeros(1)?, device.zeros(1)?],
        };
        let graph = device.graph(|| (0..Self::REPLAY).try_for_each(|_| state.iterate(device)))?;
        Ok(Self {
            state,
            graph,
            jacobi,
        })
    }

    /// Starts on A x = `b` from x = 0. It will stop once the residual's length is at most `goal`, or after
    /// `limit` iterations.
    pub fn start(&mut self, b: &[f64], goal: f64, limit: u64) -> Result<()> {
        let z: Vec<_> = b
            .iter()
            .zip(&self.jacobi)
            .map(|(b, jacobi)| b * jacobi)
            .collect();
        let dot = |with: &[f64]| b.iter().zip(with).map(|(a, b)| a * b).sum();
        self.state.x.clear()?;
        self.state.r.upload(b)?;
        self.state.p.upload(&z)?;
        self.state.progress[0].upload(&[Progress {
            iterations: 0,
            limit,
            rz: dot(&z),
            rr: dot(b),
            goal: goal * goal,
            curvature: 1.0,
        }])
    }

    /// Queues [`REPLAY`](Self::REPLAY) iterations. It neither waits nor allocates.
    pub fn advance(&mut self) -> Result<()> {
        self.graph.replay()
    }

    /// Waits for the iterations, and says how they stand.
    pub fn progress(&self) -> Result<Progress> {
        Ok(self.state.progress[0].download()?[0])
    }

    /// Waits for them, and gives x.
    pub fn solution(&self) -> Result<Vec<f64>> {
        self.state.x.download()
    }
}

impl State {
    fn iterate(&mut self, device: &Device) -> Result<()> {
        let (grid, [now, next]) = (Grid::strided(self.x.len()), &mut self.progress);
        let a = SparseArguments {
            starts: &self.starts,
            columns: &self.columns,
            values: &self.values,
        };
        multiply::launch(device, grid, now, a, &self.p, &mut self.q, &mut self.pq)?;
        let (pq, jacobi, r) = (self.pq.buffer(), &self.jacobi, &mut self.r);
        descend::launch(device, grid, now, pq, &self.q, jacobi, r, &mut self.dots)?;
        let (dots, x, p) = (self.dots.buffer(), &mut self.x, &mut self.p);
        let found = FoundArguments { pq, dots };
        turn::launch(device, grid, now, found, r, jacobi, x, p, next)?;
        self.progress.reverse();
        Ok(())
    }
}
