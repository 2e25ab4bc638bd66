//! The flags.

use std::path::PathBuf;

use clap::Parser;

use crate::{clock, log};

/// Finds what follows what in an event log, its loops and delays, and how each case went.
#[derive(Parser)]
#[command(name = "procmine", version)]
pub struct Options {
    /// A CSV file with the columns case,activity,timestamp, and perhaps start or lifecycle:transition [default: made-up orders]
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// A CSV file of allowed edges, from,to; an empty `from` marks a start, and an empty `to` an end
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    /// Writes the graph for Graphviz; with -, prints it in place of the summary [default: procmine.dot, with no input]
    #[arg(long, value_name = "FILE")]
    pub dot: Option<PathBuf>,
    /// Writes each case's partial order and conformance, as a line of JSON
    #[arg(long, value_name = "FILE")]
    pub case_report: Option<PathBuf>,
    /// The length of each list in the summary
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    pub top: u32,
    /// Reports the graph and its patterns in full, as one line of JSON
    #[arg(long)]
    pub json: bool,
    /// The number of made-up orders
    #[arg(long, default_value_t = 2000, conflicts_with = "input", value_parser = clap::value_parser!(u32).range(1..=1 << 22))]
    pub orders: u32,
    #[command(flatten, next_help_heading = "Columns")]
    pub columns: log::Columns,
    #[command(flatten, next_help_heading = "Times")]
    pub times: clock::Rules,
}
