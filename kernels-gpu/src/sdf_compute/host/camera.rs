//! Where a picture is taken from.

use warpsmith::Vector;

use super::error::Range::{Finite, Positive};
use super::{Error, Result};
use crate::sdf_compute::shading::View;
use crate::sdf_compute::vector::{cross, length, square, unit};

const MOST_SAMPLES: u32 = 16;

/// A pinhole camera, for which y is up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// The position of the camera.
    pub eye: [f32; 3],
    /// The point that the camera looks at. Haze begins at that distance, and hides everything beyond four
    /// times that distance.
    pub target: [f32; 3],
    /// The vertical field of view, in radians.
    pub field_of_view: f32,
    /// The picture's width and height, in pixels.
    pub size: [usize; 2],
    /// The number of rays along each side of a pixel, from 1 to 16, for antialiasing.
    pub samples: u32,
}

impl Camera {
    pub(super) fn view(&self) -> Result<View> {
        let way = Vector(self.target) - Vector(self.eye);
        Finite.check("a coordinate of the camera", &self.eye)?;
        Positive.check("the distance to the camera's target", &[length(way)])?;
        let refuse = |what, value, range| Err(Error::Range { what, value, range });
        if !(f32::MIN_POSITIVE..core::f32::consts::PI).contains(&self.field_of_view) {
            return refuse("the field of view", self.field_of_view, "between 0 and π");
        } else if !(1..=MOST_SAMPLES).contains(&self.samples) {
            return refuse("the count of samples", self.samples as f32, "1 to 16");
        }

        let forward = unit(way);
        let level = cross(forward, Vector([0.0, 1.0, 0.0]));
        let right = match square(level) > 0.0 {
            true => unit(level),
            false => Vector([1.0, 0.0, 0.0]),
        };
        let [width, height] = self.size.map(|pixels| pixels as f32);
        let pitch = 2.0 * (0.5 * self.field_of_view).tan() / height;
        let (right, down) = (right * pitch, cross(forward, right) * pitch);
        Ok(View {
            eye: Vector(self.eye),
            corner: forward - (right * width + down * height) * 0.5,
            right,
            down,
            depth: length(way),
            spread: pitch / self.samples as f32,
            samples: self.samples,
        })
    }
}
