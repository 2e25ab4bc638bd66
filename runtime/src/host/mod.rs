//! All that exists only on the host.

pub mod arguments;
mod backend;
mod collections;
mod device;
mod error;
mod interop;
pub mod kernel;
pub(crate) mod launch;
mod memory;
mod order;
mod panic;
mod properties;
mod shapes;
#[cfg(feature = "sim")]
mod simulator;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub mod public {
    pub use super::arguments::{Argument, Set, Unset};
    pub use super::collections::{Bag, Total};
    pub use super::device::Device;
    pub use super::error::{Error, Result};
    #[cfg(feature = "cudarc")]
    pub use super::interop::cudarc::{Bridge, Bridged};
    pub use super::interop::raw::{Loan, RawHandles};
    pub use super::launch::attributes::{ClusterPolicy, MemoryDomain, Trigger};
    pub use super::launch::function::{
        BankWidth, CachePreference, Function, FunctionAttributes, Occupancy,
    };
    pub use super::launch::grid::{Grid, Shape};
    pub use super::launch::module::Module;
    pub use super::launch::parameters::Parameters;
    pub use super::launch::value::Value;
    pub use super::memory::buffer::Buffer;
    pub use super::memory::pinned::{Pinned, Transfer};
    pub use super::memory::rows::Rows;
    pub use super::memory::view::{View, ViewMut};
    pub use super::order::event::Event;
    pub use super::order::graph::Graph;
    pub use super::order::stream::Stream;
    pub use super::panic::Panic;
    pub use super::properties::Properties;
    #[cfg(feature = "sim")]
    pub use {super::simulator::Simulator, warpsmith_sim as sim};
}

/// No user code runs under our locks, so a thread that panicked elsewhere leaves them usable.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
