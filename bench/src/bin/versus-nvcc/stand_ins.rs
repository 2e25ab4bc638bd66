//! The counts that stand in for speed where there is no GPU, and the target for each.

use std::fmt::Display;
use std::io::{self, Write};

use warpsmith_bench::figures::Figures;

use crate::cases::Case;

pub const SIDES: [&str; 2] = ["our", "nvcc's"];

/// The highest allowed ratio of any kernel's machine instructions to nvcc's.
const MOST_FOR_ANY: f64 = 1.15;
/// The same limit for an element-wise kernel, whose threads can each handle several elements.
const MOST_FOR_ELEMENTWISE: f64 = 0.5;
/// The highest allowed ratio of any kernel's executed PTX to nvcc's, for every code generator.
const MOST_PTX: f64 = 2.0;
/// An estimate is flagged if it accounts for less than this fraction of the memory accesses.
const DOUBTFUL: f64 = 0.02;

/// Whether our PTX is from the default code generator. The other generators have the same targets for the
/// means, but fewer targets for single kernels.
pub fn is_stock() -> bool {
    !matches!(option_env!("WARPSMITH_BACKEND"), Some("nvvm" | "libnvvm"))
}

pub struct Pair<'a> {
    pub case: &'a Case,
    /// Ours, then nvcc's.
    pub sides: &'a [Figures<'a>; 2],
}

/// A geometric mean that has a target.
struct Mean {
    of: &'static str,
    ratio: fn(&Pair) -> Option<f64>,
    most: f64,
}

const MEANS: [Mean; 4] = [
    Mean {
        of: "machine instructions, all kernels",
        ratio: |pair| Some(pair.ratio()),
        most: 0.9,
    },
    Mean {
        of: "machine instructions, without the element-wise kernels",
        ratio: |pair| (!pair.case.is_elementwise).then(|| pair.ratio()),
        most: 1.0,
    },
    Mean {
        of: "executed PTX, all kernels",
        ratio: |pair| Some(pair.ptx_ratio()),
        most: 1.25,
    },
    Mean {
        of: "executed PTX, the pairs of untuned.cu",
        ratio: |pair| pair.case.is_shared_pair.then(|| pair.ptx_ratio()),
        most: 1.0,
    },
];

impl Mean {
    fn among(&self, pairs: &[Pair]) -> Option<f64> {
        geometric_mean(pairs.iter().filter_map(self.ratio).collect())
    }
}

pub fn geometric_mean(ratios: Vec<f64>) -> Option<f64> {
    let logarithms: f64 = ratios.iter().map(|ratio| ratio.ln()).sum();
    (!ratios.is_empty()).then(|| (logarithms / ratios.len() as f64).exp())
}

impl Pair<'_> {
    fn ratio(&self) -> f64 {
        self.sides[0].instructions() as f64 / self.sides[1].instructions() as f64
    }

    fn ptx_ratio(&self) -> f64 {
        self.sides[0].counts.instructions as f64 / self.sides[1].counts.instructions as f64
    }

    fn misses(&self) -> Vec<&'static str> {
        let [ours, theirs] = self.sides;
        let most = match self.case.is_elementwise {
            true => MOST_FOR_ELEMENTWISE,
            false => MOST_FOR_ANY,
        };
        let for_all = [
            (self.ptx_ratio() > MOST_PTX, "over twice the PTX"),
            (
                ours.local_bytes() > theirs.local_bytes(),
                "more local memory",
            ),
        ];
        let for_stock = [
            (self.ratio() > most, "too many machine instructions"),
            (
                self.case.is_shared_pair && self.ptx_ratio() > MOST_FOR_ANY,
                "too much PTX",
            ),
            (
                // One load of 16 bytes hides as much latency as four of 4.
                ours.loads_in_flight() < theirs.loads_in_flight()
                    && ours.main().estimate.loads.bytes < theirs.main().estimate.loads.bytes,
                "fewer loads in flight",
            ),
            (ours.occupancy() < theirs.occupancy(), "lower occupancy"),
            (ours.counts.sectors > theirs.counts.sectors, "more sectors"),
            (
                ours.counts.bank_conflicts > theirs.counts.bank_conflicts,
                "more bank conflicts",
            ),
        ];
        (for_stock.into_iter().filter(|_| is_stock()))
            .chain(for_all)
            .filter_map(|(is_missed, miss)| is_missed.then_some(miss))
            .collect()
    }

    fn both<T: Display>(&self, figure: impl Fn(&Figures) -> T) -> String {
        format!("{} / {}", figure(&self.sides[0]), figure(&self.sides[1]))
    }

    fn cells(&self) -> [(&'static str, String); 12] {
        let (case, entry) = (self.case, &self.sides[0].main().profile.entry);
        let mark = if case.is_elementwise { " *" } else { "" };
        let suffix = entry
            .split_once('$')
            .map_or("general", |(_, suffix)| suffix);
        [
            ("kernel", format!("{}{mark}", case.name)),
            ("our entry", suffix.to_owned()),
            (
                "machine instructions",
                self.both(|side| side.instructions()),
            ),
            ("ratio", format!("{:.2}", self.ratio())),
            ("PTX ratio", format!("{:.2}", self.ptx_ratio())),
            ("loads in flight", self.both(|side| side.loads_in_flight())),
            (
                "their bytes",
                self.both(|side| side.main().estimate.loads.bytes),
            ),
            (
                "registers",
                self.both(|side| side.main().kernel.resources.registers),
            ),
            ("occupancy, %", self.both(|side| side.occupancy())),
            ("local bytes", self.both(|side| side.local_bytes())),
            ("sectors", self.both(|side| side.counts.sectors)),
            (
                "bank conflicts",
                self.both(|side| side.counts.bank_conflicts),
            ),
        ]
    }
}

/// A line for each kernel that misses a target. The means have targets only if `is_whole_suite`.
pub fn misses(pairs: &[Pair], is_whole_suite: bool) -> Vec<String> {
    let kernels = pairs.iter().filter_map(|pair| {
        let misses = pair.misses();
        (!misses.is_empty()).then(|| format!("{}: {}", pair.case.name, misses.join(", ")))
    });
    let means = MEANS.iter().filter(|_| is_whole_suite).filter_map(|mean| {
        let value = mean.among(pairs).filter(|&value| value > mean.most)?;
        Some(format!(
            "{}: the mean is {value:.3}, above {}",
            mean.of, mean.most
        ))
    });
    kernels.chain(means).collect()
}

/// A Markdown table of at least one pair, with its columns aligned, and then the means.
pub fn write_table(out: &mut impl Write, pairs: &[Pair]) -> io::Result<()> {
    let mut rows = vec![pairs[0].cells().map(|(heading, _)| heading.to_owned())];
    rows.extend(pairs.iter().map(|pair| pair.cells().map(|(_, cell)| cell)));
    let widths = std::array::from_fn(|i| rows.iter().fold(0, |most, row| row[i].len().max(most)));
    rows.insert(1, widths.map(|width| "-".repeat(width)));
    for row in rows {
        for (cell, width) in row.iter().zip(widths) {
            write!(out, "| {cell:width$} ")?;
        }
        writeln!(out, "|")?;
    }
    writeln!(
        out,
        "\nA star marks an element-wise kernel. The geometric means of the ratios are:\n"
    )?;
    for mean in &MEANS {
        if let Some(value) = mean.among(pairs) {
            writeln!(out, "- {}: {value:.3} (target {:.2})", mean.of, mean.most)?;
        }
    }
    for (side, figures) in pairs.iter().flat_map(|pair| SIDES.iter().zip(pair.sides)) {
        for entry in figures
            .entries
            .iter()
            .filter(|e| e.estimate.unexplained > DOUBTFUL)
        {
            let (name, percent) = (&entry.profile.entry, 100.0 * entry.estimate.unexplained);
            writeln!(
                out,
                "\nThe estimate for {side} `{name}` leaves {percent:.0}% of its accesses unexplained."
            )?;
        }
    }
    Ok(())
}
