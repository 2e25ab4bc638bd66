//! Compiles the host code in the README and the manual, and runs its programs and tests.
//! `links` checks the links between the pages.

#![allow(
    unused,
    clippy::all,
    clippy::undocumented_unsafe_blocks,
    reason = "a sample leaves things out"
)]

#[warn(unused, clippy::all)]
mod links;

/// What loose statements can use without importing it.
mod scope {
    // In the place of the one for kernels.
    pub use std::println;
    pub use warpsmith::prelude::*;
    pub use warpsmith::*;

    pub type Outcome = std::result::Result<(), Box<dyn std::error::Error>>;

    /// A value that the page takes for granted.
    pub fn given<T>() -> T {
        unreachable!("loose statements are compiled, and not run")
    }
}

include!(concat!(env!("OUT_DIR"), "/host.rs"));
