//! Launches: what the user asks for, the checks on it, and sending it to a queue.
//!
//! A `grid` and its `attributes` describe a launch. `validate` checks them against the limits of the device
//! and the kernel, and `send` queues the launch. `module`, `function`, `parameters` and `value` are for
//! kernels that are loaded at run time.

mod attributes;
pub mod function;
pub mod grid;
pub mod module;
pub mod parameters;
pub mod send;
mod validate;
pub mod value;
