//! A sparse matrix on the host, checked for all that can be checked before solving.

use super::kernels::SLICE;

/// How far two mirrored entries may differ, as a share of the diagonal. It allows for a matrix that was
/// assembled in another order on each side.
const ASYMMETRY: f64 = 1e-10;

/// One number of a matrix. Rows and columns count from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    /// Its row.
    pub row: u32,
    /// Its column.
    pub column: u32,
    /// The number.
    pub value: f64,
}

impl Entry {
    /// Its row and column.
    pub fn place(&self) -> [u32; 2] {
        [self.row, self.column]
    }
}

/// Why conjugate gradients cannot take a matrix. The messages count from 1, as files do.
#[derive(Debug, thiserror::Error)]
pub enum Unsuitable {
    /// An entry is past the last row or column, or is not finite.
    #[error("{} is not a finite number within the matrix", Shown(.0))]
    Invalid(Entry),
    /// An entry of the diagonal is 0 or negative.
    #[error("{}, but conjugate gradients need a positive definite matrix, whose diagonal is above 0", Shown(.0))]
    Diagonal(Entry),
    /// An entry differs from its mirror image, whose value this gives too.
    #[error("{} and its mirror image is {:?}, but conjugate gradients need a symmetric matrix", Shown(.0), .1)]
    Asymmetric(Entry, f64),
}

impl Unsuitable {
    /// The entry at fault.
    pub fn entry(&self) -> &Entry {
        let (Self::Invalid(entry) | Self::Diagonal(entry) | Self::Asymmetric(entry, _)) = self;
        entry
    }
}

struct Shown<'a>(&'a Entry);

impl std::fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [row, column] = self.0.place().map(|index| u64::from(index) + 1);
        write!(f, "A({row}, {column}) = {:?}", self.0.value)
    }
}

/// A square, symmetric matrix with a positive diagonal.
#[derive(Debug)]
pub struct Matrix {
    /// The entries, sorted by row and then by column.
    entries: Vec<Entry>,
    starts: Vec<usize>,
}

impl Matrix {
    /// The sum of `entries`, which may come in any order, and more than once for a place.
    pub fn new(rows: u32, entries: impl IntoIterator<Item = Entry>) -> Result<Self, Unsuitable> {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_by_key(Entry::place);
        entries.dedup_by(|later, first| {
            let is_repeat = later.place() == first.place();
            first.value += if is_repeat { later.value } else { 0.0 };
            is_repeat
        });
        let is_invalid =
            |entry: &&Entry| entry.row.max(entry.column) >= rows || !entry.value.is_finite();
        if let Some(&entry) = entries.iter().find(is_invalid) {
            return Err(Unsuitable::Invalid(entry));
        }
        // Row by row, so that a wrong count of rows is found before it costs memory.
        let (mut starts, mut start, mut roots) = (vec![0], 0, Vec::new());
        for row in 0..rows {
            let count = entries[start..]
                .iter()
                .take_while(|entry| entry.row == row)
                .count();
            let (column, value) = (row, find(&entries[start..][..count], row));
            if value <= 0.0 {
                return Err(Unsuitable::Diagonal(Entry { row, column, value }));
            }
            start += count;
            starts.push(start);
            roots.push(value.sqrt());
        }
        let matrix = Self { entries, starts };
        for &entry in &matrix.entries {
            let (row, column) = (entry.row as usize, entry.column as usize);
            let mirror = find(matrix.row(column), entry.row);
            if (entry.value - mirror).abs() > ASYMMETRY * roots[row] * roots[column] {
                return Err(Unsuitable::Asymmetric(entry, mirror));
            }
        }
        Ok(matrix)
    }

    /// The number of rows, and of columns.
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of places that have an entry.
    pub fn entries(&self) -> usize {
        self.entries.len()
    }

    /// The entries that a device holds, where each [`SLICE`] rows are padded to the longest of them.
    pub fn padded_entries(&self) -> usize {
        let slices = (0..self.rows()).step_by(SLICE);
        let longest = slices.map(|first| {
            let rows = first..self.rows().min(first + SLICE);
            rows.map(|row| self.row(row).len()).fold(0, usize::max)
        });
        SLICE * longest.sum::<usize>()
    }

    /// b - A x.
    pub fn residual(&self, b: &[f64], x: &[f64]) -> Vec<f64> {
        let subtract = |rest: f64, entry: &Entry| rest - entry.value * x[entry.column as usize];
        (0..self.rows())
            .map(|i| self.row(i).iter().fold(b[i], subtract))
            .collect()
    }

    pub(super) fn row(&self, row: usize) -> &[Entry] {
        &self.entries[self.starts[row]..self.starts[row + 1]]
    }

    pub(super) fn diagonal(&self, row: usize) -> f64 {
        find(self.row(row), row as u32)
    }
}

fn find(row: &[Entry], column: u32) -> f64 {
    (row.binary_search_by_key(&column, |entry| entry.column)).map_or(0.0, |at| row[at].value)
}
