//! The memory that mining and its reports take.

use anyhow::Result;
use warpsmith::Device;
use warpsmith_examples::memory::{self, Need};
use warpsmith_examples::sheet::Sheet;

use crate::options::Options;
use crate::study::Study;

/// The bytes of an event while its row is read, if it brings a new name for its case and another for its activity.
const PER_ROW: usize = 400;
/// The bytes of an event as it is uploaded, and of its results if no other event shares its case, activity or edge.
const HOST_PER_EVENT: usize = 170;
const DEVICE_PER_EVENT: usize = 200;
/// The bytes of the JSON objects for one edge or node.
const JSON_PER_ITEM: usize = 2500;
/// The bytes of an edge's or a node's lines in the graph and the summary, or of a case's line in its report.
const TEXT_PER_ITEM: usize = 500;
/// The bytes of an event in its case's JSON lists.
const JSON_PER_EVENT: usize = 250;
/// The copies of a name: in JSON, and as text that grows by doubling.
const COPIES: usize = 3;

/// Fails unless there is room to make a log of `sheet`.
pub fn check_rows(sheet: &Sheet) -> Result<()> {
    memory::check_input(sheet.rows().len() * PER_ROW + sheet.bytes())
}

/// Fails unless there is room to mine so many events.
pub fn check_mining(device: &Device, events: usize) -> Result<()> {
    let need = Need {
        host: events * HOST_PER_EVENT,
        device: events * DEVICE_PER_EVENT,
    };
    need.check(
        device,
        &format!("mining {events} events"),
        "use a smaller log",
    )
}

/// Fails unless there is room for the reports that `options` ask for.
pub fn check_reports(device: &Device, options: &Options, study: &Study) -> Result<()> {
    let (mined, name) = (&study.mined, |activity| study.activity(activity).len());
    let items = mined.nodes.len() + mined.edges.len();
    let mut names: usize = mined.nodes.iter().map(|&(number, _)| name(number)).sum();
    let mut host = items * TEXT_PER_ITEM;
    if options.json {
        let ends = mined
            .edges
            .iter()
            .map(|edge| name(edge.from) + name(edge.to));
        names = 3 * names + 2 * ends.sum::<usize>();
        host += items * JSON_PER_ITEM;
    }
    if options.case_report.is_some() {
        let longest = mined.cases.iter().map(|(_, case)| case.events as usize);
        let events = study.log.events.iter();
        // Two numbers go with each name.
        names += events.map(|event| name(event.activity) + 16).sum::<usize>();
        host += mined.cases.len() * TEXT_PER_ITEM + longest.fold(0, usize::max) * JSON_PER_EVENT;
    }
    let need = Need {
        host: host + COPIES * names,
        device: 0,
    };
    let job = format!("the report of {items} nodes and edges");
    need.check(
        device,
        &job,
        "leave out --json or --case-report, or use a smaller log",
    )
}
