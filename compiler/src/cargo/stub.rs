//! Gives the build scripts of the GPU build a stub of this crate.
//!
//! Most scripts only call `Builder::build`, which does almost nothing there. Compiling the whole crate and its
//! dependencies for that would take most of the time of a first GPU build. A script that needs more fails with the
//! stub, and the build is then repeated without it.

use std::process::Command;

use super::messages::{Messages, text};

/// Makes `cargo` set `cfg(warpsmith_stub)` for macros, build scripts and their dependencies. Only an unstable setting
/// can do that in a build for another target. A Cargo that no longer knows it ignores these variables, and builds the
/// whole crate.
pub fn ask_for(cargo: &mut Command) {
    cargo
        .env("CARGO_UNSTABLE_HOST_CONFIG", "true")
        .env("CARGO_HOST_RUSTFLAGS", "--cfg=warpsmith_stub")
        // Without these two, the linker that the user has configured would no longer link build scripts.
        .env("CARGO_UNSTABLE_TARGET_APPLIES_TO_HOST", "true")
        .env("CARGO_TARGET_APPLIES_TO_HOST", "true");
}

/// Whether a build that failed with these `messages` and this `report` might succeed without the stub.
pub fn may_be_at_fault(messages: &Messages, report: &str) -> bool {
    let mut errors = messages.errors.iter();
    report.contains("failed to run custom build command")
        || errors.any(|error| {
            text(&error["crate"]).starts_with("build-script-")
                || text(&error["rendered"]).contains("warpsmith_build")
        })
}
