//! Converts the number of threads that run each block into the number of times that a warp runs it.

use warpsmith_sim::Profile;

use super::Runs;
use super::evidence::{Evidence, Kind};
use super::flow::Flow;
use super::unrolling::Version;

/// Estimates each block's active lanes per warp from the best-known code that runs with it. Code that was run
/// by the same number of threads was almost surely run by the same warps.
pub fn of_blocks(
    flow: &Flow,
    evidence: &Evidence,
    versions: &[&Version],
    profile: &Profile,
    threads: &[u64],
) -> Vec<u64> {
    let mut warps: Vec<u64> = Vec::new();
    for (index, block) in flow.blocks.iter().enumerate() {
        let own = threads[index];
        let version = || {
            let runs = versions.iter().flat_map(|version| {
                let is_in = version.block == index || Some(version.block) == block.header();
                let is_before = block.successors.contains(&version.block);
                [(is_in, version.passes), (is_before, version.entries)]
            });
            (runs
                .filter(|(is_near, runs)| *is_near && runs.threads == own)
                .map(|(_, runs)| runs))
            .next()
        };
        let witness = || {
            let agreeing = (evidence.witnesses.iter())
                .filter(|w| w.unguarded.contains_key(&index) && w.error(threads) == 0)
                .filter(|w| w.kind > Kind::Integer || w.executions.threads == own);
            let best = agreeing.max_by_key(|w| (w.executions.threads == own, w.kind));
            best.map(|witness| Runs::from(witness.executions))
        };
        let line_with_same_threads = || {
            let near = block.code.iter().find_map(|i| i.ptx_line)?;
            let same = profile.lines.iter().filter(|(_, e)| e.threads == own);
            let nearest = same.min_by_key(|(line, _)| line.abs_diff(near));
            nearest.map(|(_, &executions)| executions.into())
        };
        let visits_with_same_threads = || {
            let mut loops = profile.loops.values().map(Runs::from);
            loops.find(|visits| visits.threads == own)
        };
        let earlier_blocks = || {
            let leads_here = |&from: &usize| {
                block.predecessors.contains(&from) || flow.blocks[from].callee == Some(index)
            };
            let before = (0..index).filter(leads_here);
            let runs = Runs {
                warps: before.clone().map(|from| warps[from]).sum(),
                threads: before.map(|from| threads[from]).sum(),
            };
            (runs.threads != 0).then_some(runs)
        };
        let like = (version().or_else(witness))
            .or_else(line_with_same_threads)
            .or_else(visits_with_same_threads)
            .or_else(earlier_blocks)
            .unwrap_or(Runs {
                warps: 1,
                threads: 32,
            });
        warps.push((own as f64 * like.warps as f64 / like.threads.max(1) as f64).round() as u64);
    }
    warps
}
