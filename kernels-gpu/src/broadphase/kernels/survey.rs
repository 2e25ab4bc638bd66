//! A reduction over all the boxes that precedes any search: it validates them and bounds their centres.

use glam::Vec3;
use warpsmith::Plain;

use crate::broadphase::Aabb;
use crate::primitives::Fold;

/// The fold that gives [`Findings`].
#[derive(Clone, Copy, Plain)]
pub struct Survey(pub [u32; 0]);

#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Findings {
    /// The bounding box of all the centres.
    pub centres: Aabb,
    /// The first box that is inside out or not finite, or else `u32::MAX`.
    pub invalid: u32,
}

impl Fold for Survey {
    type Input = (Aabb,);
    type Value = Findings;
    const IDENTITY: Findings = Findings {
        centres: Aabb {
            min: Vec3::INFINITY,
            max: Vec3::NEG_INFINITY,
        },
        invalid: u32::MAX,
    };
    const COMMUTES: bool = true;

    #[inline(always)]
    fn map(self, index: usize, (bounds,): (Aabb,)) -> Findings {
        let Aabb { min, max } = bounds;
        let is_valid = (min.cmpge(Vec3::MIN) & min.cmple(max) & max.cmple(Vec3::MAX)).all();
        Findings {
            centres: Aabb::around(bounds.centre(), Vec3::ZERO),
            invalid: if is_valid { u32::MAX } else { index as u32 },
        }
    }

    #[inline(always)]
    fn combine(earlier: Findings, later: Findings) -> Findings {
        Findings {
            centres: earlier.centres.union(later.centres),
            invalid: earlier.invalid.min(later.invalid),
        }
    }
}

warpsmith::instances! { crate::primitives::kernels::reduce<Survey>; }
