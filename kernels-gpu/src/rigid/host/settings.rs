//! Chooses a time step and substeps for a scene.

use glam::Vec3;

use super::{Body, Error, Shape};
use crate::rigid::Settings;

/// The time step as a fraction of √(thickness / gravity). With four substeps, a body then sinks about 10⁻⁴ of
/// its thickness under its own weight.
const SHARE_OF_FALL: f32 = 0.04;
/// The most that a body may move in a step, as a fraction of the thinnest body's thickness. It is also the
/// most that a box may turn, in radians.
const STRIDE: f32 = 0.25;
/// The time step for a scene in which nothing falls or moves.
const IDLE_STEP: f32 = 0.01;
/// The substeps per unit of √(heaviest / lightest). With this many, the heaviest body sinks 1% into the
/// lightest.
const SUBSTEPS_FOR_WEIGHT: f32 = 0.6;
const FEWEST_SUBSTEPS: u32 = 4;

impl Settings {
    /// Chooses a time step and substeps for the moving bodies among `bodies`.
    ///
    /// The time step is 0.04 √(thickness / gravity), for the thinnest body. It is shorter if a body's initial
    /// speed would carry it more than a quarter of that thickness, or turn a box by more than a quarter of a
    /// radian.
    ///
    /// There are 4 substeps, or 0.6 √(heaviest / lightest) if that is more, which lets the lightest body
    /// carry the heaviest.
    pub fn suited_to(bodies: &[Body], gravity: Vec3) -> Self {
        let moving = || bodies.iter().filter(|body| !body.is_fixed());
        let least = |of: &dyn Fn(&Body) -> f32| moving().map(of).fold(f32::INFINITY, f32::min);
        let thickness = least(&|body| 2.0 * body.shape.half().min_element());
        let dt = (SHARE_OF_FALL * (thickness / gravity.length()).sqrt())
            .min(least(&|body| STRIDE * thickness / body.velocity.length()))
            .min(least(&|body| match body.shape {
                Shape::Sphere { .. } => f32::INFINITY,
                Shape::Cuboid { .. } => STRIDE / body.angular_velocity.length(),
            }));
        let ratio = -least(&|body| -body.mass) / least(&|body| body.mass);
        let substeps = (SUBSTEPS_FOR_WEIGHT * ratio.sqrt()).ceil() as u32;
        Self {
            gravity,
            dt: if dt.is_normal() { dt } else { IDLE_STEP },
            substeps: substeps.max(FEWEST_SUBSTEPS),
        }
    }

    pub(super) fn check(self) -> Result<(), Error> {
        match self.dt > 0.0 && self.substep().is_normal() && self.gravity.is_finite() {
            true => Ok(()),
            false => Err(Error::Settings(self)),
        }
    }
}
