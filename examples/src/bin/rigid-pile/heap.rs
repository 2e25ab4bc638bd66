//! The default scene: a loose column of boxes and spheres, above a bin.

use std::fmt::Write;

use fastrand::Rng;
use warpsmith_kernels::glam::Vec4;

/// The distance between bodies. It exceeds the diagonal of the largest box, so that nothing overlaps at first.
const SPACING: f64 = 1.7;
/// The share of the bodies that are round.
pub const SPHERES: f64 = 0.4;

/// The bodies along each side of a layer. The column is then about three times as high as it is wide.
fn side(count: u32) -> u32 {
    (0.68 * f64::from(count).cbrt()).round() as u32
}

/// The width of a bin that the heap covers the floor of.
pub fn bin(count: u32) -> f64 {
    1.25 * SPACING * f64::from(side(count))
}

/// The scene as a user would write it.
pub fn csv(count: u32) -> String {
    let (mut rng, side) = (Rng::with_seed(1), side(count));
    let mut text = String::from("shape,x,y,z,radius,sx,sy,sz,qw,qx,qy,qz\n");
    for i in 0..count {
        let mut between = |low: f64, high: f64| low + (high - low) * rng.f64();
        let [x, y] = [i % side, i / side % side]
            .map(|k| SPACING * (f64::from(k) - 0.5 * f64::from(side - 1)) + between(-0.05, 0.05));
        let z = SPACING * f64::from(1 + i / side / side);
        let (shape, size) = match between(0.0, 1.0) < SPHERES {
            true => ("sphere", format!("{:.2},,,", between(0.35, 0.55))),
            false => {
                let [a, b, c] =
                    [(0.8, 1.1), (0.6, 0.9), (0.5, 0.7)].map(|(low, high)| between(low, high));
                ("box", format!(",{a:.2},{b:.2},{c:.2}"))
            }
        };
        let turn = Vec4::from([(); 4].map(|()| between(-1.0, 1.0) as f32)).normalize();
        let [qw, qx, qy, qz] = turn.to_array();
        writeln!(
            text,
            "{shape},{x:.3},{y:.3},{z:.3},{size},{qw},{qx},{qy},{qz}"
        )
        .expect("a string has room");
    }
    text
}
