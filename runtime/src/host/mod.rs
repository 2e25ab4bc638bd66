//! All that exists only on the host.

pub mod arguments;
mod backend;
mod buffer;
mod device;
mod error;
mod grid;
pub mod kernel;
mod panic;
mod queue;

pub mod public {
    pub use super::arguments::{Argument, Set, Unset};
    pub use super::backend::Properties;
    pub use super::buffer::Buffer;
    pub use super::device::Device;
    pub use super::error::{Error, Result};
    pub use super::grid::Grid;
    pub use super::panic::Panic;
}
