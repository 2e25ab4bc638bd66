//! Paths that can be handed to other programs.

use std::path::{Path, PathBuf};

/// As `fs::canonicalize`, but without the `\\?\` that it adds on Windows. Cargo's paths have none, so no such path
/// would match one of them, and Windows does not take `/` for a separator after it.
pub fn canonical(path: &Path) -> Option<PathBuf> {
    let canonical = cfg_select! {
        windows => dunce::canonicalize(path),
        _ => path.canonicalize(),
    };
    canonical.ok()
}
