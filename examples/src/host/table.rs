//! CSV files of numbers, as people and spreadsheets save them.
//!
//! Columns are found by name, in any order and case. Cells are separated by commas, semicolons or
//! tabs. Empty rows, and lines above the header, are passed over. Other columns are kept as they are.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use csv::{ReaderBuilder, StringRecord, WriterBuilder};

use crate::text::{self, line_at};

/// A record that is put after the last.
const END: &str = "end";
const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];

/// A table in which `N` columns are numbers.
pub struct Table<const N: usize> {
    header: StringRecord,
    /// Where the `N` columns are.
    columns: [usize; N],
    /// The rows, in the file's order.
    pub rows: Vec<Row<N>>,
}

/// A row of a [`Table`].
pub struct Row<const N: usize> {
    /// The line of the file on which it starts.
    pub line: usize,
    /// The numbers, in the order in which the columns were named.
    pub numbers: [f64; N],
    cells: StringRecord,
}

impl<const N: usize> Table<N> {
    /// A table of only these columns.
    pub fn new(names: [&str; N], rows: impl Iterator<Item = [f64; N]>) -> Self {
        let header = StringRecord::from(names.to_vec());
        let row = |(i, numbers)| Row {
            line: i + 2,
            numbers,
            cells: header.clone(),
        };
        Self {
            rows: rows.enumerate().map(row).collect(),
            columns: std::array::from_fn(|i| i),
            header,
        }
    }

    /// Reads the columns `names`, whose cells must all be finite numbers.
    pub fn read(path: &Path, names: [&str; N]) -> Result<Self> {
        text::read(path, |text| Self::parse(text, names))
    }

    fn parse(text: &str, names: [&str; N]) -> Result<Self> {
        let (delimiter, mut records) = from_header(text, &names)?;
        let (header_line, header) = records.remove(0);
        let mut columns = [0; N];
        for (column, name) in columns.iter_mut().zip(names) {
            let mut places = (0..header.len()).filter(|&i| is_named(&header[i], name));
            *column = places.next().with_context(|| {
                format!(
                    "line {header_line}: the header has no column `{name}`; it needs {}",
                    names.join(", ")
                )
            })?;
            ensure!(
                places.next().is_none(),
                "line {header_line}: two columns are named `{name}`"
            );
        }
        let mut cells = records
            .iter()
            .flat_map(|(_, cells)| columns.iter().filter_map(|&i| cells.get(i)));
        let decimal_comma = delimiter != b',' && cells.any(has_decimal_comma);

        let width = used(&header);
        let row = |(line, cells): (usize, StringRecord)| {
            ensure!(
                used(&cells) <= header.len() && cells.len() >= width,
                "line {line}: there are {} cells, but the header has {width}",
                cells.len(),
            );
            let mut numbers = [0.0; N];
            for i in 0..N {
                numbers[i] = number(cells[columns[i]].trim(), decimal_comma)
                    .with_context(|| format!("line {line}, column `{}`", names[i]))?;
            }
            Ok(Row {
                line,
                numbers,
                cells,
            })
        };
        Ok(Self {
            rows: records.into_iter().map(row).collect::<Result<_>>()?,
            header,
            columns,
        })
    }

    /// The table with commas between cells, and numbers that read back exactly.
    pub fn to_csv(&self) -> Result<Vec<u8>> {
        let mut writer = WriterBuilder::new().flexible(true).from_writer(Vec::new());
        writer.write_record(&self.header)?;
        for row in &self.rows {
            let mut cells: Vec<_> = row.cells.iter().map(str::to_owned).collect();
            for (&column, number) in self.columns.iter().zip(row.numbers) {
                cells[column] = format!("{number:?}");
            }
            writer.write_record(cells)?;
        }
        Ok(writer.into_inner()?)
    }
}

/// The records that are not empty, each with its line.
type Records = Vec<(usize, StringRecord)>;

/// The delimiter, and the records from the header on. The header is the first record, under any
/// delimiter, with the most of `names`.
fn from_header(text: &str, names: &[&str]) -> Result<(u8, Records)> {
    let score = |cells: &StringRecord| {
        names
            .iter()
            .filter(|name| cells.iter().any(|cell| is_named(cell, name)))
            .count()
    };
    let mut best: Option<(usize, u8, Records, Option<usize>)> = None;
    for delimiter in DELIMITERS {
        let (mut records, unclosed) = records(text, delimiter)?;
        let scores = records.iter().map(|(_, cells)| score(cells)).enumerate();
        let header = scores.min_by_key(|&(_, score)| std::cmp::Reverse(score));
        if let Some((start, score)) = header
            && best.as_ref().is_none_or(|(best, ..)| score > *best)
        {
            best = Some((score, delimiter, records.split_off(start), unclosed));
        }
    }
    let (_, delimiter, records, unclosed) = best.context("the file is empty")?;
    if let Some(line) = unclosed {
        bail!("line {line}: a quote is never closed");
    }
    Ok((delimiter, records))
}

/// Also the line of a record in which a quote is never closed.
fn records(text: &str, delimiter: u8) -> Result<(Records, Option<usize>)> {
    let mut reader = ReaderBuilder::new();
    reader
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter);
    let (mut records, mut line, mut counted) = (Records::new(), 1, 0);
    // The reader takes a quote that is never closed to run to the end, and so to swallow this.
    let text = &format!("{text}\n{END}");
    for record in reader.from_reader(text.as_bytes()).into_records() {
        let record = record?;
        // The reader's position is before any empty lines, and its own count misses them.
        let before = record
            .position()
            .map_or(0, |position| position.byte() as usize);
        let start = text.len() - text[before..].trim_start_matches(['\r', '\n']).len();
        line += line_at(&text[counted..], start - counted) - 1;
        counted = start;
        if used(&record) > 0 {
            records.push((line, record));
        }
    }
    let unclosed = records
        .pop_if(|(_, last)| last.iter().eq([END]))
        .is_none()
        .then_some(line);
    Ok((records, unclosed))
}

/// The number of cells up to the last that is not blank.
fn used(cells: &StringRecord) -> usize {
    (0..cells.len())
        .rfind(|&i| !cells[i].trim().is_empty())
        .map_or(0, |last| last + 1)
}

/// NumPy starts a header with `#`.
fn is_named(cell: &str, name: &str) -> bool {
    cell.trim()
        .trim_matches(['#', ' ', '"'])
        .eq_ignore_ascii_case(name)
}

/// Whether the cell has a comma that cannot be one between thousands, as that of `1,234` can.
fn has_decimal_comma(cell: &str) -> bool {
    let digits = cell.trim().trim_start_matches(['+', '-']);
    digits.split_once(',').is_some_and(|(whole, fraction)| {
        let is_group = fraction.len() == 3 && fraction.bytes().all(|b| b.is_ascii_digit());
        !is_group || whole.len() > 3 || whole.starts_with('0') || whole.is_empty()
    })
}

fn number(cell: &str, decimal_comma: bool) -> Result<f64> {
    ensure!(!cell.is_empty(), "the cell is empty");
    let mut text = cell.replace('\u{2212}', "-");
    if decimal_comma {
        ensure!(
            !text.contains('.'),
            "`{cell}` has a point, but other cells have decimal commas"
        );
        text = text.replace(',', ".");
    }
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number),
        Ok(_) => bail!("`{cell}` is not a finite number"),
        Err(_) if cell.contains(',') => {
            bail!(
                "the comma in `{cell}` is ambiguous; use a decimal point, and no thousands separator"
            )
        }
        Err(_) => bail!("`{cell}` is not a number"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Vec<[f64; 2]>> {
        Ok(Table::parse(text, ["x", "mass"])?
            .rows
            .iter()
            .map(|row| row.numbers)
            .collect())
    }

    #[test]
    fn files_as_people_save_them_read_alike() {
        for text in [
            "x,mass\n1.5,2\n-3,0.25\n",
            "Mass , X\r\n2, 1.5\r\n\r\n,\r\n2.5e-1,\u{2212}3",
            "My stars\n\nx;name;mass\n1,5;\"a;b\";2\n-3;c;0,25\n",
            "# x\tmass\t\r1.5\t2\t\r-3\t.25\t\r",
            "sep=;\n\"x\";\"mass\"\n\"1.5\";+2\n-3;0.25\n",
        ] {
            assert_eq!(parse(text).unwrap(), [[1.5, 2.0], [-3.0, 0.25]], "{text:?}");
        }
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (text, expected) in [
            ("", "the file is empty"),
            ("\nx,y\n1,2\n", "line 2: the header has no column `mass`"),
            ("1,2\n", "line 1: the header has no column `x`"),
            ("x,mass,X\n", "line 1: two columns are named `x`"),
            (
                "x,mass\r\n1,2\r\n\r\n\r\n1,NaN\r\n",
                "line 5, column `mass`: `NaN` is not a finite number",
            ),
            (
                "x,mass\n1e999,1\n",
                "line 2, column `x`: `1e999` is not a finite number",
            ),
            (
                "x,mass,note\n1,2,\"a\nb\"\nten,1,\n",
                "line 4, column `x`: `ten` is not a number",
            ),
            (
                "x,mass,name\n1,2,\"Alpha\n3,4,Beta\n",
                "line 2: a quote is never closed",
            ),
            ("x,mass\n,1\n", "line 2, column `x`: the cell is empty"),
            (
                "x,mass\n1\n",
                "line 2: there are 1 cells, but the header has 2",
            ),
            (
                "x,mass\n1,5,2\n",
                "line 2: there are 3 cells, but the header has 2",
            ),
            (
                "x;mass\n1,234;2\n",
                "line 2, column `x`: the comma in `1,234` is ambiguous",
            ),
            (
                "x;mass\n1,5;1.000\n",
                "line 2, column `mass`: `1.000` has a point",
            ),
        ] {
            let error = format!("{:#}", parse(text).unwrap_err());
            assert!(error.starts_with(expected), "{text:?}: {error}");
        }
    }

    #[test]
    fn other_columns_are_written_back() {
        let mut table =
            Table::parse("mass;name;x\n2;\"Sol, our star\";1\n", ["x", "mass"]).unwrap();
        table.rows[0].numbers[0] = 0.1 + 0.2;
        let expected = "mass,name,x\n2.0,\"Sol, our star\",0.30000000000000004\n";
        assert_eq!(
            String::from_utf8(table.to_csv().unwrap()).unwrap(),
            expected
        );
    }
}
