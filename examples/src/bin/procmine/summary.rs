//! The results for a person to read.

use std::cmp::Reverse;

use warpsmith_examples::procmine::edges::Edge;
use warpsmith_examples::procmine::nodes::Node;
use warpsmith_examples::program::Line;

use crate::json::seconds;
use crate::names::visible;
use crate::study::{Study, Trace};

/// The units of time, each with its length in seconds.
const UNITS: [(&str, f64); 4] = [("d", 86_400.0), ("h", 3600.0), ("min", 60.0), ("s", 1.0)];

type Lines = Vec<Line>;

/// Labelled lines, with the first `top` of each list.
pub fn lines(study: &Study, top: usize) -> Lines {
    let (log, mined) = (&study.log, &study.mined);
    let size = format!(
        "events {}, cases {}, activities {}, edges {}",
        log.events.len(),
        mined.cases.len(),
        mined.nodes.len(),
        mined.edges.len()
    );
    let mut lines = vec![("log", size), ("times", log.reading.clone())];
    lines.extend(log.pairing.as_ref().map(|rows| {
        let text = format!(
            "by `{}`: paired {}, aborted {}, without a start {}, without an end {}, rows passed over {}",
            rows.column, rows.paired, rows.aborted, rows.without_start, rows.without_end, rows.passed_over
        );
        ("lifecycle", visible(&text))
    }));
    let counts = |label, count: fn(&Node) -> u32| {
        let line = |(name, node)| format!("{name}: {}", count(&node));
        list(label, top, study.nodes_by(count).into_iter().map(line))
    };
    let ends = |edge: Edge| {
        format!(
            "{} -> {}",
            study.activity(edge.from),
            study.activity(edge.to)
        )
    };

    lines.extend(counts("activities", |node| node.count));
    lines.extend(counts("starts", |node| node.starts));
    lines.extend(counts("ends", |node| node.ends));
    let mut edges = mined.edges.clone();
    edges.sort_by_key(|edge| Reverse(edge.count));
    let busy = |edge| format!("{}: {}", ends(edge), edge.count);
    lines.extend(list("busiest edges", top, edges.into_iter().map(busy)));
    let slow = |edge: Edge| {
        let [min, mean, max] = [edge.min, edge.mean, edge.max].map(duration);
        format!(
            "{}: {mean}, the mean of {} from {min} to {max}",
            ends(edge),
            edge.count
        )
    };
    lines.extend(list("slowest edges", top, study.slowest().map(slow)));
    lines.extend(counts("self-loops", |node| node.self_loops));
    let reworked = study.nodes_by(|node| node.repeats).into_iter();
    let rework = |(name, node): (_, Node)| {
        format!(
            "{name}: repeats {}, cases {}",
            node.repeats, node.reworked_cases
        )
    };
    lines.extend(list("rework", top, reworked.map(rework)));

    let (ordered, overlapping) = study.pairs();
    let caveat = if log.has_starts {
        ""
    } else {
        " (with no start times, only at equal timestamps)"
    };
    let pairs = format!("ordered {ordered}, overlapping {overlapping}{caveat}");
    lines.push(("pairs in a case", pairs));
    lines.extend(conformance(study, top));
    lines
}

fn conformance(study: &Study, top: usize) -> Lines {
    let Some(model) = &study.model else {
        return Lines::new();
    };
    let ((fitting, fitness), cases) = (study.conformance(), study.mined.cases.len());
    let overall = format!("{fitting} of {cases} cases fit; the mean fitness is {fitness:.4}");
    let mut lines = vec![("conformance", overall)];
    let mut worst = Vec::from_iter(study.traces().filter(|trace| trace.case.deviations > 0));
    worst.sort_by(|a, b| a.case.fitness().total_cmp(&b.case.fitness()));
    let line = |trace: &Trace| {
        let first = study.first_deviation(trace).map(|first| {
            let (from, to) = (first.from.unwrap_or("(start)"), first.to.unwrap_or("(end)"));
            format!("first at line {}, {from} -> {to}", first.line)
        });
        let (name, fitness) = (trace.name, trace.case.fitness());
        format!(
            "case {name}: fitness {fitness:.4}; {}",
            first.unwrap_or_default()
        )
    };
    lines.extend(list("deviations", top, worst.iter().map(line)));
    if !model.unseen.is_empty() {
        lines.extend(list("only in the model", top, model.unseen.iter().cloned()));
    }
    lines
}

/// The first `top` items, and how many are left out.
fn list(label: &'static str, top: usize, items: impl ExactSizeIterator<Item = String>) -> Lines {
    let len = items.len();
    let mut texts = Vec::from_iter(items.take(top).map(|item| visible(&item)));
    texts.extend((len == 0).then(|| "none".into()));
    texts.extend((len > top).then(|| format!("and {} more", len - top)));
    let labels = [label].into_iter().chain(std::iter::repeat(""));
    labels.zip(texts).collect()
}

/// Formats a duration in the largest unit of which it has at least one.
pub fn duration(nanoseconds: u64) -> String {
    let seconds = seconds(nanoseconds);
    match UNITS.iter().find(|(_, size)| seconds >= *size) {
        Some((unit, size)) => format!("{:.1} {unit}", seconds / size),
        None if nanoseconds == 0 => "0 s".into(),
        None => format!("{:.1?}", std::time::Duration::from_nanos(nanoseconds)),
    }
}
