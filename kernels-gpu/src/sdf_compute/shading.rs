//! Shades a ray, with a sun that casts soft shadows, a sky with ambient occlusion, and haze.

use warpsmith::prelude::*;

use super::vector::{Vec3, dot, saturate, unit};
use super::{Field, Limits, Outcome};

/// The direction to the sun.
const SUN: Vec3 = Vector([-0.48, 0.8, 0.36]);
const SUNLIGHT: Vec3 = Vector([1.05, 0.95, 0.8]);
const SKYLIGHT: Vec3 = Vector([0.3, 0.37, 0.5]);
const HAZE: Vec3 = Vector([0.72, 0.8, 0.9]);
/// Half the angle that the sun fills, which sets how soft shadows are.
const SUN_RADIUS: f32 = 0.09;
/// The distance at which haze hides everything, in units of the view's `depth`.
const HORIZON: f32 = 4.0;
const VIEW_STEPS: u32 = 200;
const SHADOW_STEPS: u32 = 48;
const SKY_STEPS: u32 = 4;

/// A camera as the kernel sees it.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct View {
    pub eye: Vec3,
    /// The direction through the top left corner of the picture, and its change from one pixel to the next.
    pub corner: Vec3,
    pub right: Vec3,
    pub down: Vec3,
    /// How far away the subject is. The lengths of the lighting scale with it.
    pub depth: f32,
    /// The angle between neighbouring rays.
    pub spread: f32,
    /// The rays along each side of a pixel.
    pub samples: u32,
}

/// The colour of a pixel, with a gamma of 2.2.
#[inline(always)]
pub fn pixel(field: Field, view: &View, [column, row]: [usize; 2]) -> [u8; 3] {
    let (mut sum, step) = (Vec3::default(), (view.samples as f32).recip());
    for i in 0..view.samples * view.samples {
        let x = column as f32 + ((i % view.samples) as f32 + 0.5) * step;
        let y = row as f32 + ((i / view.samples) as f32 + 0.5) * step;
        let direction = unit(view.corner + view.right * x + view.down * y);
        sum += light(field, view, direction).map(saturate);
    }
    let encode = |light: f32| (255.0 * fast::powf(light.max(1e-9), 1.0 / 2.2) + 0.5) as u8;
    (sum * (step * step)).map(encode).0
}

#[inline(always)]
fn light(field: Field, view: &View, direction: Vec3) -> Vec3 {
    let limits = Limits {
        reach: HORIZON * view.depth,
        tolerance: 1e-5 * view.depth,
        spread: 0.25 * view.spread,
        steps: VIEW_STEPS,
    };
    // A ray that ran out of steps was grazing a surface, so it is drawn as a hit.
    let (length, outcome) = field.march(view.eye, direction, limits);
    if outcome == Outcome::Miss {
        return HAZE;
    }
    let point = view.eye + direction * length;
    let (sample, colour) = field.at(point);
    let normal = unit(Vector(sample.gradient));

    let mut sun = dot(normal, SUN).max(0.0);
    if sun > 0.0 {
        sun *= sun_in_sight(field, point, normal, view.depth);
    }
    let sky = (0.7 + 0.3 * normal[1]) * sky_in_sight(field, point, normal, view.depth);
    let glint = 0.35 * sun * dot(normal, unit(SUN - direction)).max(0.0).powi(64);
    let lit = colour * (SUNLIGHT * sun + SKYLIGHT * sky) + SUNLIGHT * glint;
    let haze = smooth_step((length / view.depth - 1.0) / (HORIZON - 1.0));
    lit * (1.0 - haze) + HAZE * haze
}

/// Soft shadow: the visible fraction of the sun, from the smallest angle by which a ray to it clears a
/// surface.
#[inline(always)]
fn sun_in_sight(field: Field, point: Vec3, normal: Vec3, depth: f32) -> f32 {
    let (start, least_step) = (point + normal * (0.002 * depth), 0.002 * depth);
    let (mut length, mut clearance) = (least_step, 1.0f32);
    for _ in 0..SHADOW_STEPS {
        let distance = field.distance(start + SUN * length);
        clearance = clearance.min(distance / (SUN_RADIUS * length));
        // Half steps, because whole ones pass over the place where the ray comes nearest.
        length += (0.5 * distance).max(least_step).max(0.04 * length);
        if clearance <= 0.0 || length > 0.7 * depth {
            break;
        }
    }
    smooth_step(clearance)
}

/// Ambient occlusion: the visible fraction of the sky. In the open, the distance equals the height above the
/// surface, so a smaller distance means that something is nearby.
#[inline(always)]
fn sky_in_sight(field: Field, point: Vec3, normal: Vec3, depth: f32) -> f32 {
    let mut open = 0.0;
    unroll!(
        1,
        for step in 0..SKY_STEPS {
            let height = 0.008 * depth * (1u32 << step) as f32;
            open += saturate(field.distance(point + normal * height) / height);
        }
    );
    // Some light bounces into any corner.
    0.2 + 0.8 * open / SKY_STEPS as f32
}

#[inline(always)]
fn smooth_step(x: f32) -> f32 {
    let x = saturate(x);
    x * x * (3.0 - 2.0 * x)
}
