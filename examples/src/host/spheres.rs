//! Draws particles as shaded spheres in a box, with z up.

use anyhow::Result;
use tiny_skia::{Color, Pixmap};

use crate::picture;

/// The most pixels that the box takes, across and down, and those left around it.
const LARGEST: [f64; 2] = [720.0, 520.0];
const MARGIN: f64 = 12.0;
const BACKGROUND: [f32; 3] = [0.055, 0.065, 0.09];
const EDGE: [f32; 3] = [0.42, 0.46, 0.53];
/// No sphere has a smaller radius in pixels, so that none vanishes. The box's edges are rows of such spheres.
const FINEST: f32 = 0.8;
/// How far a sphere's shadow falls on those behind it, in radii, and how much light it takes at most.
const SHADOW: [f32; 2] = [1.9, 0.22];
/// Where the light is: to the right, down, and towards the viewer.
const LIGHT: [f32; 3] = [-0.36, -0.48, 0.8];

/// The most bytes that an animation of `spheres` takes.
pub fn bytes(spheres: usize, frames: usize) -> usize {
    let size = LARGEST.map(|pixels| (pixels + 2.0 * MARGIN) as usize);
    // The list of discs grows by doubling, and its sort makes a copy.
    picture::bytes(size, frames) + spheres * 3 * size_of::<Disc>()
}

/// A particle to draw.
pub struct Sphere {
    /// Where it is.
    pub centre: [f64; 3],
    /// Its size.
    pub radius: f64,
    /// Its colour in full light.
    pub colour: Color,
}

/// A view of a box from far away.
pub struct View {
    corners: [[f64; 3]; 2],
    /// The axes of the picture: to the right, down, and towards the viewer. They are scaled to pixels per unit of
    /// length.
    axes: [[f64; 3]; 3],
    scale: f64,
    size: [u32; 2],
}

/// A sphere in pixels.
struct Disc {
    centre: [f32; 3],
    radius: f32,
    colour: [f32; 3],
}

impl View {
    /// A view of the box between two corners: from the front if it has no depth in y, and otherwise from above and
    /// aside. Whatever sticks out of the box by up to `overhang` is in view too.
    pub fn new(corners: [[f64; 3]; 2], overhang: f64) -> Self {
        let sides = [0, 1, 2].map(|k| corners[1][k] - corners[0][k]);
        let angles: [f64; 2] = if sides[1] == 0.0 {
            [0.0; 2]
        } else {
            [0.5, 0.48]
        };
        let [(aside, ahead), (above, level)] = angles.map(f64::sin_cos);
        let axes = [
            [ahead, aside, 0.0],
            [above * aside, -above * ahead, -level],
            [level * aside, -level * ahead, above],
        ];
        let spans = [0, 1]
            .map(|i| 2.0 * overhang + (0..3).map(|k| sides[k] * axes[i][k].abs()).sum::<f64>());
        let scale = (LARGEST[0] / spans[0]).min(LARGEST[1] / spans[1]);
        Self {
            corners,
            axes: axes.map(|axis| axis.map(|x| x * scale)),
            scale,
            size: spans.map(|span| (span * scale + 2.0 * MARGIN) as u32),
        }
    }

    /// One frame.
    pub fn draw(&self, spheres: impl Iterator<Item = Sphere>) -> Result<Pixmap> {
        let disc = |Sphere {
                        centre,
                        radius,
                        colour,
                    }| Disc {
            centre: self.project(centre),
            radius: FINEST.max((radius * self.scale) as f32),
            colour: [colour.red(), colour.green(), colour.blue()],
        };
        let mut discs: Vec<_> = self.edges().chain(spheres.map(disc)).collect();
        discs.sort_by(|a, b| a.centre[2].total_cmp(&b.centre[2]));

        let [width, height] = self.size;
        let is_flat = self.corners[0][1] == self.corners[1][1];
        let mut pixels = vec![BACKGROUND; (width * height) as usize];
        for disc in discs {
            let [x, y, _] = disc.centre;
            let is_plain = is_flat || disc.radius == FINEST;
            let reach = disc.radius * if is_plain { 1.0 } else { SHADOW[0] } + 0.5;
            let around = |middle: f32, end: u32| {
                (middle - reach) as u32..end.min((middle + reach + 1.0) as u32)
            };
            for row in around(y, height) {
                for column in around(x, width) {
                    let offset = [column as f32 + 0.5 - x, row as f32 + 0.5 - y];
                    disc.cover(
                        &mut pixels[(row * width + column) as usize],
                        offset,
                        is_plain,
                    );
                }
            }
        }
        picture::paint(self.size, |column, row| {
            let [red, green, blue] = pixels[(row * width + column) as usize];
            let byte = |light: f32| (255.0 * light) as u8;
            Color::from_rgba8(byte(red), byte(green), byte(blue), u8::MAX)
        })
    }

    fn project(&self, point: [f64; 3]) -> [f32; 3] {
        let [low, high] = self.corners;
        let offset = [0, 1, 2].map(|k| point[k] - low[k].midpoint(high[k]));
        let middle = [self.size[0], self.size[1], 0].map(|pixels| f64::from(pixels) / 2.0);
        [0, 1, 2]
            .map(|i| (middle[i] + (0..3).map(|k| offset[k] * self.axes[i][k]).sum::<f64>()) as f32)
    }

    fn edges(&self) -> impl Iterator<Item = Disc> {
        let [low, high] = self.corners;
        let from_low_end = |&(corner, axis): &(usize, usize)| corner >> axis & 1 == 0;
        let edges = (0..8).flat_map(|corner| (0..3).map(move |axis| (corner, axis)));
        edges.filter(from_low_end).flat_map(move |(corner, axis)| {
            (0..((high[axis] - low[axis]) * self.scale) as u32).map(move |pixel| {
                let mut point = [0, 1, 2].map(|k| self.corners[corner >> k & 1][k]);
                point[axis] += f64::from(pixel) / self.scale;
                Disc {
                    centre: self.project(point),
                    radius: FINEST,
                    colour: EDGE,
                }
            })
        })
    }
}

impl Disc {
    /// Paints over the pixel that is at `[x, y]` from the centre. A plain disc has no shading and no shadow.
    fn cover(&self, pixel: &mut [f32; 3], [x, y]: [f32; 2], is_plain: bool) {
        let distance = (x * x + y * y).sqrt();
        let (radii, covered) = (
            distance / self.radius,
            (self.radius + 0.5 - distance).clamp(0.0, 1.0),
        );
        let (mut lit, mut gloss, mut behind) = (1.0, 0.0, 1.0);
        if !is_plain {
            let bulge = (1.0 - radii * radii).max(0.0).sqrt();
            let facing =
                ((x * LIGHT[0] + y * LIGHT[1]) / self.radius + bulge * LIGHT[2]).clamp(0.0, 1.0);
            (lit, gloss) = (0.4 + 0.6 * facing, 0.25 * facing.powi(24));
            behind -= SHADOW[1] * ((SHADOW[0] - radii) / (SHADOW[0] - 1.0)).max(0.0).powi(2);
        }
        for (light, own) in pixel.iter_mut().zip(self.colour) {
            *light = covered * (own * lit + gloss) + (1.0 - covered) * behind * *light;
        }
    }
}
