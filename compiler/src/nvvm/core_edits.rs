//! Patches a private copy of `core` to avoid what the backend refuses or miscompiles.
//!
//! These are the faults that cannot be corrected in the IR, either because the backend stops before it writes any, or
//! because the faulty IR looks the same as correct code of the user's.

use std::fs;
use std::path::{Path, PathBuf};

use super::problem::Problem;
use crate::cargo::copy_folder;
use crate::error::{At, Result};

/// The parts of `rust-src` that `core` and `compiler_builtins` are made of.
pub const FOLDERS: [&str; 4] = [
    "core",
    "compiler-builtins",
    "portable-simd",
    "stdarch/crates/core_arch",
];

const ATOMIC: &str = "core/src/sync/atomic.rs";
const UNSIGNED: &str = "core/src/num/uint_macros.rs";

/// A file, a text that must occur in it, and the replacement for that text.
type Edit = (&'static str, &'static str, &'static str);

#[rustfmt::skip]
pub const ALL: &[Edit] = &[
    // The backend fails on a fence and on `fetch_nand`, compiles atomic loads and stores as read-modify-writes, and
    // traps on some orderings.
    (ATOMIC, "use crate::{fmt, intrinsics};", concat!("use crate::fmt;\n", include_str!("core_atomics.rs"))),
    // A 128-bit rotation does not wrap its count.
    (UNSIGNED, "intrinsics::rotate_left(self, n)", "intrinsics::rotate_left(self, n % Self::BITS)"),
    (UNSIGNED, "intrinsics::rotate_right(self, n)", "intrinsics::rotate_right(self, n % Self::BITS)"),
];

/// Copies the library's `source` to `copy`, edits it there, and returns `copy`.
pub fn edited_copy(source: PathBuf, copy: &Path) -> Result<PathBuf> {
    for folder in FOLDERS {
        copy_folder(&source.join(folder), &copy.join(folder))?;
    }
    for &(file, expected, replacement) in ALL {
        let path = copy.join(file);
        let text = fs::read_to_string(&path).at(&path)?;
        // If an edit were silently skipped, the fault that it avoids would come back unnoticed.
        if !text.contains(expected) {
            return Err(Problem::UnknownCore { file, expected }.into());
        }
        fs::write(&path, text.replace(expected, replacement)).at(&path)?;
    }
    Ok(copy.to_owned())
}
