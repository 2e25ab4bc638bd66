//! One crate of a program's GPU build.
//!
//! Most of a program's dependencies hold nothing that a kernel calls. So rustc at first only checks them, and a
//! unit keeps the command, to run it again when a kernel turns out to need that crate's code.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use warpsmith_abi::embedding::{DeBin, SerBin};

use crate::cargo::{OUR_PACKAGES, files_read_by, option};
use crate::embed::decode;
use crate::error::{At, Result, run};
use crate::paths::canonical;

/// The extension of a unit's file, which stands beside its rlib.
const EXTENSION: &str = "unit";

/// If it crashes, rustc must not leave a report among the user's files.
pub const FOR_RUSTC: [(&str, &str); 2] = [("RUSTC_BOOTSTRAP", "1"), ("RUSTC_ICE", "0")];
/// Those of our packages that no kernel calls.
const HOST_PACKAGES: [&str; 2] = ["warpsmith-ptx", "warpsmith-sim"];

/// Identifies one of a workspace's crates, in both builds.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Root {
    pub name: String,
    /// The canonical path of the file that it starts from.
    pub source: String,
    pub is_test: bool,
}

/// The crate's root file in a rustc command. It is the first positional argument after the crate's name.
pub fn source_of(arguments: &[String]) -> Option<&String> {
    let rest = arguments.iter().skip_while(|word| *word != "--crate-name");
    rest.skip(2).find(|word| !word.starts_with('-'))
}

impl Root {
    /// The root of the crate that a rustc command from Cargo compiles.
    pub fn of(arguments: &[String], working_dir: &Path) -> Option<Self> {
        let source = working_dir.join(source_of(arguments)?);
        Some(Self {
            name: option(arguments, &["--crate-name"]).pop()?.to_owned(),
            source: canonical(&source)?.display().to_string(),
            is_test: arguments.iter().any(|word| word == "--test")
                || option(arguments, &["--cfg"]).contains(&"test"),
        })
    }

    /// The stem of the file names that the command writes, without any `lib` prefix.
    pub fn file_stem(&self, arguments: &[String]) -> String {
        let mut options = option(arguments, &["-C"]).into_iter();
        let extra = options.find_map(|each| each.strip_prefix("extra-filename="));
        format!("{}{}", self.name, extra.unwrap_or_default())
    }
}

#[derive(SerBin, DeBin)]
pub struct Unit {
    pub name: String,
    /// The name, the version and the folder of its package.
    pub package: String,
    pub version: String,
    pub folder: String,
    /// Whether its source is named from the root of the workspace, which may have moved since.
    pub is_in_workspace: bool,
    /// Whether it is not from a registry or git.
    pub is_local: bool,
    /// Whether it depends on `warpsmith`, and so may launch a kernel.
    pub launches: bool,
    /// Whether rustc has generated its code.
    pub has_code: bool,
    /// The rlib or object file, which holds the crate's code if `has_code` is set.
    pub code: String,
    pub dep_info: String,
    /// The files of the units that it depends on.
    pub dependencies: Vec<String>,
    /// The path of rustc and its arguments, except `--emit` and `--out-dir`.
    pub command: Vec<String>,
    pub working_dir: String,
    /// The environment variables that Cargo set for it, followed by the host's values, which override them.
    pub variables: Vec<(String, Option<String>)>,
}

impl Unit {
    /// The file of the unit that has this rlib, or this metadata.
    pub fn file_beside(output: &Path) -> PathBuf {
        output.with_extension(EXTENSION)
    }

    pub fn save(&self) -> Result<()> {
        let file = Self::file_beside(self.code.as_ref());
        fs::write(&file, self.serialize_bin()).at(file)
    }

    /// The unit in `file` and all that it depends on. Each is before its dependencies, in a fixed order.
    pub fn all_from(file: &Path) -> Result<Vec<Self>> {
        fn visit(file: &str, found: &mut BTreeMap<String, (usize, Unit)>) -> Result<usize> {
            if let Some((height, _)) = found.get(file) {
                return Ok(*height);
            }
            let (unit, mut height): (Unit, _) = (decode(file.into())?, 0);
            for dependency in &unit.dependencies {
                height = height.max(1 + visit(dependency, found)?);
            }
            found.insert(file.to_owned(), (height, unit));
            Ok(height)
        }
        let mut found = BTreeMap::new();
        visit(&file.display().to_string(), &mut found)?;
        let mut units = Vec::from_iter(found.into_values());
        units.sort_by_key(|(height, _)| std::cmp::Reverse(*height));
        let mut units = Vec::from_iter(units.into_iter().map(|(_, unit)| unit));
        let root = units[0].working_dir.clone();
        for unit in units.iter_mut().filter(|unit| unit.is_in_workspace) {
            unit.working_dir.clone_from(&root);
        }
        Ok(units)
    }

    pub fn is_ours(&self) -> bool {
        OUR_PACKAGES
            .iter()
            .chain(&HOST_PACKAGES)
            .any(|name| *name == self.package)
    }

    /// Whether it is one of the user's own crates.
    pub fn is_users(&self) -> bool {
        self.is_local && !self.is_ours()
    }

    /// Has Cargo compile this library again.
    pub fn expire(&self) -> Result<()> {
        let name = Path::new(&self.code).file_name().unwrap_or_default();
        let rlib = Path::new(&self.dep_info).with_file_name(name);
        fs::remove_file(&rlib).at(rlib)
    }

    /// The command that compiles the crate, without the options that say what to emit and where.
    pub fn rustc(&self) -> Command {
        let mut rustc = Command::new(&self.command[0]);
        rustc
            .args(&self.command[1..])
            .current_dir(&self.working_dir);
        rustc.envs(FOR_RUSTC).env_remove("CARGO_MAKEFLAGS");
        for (name, value) in &self.variables {
            match value {
                Some(value) => rustc.env(name, value),
                None => rustc.env_remove(name),
            };
        }
        rustc
    }

    /// Has rustc generate the crate's code. The output goes to a separate folder, because Cargo would treat a new rlib
    /// as a change.
    pub fn generate(&mut self) -> Result<()> {
        let checked = PathBuf::from(&self.code);
        let folder = checked.with_file_name("code");
        fs::create_dir_all(&folder).at(&folder)?;
        let mut rustc = self.rustc();
        run(rustc
            .arg("--emit=dep-info,metadata,link")
            .arg("--out-dir")
            .arg(&folder))?;
        let code = folder.join(checked.file_name().unwrap_or_default());
        (self.code, self.has_code) = (code.display().to_string(), true);
        let file = Self::file_beside(&checked);
        fs::write(&file, self.serialize_bin()).at(file)
    }

    /// The files that rustc read for it.
    pub fn sources(&self) -> Result<Vec<PathBuf>> {
        let files = files_read_by(self.dep_info.as_ref())?.into_iter();
        Ok((files.map(|file| Path::new(&self.working_dir).join(file))).collect())
    }
}
