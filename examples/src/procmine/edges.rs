//! Which activity directly follows which, how often, and after how long.

use warpsmith::prelude::*;
use warpsmith_kernels::primitives::{Fold, kernels};

use super::Event;
use super::order::neighbour;

/// An edge of the directly-follows graph. A duration is from one timestamp to the next.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C, align(16))]
pub struct Edge {
    /// The earlier activity.
    pub from: u32,
    /// The later one.
    pub to: u32,
    /// How often the one directly follows the other.
    pub count: u32,
    /// The least duration.
    pub min: u64,
    /// The mean, to the nearest unit of time.
    pub mean: u64,
    /// The greatest.
    pub max: u64,
}

/// A summary of some durations.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Durations {
    /// The sums of their high and low 32 bits, which cannot overflow. A `u128` would bring padding.
    total: [u64; 2],
    min: u64,
    max: u64,
    count: u32,
}

/// The key of the edge that leads to each event, and its duration. The first events of cases have none,
/// and get the key after all others.
#[kernel]
pub fn edge_keys(events: &[Event], activities: u64, keys: Out<u64>, durations: Out<u64>) {
    for (i, (key, duration)) in keys.owned().zip(durations.owned()) {
        let to = events[i];
        (*key, *duration) = match neighbour(events, i, -1) {
            Some(from) => (
                u64::from(from.activity) * activities + u64::from(to.activity),
                to.end.abs_diff(from.end),
            ),
            None => (activities * activities, 0),
        };
    }
}

/// Makes the edges, and the keys and values of a sort that puts the slowest first.
#[kernel]
pub fn finish(
    keys: &[u64],
    durations: &[Durations],
    activities: u64,
    edges: Out<Edge>,
    speeds: Out<u64>,
    order: Out<u32>,
) {
    for (i, ((edge, speed), index)) in edges.owned().zip(speeds.owned()).zip(order.owned()) {
        let Durations {
            total,
            min,
            max,
            count,
        } = durations[i];
        let total = (u128::from(total[0]) << 32) + u128::from(total[1]);
        let mean = ((total + u128::from(count / 2)) / u128::from(count)) as u64;
        let (from, to) = ((keys[i] / activities) as u32, (keys[i] % activities) as u32);
        *edge = Edge {
            from,
            to,
            count,
            min,
            mean,
            max,
        };
        (*speed, *index) = (u64::MAX - mean, i as u32);
    }
}

/// Gathers durations.
#[derive(Clone, Copy, Plain)]
pub struct Spread;

impl Fold for Spread {
    type Input = (u64,);
    type Value = Durations;
    const IDENTITY: Durations = Durations {
        total: [0; 2],
        min: u64::MAX,
        max: 0,
        count: 0,
    };

    fn map(self, _: usize, (duration,): (u64,)) -> Durations {
        Durations {
            total: [duration >> 32, (duration as u32).into()],
            min: duration,
            max: duration,
            count: 1,
        }
    }

    fn combine(a: Durations, b: Durations) -> Durations {
        Durations {
            total: [a.total[0] + b.total[0], a.total[1] + b.total[1]],
            min: a.min.min(b.min),
            max: a.max.max(b.max),
            count: a.count + b.count,
        }
    }
}

warpsmith::instances! { kernels::reduce_by_key<u64, Spread>; }
