//! What stands in for speed where there is no GPU, and the aim for each figure.

use std::fmt;

use warpsmith::sim::Counts;
use warpsmith_bench::toolkit::Resources;

const MOST_INSTRUCTIONS: f64 = 1.15;

/// Ours, then nvcc's.
pub struct Pair {
    pub counts: [Counts; 2],
    pub resources: [Resources; 2],
}

impl Pair {
    /// Of the executed instructions.
    pub fn ratio(&self) -> f64 {
        self.counts[0].instructions as f64 / self.counts[1].instructions as f64
    }

    pub fn misses(&self) -> impl Iterator<Item = &'static str> {
        let ([ours, theirs], blocks) = (&self.counts, self.resources.map(resident_blocks));
        let aims = [
            (
                self.ratio() <= MOST_INSTRUCTIONS,
                "runs too many instructions",
            ),
            (ours.sectors <= theirs.sectors, "moves more sectors"),
            (
                ours.bank_conflicts <= theirs.bank_conflicts,
                "has more bank conflicts",
            ),
            (blocks[0] >= blocks[1], "has registers for fewer blocks"),
            (self.resources[0].local_bytes == 0, "uses local memory"),
        ];
        aims.into_iter()
            .filter_map(|(is_met, miss)| (!is_met).then_some(miss))
    }
}

/// The blocks of 256 threads that a multiprocessor of sm_90 holds. It deals out registers in eights.
fn resident_blocks(kernel: Resources) -> u32 {
    (65536 / (256 * kernel.registers.next_multiple_of(8))).min(2048 / 256)
}

/// Cells of a Markdown table.
impl fmt::Display for Pair {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ([a, b], [c, d]) = (&self.counts, &self.resources);
        write!(
            f,
            "{} / {} | {:.2} | ",
            a.instructions,
            b.instructions,
            self.ratio()
        )?;
        write!(
            f,
            "{} / {} | {} / {} | ",
            a.sectors, b.sectors, a.bank_conflicts, b.bank_conflicts
        )?;
        write!(
            f,
            "{} / {} | {} / {}",
            c.registers, d.registers, c.local_bytes, d.local_bytes
        )
    }
}
