//! A mean, and its statistical error.

use warpsmith::prelude::*;

/// The share of the beam that has some fate, from independent batches of particles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
#[repr(C)]
pub struct Estimate {
    batches: f64,
    particles: f64,
    mean: f64,
    /// The sum of the squares of the batches' distances from the mean, each weighted by its number of particles.
    squares: f64,
}

impl Estimate {
    /// The share.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// Its standard error, from the spread of the batches. It is NaN for fewer than two.
    pub fn error(&self) -> f64 {
        match self.batches < 2.0 {
            true => f64::NAN,
            false => (self.squares / (self.batches - 1.0) / self.particles).sqrt(),
        }
    }

    /// Welford's update, which subtracts no large sums.
    #[inline(always)]
    pub(super) fn add_batch(&mut self, particles: f64, total: f64) {
        let (step, earlier) = (total / particles - self.mean, self.particles);
        self.batches += 1.0;
        self.particles += particles;
        self.mean += step * (particles / self.particles);
        self.squares += step * step * earlier * (particles / self.particles);
    }
}
