//! Closures run on the GPU too.
//!
//! Element-wise work needs no kernel of your own: `tabulate`, `map`, `zip_map` and `map_in_place` each launch one for
//! your closure. A kernel that you write can also take a closure as a parameter. Either way the closure is inlined, so
//! it costs no more than the same code written out.
//!
//! With `move`, a closure can capture numbers and other `Copy` values. It cannot capture a reference, because that
//! would point into the host's memory.

use warpsmith::prelude::*;
use warpsmith::{Device, Grid};

/// Estimates the slope of `curve` at each of the `points`, by a central difference.
#[kernel]
fn differentiate(curve: impl Fn(f64) -> f64, points: &[f64], slopes: Out<f64>) {
    const STEP: f64 = 1e-4;
    for (i, slope) in slopes.owned() {
        let x = points[i];
        *slope = (curve(x + STEP) - curve(x - STEP)) / (2.0 * STEP);
    }
}

/// Differentiates a parabola, and compares the slopes with the exact ones.
pub fn main() -> warpsmith::Result<()> {
    let device = Device::best()?;
    let (count, a) = (1000, 3.0);

    let points = device.tabulate(count, |i| i as f64 / 100.0)?;
    let mut slopes = device.empty(count)?;
    let parabola = move |x: f64| a * x * x;
    differentiate::launch(&device, Grid::linear(count), parabola, &points, &mut slopes)?;

    let exact = points.map(move |x| 2.0 * a * x)?;
    let errors = slopes.zip_map(&exact, |found, exact| (found - exact).abs())?;

    assert!(errors.download()?.iter().all(|&error| error < 1e-6));
    println!("all {count} slopes are within 1e-6 of the exact ones");
    Ok(())
}
