//! Builds real packages with plain `cargo`, as a user would.

mod agreement;
mod builds;
mod cache;
mod dependencies;
mod hopper;
mod layouts;
mod mistakes;
mod nvvm;
mod programs;
mod project;
mod whole;
