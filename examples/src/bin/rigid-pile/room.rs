//! The floor and the walls.

use warpsmith_kernels::glam::DVec3;
use warpsmith_kernels::rigid::{Body, Plane};

#[derive(Clone, Copy)]
pub struct Room {
    pub has_floor: bool,
    /// The distance between opposite walls.
    pub bin: Option<f64>,
}

impl Room {
    pub fn planes(self) -> Vec<Plane> {
        let walls = |width: f64| {
            [DVec3::X, DVec3::NEG_X, DVec3::Y, DVec3::NEG_Y].map(|normal| Plane {
                normal,
                offset: -0.5 * width,
            })
        };
        let floor = self.has_floor.then_some(Plane::FLOOR);
        floor
            .into_iter()
            .chain(self.bin.into_iter().flat_map(walls))
            .collect()
    }

    /// If the centre of a moving body is outside the room, says where it is and which flag would allow that.
    pub fn outside(self, body: &Body) -> Option<(&'static str, &'static str)> {
        let DVec3 { x, y, z } = body.position;
        if body.is_fixed() {
            None
        } else if self.has_floor && z < 0.0 {
            Some(("below the floor z = 0", "--no-floor"))
        } else {
            let bin = self.bin.filter(|width| x.abs().max(y.abs()) > 0.5 * width);
            bin.map(|_| ("outside the bin", "a wider --bin"))
        }
    }
}
