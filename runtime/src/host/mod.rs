//! All that exists only on the host.

pub mod arguments;
mod backend;
mod collections;
mod device;
mod error;
mod interop;
pub mod kernel;
mod launch;
mod lock;
mod memory;
pub(crate) mod modules;
mod order;
mod panic;
mod properties;
mod rows;
mod shapes;
#[cfg(feature = "sim")]
mod simulator;

pub mod public {
    pub use super::arguments::{Argument, Set, Unset};
    pub use super::backend::config::{ClusterPolicy, MemoryDomain, Shape, Trigger};
    pub use super::backend::function::{BankWidth, CachePreference, FunctionAttributes};
    pub use super::collections::{Bag, Total};
    pub use super::device::Device;
    pub use super::error::{Error, Result};
    #[cfg(feature = "cudarc")]
    pub use super::interop::cudarc::{Bridge, Bridged};
    pub use super::interop::raw::{Loan, RawHandles};
    pub use super::launch::function::{Function, Occupancy};
    pub use super::launch::grid::Grid;
    pub use super::launch::module::Module;
    pub use super::launch::parameters::Parameters;
    pub use super::launch::value::Value;
    pub use super::memory::buffer::Buffer;
    pub use super::memory::pinned::{Pinned, Transfer};
    pub use super::memory::view::{View, ViewMut};
    pub use super::order::event::Event;
    pub use super::order::graph::Graph;
    pub use super::order::stream::Stream;
    pub use super::panic::Panic;
    pub use super::properties::Properties;
    pub use super::rows::Rows;
    #[cfg(feature = "sim")]
    pub use {super::simulator::Simulator, warpsmith_sim as sim};
}
