//! The package whose build script is running, and the build that it is part of.

use std::env;
use std::path::{Path, PathBuf};

use super::checks::Checks;
use super::workspace::Workspace;
use crate::error::{Error, Result};

pub struct Package {
    pub name: String,
    pub folder: PathBuf,
    pub features: Vec<String>,
    /// The user's `--cfg` flags. They must reach both builds, or the two would differ.
    pub cfg_flags: Vec<String>,
    pub checks: Checks,
    pub out_dir: PathBuf,
    pub workspace: Workspace,
}

impl Package {
    pub fn from_environment() -> Result<Self> {
        let variable = |name| env::var_os(name).ok_or(Error::NotInBuildScript(name));
        let text = |name| variable(name).map(|value| value.to_string_lossy().into_owned());
        let name = text("CARGO_PKG_NAME")?;
        let folder = PathBuf::from(variable("CARGO_MANIFEST_DIR")?);
        let out_dir = PathBuf::from(variable("OUT_DIR")?);
        let features = text("CARGO_CFG_FEATURE")?;
        let rustflags = text("CARGO_ENCODED_RUSTFLAGS")?;
        let workspace = Workspace::find(&name, &folder, &out_dir);
        Ok(Self {
            features: (features.split_terminator(',').map(str::to_owned)).collect(),
            cfg_flags: cfg_flags(&rustflags),
            checks: Checks::of_host(&name, &workspace, &rustflags),
            workspace,
            name,
            folder,
            out_dir,
        })
    }

    pub fn target_dir(&self) -> PathBuf {
        target_dir(&self.out_dir, env::var("TARGET").ok().as_deref())
    }
}

/// The target directory of the GPU build. All packages and profiles share it, so that macros are
/// built once. It is inside the host's, so that `cargo clean` removes it, but has its own lock.
pub fn target_dir(out_dir: &Path, triple: Option<&str>) -> PathBuf {
    let is_build = |folder: &&Path| folder.ends_with("build");
    let host = out_dir.ancestors().find(is_build);
    let host = (host.and_then(|build| build.ancestors().nth(2))).unwrap_or(out_dir);
    // With `--target`, there is an extra folder below the one that Cargo has tagged as its target directory.
    let is_added = triple.is_some_and(|triple| host.ends_with(triple));
    let above = host
        .parent()
        .filter(|root| is_added && root.join("CACHEDIR.TAG").exists());
    above.unwrap_or(host).join("warpsmith")
}

fn cfg_flags(encoded: &str) -> Vec<String> {
    let mut flags = encoded.split('\x1f');
    let mut found = Vec::new();
    while let Some(flag) = flags.next() {
        if flag == "--cfg" {
            found.extend(flags.next().map(|value| format!("--cfg={value}")));
        } else if flag.starts_with("--cfg=") {
            found.push(flag.to_owned());
        }
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_cfg_flags_reach_the_gpu_build() {
        let flags = "-C\x1ftarget-cpu=native\x1f--cfg\x1ffast\x1f--cfg=mode=\"a b\"";
        assert_eq!(
            super::cfg_flags(flags),
            ["--cfg=fast", "--cfg=mode=\"a b\""]
        );
    }
}
