//! The rows that the network is run on, and the table of their results.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use warpsmith_examples::sheet::Sheet;
use warpsmith_examples::{memory, text};

use crate::npy;

/// The bytes of a cell that is copied to the results, besides its text.
const PER_CELL: usize = size_of::<String>() + 32;

pub struct Rows {
    /// The inputs, row after row.
    pub numbers: Vec<f32>,
    pub width: usize,
    /// The line of each row, if they are from a text file.
    pub lines: Vec<usize>,
    /// The columns that go into the results as they are, such as names and labels: each heading and its cells.
    pub kept: Vec<(String, Vec<String>)>,
}

impl Rows {
    /// Reads rows of `width` inputs: the columns `names`, or else all.
    pub fn read(path: &Path, names: &[String], width: usize) -> Result<Self> {
        if !npy::is_named(path) {
            return text::read(path, |text| Self::parse(text, names, width));
        }
        ensure!(
            names.is_empty(),
            "--columns is for CSV; a .npy file has no names"
        );
        let read = || npy::read(&memory::read(path)?, width);
        Ok(Self {
            numbers: read().with_context(|| path.display().to_string())?,
            width,
            lines: Vec::new(),
            kept: Vec::new(),
        })
    }

    fn parse(text: &str, names: &[String], width: usize) -> Result<Self> {
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        let (sheet, columns) = if names.is_empty() {
            let sheet = Sheet::parse_numeric(text)?;
            let count = sheet.width();
            ensure!(
                count == width,
                "there are {count} columns, but the network takes {width}; name its inputs with --columns"
            );
            // pandas saves its index as a first column with no name, which would be taken for the first input.
            ensure!(
                sheet
                    .header()
                    .next()
                    .is_none_or(|name| !name.trim().is_empty()),
                "the first column has no name, as an index has none; name it if it is an input"
            );
            (sheet, (0..width).collect())
        } else {
            let count = names.len();
            ensure!(
                count == width,
                "--columns names {count}, but the network takes {width}"
            );
            let sheet = Sheet::parse(text, &names)?;
            let columns = names
                .iter()
                .map(|name| sheet.column(name))
                .collect::<Result<Vec<_>>>()?;
            (sheet, columns)
        };
        let others = sheet.width().saturating_sub(width);
        let each = size_of::<usize>() + width * size_of::<[f64; 2]>() + others * PER_CELL;
        // A column's heading and its list take as much as a few more rows.
        memory::check_input((sheet.rows().len() + 4) * each + sheet.bytes())?;
        let lines: Vec<_> = sheet.rows().map(|row| row.line).collect();
        ensure!(!lines.is_empty(), "there are no rows below the header");
        let place = |i| sheet.place(lines[i / width], columns[i % width]);
        let numbers = narrow(sheet.numbers(&columns)?, place)?;

        let inputs = HashSet::<usize>::from_iter(columns);
        let others =
            (sheet.header().take(sheet.width()).enumerate()).filter(|(i, _)| !inputs.contains(i));
        let cells = |i| sheet.rows().map(|row| row.written(i).into()).collect();
        let kept = others.map(|(i, name)| (name.into(), cells(i))).collect();
        Ok(Self {
            numbers,
            width,
            lines,
            kept,
        })
    }

    pub fn len(&self) -> usize {
        self.numbers.len() / self.width
    }

    /// The most bytes that the kept columns take in the table of results, which grows by doubling.
    pub fn text_bytes(&self) -> usize {
        let cells = self.kept.iter().flat_map(|(_, cells)| cells);
        cells.map(|cell| 2 * (cell.len() + 3)).sum()
    }

    /// Names a row, for a message.
    pub fn place(&self, row: usize) -> String {
        match self.lines.get(row) {
            Some(line) => format!("line {line} of the input"),
            None => format!("row {row} of the input"),
        }
    }

    /// The kept columns, then `output_0` and so on, and then which of those is `largest` if there are several.
    pub fn to_csv(&self, results: &[f32], width: usize) -> Result<Vec<u8>> {
        let mut own: Vec<_> = (0..width).map(|i| format!("output_{i}")).collect();
        own.extend((width > 1).then(|| "largest".into()));
        let heading = |(name, _): &(String, _)| {
            let mut name = name.clone();
            while own.iter().any(|own| own.eq_ignore_ascii_case(name.trim())) {
                name = format!("input_{}", name.trim());
            }
            name
        };
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(self.kept.iter().map(heading).chain(own.clone()))?;
        for (row, outputs) in results.chunks(width).enumerate() {
            let kept = self.kept.iter().map(|(_, cells)| cells[row].clone());
            let numbers = outputs.iter().map(|number| format!("{number:?}"));
            let class = (width > 1).then(|| largest(outputs).to_string());
            writer.write_record(kept.chain(numbers).chain(class))?;
        }
        Ok(writer.into_inner()?)
    }
}

/// The numbers as `f32`. `place` names the one with an index.
pub fn narrow(numbers: Vec<f64>, place: impl Fn(usize) -> String) -> Result<Vec<f32>> {
    let narrow = |(i, number): (usize, f64)| {
        ensure!(
            (number as f32).is_finite(),
            "{}: {number:e} is not a finite f32",
            place(i)
        );
        Ok(number as f32)
    };
    numbers.into_iter().enumerate().map(narrow).collect()
}

/// The index of a row's largest output. Of equal outputs, the first counts.
pub fn largest(outputs: &[f32]) -> usize {
    (1..outputs.len()).fold(
        0,
        |best, i| if outputs[i] > outputs[best] { i } else { best },
    )
}
