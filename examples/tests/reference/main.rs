//! The examples against published data, in the folder that `WARPSMITH_REFERENCE` names.

mod procmine;
#[allow(dead_code, reason = "these tests need only part of it")]
#[path = "../examples/program.rs"]
mod program;

use std::path::PathBuf;

/// The whole path of a file in that folder.
fn reference(name: &str) -> PathBuf {
    let folder = std::env::var_os("WARPSMITH_REFERENCE");
    let folder = folder.expect("set WARPSMITH_REFERENCE to the folder of reference data");
    let path = PathBuf::from(folder).join(name);
    (path.canonicalize()).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}
