//! The events case by case, by timestamp, and then as they were given.

use warpsmith::prelude::*;

use super::Event;

/// The keys and values of the sort by time.
#[kernel]
pub fn time_keys(events: &[Event], keys: Out<i64>, order: Out<u32>) {
    for (i, (key, index)) in keys.owned().zip(order.owned()) {
        (*key, *index) = (events[i].end, i as u32);
    }
}

/// The keys of the sort by case, which keeps the `order` of the sort by time within each.
#[kernel]
pub fn case_keys(events: &[Event], order: &[u32], keys: Out<u32>) {
    for (i, key) in keys.owned() {
        *key = events[order[i] as usize].case;
    }
}

/// Puts the events in `order`.
#[kernel]
pub fn line_up(events: &[Event], order: &[u32], lined_up: Out<Event>) {
    for (i, event) in lined_up.owned() {
        *event = events[order[i] as usize];
    }
}

/// The event `distance` places from that at `i`, if it is of the same case.
#[inline(always)]
pub(super) fn neighbour(events: &[Event], i: usize, distance: isize) -> Option<Event> {
    let other = *events.get(i.wrapping_add_signed(distance))?;
    (other.case == events[i].case).then_some(other)
}
