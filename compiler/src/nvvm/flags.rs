//! The flags that rustc gets when it runs the backend.

use std::path::Path;

use warpsmith_abi::Target;

use crate::error::{Result, run};
use crate::generator::RUSTFLAGS;
use crate::toolchain::{TRIPLE, Toolchain};

/// For later targets libNVVM reads only a newer dialect of IR. PTX for this one runs on them.
pub const NEWEST_TARGET: Target = Target::Sm90;

/// The flags for every crate, `core` included.
pub fn rustflags(backend: &Path, target: Target) -> Vec<String> {
    let version = target.min(NEWEST_TARGET).version();
    let own = [
        &format!("-Zcodegen-backend={}", backend.display()),
        "-Zunstable-options",
        &format!("-Cllvm-args=-arch=compute_{version}"),
        // Not `immediate-abort`, under which a panic is a trap with no location.
        "-Cpanic=abort",
    ];
    own.into_iter()
        .chain(RUSTFLAGS)
        .map(str::to_owned)
        .collect()
}

/// Sets `cfg(target_feature)` as rustc's own code generator would. The backend has other names, such as `compute_80`.
pub fn features(toolchain: &Toolchain, target: Target) -> Result<Vec<String>> {
    let mut rustc = toolchain.command(&toolchain.rustc);
    rustc
        .env("RUSTC_BOOTSTRAP", "1")
        .arg(format!("-Ctarget-cpu={target}"));
    let all = run(rustc.args(["--target", TRIPLE, "--print=cfg"]))?;
    let features = all.lines().filter(|cfg| cfg.starts_with("target_feature="));
    Ok((features.map(|cfg| format!("--cfg={cfg}")))
        .chain(["-Aexplicit_builtin_cfgs_in_flags".to_owned()])
        .collect())
}
