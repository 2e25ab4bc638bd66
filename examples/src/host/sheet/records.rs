//! The records of a text, one at a time, with their lines.

use std::io::{Chain, Read};

use anyhow::{Result, bail};
use csv::{Reader, ReaderBuilder, StringRecord};

use crate::text::line_at;

/// A record that is put after the last. The reader takes a quote that is never closed to run to
/// the end, and so to swallow this.
const END: &str = "\nend";

pub struct Records<'a> {
    text: &'a str,
    reader: Reader<Chain<&'a [u8], &'a [u8]>>,
    is_spaced: bool,
    record: StringRecord,
    /// The line of the last record, and the byte at which it starts.
    line: usize,
    start: usize,
    met_end: bool,
    /// The first line with a quote that another row's quote closed.
    stray: Option<usize>,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, delimiter: u8) -> Self {
        let reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .from_reader(text.as_bytes().chain(END.as_bytes()));
        Self {
            text,
            reader,
            is_spaced: delimiter == b' ',
            record: StringRecord::new(),
            line: 1,
            start: 0,
            met_end: false,
            stray: None,
        }
    }

    /// The next record that is not empty, and its line.
    pub fn next(&mut self) -> Result<Option<(usize, &StringRecord)>> {
        while self.reader.read_record(&mut self.record)? {
            // The reader's position is before any empty lines, and its own count misses them.
            let before = self.record.position().map_or(0, |at| at.byte() as usize);
            let rest = self.text.get(before..).unwrap_or_default();
            let start = self.text.len() - rest.trim_start_matches(['\r', '\n']).len();
            self.line += line_at(&self.text[self.start..], start - self.start) - 1;
            self.start = start;
            self.met_end = start == self.text.len();
            if self.stray.is_none() && self.joins_rows() {
                self.stray = Some(self.line);
            }
            if self.is_spaced {
                // NumPy starts a header with `# `.
                let cells = self.record.iter().filter(|&cell| !matches!(cell, "" | "#"));
                self.record = cells.collect();
            }
            if !self.met_end && used(&self.record) > 0 {
                return Ok(Some((self.line, &self.record)));
            }
        }
        Ok(None)
    }

    /// Whether a cell of several lines goes on after its closing quote. The reader drops that quote, and
    /// so makes one row of all those between two stray ones.
    fn joins_rows(&self) -> bool {
        let end = self.reader.position().byte() as usize;
        let written = &self.text[self.start..end.min(self.text.len())];
        let mut long = (self.record.iter()).filter(|cell| cell.contains(['\r', '\n']));
        long.any(|cell| !written.contains(&cell.trim_end().replace('"', "\"\"")))
    }

    /// To be called after the last record.
    pub fn finish(self) -> Result<()> {
        if let Some(line) = self.stray.or((!self.met_end).then_some(self.line)) {
            bail!("line {line}: a quote is never closed");
        }
        Ok(())
    }
}

/// The number of cells up to the last that is not blank.
pub fn used(cells: &StringRecord) -> usize {
    (0..cells.len())
        .rfind(|&i| !cells[i].trim().is_empty())
        .map_or(0, |last| last + 1)
}
