//! Draws the vorticity in a plane of one z.

use anyhow::Result;
use tiny_skia::{Color, Pixmap};
use warpsmith_examples::lbm::Moments;
use warpsmith_examples::picture;

use crate::scene::Scene;

/// The most pixels along x and y.
const CANVAS: [f64; 2] = [960.0, 480.0];
/// The vorticity that gets three quarters of the strongest colour, in units of the flow's speed over its length.
const STRONG: f64 = 2.0;
/// The share of the box that is left out, where the outlet forces the flow straight.
const OUTLET: f64 = 0.05;
const WALL: [f32; 3] = [0.16, 0.17, 0.2];

/// The most bytes that a picture of so many frames takes.
pub fn bytes(frames: usize) -> usize {
    picture::bytes(CANVAS.map(|pixels| pixels as usize), frames)
}

/// Red turns anticlockwise, and blue clockwise.
pub fn draw(scene: &Scene, z: usize, section: &[Moments]) -> Result<Pixmap> {
    let [width, height, _] = scene.size;
    let velocity = |x: usize, y: usize| section[y % height * width + x % width].velocity;
    // The vorticity at the corner that cell `i` shares with the three cells above and to the right of it.
    let curl = |i: usize| {
        let corners = [(0, 0), (1, 0), (0, 1), (1, 1)];
        let [a, b, c, d] = corners.map(|(x, y)| velocity(i % width + x, i / width + y));
        0.5 * f64::from((b[1] + d[1] - a[1] - c[1]) - (c[0] + d[0] - a[0] - b[0]))
    };
    let curls: Vec<_> = (0..section.len()).map(curl).collect();

    let shown = width - (width as f64 * OUTLET) as usize;
    let zoom = (CANVAS[0] / shown as f64).min(CANVAS[1] / height as f64);
    let pixels = [shown, height].map(|cells| (cells as f64 * zoom).round().max(1.0) as u32);
    picture::paint(pixels, |column, row| {
        let [x, y] = [column, pixels[1] - 1 - row].map(|n| (f64::from(n) + 0.5) / zoom - 0.5);
        let curl = interpolate(&curls, [width, height], [x - 0.5, y - 0.5]);
        let strength = (curl * scene.length / scene.speed / STRONG).tanh();
        let fluid = picture::shade(colorous::RED_BLUE, 0.5 - 0.48 * strength);
        let cover = (0.5 + zoom * scene.depth_in_wall([x, y, z as f64])).clamp(0.0, 1.0) as f32;
        let mix = |fluid: f32, k: usize| (255.0 * (fluid + cover * (WALL[k] - fluid))) as u8;
        let (red, green) = (mix(fluid.red(), 0), mix(fluid.green(), 1));
        Color::from_rgba8(red, green, mix(fluid.blue(), 2), u8::MAX)
    })
}

fn interpolate(values: &[f64], [width, height]: [usize; 2], point: [f64; 2]) -> f64 {
    let [x, y] = point.map(|place| place.max(0.0));
    let row = |y: usize| {
        let at = |x: usize| values[y.min(height - 1) * width + x.min(width - 1)];
        at(x as usize) * (1.0 - x.fract()) + at(x as usize + 1) * x.fract()
    };
    row(y as usize) * (1.0 - y.fract()) + row(y as usize + 1) * y.fract()
}
