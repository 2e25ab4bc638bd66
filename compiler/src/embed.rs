//! Leaves the PTX where `#[kernel]` and `cargo warpsmith` look for it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use crate::Arch;
use crate::error::{At, Result};
use crate::package::Package;
use crate::ptx::Finished;

/// The variable, set for the package's own compilation, that names the folder of results.
pub const FOLDER_VARIABLE: &str = "WARPSMITH_KERNELS";
/// In that folder: all kernels as one module, for the lowest target.
pub const MODULE_FILE: &str = "module.ptx";
/// In that folder, and alone there: the errors of a build that failed.
pub const FAILURE_FILE: &str = "failure.txt";

/// Writes each module, and for each kernel name a table, `NAME.rs`, in the form that
/// `warpsmith::__private::find_images` takes. `targets` starts with the lowest.
pub fn kernels(package: &Package, targets: &[(Arch, Finished)]) -> Result<()> {
    let folder = fresh_folder(package)?;
    let write = |file: &str, text: &str| fs::write(folder.join(file), text).at(folder.join(file));
    write(MODULE_FILE, &targets[0].1.whole)?;

    let mut images = BTreeMap::<&str, String>::new();
    for (arch, finished) in targets {
        for (i, (_, module)) in finished.modules.iter().enumerate() {
            write(&format!("{arch}-{i}.ptx"), module)?;
        }
        for kernel in &finished.kernels {
            let (entry, layouts) = (&kernel.entry, &kernel.description.layouts);
            let ptx = format!("include_str!(\"{arch}-{}.ptx\")", kernel.module);
            let list = images.entry(&kernel.description.path).or_default();
            let target = finished.modules[kernel.module].0.max(*arch as u64);
            let _ = write!(list, "({target}, {entry:?}, {ptx}, &{layouts:?}),");
        }
    }
    let mut tables = BTreeMap::<&str, String>::new();
    for (path, images) in images {
        let name = path.rsplit("::").next().unwrap_or(path);
        let table = tables.entry(name).or_default();
        let _ = writeln!(table, "({path:?}, &[{images}]),");
    }
    (tables.iter())
        .try_for_each(|(name, rows)| write(&format!("{name}.rs"), &format!("&[\n{rows}]")))
}

/// Records a mistake in the user's code. Failing the build script would hide the errors of the
/// host's compiler, which are the ones that editors show; so `#[kernel]` fails the build instead.
pub fn failure(package: &Package, summary: &str, rendered: &str) -> Result<()> {
    let folder = fresh_folder(package)?;
    let heading = format!("`{}` does not build for the GPU", package.name);
    let file = folder.join(FAILURE_FILE);
    fs::write(&file, format!("{heading}\n\n{}\n", rendered.trim_end())).at(&file)?;
    println!("cargo::warning={heading}: {}", summary.replace('\n', " "));
    // A file that is not there counts as changed, so the next build tries again.
    println!(
        "cargo::rerun-if-changed={}",
        folder.join(MODULE_FILE).display()
    );
    Ok(())
}

fn fresh_folder(package: &Package) -> Result<PathBuf> {
    let folder = package.out_dir.join("kernels");
    if folder.exists() {
        fs::remove_dir_all(&folder).at(&folder)?;
    }
    fs::create_dir(&folder).at(&folder)?;
    println!("cargo::rustc-env={FOLDER_VARIABLE}={}", folder.display());
    Ok(folder)
}
