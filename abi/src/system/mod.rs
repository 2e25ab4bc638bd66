//! What the macros, the compiler and the runtime ask of the operating system.

#[cfg(all(not(target_os = "linux"), feature = "sysinfo"))]
mod portable;
#[cfg(target_os = "linux")]
mod procfs;

use std::env;
use std::path::PathBuf;

#[cfg(all(not(target_os = "linux"), feature = "sysinfo"))]
pub use portable::Process;
#[cfg(target_os = "linux")]
pub use procfs::Process;

/// The per-user cache: `WARPSMITH_CACHE_DIR`, or else `warpsmith` in `XDG_CACHE_HOME` or in the system's usual folder
/// for caches.
pub fn cache_folder() -> Option<PathBuf> {
    let path = |name| (env::var_os(name).filter(|value| !value.is_empty())).map(PathBuf::from);
    let usual = || match env::consts::OS {
        "windows" => path("LOCALAPPDATA"),
        "macos" => Some(env::home_dir()?.join("Library/Caches")),
        _ => Some(env::home_dir()?.join(".cache")),
    };
    path("WARPSMITH_CACHE_DIR")
        .or_else(|| Some(path("XDG_CACHE_HOME").or_else(usual)?.join("warpsmith")))
}

#[cfg(any(target_os = "linux", feature = "sysinfo"))]
impl Process {
    /// Whether the process runs the program in this file, under whatever path.
    pub fn runs(&self, file: &std::path::Path) -> bool {
        let own = self.program().and_then(|own| own.canonicalize().ok());
        own.is_some() && own == file.canonicalize().ok()
    }
}
