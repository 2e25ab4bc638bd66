//! Pipelines and warp-group products against host loops. The numbers are small integers, so every result is exact.

mod copies;
mod faults;
mod layouts;
mod products;

use warpsmith::{Buffer, Device, Grid, Plain, Result, Simulator};

/// The GPU if it is a Hopper, and otherwise the simulator with the checker on.
fn device() -> Device {
    let best = Device::best().unwrap();
    match best.properties() {
        gpu if !gpu.is_simulator && gpu.compute_capability == (9, 0) => best,
        _ => Simulator::new().check(true).open().unwrap(),
    }
}

fn grid(blocks: usize, threads: usize, shared_bytes: usize) -> Grid {
    Grid::linear(blocks * threads).shared_bytes(shared_bytes)
}

/// A matrix that is stored by rows.
#[derive(Clone, Debug, PartialEq)]
struct Matrix {
    /// The columns, and then the rows.
    shape: [usize; 2],
    values: Vec<f32>,
}

impl Matrix {
    fn from_fn(rows: usize, columns: usize, mut value: impl FnMut(usize, usize) -> f32) -> Self {
        let values = (0..rows * columns).map(|i| value(i / columns, i % columns));
        Self {
            shape: [columns, rows],
            values: values.collect(),
        }
    }

    /// Integers from -2 to 2.
    fn random(seed: u64, rows: usize, columns: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        Self::from_fn(rows, columns, |_, _| random.i8(-2..=2).into())
    }

    fn at(&self, row: usize, column: usize) -> f32 {
        self.values[row * self.shape[0] + column]
    }

    fn transposed(&self) -> Self {
        Self::from_fn(self.shape[0], self.shape[1], |y, x| self.at(x, y))
    }

    fn part(&self, [top, left]: [usize; 2], [rows, columns]: [usize; 2]) -> Self {
        Self::from_fn(rows, columns, |y, x| self.at(top + y, left + x))
    }

    fn times(&self, other: &Self) -> Self {
        let sum = |y, x| {
            (0..self.shape[0])
                .map(|k| self.at(y, k) * other.at(k, x))
                .sum()
        };
        Self::from_fn(self.shape[1], other.shape[0], sum)
    }

    fn upload<T: Plain>(&self, device: &Device, convert: fn(f32) -> T) -> Result<Buffer<T>> {
        device.upload(&Vec::from_iter(self.values.iter().copied().map(convert)))
    }
}
