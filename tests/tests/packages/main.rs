//! Builds real packages with plain `cargo`, as a user would.

mod builds;
mod dependencies;
mod mistakes;
mod nvvm;
mod project;
