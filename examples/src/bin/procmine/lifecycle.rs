//! Logs with a row for each transition of an activity, as in XES: one when it starts, and one when it is complete.

use std::collections::VecDeque;

use anyhow::{Context, Result};
use warpsmith_examples::procmine::Event;
use warpsmith_examples::sheet::{Row, Sheet};

use crate::names::visible;

/// The names that XES, ProM, Disco and bupaR give the column of transitions, reduced to their letters.
const NAMES: [&str; 5] = [
    "lifecycletransition",
    "eventlifecycletransition",
    "lifecycle",
    "lifecycleid",
    "transition",
];
/// The names of the column that tells apart the runs of an activity, reduced in the same way.
const INSTANCE_NAMES: [&str; 4] = [
    "conceptinstance",
    "eventconceptinstance",
    "activityinstance",
    "activityinstanceid",
];

/// What a row says of its activity. Rows with one timestamp are taken in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Transition {
    Start,
    Complete,
    /// It ended without being complete.
    Abort,
    /// The cell is empty or `unknown`, so the row is an event by itself.
    Unknown,
    /// It was planned, paused, skipped or the like, which neither begins nor ends any work.
    Other,
}

impl Transition {
    /// Parses the transitions of XES's standard model, and the spellings that other programs give them.
    fn parse(cell: &str) -> Option<Self> {
        Some(match &*letters(cell) {
            "start" | "started" | "begin" => Self::Start,
            "complete" | "completed" | "end" | "ended" | "finish" | "finished" => Self::Complete,
            "ateabort" | "piabort" | "abortactivity" | "abortcase" | "abort" | "aborted"
            | "cancel" | "canceled" | "cancelled" => Self::Abort,
            "schedule" | "scheduled" | "assign" | "assigned" | "reassign" | "reassigned"
            | "suspend" | "suspended" | "resume" | "resumed" | "withdraw" | "withdrawn"
            | "autoskip" | "manualskip" | "skip" | "skipped" => Self::Other,
            "unknown" => Self::Unknown,
            _ if cell.is_empty() => Self::Unknown,
            _ => return None,
        })
    }
}

/// The letters and digits of `text`, in lower case.
fn letters(text: &str) -> String {
    let kept = text.chars().filter(|c| c.is_alphanumeric());
    kept.map(|c| c.to_ascii_lowercase()).collect()
}

/// Finds the column of transitions among those that are not `taken`. A column with one of [`NAMES`] must hold a start
/// or a completion. Any other must hold both, and nothing but transitions.
pub fn find_column(sheet: &Sheet, taken: &[usize]) -> Option<usize> {
    let cells = |column| (sheet.rows()).map(move |row| Transition::parse(row.cell(column)));
    let has = |column| {
        [Transition::Start, Transition::Complete]
            .map(|end| cells(column).any(|own| own == Some(end)))
    };
    let named = named(sheet, &NAMES).filter(|&column| has(column) != [false; 2]);
    let is_full =
        |&column: &usize| cells(column).all(|own| own.is_some()) && has(column) == [true; 2];
    let mut columns = named.chain((0..sheet.width()).filter(is_full));
    columns.find(|column| !taken.contains(column))
}

/// The column that tells apart the runs of an activity, if one has a usual name.
pub fn find_instances(sheet: &Sheet) -> Option<usize> {
    named(sheet, &INSTANCE_NAMES).next()
}

fn named(sheet: &Sheet, names: &[&str]) -> impl Iterator<Item = usize> {
    let place = |name: &&str| sheet.header().position(|cell| letters(cell) == *name);
    names.iter().filter_map(place)
}

/// The transition of each row.
pub fn transitions(sheet: &Sheet, column: usize) -> Result<Vec<Transition>> {
    let transition = |row: Row| {
        Transition::parse(row.cell(column)).with_context(|| {
            visible(&format!(
                "{}: `{}` is not a transition such as start or complete; correct it, or make each row an event with --no-lifecycle",
                sheet.place(row.line, column),
                row.cell(column)
            ))
        })
    };
    sheet.rows().map(transition).collect()
}

/// What became of the rows.
#[derive(Default)]
pub struct Pairing {
    /// The name of the column of transitions.
    pub column: String,
    /// Events from a start to a completion.
    pub paired: usize,
    /// Events from a start to an abort.
    pub aborted: usize,
    /// Events of one row, for want of a start.
    pub without_start: usize,
    /// Events of one row, for want of an end.
    pub without_end: usize,
    /// Rows that are in no event.
    pub passed_over: usize,
}

impl Pairing {
    /// Gives each row that ends an activity the time of the earliest open start of that case, activity and
    /// instance. Returns the rows that are now events, in their first order.
    pub fn pair<'a>(
        &mut self,
        rows: &mut [Event],
        transitions: &[Transition],
        instances: impl Iterator<Item = &'a str>,
    ) -> Vec<usize> {
        let keys =
            (rows.iter().zip(instances)).map(|(row, instance)| (row.case, row.activity, instance));
        let mut order = Vec::from_iter(keys.zip(0..rows.len()));
        order.sort_unstable_by_key(|&(key, i)| (key, rows[i].end, transitions[i], i));
        let (mut events, mut open) = (Vec::new(), VecDeque::new());
        for run in order.chunk_by(|a, b| a.0 == b.0) {
            for &(_, i) in run {
                match transitions[i] {
                    Transition::Start => open.push_back(i),
                    end @ (Transition::Complete | Transition::Abort)
                        if let Some(start) = open.pop_front() =>
                    {
                        rows[i].start = rows[i].start.min(rows[start].start);
                        match end {
                            Transition::Abort => self.aborted += 1,
                            _ => self.paired += 1,
                        }
                        events.push(i);
                    }
                    Transition::Complete | Transition::Unknown => {
                        self.without_start += 1;
                        events.push(i);
                    }
                    Transition::Abort | Transition::Other => self.passed_over += 1,
                }
            }
            self.without_end += open.len();
            events.extend(open.drain(..));
        }
        events.sort_unstable();
        events
    }
}
