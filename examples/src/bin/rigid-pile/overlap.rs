//! Contacts are springs, and so have a load that they cannot bear. This notices a body that is crushed.

use std::collections::BTreeSet;

use warpsmith_kernels::rigid::{Body, ContactPoint, Partner};

/// The share of a body's thickness that is a crushing overlap.
const CRUSHED: f32 = 0.5;
/// The overlap of a hard blow, or of bodies that start in one place, is over in fewer steps than this.
const SHORTEST_INTERVAL: u64 = 64;
/// The most times that a run looks at its contacts. Each look copies all of them to the host.
const MOST_LOOKS: u64 = 8;

/// The overlap at a point, as a share of the thinner body's thickness.
pub fn share(point: &ContactPoint, bodies: &[Body]) -> f32 {
    let thickness = |body: usize| 2.0 * bodies[body].shape.half().min_element();
    match point.partner {
        Partner::Body(other) => -point.gap / thickness(point.body).min(thickness(other)),
        Partner::Plane(_) => -point.gap / thickness(point.body),
    }
}

/// Whether to look at the contacts after `step`. The last step is always one.
pub fn is_due(step: u64, steps: u64) -> bool {
    (steps - step).is_multiple_of(SHORTEST_INTERVAL.max(steps / MOST_LOOKS))
}

/// The pairs that were crushed at the last look.
#[derive(Default)]
pub struct Watch(BTreeSet<(usize, Partner)>);

impl Watch {
    /// Finds a pair that is crushed now, and was crushed at the last look too.
    pub fn look(&mut self, contacts: &[ContactPoint], bodies: &[Body]) -> Option<(usize, Partner)> {
        let crushed = contacts
            .iter()
            .filter(|point| share(point, bodies) > CRUSHED);
        let now = crushed.map(|point| (point.body, point.partner)).collect();
        let before = std::mem::replace(&mut self.0, now);
        before.intersection(&self.0).next().copied()
    }
}
