//! What the log says of each activity.

use warpsmith::prelude::*;
use warpsmith_kernels::primitives::{Fold, kernels};

use super::Event;
use super::order::neighbour;

/// Counts of an activity's events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
#[repr(C, align(8))]
pub struct Node {
    /// All its events.
    pub count: u32,
    /// Its events that are the first of their case.
    pub starts: u32,
    /// Its events that are the last of their case.
    pub ends: u32,
    /// Its events that directly follow another event of the same activity.
    pub self_loops: u32,
    /// Rework: its events whose case has had the same activity before, directly or not.
    pub repeats: u32,
    /// The cases that have any repeat.
    pub reworked_cases: u32,
}

/// The keys and values of the sort by activity.
#[kernel]
pub fn activity_keys(events: &[Event], keys: Out<u32>, order: Out<u32>) {
    for (i, (key, index)) in keys.owned().zip(order.owned()) {
        (*key, *index) = (events[i].activity, i as u32);
    }
}

/// Writes what each event adds to its node. `order` is sorted by activity, so the repeats within a case are adjacent.
#[kernel]
pub fn visit(events: &[Event], order: &[u32], nodes: Out<Node>) {
    for (i, node) in nodes.owned() {
        let at = order[i] as usize;
        let (event, previous) = (events[at], neighbour(events, at, -1));
        let repeats = |back: usize| {
            let other = i.checked_sub(back).map(|i| events[order[i] as usize]);
            other.is_some_and(|other| (other.case, other.activity) == (event.case, event.activity))
        };
        *node = Node {
            count: 1,
            starts: previous.is_none().into(),
            ends: neighbour(events, at, 1).is_none().into(),
            self_loops: (previous.is_some_and(|other| other.activity == event.activity)).into(),
            repeats: repeats(1).into(),
            reworked_cases: (repeats(1) && !repeats(2)).into(),
        };
    }
}

/// The sum of nodes.
#[derive(Clone, Copy, Plain)]
pub struct AddNodes;

impl Fold for AddNodes {
    type Input = (Node,);
    type Value = Node;
    const IDENTITY: Node = Node {
        count: 0,
        starts: 0,
        ends: 0,
        self_loops: 0,
        repeats: 0,
        reworked_cases: 0,
    };

    fn map(self, _: usize, (node,): (Node,)) -> Node {
        node
    }

    fn combine(a: Node, b: Node) -> Node {
        Node {
            count: a.count + b.count,
            starts: a.starts + b.starts,
            ends: a.ends + b.ends,
            self_loops: a.self_loops + b.self_loops,
            repeats: a.repeats + b.repeats,
            reworked_cases: a.reworked_cases + b.reworked_cases,
        }
    }
}

warpsmith::instances! { kernels::reduce_by_key<u32, AddNodes>; }
