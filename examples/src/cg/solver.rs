//! Iterates until the true residual, which the host computes, is small enough.

use std::time::Duration;

use warpsmith::Device;

use super::{Iteration, Matrix};
use crate::stopwatch;

/// When to stop.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    /// The most that |b - A x| / |b| may be, in the Euclidean norm.
    pub tolerance: f64,
    /// The most iterations to spend on that.
    pub iterations: u64,
}

/// An x that meets its [`Goal`].
#[derive(Clone, Debug)]
pub struct Solution {
    /// The unknowns.
    pub x: Vec<f64>,
    /// |b - A x| / |b|, as the host computes it.
    pub residual: f64,
    /// The iterations that it took.
    pub iterations: u64,
    /// How often the device's residual was small enough when the true one was not.
    pub restarts: u32,
    /// The time of the iterations, without the copies of b and x or the host's residuals.
    pub elapsed: Duration,
}

/// Why there is no solution.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what the fields are")]
pub enum Error {
    #[error("the right-hand side has {len} rows, but the matrix has {rows}")]
    Length { len: usize, rows: usize },
    #[error(
        "no convergence: after {iterations} iterations the residual is {residual:.2e}, and the tolerance is {tolerance:e}"
    )]
    Exhausted {
        iterations: u64,
        residual: f64,
        tolerance: f64,
    },
    #[error(
        "no convergence: after {iterations} iterations rounding keeps the residual at {residual:.2e}, and the tolerance is {tolerance:e}"
    )]
    Stalled {
        iterations: u64,
        residual: f64,
        tolerance: f64,
    },
    #[error(
        "the matrix is not positive definite: iteration {iteration} found a direction p with p·Ap ≤ 0"
    )]
    Indefinite { iteration: u64 },
    #[error(
        "the numbers left the range of f64 by iteration {iteration}; the matrix is singular or badly scaled"
    )]
    OutOfRange { iteration: u64 },
    #[error(transparent)]
    Device(#[from] warpsmith::Error),
}

/// Solves for any number of right-hand sides, one after another.
#[derive(Debug)]
pub struct Solver<'a> {
    device: Device,
    matrix: &'a Matrix,
    iteration: Iteration,
}

impl<'a> Solver<'a> {
    /// Puts `matrix` on `device`.
    pub fn new(device: &Device, matrix: &'a Matrix) -> Result<Self, Error> {
        let iteration = Iteration::new(device, matrix)?;
        Ok(Self {
            device: device.clone(),
            matrix,
            iteration,
        })
    }

    /// Solves A x = `b`. Now and then it tells `watch` the iterations so far, and the residual.
    pub fn solve(
        &mut self,
        b: &[f64],
        goal: Goal,
        mut watch: impl FnMut(u64, f64),
    ) -> Result<Solution, Error> {
        let (len, rows, tolerance) = (b.len(), self.matrix.rows(), goal.tolerance);
        if len != rows {
            return Err(Error::Length { len, rows });
        }
        let (mut x, mut iterations, mut rounds) = (vec![0.0; rows], 0, 0u32);
        let (scale, mut before) = (norm(b), f64::INFINITY);
        let (device, mut elapsed) = (self.device.clone(), Duration::ZERO);
        // This is iterative refinement: each round solves for the correction that the true residual calls for.
        loop {
            let r = self.matrix.residual(b, &x);
            let size = norm(&r);
            let residual = if size == 0.0 { 0.0 } else { size / scale };
            if !residual.is_finite() {
                return Err(Error::OutOfRange {
                    iteration: iterations,
                });
            } else if residual <= tolerance {
                let restarts = rounds.saturating_sub(1);
                return Ok(Solution {
                    x,
                    residual,
                    iterations,
                    restarts,
                    elapsed,
                });
            } else if iterations >= goal.iterations {
                return Err(Error::Exhausted {
                    iterations,
                    residual,
                    tolerance,
                });
            } else if residual > 0.5 * before {
                return Err(Error::Stalled {
                    iterations,
                    residual,
                    tolerance,
                });
            }
            // A round after the first aims lower, so that only rounding errors can keep it from halving the residual.
            let aim = tolerance / residual * if rounds == 0 { 1.0 } else { 0.25 };
            // The residual is scaled to a length of 1, so that no square overflows or underflows, whatever the units of
            // b.
            let unit: Vec<_> = r.iter().map(|r| r / size).collect();
            self.iteration
                .start(&unit, aim.max(f64::EPSILON), goal.iterations - iterations)?;
            // Recording the graph has loaded the kernels, so there is nothing to rehearse.
            let watch = |done, share| watch(done, share * residual);
            let (done, time) =
                stopwatch::time(&device, || Ok(()), |_| self.finish(iterations, watch))?;
            (iterations, elapsed) = (done, elapsed + time);
            for (x, correction) in x.iter_mut().zip(self.iteration.solution()?) {
                *x += size * correction;
            }
            (before, rounds) = (residual, rounds + 1);
        }
    }

    /// Runs until the device stops, and gives the iterations by then.
    fn finish(&mut self, earlier: u64, mut watch: impl FnMut(u64, f64)) -> Result<u64, Error> {
        loop {
            self.iteration.advance()?;
            let progress = self.iteration.progress()?;
            let iteration = earlier + progress.iterations;
            if progress.curvature <= 0.0 {
                return Err(Error::Indefinite { iteration });
            } else if !(progress.curvature.is_finite() && progress.rr.is_finite()) {
                return Err(Error::OutOfRange { iteration });
            } else if !progress.is_running() {
                return Ok(iteration);
            }
            watch(iteration, progress.rr.sqrt());
        }
    }
}

/// The Euclidean norm, for numbers of any size.
fn norm(vector: &[f64]) -> f64 {
    let largest = (vector.iter()).fold(f64::MIN_POSITIVE, |largest, x| largest.max(x.abs()));
    largest
        * vector
            .iter()
            .map(|x| (x / largest).powi(2))
            .sum::<f64>()
            .sqrt()
}
