//! Tells the outer Cargo all that the GPU build read, so that the PTX is never stale.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::messages::{Artifact, Messages};
use crate::error::{At, Result};
use crate::package::Package;

#[derive(Default, Debug, PartialEq)]
pub struct Inputs {
    files: BTreeSet<PathBuf>,
    variables: BTreeSet<String>,
}

/// Adds what one nested build read to the package's inputs.
pub fn record(package: &Package, messages: &Messages) -> Result<()> {
    let mut inputs = package.inputs.borrow_mut();
    if let Some(root) = &package.workspace.root {
        inputs
            .files
            .extend(["Cargo.toml", "Cargo.lock"].map(|file| root.join(file)));
    }
    let is_wrapper = |artifact: &&Artifact| artifact.manifest.starts_with(&package.out_dir);
    for artifact in messages
        .artifacts
        .iter()
        .filter(|artifact| !is_wrapper(artifact))
    {
        let mut read = Inputs::default();
        let folder = artifact.manifest.parent().unwrap_or(&artifact.manifest);
        read.files.insert(artifact.manifest.clone());
        let dep_info = dep_info(artifact);
        read.add_dep_info(&fs::read_to_string(&dep_info).at(&dep_info)?, folder);
        for (_, out_dir) in messages
            .scripts
            .iter()
            .filter(|(id, _)| *id == artifact.package)
        {
            let output = out_dir.with_file_name("output");
            read.add_script(
                &String::from_utf8_lossy(&fs::read(&output).at(&output)?),
                folder,
            );
        }
        inputs.variables.append(&mut read.variables);
        if artifact.is_local {
            inputs.files.append(&mut read.files);
        }
    }
    Ok(())
}

pub fn watch(package: &Package) {
    let inputs = package.inputs.borrow();
    // What the GPU build generated follows from the rest, and is newer than this script's start.
    let generated = package.target_dir();
    for file in inputs
        .files
        .iter()
        .filter(|file| !file.starts_with(&generated))
    {
        println!("cargo::rerun-if-changed={}", file.display());
    }
    for variable in &inputs.variables {
        println!("cargo::rerun-if-env-changed={variable}");
    }
}

/// The file in which rustc listed what it read for an artifact.
fn dep_info(artifact: &Artifact) -> PathBuf {
    // The hash ends the name of a library, and the name of a build script's folder.
    let is_script = artifact.file.extension().is_none();
    let hashed = match is_script {
        true => artifact.file.parent().and_then(Path::file_name),
        false => artifact.file.file_stem(),
    };
    let hashed = hashed.unwrap_or_default().to_string_lossy();
    // A library that is also a `cdylib` has none.
    let hash = hashed.rfind('-').map_or("", |start| &hashed[start..]);
    (artifact.file).with_file_name(format!("{}{hash}.d", artifact.crate_name))
}

impl Inputs {
    /// rustc ends the file with an empty rule for each source, and a comment for each `env!`.
    fn add_dep_info(&mut self, text: &str, folder: &Path) {
        for line in text.lines() {
            if let Some(setting) = line.strip_prefix("# env-dep:") {
                self.variables
                    .extend(setting.split('=').next().map(str::to_owned));
            } else if let Some(file) = line.strip_suffix(':') {
                self.files.insert(folder.join(file.replace("\\ ", " ")));
            }
        }
    }

    /// What a build script asked Cargo to watch. If it named nothing, that is its whole package.
    fn add_script(&mut self, output: &str, folder: &Path) {
        let mut named = false;
        for line in output
            .lines()
            .filter_map(|line| line.strip_prefix("cargo:"))
        {
            match line.trim_start_matches(':').split_once('=') {
                Some(("rerun-if-changed", file)) => self.files.insert(folder.join(file)),
                Some(("rerun-if-env-changed", name)) => self.variables.insert(name.to_owned()),
                _ => continue,
            };
            named = true;
        }
        if !named {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let sources = entries.filter(|entry| {
                let is_hidden = entry.file_name().to_string_lossy().starts_with('.');
                // Cargo puts this tag in every target directory.
                !is_hidden && !entry.path().join("CACHEDIR.TAG").exists()
            });
            self.files.extend(sources.map(|entry| entry.path()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_sources_and_variables() {
        let mut inputs = Inputs::default();
        let dep_info =
            "/t/a.d: /my\\ gpu/lib.rs b.rs\n\n/my\\ gpu/lib.rs:\nb.rs:\n\n# env-dep:TILE=a:\n";
        inputs.add_dep_info(dep_info, Path::new("/p"));
        let script = "cargo:rerun-if-changed=table.txt\ncargo::rerun-if-env-changed=SEED\n";
        inputs.add_script(script, Path::new("/p"));
        let expected = Inputs {
            files: ["/my gpu/lib.rs", "/p/b.rs", "/p/table.txt"]
                .map(PathBuf::from)
                .into(),
            variables: ["SEED", "TILE"].map(String::from).into(),
        };
        assert_eq!(inputs, expected);
    }
}
