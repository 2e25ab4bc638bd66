//! Counters as text.

use super::{Counters, Counts, Traffic};
use std::fmt;

const HEADINGS: [&str; 10] = [
    "line",
    "instructions",
    "lanes",
    "FLOPs",
    "global bytes",
    "sectors/request",
    "shared bytes",
    "conflicts",
    "local bytes",
    "divergent",
];

fn decimal(value: Option<f64>) -> String {
    value.map_or("-".into(), |value| format!("{value:.2}"))
}

fn row(name: String, counts: &Counts) -> [String; 10] {
    let bytes = |traffic: Traffic| (traffic.bytes_read + traffic.bytes_written).to_string();
    [
        name,
        counts.instructions.to_string(),
        decimal(counts.active_lanes()),
        counts.flops.to_string(),
        bytes(counts.global),
        decimal(counts.sectors_per_request()),
        bytes(counts.shared),
        counts.bank_conflicts.to_string(),
        bytes(counts.local),
        counts.divergent_branches.to_string(),
    ]
}

impl fmt::Display for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = &self.total;
        writeln!(
            f,
            "kernel `{}`: launches {}, threads {}",
            self.kernel, self.launches, self.threads
        )?;
        for (name, traffic) in [
            ("global", total.global),
            ("shared", total.shared),
            ("local", total.local),
        ] {
            writeln!(
                f,
                "{name} memory: {} bytes read, {} written",
                traffic.bytes_read, traffic.bytes_written
            )?;
        }
        writeln!(
            f,
            "arithmetic intensity: {} FLOPs per global byte",
            decimal(total.arithmetic_intensity())
        )?;
        writeln!(
            f,
            "divergent branches: {} of {}",
            total.divergent_branches, total.branches
        )?;

        // Each instruction with no source line has an entry of its own. If the kernel has source lines, those entries
        // would bury them, so they share one row.
        let has_source = self.lines.iter().any(|line| line.location.file.is_some());
        let mut rows = vec![HEADINGS.map(String::from)];
        let mut no_line = Counts::default();
        for line in &self.lines {
            if has_source && line.location.file.is_none() {
                no_line.add(&line.counts);
            } else {
                rows.push(row(line.location.to_string(), &line.counts));
            }
        }
        if no_line != Counts::default() {
            rows.push(row("(no line)".into(), &no_line));
        }
        rows.push(row("total".into(), total));
        let widths: [usize; HEADINGS.len()] = std::array::from_fn(|column| {
            rows.iter()
                .map(|row| row[column].chars().count())
                .max()
                .unwrap_or(0)
        });
        for row in &rows {
            write!(f, "\n{:1$}", row[0], widths[0])?;
            row.iter()
                .zip(widths)
                .skip(1)
                .try_for_each(|(cell, width)| write!(f, "  {cell:>width$}"))?;
        }
        Ok(())
    }
}
