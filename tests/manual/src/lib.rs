//! The kernels in the README and the manual, as a module for each page. `docs/reference/contributing.md` says how to
//! write a sample.

#![no_std]
#![allow(
    missing_docs,
    unused,
    clippy::all,
    reason = "a sample leaves things out"
)]

include!(concat!(env!("OUT_DIR"), "/library.rs"));
