//! What a build script leaves in its `OUT_DIR` within the GPU build. `cargo::generated` reads it, and says why.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, io};

/// A folder in the script's `OUT_DIR`.
pub const OURS: &str = ".warpsmith";
/// Two files in that folder. `RAN` is written each time that the script runs, and `FRESH` is the marker that is deleted
/// to make it run.
pub const RAN: &str = "ran";
pub const FRESH: &str = "fresh";

/// The folder for our files in a script's `OUT_DIR`.
pub fn own_folder(out_dir: &Path) -> PathBuf {
    out_dir.join(OURS)
}

/// All that `kernels()` does within the GPU build. An error is a message for the user.
pub fn note_run() -> Result<(), String> {
    let out_dir = env::var_os("OUT_DIR").ok_or("error: OUT_DIR is not set")?;
    let folder = own_folder(out_dir.as_ref());
    write(&folder).map_err(|error| format!("error: {}: {error}", folder.display()))
}

fn write(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join(RAN), "ran")?;
    let fresh = folder.join(FRESH);
    File::create(&fresh)?.set_modified(SystemTime::UNIX_EPOCH)?;
    println!("cargo::rerun-if-changed={}", fresh.display());
    Ok(())
}
