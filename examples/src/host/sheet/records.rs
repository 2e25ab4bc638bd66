//! The records of a text, one at a time, with their lines.

use std::io::{Chain, Read};

use anyhow::{Result, bail};
use csv::{Reader, ReaderBuilder, StringRecord};

use crate::text::line_at;

/// A record that is appended to the text, to detect an unclosed quote. The `csv` crate lets such a quote run to the end
/// of the text, and this record then goes missing.
const END: &str = "\nend";

pub struct Records<'a> {
    text: &'a str,
    reader: Reader<Chain<&'a [u8], &'a [u8]>>,
    delimiter: u8,
    record: StringRecord,
    /// The line of the last record, and the byte at which it starts.
    line: usize,
    start: usize,
    met_end: bool,
    /// The first line with a quote that another row's quote closed.
    stray: Option<usize>,
    /// The first cell from the line `first_line` on that goes on after its closing quote, and its line.
    misquoted: Option<(usize, &'a str)>,
    first_line: usize,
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
            delimiter,
            record: StringRecord::new(),
            line: 1,
            start: 0,
            met_end: false,
            stray: None,
            misquoted: None,
            first_line: 1,
        }
    }

    /// Lets the lines above `first_line` be prose, in which a quotation need not fill its cell.
    pub fn with_prose_above(self, first_line: usize) -> Self {
        Self { first_line, ..self }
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
            self.note_misquotes();
            if self.delimiter == b' ' {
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

    /// The reader drops the quotes of a cell that goes on after its closing one. If that cell has several
    /// lines, it has also made one row of all those between two stray quotes.
    fn note_misquotes(&mut self) {
        let end = self.reader.position().byte() as usize;
        let written = &self.text[self.start..end.min(self.text.len())];
        for cell in misquoted(
            written.trim_end_matches(['\r', '\n']),
            self.delimiter.into(),
        ) {
            if cell.contains(['\r', '\n']) {
                self.stray.get_or_insert(self.line);
            } else if self.line >= self.first_line {
                self.misquoted.get_or_insert((self.line, cell));
            }
        }
    }

    /// Fails if the text had a mistake in its quotes. Call it after the last record.
    pub fn finish(self) -> Result<()> {
        if let Some(line) = self.stray.or((!self.met_end).then_some(self.line)) {
            bail!("line {line}: a quote is never closed");
        } else if let Some((line, cell)) = self.misquoted {
            bail!(
                "line {line}: the cell `{cell}` goes on after its closing quote; to keep its quotes, write `\"{}\"`",
                cell.replace('"', "\"\"")
            );
        }
        Ok(())
    }
}

/// The cells of a record, as they are written, that have more than spaces after their closing quote.
fn misquoted(record: &str, delimiter: char) -> impl Iterator<Item = &str> {
    let mut rest = Some(record).filter(|record| record.contains('"'));
    let cells = std::iter::from_fn(move || {
        let (text, mut quoted) = (rest?, 0);
        // A doubled quote is one quotation that follows another.
        while text[quoted..].starts_with('"') {
            quoted += text[quoted + 1..].find('"')? + 2;
        }
        let end = (text[quoted..].find(delimiter)).map_or(text.len(), |at| quoted + at);
        rest = text.get(end + 1..);
        Some((&text[..end], quoted))
    });
    let goes_on = |&(cell, quoted): &(&str, usize)| quoted > 0 && !cell[quoted..].trim().is_empty();
    cells.filter(goes_on).map(|(cell, _)| cell)
}

/// The number of cells up to the last that is not blank.
pub fn used(cells: &StringRecord) -> usize {
    (0..cells.len())
        .rfind(|&i| !cells[i].trim().is_empty())
        .map_or(0, |last| last + 1)
}
