//! Draws the run, seen from above one corner. `view` finds what is where, and `light` colours it.

mod light;
mod view;

use anyhow::Result;
use warpsmith_examples::picture;
use warpsmith_kernels::glam::{DVec3, Mat3, Vec3};
use warpsmith_kernels::rigid::{Body, Shape};

use crate::room::Room;
use light::SAMPLES;
use view::{Prop, View, looking_from};

const TO_EYE: Vec3 = Vec3::new(0.55, -1.0, 0.7);
const ASPECT: f64 = 0.75;
/// The share of the bodies that may be out of view on each side, so that a few that escape do not shrink the rest.
const STRAYS: f64 = 0.02;
/// How much wider the view may become for the sake of fixed bodies.
const SCENERY: f64 = 4.0;
const STONE: Vec3 = Vec3::new(0.55, 0.56, 0.58);
/// The colours of the bodies: warm ones for spheres, and cool ones for boxes.
const COLOURS: [[[f32; 3]; 3]; 2] = [
    [[0.03, 0.22, 0.55], [0.05, 0.45, 0.55], [0.30, 0.55, 0.80]],
    [[0.85, 0.12, 0.06], [0.95, 0.35, 0.04], [0.95, 0.65, 0.08]],
];

/// A PNG of the frames, from a place that shows `subjects`.
pub fn draw(frames: &[Vec<Body>], subjects: &[Body], room: Room, width: u32) -> Result<Vec<u8>> {
    let (axes, walls) = (looking_from(TO_EYE), room.bin.map_or(Vec::new(), walls));
    let (centre, reach) = framing(axes, subjects, &walls);
    let size =
        [width as usize, (f64::from(width) * ASPECT) as usize].map(|pixels| pixels * SAMPLES);
    let eye = View {
        axes,
        size,
        scale: 0.5 * size[0] as f32,
    };
    let prop = |(index, body): (usize, &Body)| {
        let is_sphere = matches!(body.shape, Shape::Sphere { .. });
        let colour = COLOURS[usize::from(is_sphere)][index % 3];
        Prop {
            centre: ((body.position - centre) / reach).as_vec3(),
            axes: Mat3::from_quat(body.orientation),
            half: body.shape.half() / reach as f32,
            is_sphere,
            colour: if body.is_fixed() {
                STONE
            } else {
                colour.into()
            },
        }
    };
    let frame = |bodies: &Vec<Body>| {
        let props: Vec<_> = bodies.iter().chain(&walls).enumerate().map(prop).collect();
        light::frame(
            eye,
            &props,
            room.has_floor.then_some((-centre.z / reach) as f32),
        )
    };
    picture::png(&frames.iter().map(frame).collect::<Result<Vec<_>>>()?)
}

/// The boxes that are drawn for a bin. The two walls in front are cut down, to show what is behind them.
fn walls(width: f64) -> Vec<Body> {
    let wall = |outward: DVec3| {
        let height = if outward.dot(TO_EYE.as_dvec3()) > 0.0 {
            0.03
        } else {
            0.3
        };
        let along = outward.cross(DVec3::Z);
        let half = outward.abs() * 0.01 + along.abs() * 0.51 + DVec3::Z * 0.5 * height;
        let centre = outward * 0.51 + along * 0.01 + DVec3::Z * half.z;
        let half = (half * width).as_vec3();
        Body::solid(Shape::Cuboid { half }, f32::INFINITY, centre * width)
    };
    [DVec3::X, DVec3::Y, DVec3::NEG_X, DVec3::NEG_Y]
        .map(wall)
        .into()
}

/// The point in the middle of the picture, and half the width of what it shows.
fn framing(axes: Mat3, subjects: &[Body], walls: &[Body]) -> (DVec3, f64) {
    let (mut scenery, moving): (Vec<_>, Vec<_>) = subjects.iter().partition(|body| body.is_fixed());
    if moving.is_empty() {
        return fit(axes, &scenery, walls);
    }
    // A fixed body may be a ground that is far larger than what happens on it.
    let (centre, reach) = fit(axes, &moving, walls);
    scenery.retain(|body| {
        body.position.distance(centre) + f64::from(body.shape.radius()) < SCENERY * reach
    });
    fit(axes, &moving, &[&scenery, walls].concat())
}

/// The centre and half the width of a view that holds most of `crowd` and all of `scenery`.
fn fit(axes: Mat3, crowd: &[Body], scenery: &[Body]) -> (DVec3, f64) {
    let farthest = |direction: Vec3| {
        let end = |body: &Body| {
            let reach = match body.shape {
                Shape::Sphere { radius } => radius,
                Shape::Cuboid { half } => (body.orientation.inverse() * direction).abs().dot(half),
            };
            body.position.dot(direction.as_dvec3()) + f64::from(reach)
        };
        let mut ends: Vec<_> = crowd.iter().map(end).collect();
        let strays = (ends.len() as f64 * STRAYS) as usize;
        let most = *ends.select_nth_unstable_by(strays, |a, b| b.total_cmp(a)).1;
        scenery.iter().map(end).fold(most, f64::max)
    };
    let columns = [axes.x_axis, axes.y_axis, axes.z_axis];
    let high = DVec3::from(columns.map(farthest));
    let low = -DVec3::from(columns.map(|axis| farthest(-axis)));
    let half = 0.5 * (high - low);
    (
        axes.as_dmat3() * (low + half),
        1.1 * half.x.max(half.y / ASPECT),
    )
}
