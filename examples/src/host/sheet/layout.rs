//! Finds what separates a sheet's cells, and where it starts.

use anyhow::{Context, Result, ensure};
use csv::StringRecord;

use super::number::is_number;
use super::records::{Records, used};

const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];
/// How many lines are examined to find the delimiter of a sheet of numbers.
const SAMPLE: usize = 200;

#[derive(Clone, Copy)]
pub struct Layout {
    pub delimiter: u8,
    /// The line of the header, or else of the first row.
    pub first_line: usize,
    pub has_header: bool,
}

impl Layout {
    /// The header is the first record, under any delimiter, with the most of `names`.
    pub fn with_names(text: &str, names: &[&str]) -> Result<Self> {
        let mut best: Option<(usize, Self)> = None;
        for delimiter in DELIMITERS {
            let mut records = Records::new(text, delimiter);
            while best.is_none_or(|(score, _)| score < names.len())
                && let Some((first_line, cells)) = records.next()?
            {
                let is_there = |name: &&&str| cells.iter().any(|cell| is_named(cell, name));
                let score = names.iter().filter(is_there).count();
                if best.is_none_or(|(best, _)| score > best) {
                    let layout = Self {
                        delimiter,
                        first_line,
                        has_header: true,
                    };
                    best = Some((score, layout));
                }
            }
        }
        Ok(best.context("the file is empty")?.1)
    }

    /// The rows start no later than the first record that has a number. Of the records above it, the
    /// header is the first that is as wide, or else the last that is no comment.
    pub fn of_numbers(text: &str) -> Result<Self> {
        let delimiter = delimiter_of_numbers(text)?;
        let (mut records, mut above) = (Records::new(text, delimiter), Vec::new());
        let (line, width, counts_up) = loop {
            let (line, cells) = records.next()?.context("the file has no numbers")?;
            if cells.iter().any(is_number) {
                break (line, used(cells), counts_up(cells));
            }
            above.push((line, used(cells), cells[0].starts_with('#')));
        };
        let header = (above.iter().find(|&&(_, cells, _)| cells >= width))
            .or(above.iter().rfind(|&&(.., is_comment)| !is_comment));
        if header.is_none() && counts_up {
            let has_points = |cells: &StringRecord| cells.iter().all(|c| c.contains(['.', ',']));
            ensure!(
                !records.next()?.is_some_and(|(_, cells)| has_points(cells)),
                "line {line}: this could be a header or numbers; give the columns names"
            );
        }
        Ok(Self {
            delimiter,
            first_line: header.map_or(line, |&(line, ..)| line),
            has_header: header.is_some(),
        })
    }
}

/// The first delimiter under which most of the text is numbers.
fn delimiter_of_numbers(text: &str) -> Result<u8> {
    let mut best = (0, DELIMITERS[0]);
    for delimiter in DELIMITERS.into_iter().chain([b' ']) {
        let (mut records, mut bytes, mut last_line) = (Records::new(text, delimiter), 0, 0);
        while last_line < SAMPLE
            && let Some((line, cells)) = records.next()?
        {
            let numbers = cells.iter().filter(|cell| is_number(cell));
            bytes += numbers.map(|cell| cell.len() + 1).sum::<usize>();
            last_line = line;
        }
        // Spaces must score twice as well to win, because they also occur inside cells, as in `Plot 1`.
        if bytes > best.0 * if delimiter == b' ' { 2 } else { 1 } {
            best = (bytes, delimiter);
        }
    }
    Ok(best.1)
}

/// Whether the cells are 0, 1 and so on, as pandas calls columns that have no names.
fn counts_up(cells: &StringRecord) -> bool {
    (cells.iter().enumerate()).all(|(i, cell)| cell == i.to_string())
}

/// The name in a header's cell. NumPy starts a header with `#`.
pub fn name(cell: &str) -> &str {
    cell.trim().trim_matches(['#', ' ', '"'])
}

pub fn is_named(cell: &str, wanted: &str) -> bool {
    name(cell).eq_ignore_ascii_case(name(wanted))
}
