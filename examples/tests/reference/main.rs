//! The examples against published data, in the folder that `WARPSMITH_REFERENCE` names.

mod dam_break;
mod md;
mod nbody;
mod procmine;
#[allow(dead_code, reason = "these tests need only part of it")]
#[path = "../examples/program.rs"]
mod program;

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::{TempDir, tempdir};
use warpsmith_examples::table::Table;

/// The whole path of a file in that folder.
fn reference(name: &str) -> PathBuf {
    let folder = std::env::var_os("WARPSMITH_REFERENCE");
    let folder = folder.expect("set WARPSMITH_REFERENCE to the folder of reference data");
    let path = PathBuf::from(folder).join(name);
    (path.canonicalize()).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// A new folder that holds a copy of that file, as `input`.
fn folder_with(name: &str) -> TempDir {
    let folder = tempdir().unwrap();
    fs::copy(reference(name), folder.path().join("input")).unwrap();
    folder
}

/// These columns of a CSV file.
fn rows<const N: usize>(path: &Path, columns: [&str; N]) -> Vec<[f64; N]> {
    let table = Table::read(path, columns).unwrap();
    table.rows.iter().map(|row| row.numbers).collect()
}
