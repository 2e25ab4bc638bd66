//! Colours, under a sun that casts shadows.

use anyhow::Result;
use tiny_skia::{Color, Pixmap};
use warpsmith_examples::picture;
use warpsmith_kernels::glam::{Vec2, Vec3, Vec3Swizzles};

use super::view::{Prop, Seen, View, looking_from};

/// The samples along each side of a pixel.
pub const SAMPLES: usize = 2;
const TO_SUN: Vec3 = Vec3::new(-0.25, -0.5, 1.0);
const SUNLIGHT: Vec3 = Vec3::new(0.68, 0.62, 0.52);
const SKYLIGHT: Vec3 = Vec3::new(0.34, 0.38, 0.46);
const GROUND: Vec3 = Vec3::new(0.80, 0.79, 0.76);
/// The tiles of the floor in a unit of the picture, which is half its width.
const TILES: f32 = 6.0;
/// How far the sun's view reaches, to hold all that the eye sees of the floor.
const SUN_REACH: f32 = 1.8;

/// One frame. `floor` is the height of the floor, if there is one.
pub fn frame(eye: View, props: &[Prop], floor: Option<f32>) -> Result<Pixmap> {
    let sun = View {
        axes: looking_from(TO_SUN),
        size: [eye.size[0]; 2],
        scale: eye.scale / SUN_REACH,
    };
    let (seen, lit) = (eye.trace(props), sun.trace(props));
    let (to_sun, away) = (-sun.axes.z_axis, eye.axes.z_axis);
    let halfway = (to_sun - away).normalize();
    let sample = |column: usize, row: usize| {
        let Seen { depth, prop } = seen[row * eye.size[0] + column];
        let origin = eye.point(column, row, 0.0);
        let floor_depth = floor.map_or(f32::INFINITY, |floor| (floor - origin.z) / away.z);
        let point = origin + away * depth.min(floor_depth);
        let (normal, colour) = match props.get(prop as usize) {
            Some(prop) if depth <= floor_depth => surface(prop, point),
            _ if floor.is_none() => return GROUND,
            _ => {
                let tile = (point.xy() * TILES + 1e3).as_ivec2().element_sum();
                (Vec3::Z, GROUND * if tile % 2 == 0 { 1.0 } else { 0.94 })
            }
        };
        // Lifted off the surface, a point does not shade itself.
        let sunny = sunshine(sun, &lit, point + normal * (2.0 / sun.scale));
        let sky = SKYLIGHT * (0.75 + 0.25 * normal.z + 0.15 * normal.x);
        let gleam = 0.25 * normal.dot(halfway).max(0.0).powi(32);
        colour * sky + (colour * normal.dot(to_sun).max(0.0) + gleam) * SUNLIGHT * sunny
    };
    picture::paint(
        eye.size.map(|samples| (samples / SAMPLES) as u32),
        |x, y| {
            let (column, row) = (x as usize * SAMPLES, y as usize * SAMPLES);
            let all =
                (0..SAMPLES * SAMPLES).map(|k| sample(column + k % SAMPLES, row + k / SAMPLES));
            let light = all.sum::<Vec3>() / (SAMPLES * SAMPLES) as f32;
            let [red, green, blue] = light.to_array().map(|light| (255.0 * light.sqrt()) as u8);
            Color::from_rgba8(red, green, blue, u8::MAX)
        },
    )
}

/// The normal and the colour. A sphere has a band, which shows it turn, and a box has dark edges.
fn surface(prop: &Prop, point: Vec3) -> (Vec3, Vec3) {
    let local = prop.axes.transpose() * (point - prop.centre);
    if prop.is_sphere {
        let is_band = local.x.abs() < 0.2 * prop.half.x;
        let colour = if is_band {
            prop.colour.lerp(Vec3::ONE, 0.7)
        } else {
            prop.colour
        };
        return ((point - prop.centre) / prop.half.x, colour);
    }
    let inset = prop.half - local.abs();
    let face = Vec3::AXES[inset.min_position()];
    let to_edge = inset.element_sum() - inset.min_element() - inset.max_element();
    let tone = if to_edge < (0.08 * prop.half.min_element()).min(0.004) {
        0.6
    } else {
        1.0
    };
    (prop.axes * face.copysign(local), prop.colour * tone)
}

/// The share of the sun that reaches a point, from the four samples around it.
fn sunshine(sun: View, lit: &[Seen], point: Vec3) -> f32 {
    let (at, side) = (sun.project(point), sun.size[0]);
    if !(at.xy().cmpge(Vec2::ZERO) & at.xy().cmplt(Vec2::splat(side as f32 - 1.0))).all() {
        return 1.0;
    }
    let (column, row) = (at.x as usize, at.y as usize);
    let (right, down) = (at.x - column as f32, at.y - row as f32);
    let sees = |i: usize| f32::from(lit[row * side + column + i].depth > at.z);
    let along = |i: usize| sees(i) + (sees(i + 1) - sees(i)) * right;
    along(0) + (along(side) - along(0)) * down
}
