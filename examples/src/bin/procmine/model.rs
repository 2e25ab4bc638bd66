//! A model of a process: the edges, starts and ends that it allows.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use warpsmith_examples::procmine::{OUTSIDE, Step};
use warpsmith_examples::sheet::Sheet;

use crate::footprint;
use crate::log::Log;

pub struct Model {
    /// The steps that the model allows, sorted.
    pub steps: Vec<Step>,
    /// Its activities that the log lacks, which may be misspelt.
    pub unseen: BTreeSet<String>,
}

impl Model {
    pub fn parse(text: &str, log: &Log) -> Result<Self> {
        let sheet = Sheet::parse(text, &["from", "to"])?;
        let (from, to) = (sheet.column("from")?, sheet.column("to")?);
        footprint::check_rows(&sheet)?;
        // A last row that starts with Total is an edge only if the log has that activity.
        let last = sheet.rows().next_back();
        let is_activity = |column| {
            last.as_ref()
                .is_some_and(|row| log.activities.find(row.cell(column)).is_some())
        };
        sheet.refuse_footer(|column| !is_activity(column))?;
        for (column, what, name) in [(from, "start", "from"), (to, "end", "to")] {
            let mut rows = sheet.rows();
            ensure!(
                rows.any(|row| row.cell(column).is_empty() && row.cell(from) != row.cell(to)),
                "the model has no {what}; add a row with an empty `{name}` for each"
            );
        }
        let (mut steps, mut unseen) = (Vec::new(), BTreeSet::new());
        for row in sheet.rows() {
            let numbers = [row.cell(from), row.cell(to)].map(|name| {
                let number = log
                    .activities
                    .find(name)
                    .or(name.is_empty().then_some(OUTSIDE));
                unseen.extend(number.is_none().then(|| name.to_owned()));
                number
            });
            if let [Some(from), Some(to)] = numbers {
                steps.push(Step { from, to });
            }
        }
        steps.sort();
        Ok(Self { steps, unseen })
    }
}
