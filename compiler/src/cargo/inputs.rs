//! Tells the outer Cargo about every file and variable that the GPU build read, so that the PTX is never stale.
//!
//! The layout of Cargo's build directory is private, and changes between releases. So this relies only on what Cargo
//! documents: its JSON messages, the dep-info files beside the artifacts that those name, and what build scripts print
//! under `-vv`. Where these leave any doubt, more is watched rather than less.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use warpsmith_abi::Target;
use warpsmith_abi::embedding::LackingFeature;

use super::dep_info::{files_read_by, variables_read_by};
use super::features::lacking;
use super::files::{contents, files_in};
use super::generated::{as_on_host, generates, twins};
use super::messages::{Artifact, Messages, Script};
use super::package::Package;
use crate::error::{At, Error, Result};

#[derive(Default)]
pub struct Inputs {
    files: BTreeSet<PathBuf>,
    variables: BTreeSet<String>,
    /// The host's generated files, with what each should hold.
    pub generated: BTreeMap<PathBuf, Vec<u8>>,
    pub lacking_features: BTreeSet<LackingFeature>,
}

impl Inputs {
    /// Adds what one nested build read. `variables` are those that its scripts watch.
    pub fn record(
        &mut self,
        package: &Package,
        messages: &Messages,
        variables: BTreeSet<String>,
    ) -> Result<()> {
        self.variables.extend(variables);
        self.files.extend(package.workspace.files());
        let (wrappers, crates): (Vec<_>, Vec<_>) = (messages.artifacts.iter())
            .partition(|each| each.manifest.starts_with(&package.out_dir));

        let mut sources = BTreeSet::new();
        for wrapper in wrappers {
            let file = wrapper.file.with_extension("d");
            sources.extend(
                files_read_by(&file)?
                    .iter()
                    .map(|path| wrapper.folder().join(path)),
            );
        }
        for artifact in crates.iter().filter(|artifact| artifact.is_local) {
            self.files.insert(artifact.manifest.clone());
            // Watch the whole package in two cases. Cargo's dep-info omits a local package that only a published one
            // depends on, such as a patch. And it does not say whether a script relies on being rerun after any change
            // to its package.
            let mut scripts = messages
                .scripts
                .iter()
                .filter(|script| script.package == artifact.package);
            if !sources.contains(&artifact.root) || scripts.any(generates) {
                let is_source = |path: &PathBuf| !package.out_dir.starts_with(path);
                (self.files).extend(contents(artifact.folder()).filter(is_source));
            }
        }
        sources.retain(|source| !source.starts_with(&package.out_dir));
        self.files.append(&mut sources);

        let folders: BTreeSet<_> = crates.into_iter().map(Artifact::output_folder).collect();
        for folder in folders {
            self.variables.extend(variables_read_in(folder)?);
        }
        Ok(())
    }

    /// Records what the host's build must later compare: generated files and features. `messages` must hold only the
    /// GPU's artifacts.
    pub fn record_doubts(&mut self, package: &Package, messages: &Messages) -> Result<()> {
        let is_own =
            |script: &&Script| messages.folder_of(&script.package) == Some(&package.folder);
        for script in messages.scripts.iter().filter(is_own) {
            let read = twins(script, package).filter(|[_, gpu]| self.files.contains(gpu));
            let expected = |[host, gpu]: [PathBuf; 2]| {
                Some((host, as_on_host(&script.out_dir, &package.out_dir, &gpu)?))
            };
            self.generated.extend(read.filter_map(expected));
        }

        // Our own features only add items.
        let is_foreign = |each: &&Artifact| {
            each.folder() != package.folder && !each.crate_name.starts_with("warpsmith")
        };
        for artifact in messages.artifacts.iter().filter(is_foreign) {
            self.lacking_features.extend(lacking(artifact)?);
        }
        Ok(())
    }

    pub fn watch(&self, package: &Package) {
        // Files that the GPU build generated are not watched. They follow from the other inputs, and are newer than
        // this script's start, so Cargo would always see them as changed.
        let generated = package.target_dir();
        for file in (self.files.iter()).filter(|file| !file.starts_with(&generated)) {
            println!("cargo::rerun-if-changed={}", file.display());
        }
        for variable in &self.variables {
            println!("cargo::rerun-if-env-changed={variable}");
        }
    }

    pub fn files(&self) -> Vec<PathBuf> {
        files_in(self.files.iter().cloned())
    }
}

/// The `targets` that the Rust sources among `files` mention as a `target_feature`, and may therefore compile
/// differently for.
pub fn asked_about(files: &[PathBuf], targets: &[Target]) -> Vec<Target> {
    let files = files
        .iter()
        .filter(|file| file.extension() == Some("rs".as_ref()));
    let sources: Vec<_> = files
        .filter_map(|file| fs::read_to_string(file).ok())
        .collect();
    let after_keys = sources
        .iter()
        .flat_map(|source| source.split("target_feature").skip(1));
    let values = after_keys.filter_map(|rest| {
        rest.trim_start()
            .strip_prefix('=')?
            .trim_start()
            .strip_prefix('"')
    });
    let named = values.filter_map(|rest| Target::named(rest.split('"').next()?));
    named.filter(|target| targets.contains(target)).collect()
}

/// Reads an environment variable that affects the build, and tells Cargo to watch it.
pub fn variable(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// The variables that `env!` read in the crates that were compiled into `folder`.
fn variables_read_in(folder: &Path) -> Result<Vec<String>> {
    let entries = fs::read_dir(folder).at(folder)?.flatten();
    let files = entries.map(|entry| entry.path());
    let lists = (files.filter(|file| file.extension() == Some("d".as_ref())))
        .map(|file| variables_read_by(&file))
        .collect::<Result<Vec<_>>>()?;
    if lists.is_empty() {
        let problem = format!("Cargo left no dep-info file in {}", folder.display());
        return Err(Error::Generator(problem));
    }
    Ok(lists.into_iter().flatten().map(|(name, _)| name).collect())
}
