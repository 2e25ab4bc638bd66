//! Everything that exists only on the host.
//!
//! The modules form layers, and each layer imports only from those before it:
//!
//! 1. `error`, `message`, `panic`, `properties`, `rows` and `sampler` are plain data, and `lock` is a helper for
//!    mutexes. `instance` finds the code of a `#[kernel]`, which may be in the program's `table`, and `profile`
//!    talks to a profiler. `environment` reads the environment variables.
//! 2. `backend` has the traits that the GPU and the simulator implement.
//! 3. `order` makes streams wait for each other and finds their faults, and `modules` holds loaded code.
//! 4. `context` owns one backend with its history and its modules, and a `queue` is a stream on a context.
//! 5. `memory` and `launch` do their work on a queue. `arguments`, `shapes` and `tiles` marshal a typed launch.
//! 6. `device` is the public wrapper of a queue.
//! 7. `kernel`, `collections`, `permutation`, `autotune`, `arrays` and `bridge` are entry points that take a
//!    `Device`. `maps` has the kernels behind `Buffer::map` and its relatives.
//!
//! Files import an item from the module that defines it, and not from the crate's root, so that their `use` lines
//! show this order.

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
mod environment;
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
mod table;
mod tiles;

pub mod public {
    // rustdoc drops the aliases of an item that is re-exported by name, so they are on the re-exports.
    pub use super::arguments::{Argument, Set, Unset};
    #[doc(alias("autotune", "tune"))]
    pub use super::autotune::Autotune;
    #[doc(alias = "cudaLaunchMemSyncDomain")]
    pub use super::backend::config::MemoryDomain;
    pub use super::backend::config::{ClusterPolicy, Shape, Trigger};
    pub use super::backend::function::BankWidth;
    #[doc(alias = "cudaFuncCache")]
    pub use super::backend::function::CachePreference;
    #[doc(alias = "cudaFuncAttributes")]
    pub use super::backend::function::FunctionAttributes;
    #[cfg(feature = "cudarc")]
    #[doc(alias("cudarc", "cuBLAS", "NCCL"))]
    pub use super::bridge::Bridge;
    #[cfg(feature = "cudarc")]
    pub use super::bridge::{Bridged, Slices};
    #[doc(alias = "append_buffer")]
    pub use super::collections::Bag;
    pub use super::collections::Total;
    #[doc(alias("GPU", "CUdevice", "CUcontext", "CudaContext"))]
    pub use super::device::Device;
    pub use super::device::RawHandles;
    #[doc(alias("cudaStream_t", "CUstream"))]
    pub use super::device::Stream;
    pub use super::device::gpus::Gpus;
    #[doc(alias("cudaError_t", "CUresult"))]
    pub use super::error::Error;
    pub use super::error::Result;
    #[doc(alias("CUfunction", "CudaFunction"))]
    pub use super::launch::function::Function;
    pub use super::launch::function::Occupancy;
    #[doc(alias("dim3", "LaunchConfig", "cudaLaunchConfig_t"))]
    pub use super::launch::grid::Grid;
    #[doc(alias("CUmodule", "CudaModule"))]
    pub use super::launch::module::Module;
    #[doc(alias = "kernelParams")]
    pub use super::launch::parameters::Parameters;
    pub use super::launch::value::Value;
    pub use super::memory::borrowed::{Borrowed, BorrowedMut};
    #[doc(alias("device_vector", "DeviceBuffer", "CudaSlice"))]
    pub use super::memory::buffer::Buffer;
    #[doc(alias = "CUdeviceptr")]
    pub use super::memory::foreign::Loan;
    #[doc(alias("page-locked", "host_vector"))]
    pub use super::memory::pinned::Pinned;
    pub use super::memory::pinned::Transfer;
    #[doc(alias("cudaArray", "cudaCreateTextureObject"))]
    pub use super::memory::texture::TextureObject;
    pub use super::memory::view::{View, ViewMut};
    pub use super::panic::Panic;
    pub use super::permutation::Permutation;
    pub use super::profile;
    #[doc(alias = "cudaDeviceProp")]
    pub use super::properties::Properties;
    #[doc(alias("cudaEvent_t", "CUevent"))]
    pub use super::queue::event::Event;
    #[doc(alias("cudaGraph_t", "cudaGraphExec_t", "CUgraph"))]
    pub use super::queue::graph::Graph;
    #[doc(alias("Future", "async"))]
    pub use super::queue::pending::Pending;
    #[doc(alias = "pitch")]
    pub use super::rows::Rows;
    #[doc(alias = "cudaTextureDesc")]
    pub use super::sampler::Sampler;
    #[doc(alias = "cudaTextureAddressMode")]
    pub use warpsmith_abi::texture::AddressMode;
    pub use warpsmith_abi::texture::TextureError;
    #[cfg(feature = "sim")]
    pub use {super::device::simulator::Simulator, warpsmith_sim as sim};

    /// The description of a tensor map for [`Device::tensor_map`], with the arguments of `cuTensorMapEncodeTiled`.
    pub mod tensor_map {
        pub use warpsmith_abi::tensor_map::{
            Description, Element, Fill, Interleave, L2Promotion, Swizzle, TensorMapError,
        };
    }
}
