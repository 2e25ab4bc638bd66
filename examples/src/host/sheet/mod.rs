//! CSV files as people and spreadsheets save them, as cells of text.
//!
//! Columns are found by name, in any order and case. Cells are separated by commas, semicolons or
//! tabs. Empty rows, and lines above the header, are passed over, and a row of totals is refused. An error
//! names its line; inside [`text::read`] it names the file too.
//!
//! ```
//! use warpsmith_examples::sheet::Sheet;
//!
//! let sheet = Sheet::parse("Stars\nName;Mass\nSol;1,5\n", &["name", "mass"])?;
//! let (name, mass) = (sheet.column("name")?, sheet.column("mass")?);
//! assert_eq!(sheet.optional_column("age")?, None);
//! assert_eq!(sheet.numbers(&[mass])?, [1.5]);
//! let row = sheet.rows().next().unwrap();
//! assert_eq!((row.line, row.cell(name)), (3, "Sol"));
//! # anyhow::Ok(())
//! ```

mod layout;
mod number;
mod records;
mod totals;

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use csv::StringRecord;

use layout::{Layout, is_named};
use records::{Records, used};

use crate::{memory, text};

/// The cells below a header.
pub struct Sheet {
    /// The header, which is empty if the file has none.
    header: StringRecord,
    layout: Layout,
    width: usize,
    /// The cells of all rows, end to end, so that a row costs no allocation.
    cells: StringRecord,
    /// Each row's line, and its part of `cells`.
    rows: Vec<(usize, Range<usize>)>,
}

/// The header lacks a column that [`Sheet::parse`] was to find.
#[derive(Debug, thiserror::Error)]
#[error("{lack}; it needs {needed}")]
pub struct MissingColumn {
    lack: String,
    needed: String,
}

/// A row of a [`Sheet`].
pub struct Row<'a> {
    /// The line of the file on which it starts.
    pub line: usize,
    all: &'a StringRecord,
    own: Range<usize>,
}

impl Sheet {
    /// Reads a sheet whose header has each of `names` once, and perhaps other columns.
    pub fn parse(text: &str, names: &[&str]) -> Result<Self> {
        check_room(text, b"")?;
        Self::laid_out(text, Layout::with_names(text, names)?, names)
    }

    /// Reads a sheet of numbers in columns of any names, or with no header. Here spaces may
    /// separate cells too.
    pub fn parse_numeric(text: &str) -> Result<Self> {
        check_room(text, b" ")?;
        Self::laid_out(text, Layout::of_numbers(text)?, &[])
    }

    fn laid_out(text: &str, layout: Layout, names: &[&str]) -> Result<Self> {
        let mut records = Records::new(text, layout.delimiter).with_prose_above(layout.first_line);
        let mut sheet = Self {
            header: StringRecord::new(),
            layout,
            width: 0,
            cells: StringRecord::new(),
            rows: Vec::new(),
        };
        let (mut most_cells, mut misfit) = (0, None);
        while let Some((line, cells)) = records.next()? {
            if line < layout.first_line {
                continue;
            } else if line == layout.first_line {
                (sheet.width, most_cells) = (used(cells), cells.len());
                if layout.has_header {
                    sheet.header = cells.clone();
                    continue;
                }
            }
            if used(cells) > most_cells || cells.len() < sheet.width {
                misfit.get_or_insert((line, cells.len()));
            }
            let start = sheet.cells.len();
            sheet.cells.extend(cells);
            sheet.rows.push((line, start..sheet.cells.len()));
        }
        // An unclosed quote or a missing column can cause a row of the wrong length, so those are reported first.
        records.finish()?;
        for name in names {
            if sheet.optional_column(name)?.is_none() {
                let (lack, needed) = (sheet.lacks(name), names.join(", "));
                bail!(MissingColumn { lack, needed });
            }
        }
        if let Some((line, count)) = misfit {
            sheet.refuse_footer(|_| true)?;
            let first = if layout.has_header {
                "header"
            } else {
                "first row"
            };
            bail!(
                "line {line}: there are {count} cells, but the {first} has {}",
                sheet.width
            );
        }
        Ok(sheet)
    }

    /// The number of columns. Each row has at least so many cells.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The bytes of all the cells, the header's too, with the place where each ends.
    pub fn bytes(&self) -> usize {
        let bytes =
            |cells: &StringRecord| cells.as_slice().len() + cells.len() * size_of::<usize>();
        bytes(&self.header) + bytes(&self.cells)
    }

    /// The header's cells as they were written; none if there is no header.
    pub fn header(&self) -> impl Iterator<Item = &str> {
        self.header.iter()
    }

    /// The rows below the header, in the file's order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + DoubleEndedIterator {
        self.rows.iter().map(|(line, own)| Row {
            line: *line,
            all: &self.cells,
            own: own.clone(),
        })
    }

    /// Where the column `name` is.
    pub fn column(&self, name: &str) -> Result<usize> {
        (self.optional_column(name)?).with_context(|| self.lacks(name))
    }

    /// Where the column `name` is, if there is one.
    pub fn optional_column(&self, name: &str) -> Result<Option<usize>> {
        let mut places = (0..self.header.len()).filter(|&i| is_named(&self.header[i], name));
        let place = places.next();
        ensure!(
            places.next().is_none(),
            "line {}: two columns are named `{name}`",
            self.layout.first_line
        );
        Ok(place)
    }

    /// The cells of `columns`, row after row, which must all be finite numbers.
    pub fn numbers(&self, columns: &[usize]) -> Result<Vec<f64>> {
        self.parsed(columns, number::parse)
    }

    /// As [`numbers`](Self::numbers), where cells may be empty.
    pub fn optional_numbers(&self, columns: &[usize]) -> Result<Vec<Option<f64>>> {
        self.parsed(columns, |cell, decimal_comma| {
            let number = (!cell.is_empty()).then(|| number::parse(cell, decimal_comma));
            number.transpose()
        })
    }

    fn parsed<T: Copy + Into<Option<f64>>>(
        &self,
        columns: &[usize],
        parse: impl Fn(&str, bool) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.refuse_footer(|_| true)?;
        memory::check_input(self.rows.len() * columns.len() * size_of::<T>())?;
        let has_comma =
            |row: Row| (columns.iter()).any(|&i| number::has_decimal_comma(row.cell(i)));
        let decimal_comma = self.layout.delimiter != b',' && self.rows().any(has_comma);
        let mut numbers = Vec::with_capacity(self.rows.len() * columns.len());
        for row in self.rows() {
            for &column in columns {
                let number = parse(row.cell(column), decimal_comma);
                numbers.push(number.with_context(|| self.place(row.line, column))?);
            }
        }
        self.refuse_sums(&numbers, columns.len())?;
        Ok(numbers)
    }

    /// Names a cell, for a message.
    pub fn place(&self, line: usize, column: usize) -> String {
        match self.header.get(column).map(layout::name) {
            Some("") | None => format!("line {line}, column {}", column + 1),
            Some(name) => format!("line {line}, column `{name}`"),
        }
    }

    fn lacks(&self, name: &str) -> String {
        let line = self.layout.first_line;
        match self.layout.has_header {
            true => format!("line {line}: the header has no column `{name}`"),
            false => format!("line {line}: there is no header, and so no column `{name}`"),
        }
    }
}

/// Fails unless there is room for the cells of `text`, which `separators` may part besides the usual ones.
fn check_room(text: &str, separators: &[u8]) -> Result<()> {
    let is_separator = |byte: &u8| b",;\t".contains(byte) || separators.contains(byte);
    let (mut all, mut longest) = (0, 0);
    for (_, line) in text::lines(text) {
        let cells = 1 + line.bytes().filter(is_separator).count();
        let bytes = line.len() + cells * size_of::<usize>();
        // The sheet and the reader's record both grow by doubling, and one record may be the whole text.
        all += 4 * bytes + 2 * size_of::<(usize, Range<usize>)>();
        longest = bytes.max(longest);
    }
    // The reader keeps two copies of its first record, and the sheet one of the header.
    memory::check_input(all + 3 * 2 * longest)
}

impl<'a> Row<'a> {
    /// The cell of `column`, without the white space around it.
    pub fn cell(&self, column: usize) -> &'a str {
        self.written(column).trim()
    }

    /// The cell of `column` as it was written.
    pub fn written(&self, column: usize) -> &'a str {
        (self.own.clone().nth(column)).map_or("", |i| &self.all[i])
    }

    /// The cells as they were written.
    pub fn cells(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let all = self.all;
        self.own.clone().map(move |i| &all[i])
    }
}

#[cfg(test)]
mod tests;
