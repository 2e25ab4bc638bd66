//! `copy-modules FROM TO` writes each module that a driver can be given of a package, whole, to a file of its own.
//!
//! `FROM` is the folder of the package's kernels, in which a module that shares a large table is stored in parts.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use warpsmith_build::{Arch, Embedded};

fn main() -> Result<(), Box<dyn Error>> {
    let folders = Vec::from_iter(env::args_os().skip(1).map(PathBuf::from));
    let [from, to] = <[_; 2]>::try_from(folders).map_err(|_| "usage: copy-modules FROM TO")?;
    let (kernels, mut modules) = (Embedded::open(from)?, BTreeSet::new());
    for &device in Arch::ALL {
        modules.extend(kernels.modules(device)?);
    }
    fs::create_dir_all(&to)?;
    for (i, module) in modules.iter().enumerate() {
        fs::write(to.join(format!("{i}.ptx")), module)?;
    }
    Ok(())
}
