//! Each case's partial order, and its conformance to a model.

use warpsmith::prelude::*;
use warpsmith_kernels::primitives::{Fold, kernels};

use super::order::neighbour;
use super::{Event, OUTSIDE, Step};

/// A case, or a stretch of one. It takes a step to each of its events, and one more to end.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C, align(8))]
pub struct Case {
    /// The pairs of its events of which neither precedes the other.
    pub overlapping_pairs: u64,
    /// The number of its events.
    pub events: u32,
    /// The steps that the model does not allow.
    pub deviations: u32,
    /// The steps before the first of those.
    pub sound_steps: u32,
}

impl Case {
    /// The share of its steps that the model allows.
    pub fn fitness(self) -> f64 {
        let steps = f64::from(self.events) + 1.0;
        (steps - f64::from(self.deviations)) / steps
    }

    /// The event, from 0, that the first deviation leads to; the number of events, if it is the end.
    pub fn first_deviation(self) -> Option<usize> {
        (self.deviations > 0).then_some(self.sound_steps as usize)
    }
}

/// Counts, for each event, how many of the events just before it overlap it. The events are sorted by timestamp, so all
/// the earlier events of its case precede it, and this one number for each event gives the whole partial order.
///
/// The search doubles its reach and then bisects, so its cost is the logarithm of the count.
#[kernel]
pub fn overlap(events: &[Event], overlaps: Out<u32>) {
    for (i, found) in overlaps.owned() {
        let overlaps = |back: isize| {
            neighbour(events, i, -back).is_some_and(|other| !other.precedes(events[i]))
        };
        let (mut near, mut far) = (0, 1);
        while overlaps(far) {
            (near, far) = (far, 2 * far);
        }
        while far - near > 1 {
            let middle = near.midpoint(far);
            (near, far) = if overlaps(middle) {
                (middle, far)
            } else {
                (near, middle)
            };
        }
        *found = near as u32;
    }
}

/// What each event adds to its case. `model` is sorted; unless `has_model`, any step is allowed.
#[kernel]
pub fn judge(
    events: &[Event],
    overlaps: &[u32],
    has_model: bool,
    model: &[Step],
    parts: Out<Case>,
) {
    let step = |from, to| {
        let is_sound = !has_model || model.binary_search(&Step { from, to }).is_ok();
        Case {
            deviations: (!is_sound).into(),
            sound_steps: is_sound.into(),
            ..Join::IDENTITY
        }
    };
    for (i, part) in parts.owned() {
        let previous = neighbour(events, i, -1).map_or(OUTSIDE, |other| other.activity);
        let arrival = Case {
            overlapping_pairs: overlaps[i].into(),
            events: 1,
            ..step(previous, events[i].activity)
        };
        *part = match neighbour(events, i, 1) {
            Some(_) => arrival,
            None => Join::combine(arrival, step(events[i].activity, OUTSIDE)),
        };
    }
}

/// Puts the stretches of a case end to end.
#[derive(Clone, Copy, Plain)]
pub struct Join;

impl Fold for Join {
    type Input = (Case,);
    type Value = Case;
    const IDENTITY: Case = Case {
        overlapping_pairs: 0,
        events: 0,
        deviations: 0,
        sound_steps: 0,
    };

    fn map(self, _: usize, (part,): (Case,)) -> Case {
        part
    }

    fn combine(earlier: Case, later: Case) -> Case {
        Case {
            overlapping_pairs: earlier.overlapping_pairs + later.overlapping_pairs,
            events: earlier.events + later.events,
            deviations: earlier.deviations + later.deviations,
            sound_steps: match earlier.deviations {
                0 => earlier.sound_steps + later.sound_steps,
                _ => earlier.sound_steps,
            },
        }
    }
}

warpsmith::instances! { kernels::reduce_by_key<u32, Join>; }
