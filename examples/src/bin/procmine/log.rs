//! An event log, from the rows of a sheet.

use anyhow::{Context, Result, anyhow, ensure};
use warpsmith_examples::procmine::Event;
use warpsmith_examples::sheet::{MissingColumn, Row, Sheet};

use crate::clock::{Clock, Rules};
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
}

/// Events with times in nanoseconds since 1970, in the file's order.
pub struct Log {
    pub events: Vec<Event>,
    /// The line of each event.
    pub lines: Vec<usize>,
    pub cases: Names,
    pub activities: Names,
    pub has_starts: bool,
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
        ensure!(
            sheet.rows().len() > 0,
            "there are no events below the header"
        );
        let [case, activity, end] = names.map(|name| sheet.column(name));
        let (case, activity, end) = (case?, activity?, end?);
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
        Ok(Self {
            events: rows
                .map(|(row, numbers)| event(row, numbers))
                .collect::<Result<_>>()?,
            lines: sheet.rows().map(|row| row.line).collect(),
            cases,
            activities,
            has_starts: start.is_some(),
            reading: clock.reading(),
        })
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
