//! What was mined from a log, joined to its names and lines.

use warpsmith_examples::procmine::cases::Case;
use warpsmith_examples::procmine::edges::Edge;
use warpsmith_examples::procmine::nodes::Node;
use warpsmith_examples::procmine::{Mined, Step};

use crate::log::Log;
use crate::model::Model;

pub struct Study {
    pub log: Log,
    pub model: Option<Model>,
    pub mined: Mined,
}

/// A case with its events.
pub struct Trace<'a> {
    pub name: &'a str,
    pub case: Case,
    /// Where its events are in the log.
    pub events: &'a [u32],
    pub overlaps: &'a [u32],
}

/// A step that the model does not allow. A case starts from nothing, and ends in nothing.
pub struct Deviation<'a> {
    /// How many steps come before it.
    pub step: usize,
    pub from: Option<&'a str>,
    pub to: Option<&'a str>,
    /// The line of the event `to` in the file, or of `from` if the step is the end of the case.
    pub line: usize,
}

impl Study {
    pub fn activity(&self, number: u32) -> &str {
        self.log.activities.get(number)
    }

    /// The name of the activity of the log's event at `index`.
    pub fn activity_at(&self, index: u32) -> &str {
        self.activity(self.log.events[index as usize].activity)
    }

    /// The nodes for which `count` is not 0, from the greatest.
    pub fn nodes_by(&self, count: impl Fn(&Node) -> u32) -> Vec<(&str, Node)> {
        let nodes = self.mined.nodes.iter().filter(|(_, node)| count(node) > 0);
        let mut nodes = Vec::from_iter(nodes.map(|&(number, node)| (self.activity(number), node)));
        nodes.sort_by_key(|(_, node)| std::cmp::Reverse(count(node)));
        nodes
    }

    pub fn slowest(&self) -> impl ExactSizeIterator<Item = Edge> {
        (self.mined.slowest.iter()).map(|&i| self.mined.edges[i as usize])
    }

    pub fn traces(&self) -> impl Iterator<Item = Trace<'_>> {
        self.mined.cases.iter().scan(0, |next, &(number, case)| {
            let own = *next..*next + case.events as usize;
            *next = own.end;
            Some(Trace {
                name: self.log.cases.get(number),
                case,
                events: &self.mined.order[own.clone()],
                overlaps: &self.mined.overlaps[own],
            })
        })
    }

    pub fn first_deviation(&self, trace: &Trace) -> Option<Deviation<'_>> {
        let step = trace.case.first_deviation()?;
        let [from, to] = [step.wrapping_sub(1), step].map(|i| trace.events.get(i).copied());
        Some(Deviation {
            step,
            from: from.map(|event| self.activity_at(event)),
            to: to.map(|event| self.activity_at(event)),
            line: self.log.lines[to.or(from)? as usize],
        })
    }

    /// The number of cases with no deviation, and the mean fitness of all.
    pub fn conformance(&self) -> (usize, f64) {
        let cases = self.mined.cases.iter().map(|(_, case)| case);
        let fitting = cases.clone().filter(|case| case.deviations == 0).count();
        let total: f64 = cases.map(|case| case.fitness()).sum();
        (fitting, total / self.mined.cases.len() as f64)
    }

    /// Of the pairs of events within a case, how many are ordered, and how many overlap.
    pub fn pairs(&self) -> (u64, u64) {
        let add = |(ordered, overlapping), (_, case): &(u32, Case)| {
            let (events, own) = (u64::from(case.events), case.overlapping_pairs);
            (ordered + events * (events - 1) / 2 - own, overlapping + own)
        };
        self.mined.cases.iter().fold((0, 0), add)
    }

    pub fn forbids(&self, step: Step) -> bool {
        (self.model.as_ref()).is_some_and(|model| model.steps.binary_search(&step).is_err())
    }
}
