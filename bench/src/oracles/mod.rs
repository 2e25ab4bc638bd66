//! Matrix products for Hopper, compiled by Triton and CUTLASS. They are known to work on a GPU, so they test
//! whether the simulator interprets the PTX manual as the hardware does. They also show how short a main loop
//! can be.
//!
//! `WARPSMITH_PYTHON`, or else `python3`, must have the packages `triton` and `nvidia-cutlass`. What they compile is
//! kept in `warpsmith-oracles` in the user's cache folder, under a hash of the sources, options and versions.

pub mod cutlass;
pub mod triton;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::toolkit::Error;

fn python() -> Command {
    let mut python = Command::new(env::var_os("WARPSMITH_PYTHON").unwrap_or("python3".into()));
    python.env("PYTHONDONTWRITEBYTECODE", "1");
    python
}

/// Runs Python, and returns its output.
fn run(python: &mut Command) -> Result<String, Error> {
    match python.output() {
        Ok(output) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into()),
        Ok(output) => Err(Error::Python(
            String::from_utf8_lossy(&output.stderr).into(),
        )),
        Err(error) => Err(Error::Python(error.to_string())),
    }
}

/// The version of a Python package, and the folder that it is installed in.
fn installed(package: &str) -> Result<(String, PathBuf), Error> {
    let script = "import sys, importlib.metadata as m; p = m.distribution(sys.argv[1]); print(p.version, p.locate_file(''))";
    let text = run(python().args(["-c", script, package]))?;
    let (version, folder) = (text.trim_end().split_once(' '))
        .ok_or_else(|| Error::Python(format!("it gave `{text}` for a version and a folder")))?;
    Ok((version.to_owned(), folder.into()))
}

/// The cached folder for these inputs. If the cache lacks it, `make` fills it first.
fn cached(
    name: &str,
    inputs: impl Hash,
    make: impl FnOnce(&Path) -> Result<(), Error>,
) -> Result<PathBuf, Error> {
    let cache = (env::var_os("XDG_CACHE_HOME").map(PathBuf::from))
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .unwrap_or_else(env::temp_dir)
        .join("warpsmith-oracles");
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    let folder = cache.join(format!("{name}-{:016x}", hasher.finish()));
    if !folder.exists() {
        fs::create_dir_all(&cache)?;
        // Fill a temporary folder and then rename it, since another process may be making the same one.
        let draft = tempfile::tempdir_in(&cache)?;
        make(draft.path())?;
        if let Err(error) = fs::rename(draft.path(), &folder)
            && !folder.exists()
        {
            return Err(error.into());
        }
    }
    Ok(folder)
}
