//! All that exists only on the host.
//!
//! The modules are layers, and each imports only from those before it:
//!
//! 1. `error`, `message`, `panic`, `properties`, `rows`, `sampler` and `lock` are plain data and a helper for mutexes.
//!    `instance` finds the code of a `#[kernel]`, and `profile` talks to a profiler.
//! 2. `backend` has the traits that the GPU and the simulator implement.
//! 3. `order` keeps the history of work and finds its faults, and `modules` holds loaded code.
//! 4. `context` owns one backend with its history and its modules, and a `queue` is a stream on a context.
//! 5. `memory` and `launch` do their work on a queue. `arguments`, `shapes` and `tiles` marshal a typed launch.
//! 6. `device` is the public face of a queue.
//! 7. `kernel`, `collections`, `permutation`, `autotune`, `arrays` and `bridge` are entry points that take a `Device`.
//!    `maps` are kernels of our own.
//!
//! Files import an item from the module that defines it, and not from the crate's root, so that their
//! `use` lines show this order.

pub mod arguments;
#[cfg(feature = "ndarray")]
mod arrays;
mod autotune;
mod backend;
#[cfg(feature = "cudarc")]
mod bridge;
mod collections;
mod context;
mod device;
mod error;
pub mod instance;
mod kernel;
mod launch;
mod lock;
mod maps;
mod memory;
mod message;
pub(crate) mod modules;
mod order;
mod panic;
mod permutation;
pub mod profile;
mod properties;
mod queue;
mod rows;
mod sampler;
mod shapes;
mod tiles;

pub mod public {
    pub use super::arguments::{Argument, Set, Unset};
    pub use super::autotune::Autotune;
    pub use super::backend::config::{ClusterPolicy, MemoryDomain, Shape, Trigger};
    pub use super::backend::function::{BankWidth, CachePreference, FunctionAttributes};
    #[cfg(feature = "cudarc")]
    pub use super::bridge::{Bridge, Bridged, Slices};
    pub use super::collections::{Bag, Total};
    pub use super::device::{Device, RawHandles, Stream};
    pub use super::error::{Error, Result};
    pub use super::launch::function::{Function, Occupancy};
    pub use super::launch::grid::Grid;
    pub use super::launch::module::Module;
    pub use super::launch::parameters::Parameters;
    pub use super::launch::value::Value;
    pub use super::memory::borrowed::{Borrowed, BorrowedMut};
    pub use super::memory::buffer::Buffer;
    pub use super::memory::foreign::Loan;
    pub use super::memory::pinned::{Pinned, Transfer};
    pub use super::memory::texture::TextureObject;
    pub use super::memory::view::{View, ViewMut};
    pub use super::panic::Panic;
    pub use super::permutation::Permutation;
    pub use super::profile;
    pub use super::properties::Properties;
    pub use super::queue::event::Event;
    pub use super::queue::graph::Graph;
    pub use super::queue::pending::Pending;
    pub use super::rows::Rows;
    pub use super::sampler::Sampler;
    pub use warpsmith_abi::texture::{AddressMode, TextureError};
    #[cfg(feature = "sim")]
    pub use {super::device::simulator::Simulator, warpsmith_sim as sim};

    /// What [`Device::tensor_map`] takes: the arguments of `cuTensorMapEncodeTiled`.
    pub mod tensor_map {
        pub use warpsmith_abi::tensor_map::{
            Description, Element, Fill, Interleave, L2Promotion, Swizzle, TensorMapError,
        };
    }
}
