//! Divides a loop's iterations (trips) among the unrolled versions that `ptxas` makes of it.
//!
//! It typically turns one loop into a loop over four copies of the body, then two copies, then one. Each version
//! takes as many of a thread's remaining trips as it can. The totals of the simulator cannot say how many that is,
//! but its record of the trip counts in each warp can.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use warpsmith_sim::{Profile, Visits};

use super::Runs;
use super::evidence::{Evidence, Witness};
use super::flow::Flow;

/// How often one version of a loop runs.
pub struct Version {
    /// The version's header if it is a loop, and otherwise its only block.
    pub block: usize,
    pub repeats: bool,
    /// How often that block runs.
    pub passes: Runs,
    /// How often the version is entered.
    pub entries: Runs,
    copies: u32,
}

/// The versions of each loop that has several, by the line of the loop's test.
pub fn versions(
    flow: &Flow,
    evidence: &Evidence,
    profile: &Profile,
) -> BTreeMap<u32, Vec<Version>> {
    let of_loop = |(&end, &start): (&u32, &u32)| {
        if evidence.loop_starts.range(start..end).next().is_some() {
            return None;
        }
        let trips = profile.lines.get(&end)?.threads;
        let once_a_trip = (evidence.witnesses.iter())
            .filter(|w| (start..end).contains(&w.line) && w.executions.threads == trips);
        let best = once_a_trip.max_by_key(|w| (w.kind, w.copies.values().sum::<u32>()))?;
        let mut versions = holding(flow, best)?;
        share(&mut versions, &profile.loops[&end]);
        Some((end, versions))
    };
    evidence.loop_starts.iter().filter_map(of_loop).collect()
}

/// The versions that hold the copies of `witness`, largest first, if one is an unrolled loop and the rest are smaller.
fn holding(flow: &Flow, witness: &Witness) -> Option<Vec<Version>> {
    // A loop that holds all the copies is an outer loop around the versions, and is not a version itself.
    let holds_all = |header: &usize| {
        (witness.copies.keys()).all(|&block| flow.blocks[block].loops.contains(header))
    };
    let mut versions = BTreeMap::new();
    for (&block, &copies) in &witness.copies {
        let header = flow.blocks[block].header().filter(|h| !holds_all(h));
        let block = header.unwrap_or(block);
        let version = versions.entry(block).or_insert(Version {
            block,
            repeats: header.is_some(),
            passes: Runs::default(),
            entries: Runs::default(),
            copies: 0,
        });
        version.copies += copies;
    }
    let mut versions: Vec<_> = versions.into_values().collect();
    let main = versions.iter().max_by_key(|v| v.copies)?.block;
    // A single copy before the main loop is mostly there for a first trip that starts beyond the loop's bound.
    versions.sort_by_key(|version| (Reverse(version.copies), version.block < main));
    matches!(&versions[..], [main, next, ..] if main.repeats && main.copies > next.copies)
        .then_some(versions)
}

fn share(versions: &mut [Version], visits: &Visits) {
    for (visit, &times) in visits {
        let mut remaining = visit.clone();
        for version in &mut *versions {
            let (most, mut longest) = (if version.repeats { u32::MAX } else { 1 }, 0);
            for (trips, lanes) in &mut remaining {
                let passes = (*trips / version.copies).min(most);
                *trips -= passes * version.copies;
                version.passes.threads += u64::from(passes) * u64::from(*lanes) * times;
                version.entries.threads += u64::from(passes.min(1) * *lanes) * times;
                longest = longest.max(passes);
            }
            // A warp stays in a version for as long as any of its lanes does.
            version.passes.warps += u64::from(longest) * times;
            version.entries.warps += u64::from(longest.min(1)) * times;
        }
    }
}
