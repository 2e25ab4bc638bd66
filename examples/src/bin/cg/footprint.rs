//! The memory that solving takes.

use anyhow::Result;
use warpsmith::Device;
use warpsmith_examples::cg::{Entry, Matrix};
use warpsmith_examples::memory::Need;

/// The bytes of a row's start, its element of seven vectors, and its line of the output.
const HOST_PER_ROW: usize = 130;
const DEVICE_PER_ROW: usize = 5 * size_of::<f64>();
/// The bytes of an entry's column and value, which the host lays out before it uploads them.
const PER_PADDED_ENTRY: usize = size_of::<u32>() + size_of::<f64>();

/// Fails unless there is room to assemble a matrix of this size, and to solve it if it needs no padding.
pub fn check_size(device: &Device, rows: usize, entries: usize) -> Result<()> {
    // A matrix with fewer entries than rows is refused at its first row with no diagonal, so later rows cost nothing.
    let need = solving(rows.min(entries), entries);
    // The sort of the entries needs a copy of them too, which is gone before the rest is made.
    let host = need.host + entries * size_of::<Entry>();
    check(device, Need { host, ..need }, rows, entries)
}

/// Fails unless there is room to solve `matrix`.
pub fn check_matrix(device: &Device, matrix: &Matrix) -> Result<()> {
    let need = solving(matrix.rows(), matrix.padded_entries());
    check(device, need, matrix.rows(), matrix.entries())
}

fn solving(rows: usize, padded_entries: usize) -> Need {
    Need {
        host: rows * HOST_PER_ROW + padded_entries * PER_PADDED_ENTRY,
        device: rows * DEVICE_PER_ROW + padded_entries * PER_PADDED_ENTRY,
    }
}

fn check(device: &Device, need: Need, rows: usize, entries: usize) -> Result<()> {
    let job = format!("a matrix of {rows} rows and {entries} entries");
    need.check(device, &job, "solve a smaller system")
}
