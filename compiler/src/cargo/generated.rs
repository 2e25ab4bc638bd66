//! Keeps the output of a package's build script the same in both builds.
//!
//! The GPU build runs the script a second time, with a separate `OUT_DIR`. By default Cargo reruns a script after any
//! change to its package, so an edit of a test would recompile every kernel. To avoid that, the script watches only a
//! marker file of ours in the GPU build. If the script generates anything and that may be stale, we delete the marker
//! to make it run again.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::files::{contents, files_in};
use super::messages::{Messages, Script};
use super::package::Package;
use crate::error::{At, Result};
use crate::marker::{FRESH, OURS, RAN};

/// Tells Cargo what the script of the package in `folder` depends on, when there is no GPU build to find out. If the
/// script has generated anything, that is the whole package, as it is by default.
pub fn watch_inputs(folder: &Path, out_dir: &Path) {
    let inputs = match contents(out_dir).next() {
        Some(_) => contents(folder)
            .filter(|path| !out_dir.starts_with(path))
            .collect(),
        None => vec![folder.join("Cargo.toml")],
    };
    (inputs.iter()).for_each(|input| println!("cargo::rerun-if-changed={}", input.display()));
}

/// Whether the package's code can depend on what the script read.
pub fn generates(script: &Script) -> bool {
    let mut entries = fs::read_dir(&script.out_dir)
        .into_iter()
        .flatten()
        .flatten();
    script.configures || entries.any(|entry| entry.file_name() != OURS)
}

/// Each file that a script generated in the GPU build, as a pair: the matching path in the host's `OUT_DIR`, and its
/// own path.
pub fn twins(script: &Script, package: &Package) -> impl Iterator<Item = [PathBuf; 2]> {
    files_in(contents(&script.out_dir))
        .into_iter()
        .filter_map(|file| {
            Some([
                package
                    .out_dir
                    .join(file.strip_prefix(&script.out_dir).ok()?),
                file,
            ])
        })
}

/// What the host's version of a generated file should hold: the same bytes, with the host's `OUT_DIR` in place of the
/// GPU's.
pub fn as_on_host(gpu_out_dir: &Path, host_out_dir: &Path, file: &Path) -> Option<Vec<u8>> {
    let [host, gpu] = [host_out_dir, gpu_out_dir].map(Path::to_string_lossy);
    Some(match String::from_utf8(fs::read(file).ok()?) {
        Ok(text) => text.replace(&*gpu, &host).into_bytes(),
        Err(binary) => binary.into_bytes(),
    })
}

/// Makes the next build rerun each script whose output may be stale, and returns whether there was any.
pub fn expire_stale(package: &Package, messages: &Messages) -> Result<bool> {
    let mut any = false;
    for script in messages.scripts.iter().filter(|script| generates(script)) {
        let ours = script.out_dir.join(OURS);
        let (Some(folder), Some(ran)) = (
            messages.folder_of(&script.package),
            modified(&ours.join(RAN)),
        ) else {
            continue;
        };
        let inputs = files_in(contents(folder).filter(|path| !package.out_dir.starts_with(path)));
        // Changes to `.rs` files are ignored, since most are edits of kernels. The rare script that reads Rust is
        // caught by `differ`.
        let is_newer =
            |file: &PathBuf| file.extension() != Some("rs".as_ref()) && modified(file) > Some(ran);
        let differ = |[host, gpu]: [PathBuf; 2]| {
            fs::read(host)
                .is_ok_and(|host| as_on_host(&script.out_dir, &package.out_dir, &gpu) != Some(host))
        };
        if inputs.iter().any(is_newer)
            || folder == package.folder && twins(script, package).any(differ)
        {
            fs::remove_file(ours.join(FRESH)).at(&ours)?;
            any = true;
        }
    }
    Ok(any)
}

fn modified(file: &Path) -> Option<SystemTime> {
    fs::metadata(file).and_then(|about| about.modified()).ok()
}
