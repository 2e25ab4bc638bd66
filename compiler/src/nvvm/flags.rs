//! What the backend is run with.

use std::path::Path;

use warpsmith_abi::Target;

/// The flags for every crate, `core` included.
pub fn rustflags(backend: &Path, target: Target) -> Vec<String> {
    let flags = [
        &format!("-Zcodegen-backend={}", backend.display()),
        "-Zunstable-options",
        // The backend's own PTX is not used, so it need not be optimised.
        &format!(
            "-Cllvm-args=-arch=compute_{} --override-libm -opt=0",
            target.version()
        ),
        "-Copt-level=3",
        "-Ccodegen-units=1",
        // Not `immediate-abort`, under which a panic is a trap with no location.
        "-Cpanic=abort",
        // The panic path and `libm` are known by these names.
        "-Csymbol-mangling-version=v0",
        // No pass may copy a barrier before `ir` has marked every call convergent.
        "-Zmir-enable-passes=-JumpThreading",
        "-Cno-prepopulate-passes",
    ];
    flags.map(str::to_owned).into()
}
