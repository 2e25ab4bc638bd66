//! NIST's Matrix Market files.

use std::fmt::Write;

use anyhow::{Context, Result, bail, ensure};
use warpsmith_examples::cg::Entry;
use warpsmith_examples::text;

/// The most rows or columns.
const LARGEST: u32 = 1 << 27;
const BANNER: &str = "%%MatrixMarket matrix coordinate real general";

/// What a file holds.
pub struct Market {
    pub rows: u32,
    pub columns: u32,
    /// The entries, each with its line in the file. For a symmetric file, they include the triangle that it leaves out.
    pub entries: Vec<(Entry, usize)>,
}

#[derive(Clone, Copy)]
struct Banner {
    is_dense: bool,
    has_values: bool,
    is_symmetric: bool,
}

impl Market {
    pub fn parse(text: &str) -> Result<Self> {
        // The list of entries grows by doubling, and for a symmetric file it also gets their mirror images.
        text::check_room(text, |_| 5 * size_of::<(Entry, usize)>())?;
        let at = |line: usize| move || format!("line {line}");
        let mut lines = text::lines(text).filter(|(_, line)| !line.trim().is_empty());
        let (first, line) = lines.next().context("the file is empty")?;
        let banner = Banner::parse(line).with_context(at(first))?;

        let uncommented =
            lines.map(|(number, line)| (number, line.split('%').next().unwrap_or("")));
        let mut lines = uncommented.filter(|(_, line)| !line.trim().is_empty());
        let (sized, line) = lines
            .next()
            .context("the file ends before the size of its matrix")?;
        let ([rows, columns], promised) = banner.size(line).with_context(at(sized))?;

        let mut places = (0..columns).flat_map(|column| {
            (if banner.is_symmetric { column } else { 0 }..rows).map(move |row| [row, column])
        });
        let mut entries = Vec::new();
        for (number, line) in lines {
            ensure!(
                entries.len() < promised,
                "line {number}: this entry is one more than the {promised} that line {sized} promises"
            );
            let place = if banner.is_dense { places.next() } else { None };
            let entry = banner.entry(line, place, [rows, columns]);
            entries.push((entry.with_context(at(number))?, number));
        }
        ensure!(
            entries.len() == promised,
            "line {sized} promises {promised} entries, but the file ends after {}",
            entries.len()
        );
        entries.retain(|(entry, _)| !banner.is_dense || entry.value != 0.0);
        if banner.is_symmetric {
            mirror(&mut entries)?;
        }
        Ok(Self {
            rows,
            columns,
            entries,
        })
    }

    /// The matrix as a vector. It must be one column or one row of `len` numbers.
    pub fn vector(&self, len: usize) -> Result<Vec<f64>> {
        let (rows, columns) = (self.rows as usize, self.columns as usize);
        ensure!(
            [rows, columns] == [len, 1] || [rows, columns] == [1, len],
            "this is {rows} x {columns}, but the right-hand side must be {len} x 1"
        );
        let mut vector = vec![0.0; len];
        for (entry, _) in &self.entries {
            vector[entry.row.max(entry.column) as usize] += entry.value;
        }
        Ok(vector)
    }
}

/// Writes a vector as a file of one column, with enough digits to read each number back exactly.
pub fn column(vector: &[f64]) -> Result<Vec<u8>> {
    let mut file = format!(
        "%%MatrixMarket matrix array real general\n{} 1\n",
        vector.len()
    );
    vector.iter().try_for_each(|x| writeln!(file, "{x:e}"))?;
    Ok(file.into())
}

/// Adds the triangle that a symmetric file leaves out. A file may hold either triangle. An entry that is in both is an
/// error, because it is unclear whether the two should be added.
fn mirror(entries: &mut Vec<(Entry, usize)>) -> Result<()> {
    let off_diagonal = entries
        .iter()
        .filter(|(entry, _)| entry.row != entry.column);
    let mut images: Vec<_> = off_diagonal.copied().collect();
    for (entry, _) in &mut images {
        (entry.row, entry.column) = (entry.column, entry.row);
    }
    images.sort_by_key(|(entry, _)| entry.place());
    for (entry, line) in entries.iter() {
        if let Ok(at) = images.binary_search_by_key(&entry.place(), |(image, _)| image.place()) {
            bail!(
                "line {line}: line {} has the mirror image of this entry, but a symmetric file holds only one \
                 of each pair; if this one holds the whole matrix, change `symmetric` to `general`",
                images[at].1
            );
        }
    }
    entries.append(&mut images);
    Ok(())
}

impl Banner {
    fn parse(line: &str) -> Result<Self> {
        let line = line.to_lowercase();
        let words: Vec<_> = line
            .trim()
            .trim_start_matches('%')
            .split_whitespace()
            .collect();
        let ["matrixmarket", "matrix", format, field, symmetry] = words[..] else {
            bail!("a Matrix Market file starts with a line like `{BANNER}`");
        };
        let is_dense = match format {
            "coordinate" => false,
            "array" => true,
            _ => bail!("the format is {format:?}, but it must be `coordinate` or `array`"),
        };
        let has_values = match field {
            "real" | "double" | "integer" | "unsigned-integer" => true,
            "pattern" if is_dense => bail!("an `array` cannot be a `pattern`"),
            "pattern" => false,
            "complex" => bail!("the matrix is complex, but this program solves only real systems"),
            _ => {
                bail!("the numbers are {field:?}, but they must be `real`, `integer` or `pattern`")
            }
        };
        let is_symmetric = match symmetry {
            "general" => false,
            "symmetric" | "hermitian" => true,
            "skew-symmetric" => {
                bail!("the matrix is skew-symmetric, but conjugate gradients need a symmetric one")
            }
            _ => bail!("the symmetry is {symmetry:?}, but it must be `general` or `symmetric`"),
        };
        Ok(Self {
            is_dense,
            has_values,
            is_symmetric,
        })
    }

    /// The rows and columns, and the entries that the file must have.
    fn size(self, line: &str) -> Result<([u32; 2], usize)> {
        let numbers: Option<Vec<usize>> = line.split_whitespace().map(|n| n.parse().ok()).collect();
        let (rows, columns, count) = match (self.is_dense, numbers.as_deref()) {
            (false, Some(&[rows, columns, count])) => (rows, columns, Some(count)),
            (true, Some(&[rows, columns])) => (rows, columns, None),
            (false, _) => bail!("this must be three whole numbers: the rows, columns and entries"),
            (true, _) => bail!("this must be two whole numbers: the rows and columns"),
        };
        ensure!(
            rows.min(columns) >= 1 && rows.max(columns) <= LARGEST as usize,
            "the matrix is {rows} x {columns}, but each must be from 1 to {LARGEST}"
        );
        ensure!(
            rows == columns || !self.is_symmetric,
            "a symmetric matrix cannot be {rows} x {columns}"
        );
        let dense = if self.is_symmetric {
            rows * (rows + 1) / 2
        } else {
            rows * columns
        };
        Ok(([rows as u32, columns as u32], count.unwrap_or(dense)))
    }

    /// Parses the line of one entry. In a dense file the `place` is known, and the line holds only the value.
    fn entry(
        self,
        line: &str,
        place: Option<[u32; 2]>,
        [rows, columns]: [u32; 2],
    ) -> Result<Entry> {
        let mut words = line.split_whitespace();
        let words = [(); 4].map(|()| words.next());
        let parse_place =
            |row, column| anyhow::Ok([index(row, "row", rows)?, index(column, "column", columns)?]);
        let ([row, column], value) = match (place, self.has_values, words) {
            (Some(place), _, [Some(value), None, ..]) => (place, number(value)?),
            (None, true, [Some(row), Some(column), Some(value), None]) => {
                (parse_place(row, column)?, number(value)?)
            }
            (None, false, [Some(row), Some(column), None, _]) => (parse_place(row, column)?, 1.0),
            (Some(_), ..) => bail!("an entry of an `array` must be one number"),
            (None, true, _) => {
                bail!("an entry must be a row, a column and a value, with spaces between")
            }
            (None, false, _) => {
                bail!("an entry of a `pattern` must be a row and a column, with no value")
            }
        };
        Ok(Entry { row, column, value })
    }
}

fn index(word: &str, axis: &str, count: u32) -> Result<u32> {
    match word.parse::<u32>() {
        Ok(index) if (1..=count).contains(&index) => Ok(index - 1),
        _ => bail!("the {axis} is {word:?}, but it must be from 1 to {count}"),
    }
}

fn number(word: &str) -> Result<f64> {
    // Fortran writes 1.5D+03.
    let number = (word
        .parse()
        .or_else(|_| word.replace(['D', 'd'], "e").parse()))
    .ok();
    (number.filter(|number: &f64| number.is_finite()))
        .with_context(|| format!("{word:?} is not a finite number"))
}
