//! Files that are replaced whole or not at all.

use std::fs::{self, OpenOptions};
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use same_file::Handle;
use tempfile::NamedTempFile;

use crate::program::Line;

/// As many links as Linux follows.
const MOST_LINKS: usize = 40;

/// A file to be written when the work is done.
pub struct Output {
    path: PathBuf,
    sort: Sort,
}

/// The name of a flag, and the file that it asks for.
pub type Flag<'a> = (&'static str, Option<&'a Path>);

enum Sort {
    /// The file that stdout is redirected to. Replacing it would lose whatever else was printed.
    Stdout,
    /// A pipe or a device, which cannot be replaced.
    Stream,
    File,
}

impl Output {
    /// Checks that `path` can be written, so that a mistake in it costs no work. Nothing is changed.
    pub fn new(path: &Path) -> Result<Self> {
        ensure!(!path.is_dir(), "{} is a folder", path.display());
        let is_stdout = || Some(Handle::from_path(path).ok()? == Handle::stdout().ok()?);
        let (sort, path) = match path.is_file() {
            false if path.exists() => (Sort::Stream, path.to_owned()),
            true if is_stdout() == Some(true) => (Sort::Stdout, path.to_owned()),
            _ => (Sort::File, follow_links(path)),
        };
        let output = Self { path, sort };
        if let Sort::File = output.sort {
            output.draft().with_context(|| output.failure())?;
        }
        Ok(output)
    }

    /// As [`new`](Self::new), for the file of the flag `flag` if there is one. It must be none of `others`.
    pub fn of_flag(
        flag: &str,
        path: Option<&Path>,
        others: &[Option<&Path>],
    ) -> Result<Option<Self>> {
        let output = path.map(Self::new).transpose()?;
        for other in others.iter().flatten() {
            ensure!(
                !output.as_ref().is_some_and(|output| output.is_at(other)),
                "the {flag} would overwrite {}; choose another with --{flag}",
                other.display()
            );
        }
        Ok(output)
    }

    /// As [`of_flag`](Self::of_flag) for each flag and its path. No two may be the same file, or one of `inputs`.
    pub fn of_flags<const N: usize>(
        flags: [Flag; N],
        inputs: &[Option<&Path>],
    ) -> Result<[Option<Self>; N]> {
        let (mut outputs, mut others) = ([const { None }; N], inputs.to_vec());
        for (output, (flag, path)) in outputs.iter_mut().zip(flags) {
            *output = Self::of_flag(flag, path, &others)?;
            others.push(path);
        }
        Ok(outputs)
    }

    /// Whether writing this would replace `path`.
    fn is_at(&self, path: &Path) -> bool {
        let place = |path: &Path| Some(folder(path).canonicalize().ok()?.join(path.file_name()?));
        matches!(self.sort, Sort::File) && place(&self.path) == place(&follow_links(path))
    }

    /// Writes to a stream, or returns a draft that is yet to take the file's place.
    fn prepare(&self, contents: &[u8]) -> Result<Option<NamedTempFile>> {
        match self.sort {
            Sort::Stdout => stdout().write_all(contents)?,
            Sort::Stream => OpenOptions::new()
                .append(true)
                .open(&self.path)?
                .write_all(contents)?,
            Sort::File => {
                let mut draft = self.draft()?;
                draft.write_all(contents)?;
                draft.as_file().sync_all()?;
                return Ok(Some(draft));
            }
        }
        Ok(None)
    }

    /// Creates a temporary file in the same folder. If the output exists already, the new file gets its permissions.
    fn draft(&self) -> Result<NamedTempFile> {
        let create = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
        let draft = tempfile::Builder::new().make_in(folder(&self.path), create)?;
        if let Ok(old) = fs::metadata(&self.path) {
            ensure!(!old.permissions().readonly(), "it is read-only");
            draft.as_file().set_permissions(old.permissions())?;
        }
        Ok(draft)
    }

    fn failure(&self) -> String {
        format!("cannot write {}", self.path.display())
    }
}

/// Writes each output's contents. No file is replaced until all have been written in full.
pub fn write_all(outputs: Vec<(Output, Vec<u8>)>) -> Result<()> {
    let prepare = |(output, contents): &(Output, Vec<u8>)| {
        output.prepare(contents).with_context(|| output.failure())
    };
    let drafts = outputs.iter().map(prepare).collect::<Result<Vec<_>>>()?;
    for ((output, _), draft) in outputs.iter().zip(drafts) {
        draft
            .map(|draft| draft.persist(&output.path))
            .transpose()
            .with_context(|| output.failure())?;
    }
    Ok(())
}

/// A line of the report for each flag that has a file.
pub fn listed(flags: &[Flag]) -> Vec<Line> {
    let line = |&(flag, path): &Flag| Some((flag, path?.display().to_string()));
    flags.iter().filter_map(line).collect()
}

fn folder(path: &Path) -> PathBuf {
    Path::new(".").join(path.parent().unwrap_or(path))
}

/// A link is written through, not replaced, even where its target does not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    let targets = std::iter::successors(Some(path.to_owned()), |link| {
        Some(folder(link).join(link.read_link().ok()?))
    });
    targets.take(MOST_LINKS).last().unwrap_or_default()
}
