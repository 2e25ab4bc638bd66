//! Refuses a warp operation on an `Active` group if some of the group's lanes may be waiting at another one.
//!
//! For a group of a fixed size, `meetings` adds a check at run time. That cannot be done for the lanes that happened to
//! be active together. A lane that has branched away no longer knows which lanes are waiting for it, so both sides
//! would wait for ever.

use std::collections::HashMap;

use super::meetings::Meeting;
use super::uniformity::{Differs, Uniformity};
use crate::error::Error;
use crate::llvm::{Block, Value};
use crate::passes::flow::Flow;
use crate::sites::Sites;

/// The first of `meetings`, which are operations on `Active` groups, that may wait for a lane which is waiting
/// elsewhere. `others` are the blocks that hold any other kind of meeting.
pub fn deserted(
    function: Value,
    flow: &Flow,
    uniformity: &Uniformity,
    meetings: &[Value],
    others: &[(Block, Meeting)],
) -> Option<Value> {
    let blocks =
        (others.iter().map(|(block, _)| *block)).chain(meetings.iter().map(|at| at.block()));
    let (before_a_meeting, mut traces) = (
        flow.leading_to(&Vec::from_iter(blocks), None),
        HashMap::new(),
    );
    meetings.iter().copied().find(|&meeting| {
        let mask = meeting.operand(0);
        // If the mask was stored, or chosen among several, its lanes may not all hold the same mask.
        let made_by = mask.callee().and_then(Value::inline_assembly);
        if !made_by.is_some_and(|text| text.starts_with("activemask")) {
            return true;
        }
        // A branch before the mask was taken cannot separate the mask's lanes.
        let between = flow.leading_to(&[meeting.block()], Some(mask.block()));
        let influence =
            (traces.entry(mask)).or_insert_with(|| uniformity.trace(function, flow, Some(mask)));
        let mut parting = (influence.forks.iter())
            .filter(|(block, fork)| fork.level > Differs::BY_WARP && between.contains(block));
        meeting.block() != mask.block()
            && parting.any(|(&block, fork)| {
                // Some lanes may go on to another meeting, which can be in the caller of a function.
                let is_skipped = fork.region.contains(&meeting.block())
                    && (flow.ways_into(block, &before_a_meeting) > 1 || !function.is_kernel());
                // Some lanes may arrive with the mask from a later iteration of a loop.
                let is_made_again =
                    fork.region.contains(&mask.block()) && !fork.region.contains(&meeting.block());
                // Some lanes may stop at an earlier meeting, and wait there for the lanes that are already here.
                let is_held_up = (others.iter()).any(|(place, other)| {
                    fork.region.contains(place) && fork.level > other.allows()
                });
                is_skipped || is_made_again || is_held_up
            })
    })
}

pub fn refusal(meeting: Value, sites: &Sites) -> Error {
    Error::refusal(format!(
        "{}some lanes of this `Active` group may not come here, since they wait at another barrier or warp operation\n  \
         = help: call `Active::now()` within the branch or loop that uses it, and keep its result in a plain variable",
        sites.heading(meeting)
    ))
}
