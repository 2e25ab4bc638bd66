//! Replaces the output files together: all are written in full before the first takes its place.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::{Builder, NamedTempFile};

use super::array::Array;

pub struct Drafts(Vec<(NamedTempFile, PathBuf)>);

/// Checks that each output can be written, so that a bad path fails before a long kernel runs.
pub fn check<'a>(paths: impl Iterator<Item = &'a Path>) -> Result<()> {
    let mut targets = Vec::new();
    for path in paths {
        let (_, target) = beside(path).with_context(|| cannot_write(path))?;
        ensure!(
            !targets.contains(&target),
            "{} is the output of two arguments",
            path.display()
        );
        targets.push(target);
    }
    Ok(())
}

pub fn draft(results: Vec<(PathBuf, Array)>) -> Result<Drafts> {
    let write = |path: &Path, array: Array| -> Result<_> {
        let (mut draft, target) = beside(path)?;
        array.write(&mut draft)?;
        draft.as_file().sync_all()?;
        Ok((draft, target))
    };
    let drafts = (results.into_iter())
        .map(|(path, array)| write(&path, array).with_context(|| cannot_write(&path)));
    drafts.collect::<Result<_>>().map(Drafts)
}

impl Drafts {
    pub fn commit(self) -> Result<()> {
        for (draft, target) in self.0 {
            draft
                .persist(&target)
                .with_context(|| cannot_write(&target))?;
        }
        Ok(())
    }
}

/// Resolves `path` through any symbolic links. Returns an empty temporary file that can be renamed over the target,
/// and the target.
fn beside(path: &Path) -> Result<(NamedTempFile, PathBuf)> {
    const MOST_LINKS: usize = 40;
    // `canonicalize` would not follow a link whose target is yet to be made.
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let targets = std::iter::successors(Some(std::path::absolute(path)?), follow);
    let target = targets.take(MOST_LINKS).last().unwrap_or_default();
    let ends_as_folder = path.to_string_lossy().ends_with(std::path::is_separator);
    let parts = target
        .parent()
        .zip(target.file_name())
        .filter(|_| !ends_as_folder);
    let (folder, name) = parts.context("it is not the name of a file")?;
    let folder = folder.canonicalize()?;
    let old = fs::metadata(&target).ok();
    ensure!(
        old.as_ref().is_none_or(fs::Metadata::is_file),
        "it is not a regular file"
    );
    // Unlike the usual temporary file, this one gets the permissions of any new file.
    let draft = Builder::new().make_in(&folder, |name| File::create_new(name))?;
    if let Some(permissions) = old.map(|old| old.permissions()) {
        ensure!(!permissions.readonly(), "it is read-only");
        fs::set_permissions(&draft, permissions)?;
    }
    Ok((draft, folder.join(name)))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
