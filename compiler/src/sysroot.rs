//! Builds `core` for the GPU, once for each user, toolchain and target.
//!
//! The `core` that rustup ships cannot be used: it is for a single architecture, and it has been through the
//! optimisations that duplicate barriers. `core` and `compiler_builtins` have no other dependencies, so rustc builds
//! them directly, with no Cargo and no network.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::error::{At, Error, Result, run};
use crate::toolchain::{TRIPLE, Toolchain};
use crate::tools;

/// Each crate's name, its root within `rust-src`, and what its build script would set.
const CRATES: [(&str, &str, &[&str]); 2] = [
    ("core", "core/src/lib.rs", &[]),
    (
        "compiler_builtins",
        "compiler-builtins/compiler-builtins/src/lib.rs",
        &[
            "--cfg=feature=\"compiler-builtins\"",
            "--cfg=feature=\"mem\"",
            "--cfg=feature=\"unmangled-names\"",
            "--cfg=intrinsics_enabled",
            "--cfg=optimizations_enabled",
        ],
    ),
];

/// What the paths of the standard library start with, in panics and line tables.
pub const SOURCE_PREFIX: &str = "/rustc/library";

/// A sysroot built with `flags`, from the cache if possible. `label` distinguishes it from the toolchain's other
/// sysroots. `adapt` gets the library's source and a scratch folder, and returns the source to build, which may be an
/// edited copy.
pub fn provide(
    toolchain: &Toolchain,
    label: &str,
    flags: &[String],
    adapt: impl FnOnce(PathBuf, &Path) -> Result<PathBuf>,
) -> Result<PathBuf> {
    let mut key = DefaultHasher::new();
    (&toolchain.commit, flags, CRATES).hash(&mut key);
    let name = format!("core-{}-{label}-{:016x}", toolchain.version, key.finish());
    tools::cached(&name, |sysroot| {
        // This path is in the cache's scratch folder, so it is removed when the entry is complete.
        let source = adapt(source(toolchain)?, &sysroot.with_extension("source"))?;
        let libraries = libraries(sysroot, TRIPLE);
        fs::create_dir_all(&libraries).at(&libraries)?;
        for (name, root, cfg) in CRATES {
            run(toolchain
                .command(&toolchain.rustc)
                .env("RUSTC_BOOTSTRAP", "1")
                .args([
                    "--target",
                    TRIPLE,
                    "--crate-name",
                    name,
                    "--crate-type=rlib",
                ])
                .args([
                    "--edition=2024",
                    "--cap-lints=allow",
                    "-Zforce-unstable-if-unmarked",
                ])
                .arg(format!(
                    "--remap-path-prefix={}={SOURCE_PREFIX}",
                    source.display()
                ))
                .args(flags)
                .args(cfg)
                .args([
                    Path::new("--sysroot"),
                    sysroot,
                    Path::new("--out-dir"),
                    &libraries,
                ])
                .arg(source.join(root)))?;
        }
        Ok(())
    })
}

pub fn rlibs(sysroot: &Path) -> impl Iterator<Item = PathBuf> {
    let libraries = libraries(sysroot, TRIPLE);
    (CRATES.into_iter()).map(move |(name, ..)| libraries.join(format!("lib{name}.rlib")))
}

pub fn libraries(sysroot: &Path, target: &str) -> PathBuf {
    sysroot.join("lib/rustlib").join(target).join("lib")
}

/// A build downloads nothing unless the user has opted in.
pub fn source(toolchain: &Toolchain) -> Result<PathBuf> {
    if tools::may_install() {
        return tools::rust_source(toolchain);
    }
    tools::find_rust_source(toolchain).ok_or_else(|| Error::NoRustSource {
        version: toolchain.version.clone(),
    })
}
