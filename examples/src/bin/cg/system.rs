//! The matrix and the right-hand side that the flags ask for.

use anyhow::{Result, anyhow, ensure};
use warpsmith::Device;
use warpsmith_examples::cg::{Entry, Matrix, Unsuitable};
use warpsmith_examples::text;

use crate::market::Market;
use crate::options::Options;
use crate::{footprint, poisson};

/// Reads or builds A and b. Fails if there is no room to solve them.
pub fn load(device: &Device, options: &Options) -> Result<(Matrix, Vec<f64>)> {
    let matrix = match &options.input {
        Some(path) => text::read_lossy(path, |text| {
            from_file(device, &Market::parse(text)?, options.shift)
        })?,
        None => {
            let (side, entries) = (options.size, poisson::entries(options.size));
            shifted(
                device,
                side.pow(3),
                (poisson::count(side), entries),
                options.shift,
            )?
        }
    };
    footprint::check_matrix(device, &matrix)?;
    let rows = matrix.rows();
    let b = match &options.rhs {
        Some(path) => text::read_lossy(path, |text| Market::parse(text)?.vector(rows))?,
        None => vec![1.0; rows],
    };
    Ok((matrix, b))
}

fn from_file(device: &Device, file: &Market, shift: f64) -> Result<Matrix> {
    let (rows, columns) = (file.rows, file.columns);
    ensure!(
        rows == columns,
        "the matrix is {rows} x {columns}, but conjugate gradients need a square one"
    );
    let entries = file.entries.iter().map(|&(entry, _)| entry);
    shifted(device, rows, (entries.len(), entries), shift).map_err(|error| {
        let place = (error.downcast_ref()).map(|error: &Unsuitable| error.entry().place());
        match (file.entries.iter()).find(|(entry, _)| Some(entry.place()) == place) {
            Some((_, line)) => anyhow!("line {line}: {error}"),
            None => error,
        }
    })
}

/// The matrix of these `count` entries, with `value` added to its diagonal.
fn shifted(
    device: &Device,
    rows: u32,
    (count, entries): (usize, impl Iterator<Item = Entry>),
    value: f64,
) -> Result<Matrix> {
    let diagonal = (0..if value == 0.0 { 0 } else { rows }).map(|row| Entry {
        row,
        column: row,
        value,
    });
    let count = count + diagonal.len();
    footprint::check_size(device, rows as usize, count)?;
    let mut all = Vec::with_capacity(count);
    all.extend(entries.chain(diagonal));
    Ok(Matrix::new(rows, all)?)
}
