//! Makes `env!` give the host's values in the GPU build of the user's crates.
//!
//! A build script runs once for each build, and may produce a timestamp or a random seed. With the host's variables,
//! which include its `OUT_DIR`, both builds compile the same values and the same generated files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::host::Host;
use super::unit::Unit;
use crate::cargo::{Variables, files_read_by, variables_read_by};
use crate::error::{At, Result, run};

/// The libraries among `units` that read different values than on the host, each with the host's values. `folder` is
/// for scratch files.
pub fn differing<'a>(
    units: &'a [Unit],
    host: &Host,
    folder: &Path,
) -> Result<Vec<(&'a Unit, Variables)>> {
    let mut readers = Vec::new();
    for unit in units.iter().filter(|unit| unit.is_users()) {
        let read = variables_read_by(unit.dep_info.as_ref())?;
        readers.extend((!read.is_empty()).then_some((unit, read)));
    }
    if readers.is_empty() {
        return Ok(Vec::new());
    }
    let (on_host, mut differing) = (host_libraries(host, folder)?, Vec::new());
    for (unit, read) in readers {
        let source = unit.sources()?.into_iter().next();
        let Some(dep_info) = on_host.get(&(unit.name.clone(), source)) else {
            continue;
        };
        let theirs = variables_read_by(dep_info)?;
        if theirs
            .iter()
            .any(|(name, value)| read.iter().any(|own| own.0 == *name && own.1 != *value))
        {
            differing.push((unit, theirs));
        }
    }
    Ok(differing)
}

type Libraries = BTreeMap<(String, Option<PathBuf>), PathBuf>;

/// The dep-info file of each library of the host's program, by the library's name and root file. To get the list, rustc
/// is run on an empty crate that has the program's dependencies.
fn host_libraries(host: &Host, folder: &Path) -> Result<Libraries> {
    let [source, listing] = ["libraries.rs", "libraries.d"].map(|name| folder.join(name));
    let (mut rustc, names) = host.rustc_for_dependencies();
    let items = String::from_iter(names.iter().map(|name| format!("extern crate r#{name};")));
    fs::write(&source, items).at(&source)?;
    rustc.env("RUSTC_BOOTSTRAP", "1").args([
        "--crate-type=lib",
        "--edition=2024",
        "-Zbinary-dep-depinfo",
    ]);
    run(rustc
        .arg(source)
        .arg(format!("--emit=dep-info={}", listing.display())))?;
    let root = rustc.get_current_dir().unwrap_or(folder);
    let library = |file: PathBuf| {
        let stem = file.file_stem()?.to_str()?.strip_prefix("lib")?;
        let dep_info = file.with_file_name(format!("{stem}.d"));
        let source = files_read_by(&dep_info)
            .ok()?
            .first()
            .map(|source| root.join(source));
        Some(((stem.split('-').next()?.to_owned(), source), dep_info))
    };
    Ok(files_read_by(&listing)?
        .into_iter()
        .filter_map(library)
        .collect())
}
