//! The files of a package.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{At, Result};

/// The entries of a package's folder, except hidden ones and caches such as a target directory.
pub fn contents(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let shown = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    (shown.map(|entry| entry.path())).filter(|path| !path.join("CACHEDIR.TAG").exists())
}

/// The files among these paths, and those below the folders among them.
pub fn files_in(paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let (mut files, mut pending) = (Vec::new(), paths.collect::<Vec<_>>());
    while let Some(path) = pending.pop() {
        match path.is_dir() && !path.is_symlink() {
            true => pending.extend(contents(&path)),
            false => files.push(path),
        }
    }
    files
}

pub fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to).at(to)?;
    for entry in fs::read_dir(from).at(from)? {
        let name = entry.at(from)?.file_name();
        let (from, to) = (from.join(&name), to.join(&name));
        match from.is_dir() {
            true => copy_folder(&from, &to)?,
            // Not `fs::copy`, which would make the copy of a read-only file read-only.
            false => fs::write(&to, fs::read(&from).at(&from)?).at(&to)?,
        }
    }
    Ok(())
}
