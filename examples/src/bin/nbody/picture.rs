//! Draws bodies as stars, seen along z.

use anyhow::Result;
use tiny_skia::Color;
use warpsmith_examples::picture;
use warpsmith_kernels::nbody::Body;

const SIDE: usize = 720;
/// The share of the bodies that the view must hold. The few that have escaped do not shrink the rest.
const IN_VIEW: f64 = 0.9;
/// How far a star's glow is drawn, in pixels.
const GLOW: isize = 24;
/// How soon red, green and blue saturate: faint light is blue, and bright light is white.
const TINT: [f32; 3] = [0.8, 1.0, 1.6];

/// A PNG of the bodies.
pub fn draw(bodies: &[Body]) -> Result<Vec<u8>> {
    let centre = [0, 1].map(|k| quantile(bodies.iter().map(|body| body.position[k]), 0.5));
    let offset = |body: &Body| [body.position[0] - centre[0], centre[1] - body.position[1]];
    let distances = bodies.iter().map(offset).map(|[x, y]| x.abs().max(y.abs()));
    let reach = (1.15 * quantile(distances, IN_VIEW)).max(f64::MIN_POSITIVE);
    // In a crowd each star is fainter, so that the centre keeps its detail.
    let brightness = (100.0 / (bodies.len() as f32).sqrt()).min(10.0);

    let mut light = vec![0.0f32; SIDE * SIDE];
    for body in bodies {
        let [x, y] = offset(body).map(|d| ((d / reach + 1.0) * 0.5 * SIDE as f64) as f32);
        let around = |middle: f32| {
            let middle = middle as isize;
            middle.saturating_sub(GLOW).max(0)..middle.saturating_add(GLOW).min(SIDE as isize)
        };
        for (row, column) in around(y).flat_map(|row| around(x).map(move |column| (row, column))) {
            let r2 = (column as f32 + 0.5 - x).powi(2) + (row as f32 + 0.5 - y).powi(2);
            let (point, halo) = ((-r2 / 1.2).exp(), 0.008 * (-r2 / 120.0).exp());
            light[row as usize * SIDE + column as usize] += brightness * (point + halo);
        }
    }
    let expose =
        |light: &f32| TINT.map(|tint| (255.0 * (1.0 - (-tint * (light + 0.02)).exp())) as u8);
    let frame = picture::paint([SIDE as u32; 2], |column, row| {
        let [red, green, blue] = expose(&light[row as usize * SIDE + column as usize]);
        Color::from_rgba8(red, green, blue, u8::MAX)
    })?;
    picture::png(&[frame])
}

fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<_> = values.collect();
    let index = (values.len() as f64 * share) as usize;
    *values.select_nth_unstable_by(index, f64::total_cmp).1
}
