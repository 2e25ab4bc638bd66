//! What is seen along parallel rays, by the eye or by the sun.

use warpsmith_kernels::broadphase::{Aabb, Ray};
use warpsmith_kernels::glam::{Mat3, Vec2, Vec3, Vec3Swizzles};

/// A sphere or a box, in the units of the picture.
pub struct Prop {
    pub centre: Vec3,
    pub axes: Mat3,
    pub half: Vec3,
    pub is_sphere: bool,
    pub colour: Vec3,
}

/// An orthographic view that is centred on the origin.
#[derive(Clone, Copy)]
pub struct View {
    /// Its columns point right, down, and away from the viewer.
    pub axes: Mat3,
    pub size: [usize; 2],
    /// The samples in a unit of length.
    pub scale: f32,
}

/// The nearest prop at a sample.
#[derive(Clone, Copy)]
pub struct Seen {
    pub depth: f32,
    /// The prop's index. It is out of range where the ray meets nothing.
    pub prop: u32,
}

/// The axes of a view from `direction`, with z up.
pub fn looking_from(direction: Vec3) -> Mat3 {
    let away = -direction.normalize();
    let right = away.cross(Vec3::Z).normalize();
    Mat3::from_cols(right, away.cross(right), away)
}

impl View {
    fn middle(self) -> Vec2 {
        0.5 * Vec2::new(self.size[0] as f32 - 1.0, self.size[1] as f32 - 1.0)
    }

    /// The column, the row and the depth of a point.
    pub fn project(self, point: Vec3) -> Vec3 {
        let seen = self.axes.transpose() * point;
        (seen.xy() * self.scale + self.middle()).extend(seen.z)
    }

    /// The point at a sample and a depth.
    pub fn point(self, column: usize, row: usize, depth: f32) -> Vec3 {
        let across = (Vec2::new(column as f32, row as f32) - self.middle()) / self.scale;
        self.axes * across.extend(depth)
    }

    /// The samples, row by row.
    pub fn trace(self, props: &[Prop]) -> Vec<Seen> {
        let nothing = Seen {
            depth: f32::INFINITY,
            prop: u32::MAX,
        };
        let mut samples = vec![nothing; self.size[0] * self.size[1]];
        for (index, prop) in (0..).zip(props) {
            let (centre, radius) = (self.project(prop.centre), prop.half.length());
            let to_local = prop.axes.transpose() * self.axes;
            let reach = match prop.is_sphere {
                true => prop.half,
                false => to_local.transpose().abs() * prop.half,
            } * self.scale;
            let span = |k: usize| {
                (centre[k] - reach[k]).ceil() as usize
                    ..((centre[k] + reach[k] + 1.0) as usize).min(self.size[k])
            };
            let bounds = Aabb::around(Vec3::ZERO, prop.half);
            for row in span(1) {
                for column in span(0) {
                    let seen = &mut samples[row * self.size[0] + column];
                    if seen.depth < centre.z - radius {
                        continue;
                    }
                    let offset = (Vec2::new(column as f32, row as f32) - centre.xy()) / self.scale;
                    let height = if prop.is_sphere {
                        let square = prop.half.x * prop.half.x - offset.length_squared();
                        (square >= 0.0).then(|| square.sqrt())
                    } else {
                        let ray = Ray::new(to_local * offset.extend(-radius), to_local.z_axis);
                        ray.entry(bounds).map(|distance| radius - distance)
                    };
                    if let Some(height) = height
                        && centre.z - height < seen.depth
                    {
                        (seen.depth, seen.prop) = (centre.z - height, index);
                    }
                }
            }
        }
        samples
    }
}
