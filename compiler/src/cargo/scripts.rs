//! The environment variables that the build scripts of the GPU build watch.
//!
//! Cargo shows a script's output only in the build that runs it. So the variables are noted as they are
//! printed, in a file that lasts as long as the target directory.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::error::{At, Result};

pub struct Watched {
    path: PathBuf,
    file: File,
    pub variables: BTreeSet<String>,
}

impl Watched {
    pub fn open(target_dir: &Path) -> Result<Self> {
        let path = target_dir.join("watched-variables.txt");
        // If the list is lost, every script must run again to print its variables, so start from an empty directory.
        if !path.exists() && target_dir.exists() {
            fs::remove_dir_all(target_dir).at(target_dir)?;
        }
        fs::create_dir_all(target_dir).at(target_dir)?;
        let file = File::options().create(true).append(true).open(&path);
        let (file, known) = (file.at(&path)?, fs::read_to_string(&path).at(&path)?);
        Ok(Self {
            variables: known.lines().map(str::to_owned).collect(),
            file,
            path,
        })
    }

    /// Notes the variable, if any, in a line of Cargo's output. A build script's lines are prefixed with the package's
    /// name.
    pub fn note(&mut self, line: &str) -> Result<()> {
        if let Some(name) = variable(line)
            && self.variables.insert(name.to_owned())
        {
            let line = format!("{name}\n");
            self.file.write_all(line.as_bytes()).at(&self.path)?;
        }
        Ok(())
    }
}

fn variable(line: &str) -> Option<&str> {
    let (_, instruction) = line
        .split_once("cargo:")
        .filter(|_| !line.starts_with('{'))?;
    let name = (instruction.trim_start_matches(':')).strip_prefix("rerun-if-env-changed=")?;
    Some(name.trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_outlast_the_build_that_printed_them() {
        let folder = tempfile::tempdir().unwrap();
        let mut watched = Watched::open(folder.path()).unwrap();
        for line in [
            "[a 1.0.0] cargo:rerun-if-env-changed=OLD",
            "[a 1.0.0] cargo::rerun-if-env-changed=NEW",
            "[a 1.0.0] cargo::rerun-if-changed=file",
            r#"{"rendered": "cargo::rerun-if-env-changed=QUOTED"}"#,
        ] {
            watched.note(line).unwrap();
        }
        let again = Watched::open(folder.path()).unwrap();
        assert!(again.variables.iter().eq(["NEW", "OLD"]));
    }
}
