//! What the example programs share. Each program is a folder in `src/bin/`.
//!
//! Reading order: [`table`] reads and writes CSV, and [`output`] replaces files safely.

#![forbid(unsafe_code)]

pub mod output;
pub mod table;
