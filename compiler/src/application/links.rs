//! Gives this program the other names under which `roles` gives it another job.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use crate::error::{At, Result};

/// Makes a link to the file in its first argument.
type MakeLink = fn(PathBuf, PathBuf) -> io::Result<()>;

/// A link that is used only during this build. Windows reserves symbolic links for privileged users.
pub const TEMPORARY: MakeLink = cfg_select! {
    unix => std::os::unix::fs::symlink,
    _ => LASTING,
};
/// A link that still works after the target directory has been moved. Some file systems can only copy.
///
/// Windows always gets a copy. It cannot delete a hard link to a running program, so the link could not be replaced.
pub const LASTING: MakeLink = |from, to| match !cfg!(windows) && fs::hard_link(&from, &to).is_ok() {
    true => Ok(()),
    false => fs::copy(from, to).map(drop),
};

/// Gives this program the `name` in `folder`, with `settings` beside it. Returns the path by which to start it.
pub fn name_self(folder: &Path, name: &str, settings: &[u8], make: MakeLink) -> Result<PathBuf> {
    let link = folder.join(name).with_extension(env::consts::EXE_EXTENSION);
    fs::create_dir_all(folder).at(folder)?;
    fs::write(settings_of(&link), settings).at(&link)?;
    let _ = fs::remove_file(&link);
    make(env::current_exe().at(&link)?, link.clone()).at(&link)?;
    Ok(link)
}

pub fn settings_of(link: &Path) -> PathBuf {
    link.with_extension("settings")
}

/// Runs `command` in place of this program. Windows cannot replace a process, so there this returns its exit status.
pub fn hand_over(command: &mut Command) -> Result<i32> {
    let status = cfg_select! {
        unix => Err(std::os::unix::process::CommandExt::exec(command)),
        _ => command.status().map(|status| status.code().unwrap_or(1)),
    };
    status.at(command.get_program())
}
