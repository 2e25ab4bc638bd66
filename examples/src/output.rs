//! Files that are replaced whole or not at all.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// A file to be written when the work is done.
pub struct Output(PathBuf);

impl Output {
    /// Checks that `path` can be written, so that a mistake in it costs no work. Nothing is changed.
    pub fn new(path: &Path) -> Result<Self> {
        // A link is written through, not replaced.
        let output = Self(path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        ensure!(!path.is_dir(), "{} is a folder", path.display());
        if output.is_stream() {
            return Ok(output);
        }
        output.draft().with_context(|| output.failure())?;
        Ok(output)
    }

    /// Replaces the file's contents.
    pub fn write(self, contents: &[u8]) -> Result<()> {
        let write = || -> Result<()> {
            if self.is_stream() {
                return Ok(OpenOptions::new()
                    .append(true)
                    .open(&self.0)?
                    .write_all(contents)?);
            }
            let mut draft = self.draft()?;
            draft.write_all(contents)?;
            draft.persist(&self.0)?;
            Ok(())
        };
        write().with_context(|| self.failure())
    }

    /// A pipe or a device, such as `/dev/stdout`, cannot be replaced.
    fn is_stream(&self) -> bool {
        self.0.exists() && !self.0.is_file()
    }

    /// A new file beside this one, with its permissions or the usual ones.
    fn draft(&self) -> Result<NamedTempFile> {
        let folder = self.0.parent().context("it is not a file's name")?;
        let create = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
        let draft = tempfile::Builder::new().make_in(Path::new(".").join(folder), create)?;
        if let Ok(old) = fs::metadata(&self.0) {
            ensure!(!old.permissions().readonly(), "it is read-only");
            draft.as_file().set_permissions(old.permissions())?;
        }
        Ok(draft)
    }

    fn failure(&self) -> String {
        format!("cannot write {}", self.0.display())
    }
}
