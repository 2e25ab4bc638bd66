//! An event log, from the rows of a sheet.

use anyhow::{Context, Result, anyhow, ensure};
use warpsmith_examples::procmine::Event;
use warpsmith_examples::sheet::{MissingColumn, Row, Sheet};

use crate::clock::{Clock, Rules};
use crate::footprint;
use crate::lifecycle::{self, Pairing};
use crate::names::Names;

/// What the column of start times is called, unless a flag says.
const START_NAMES: [&str; 5] = [
    "start",
    "start_time",
    "start time",
    "start_timestamp",
    "start timestamp",
];

#[derive(clap::Args)]
pub struct Columns {
    /// The column that says which case an event is of
    #[arg(long, value_name = "NAME", default_value = "case", requires = "input")]
    case_column: String,
    /// The column that says what was done
    #[arg(
        long,
        value_name = "NAME",
        default_value = "activity",
        requires = "input"
    )]
    activity_column: String,
    /// The column that says when it was complete
    #[arg(
        long,
        value_name = "NAME",
        default_value = "timestamp",
        requires = "input"
    )]
    timestamp_column: String,
    /// The column that says when it began [default: start, start_time or start_timestamp, if there is one]
    #[arg(long, value_name = "NAME", requires = "input")]
    start_column: Option<String>,
    /// The column that says whether a row is a start or a completion [default: lifecycle:transition or the like]
    #[arg(long, value_name = "NAME", requires = "input")]
    lifecycle_column: Option<String>,
    /// The column that says which start goes with which completion [default: concept:instance or the like]
    #[arg(long, value_name = "NAME", requires = "input")]
    instance_column: Option<String>,
    /// Makes each row an event, whatever its transition
    #[arg(long, requires = "input", conflicts_with_all = ["lifecycle_column", "instance_column"])]
    no_lifecycle: bool,
}

/// Events with times in nanoseconds since 1970, in the file's order.
pub struct Log {
    pub events: Vec<Event>,
    /// The line of each event.
    pub lines: Vec<usize>,
    pub cases: Names,
    pub activities: Names,
    pub has_starts: bool,
    /// How the rows were paired into events, if they were transitions.
    pub pairing: Option<Pairing>,
    /// How the times were taken, for the summary.
    pub reading: String,
}

impl Log {
    pub fn parse(text: &str, columns: &Columns, rules: &Rules) -> Result<Self> {
        let names = [
            &columns.case_column,
            &columns.activity_column,
            &columns.timestamp_column,
        ]
        .map(String::as_str);
        let sheet = Sheet::parse(text, &names).map_err(advise)?;
        footprint::check_rows(&sheet)?;
        ensure!(
            sheet.rows().len() > 0,
            "there are no events below the header"
        );
        let [case, activity, end] = names.map(|name| sheet.column(name));
        let (case, activity, end) = (case?, activity?, end?);
        // An activity may be called Total, so its column is not searched for a row of totals.
        sheet.refuse_footer(|column| column != activity)?;
        let mut start = (columns
            .start_column
            .as_deref()
            .map(|name| sheet.column(name)))
        .transpose()?;
        for name in START_NAMES {
            if start.is_none() {
                start = sheet.optional_column(name)?;
            }
        }
        let start = start.filter(|&start| start != end);

        let (cases, case_numbers) = Names::number(sheet.rows().map(|row| row.cell(case)));
        let (activities, numbers) = Names::number(sheet.rows().map(|row| row.cell(activity)));
        let times = [Some(end), start].into_iter().flatten();
        let times = times.flat_map(|column| sheet.rows().map(move |row| row.cell(column)));
        let mut clock = Clock::new(rules, times);
        let mut event = |row: Row, numbers: (u32, u32)| {
            let place = |column| sheet.place(row.line, column);
            for column in [case, activity, end] {
                let is_empty = row.cell(column).is_empty();
                ensure!(!is_empty, "{}: the cell is empty", place(column));
            }
            let mut time =
                |column| (clock.read(row.line, row.cell(column))).with_context(|| place(column));
            let (end, start) = (
                time(end)?,
                start.filter(|&start| !row.cell(start).is_empty()),
            );
            let start = start.map_or(Ok(end), time)?;
            ensure!(
                start <= end,
                "line {}: the event ends before it starts",
                row.line
            );
            let (case, activity) = numbers;
            Ok(Event {
                start,
                end,
                case,
                activity,
            })
        };
        let rows = sheet.rows().zip(case_numbers.into_iter().zip(numbers));
        let mut log = Self {
            events: rows
                .map(|(row, numbers)| event(row, numbers))
                .collect::<Result<_>>()?,
            lines: sheet.rows().map(|row| row.line).collect(),
            cases,
            activities,
            has_starts: start.is_some(),
            pairing: None,
            reading: clock.reading(),
        };
        let transitions = match &columns.lifecycle_column {
            Some(name) => Some(sheet.column(name)?),
            None if columns.no_lifecycle => None,
            None => lifecycle::find_column(&sheet, &[case, activity]),
        };
        let instances = match &columns.instance_column {
            Some(name) => Some(sheet.column(name)?),
            None => lifecycle::find_instances(&sheet),
        };
        if let Some(transitions) = transitions {
            log.pair(&sheet, transitions, instances)?;
        }
        Ok(log)
    }

    /// Turns a log with an event for each row into one with an event for each run of an activity.
    fn pair(&mut self, sheet: &Sheet, column: usize, instances: Option<usize>) -> Result<()> {
        let transitions = lifecycle::transitions(sheet, column)?;
        let instances = (sheet.rows()).map(|row| instances.map_or("", |column| row.cell(column)));
        let mut pairing = Pairing {
            column: sheet.header().nth(column).unwrap_or("").trim().into(),
            ..Pairing::default()
        };
        let kept = pairing.pair(&mut self.events, &transitions, instances);
        ensure!(
            !kept.is_empty(),
            "no row is a start or a completion; make each row an event with --no-lifecycle"
        );
        self.events = kept.iter().map(|&i| self.events[i]).collect();
        self.lines = kept.iter().map(|&i| self.lines[i]).collect();
        // An activity that was only ever scheduled is not in the log.
        let names = (self.events.iter()).map(|event| self.activities.get(event.activity));
        let (activities, numbers) = Names::number(names);
        for (event, number) in self.events.iter_mut().zip(numbers) {
            event.activity = number;
        }
        self.has_starts |= pairing.paired + pairing.aborted > 0;
        (self.activities, self.pairing) = (activities, Some(pairing));
        Ok(())
    }
}

fn advise(error: anyhow::Error) -> anyhow::Error {
    match error.is::<MissingColumn>() {
        true => anyhow!(
            "{error}, or other names in --case-column, --activity-column and --timestamp-column"
        ),
        false => error,
    }
}
