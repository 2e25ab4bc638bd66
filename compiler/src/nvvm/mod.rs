//! NVIDIA's two ends of the pipeline: Rust-CUDA's `rustc_codegen_nvvm` (the *backend*) as a front end, and libNVVM as a
//! back end.
//!
//! Both speak the IR of LLVM 7, whereas the passes run on the toolchain's LLVM. The newer LLVM can read the backend's
//! bitcode as it is. For libNVVM, each kernel is printed in the old dialect again.
//!
//! Reading order: [`Search`] finds the tools, and a [`Problem`] says which is missing. `front` runs the backend. Of the
//! code that the backend gets wrong, `core_edits` avoids some by patching `core`, `raise` corrects most in the IR, and
//! `folding` refuses the rest. In `back`, `lower` removes what the old dialect cannot express, and `libnvvm` compiles
//! the result.

mod back;
mod core_edits;
mod flags;
mod folding;
mod front;
mod libnvvm;
mod lower;
mod problem;
mod raise;
mod search;
#[cfg(test)]
mod tests;

pub(crate) use back::LibNvvm;
pub(crate) use front::RustCuda;
pub use problem::Problem;
pub use search::{Search, Toolkit};

use std::fs;
use std::path::Path;

use crate::error::{At, Result};

/// A file's size and modification time, which tell one build of a tool from another.
fn stamp(tool: &Path) -> Result<String> {
    let about = fs::metadata(tool).at(tool)?;
    Ok(format!("{} {:?}", about.len(), about.modified().ok()))
}
