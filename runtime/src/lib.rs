//! Write a GPU kernel as an ordinary Rust function, build it with plain `cargo` on stable Rust, and launch it through
//! a typed launcher.
//!
//! Kernels are compiled to PTX. They run on an NVIDIA GPU, or on a built-in simulator if the machine has none, so you
//! can build and test them with no GPU and no CUDA toolkit. The project's own tests run on that simulator and on a
//! stand-in for the driver: nothing has run on a real GPU yet.
//!
//! # A first kernel
//!
//! Add `warpsmith` to `[dependencies]` and `warpsmith-build` to `[build-dependencies]`. The build script compiles
//! the package's kernels for the GPU:
//!
//! ```rust,ignore
//! // build.rs
//! fn main() {
//!     warpsmith_build::kernels();
//! }
//! ```
//!
//! [`#[kernel]`](kernel) marks a function as a kernel, and generates a module of the same name with its launcher:
//!
//! ```rust,ignore
//! // src/main.rs
//! use warpsmith::prelude::*;
//! use warpsmith::{Device, Grid};
//!
//! /// Adds a multiple of `x` to `y`.
//! #[kernel]
//! fn saxpy(a: f32, x: &[f32], y: Out<f32>) {
//!     for (i, y) in y.owned() {
//!         *y += a * x[i];
//!     }
//! }
//!
//! fn main() -> warpsmith::Result<()> {
//!     let device = Device::best()?;
//!     let x = device.upload(&[1.0f32, 2.0, 3.0])?;
//!     let mut y = device.zeros::<f32>(3)?;
//!     saxpy::launch(&device, Grid::linear(3), 2.0, &x, &mut y)?;
//!     assert_eq!(y.download()?, [2.0, 4.0, 6.0]);
//!     Ok(())
//! }
//! ```
//!
//! `y.owned()` is a grid-stride loop that gives each element to exactly one thread, so the kernel has no data race.
//! `x[i]` is bounds-checked. If a kernel panics, the next wait returns [`Error::Panic`], and the device stays usable.
//!
//! # Finding your way
//!
//! The search box knows the names in CUDA and Thrust: try `cudaMemcpy`, `cudaStream_t` or `transform`. The manual,
//! with a tutorial, is in the folder `docs/` of the repository.
//!
//! In a kernel, import the [`prelude`].
//!
//! | topic | items |
//! |---|---|
//! | outputs | [`Out`] and its [`split`]s, [`Cells`], [`Sum`], [`Append`] |
//! | inputs | slices, [`Plain`](trait@Plain) data, [`Tensor`], [`Texture`], [`Constant`] |
//! | indices and barriers | [`thread`], [`warp`], [`block`], [`cluster`], [`grid`], [`group`] |
//! | shared memory | [`shared!`], [`Shared`] |
//! | arithmetic | [`Float`], [`fast`], [`Vector`], [`random`] |
//! | asynchronous copies, Hopper and inline PTX | [`pipeline`], [`TensorMap`], [`hopper`], [`ptx!`] |
//!
//! On the host, start with a [`Device`].
//!
//! | topic | items |
//! |---|---|
//! | memory | [`Buffer`], [`View`], [`Pinned`], [`TextureObject`], [`Total`], [`Bag`] |
//! | closures as kernels | [`Buffer::map`], [`Buffer::zip_map`], [`Device::tabulate`] |
//! | launches | [`Grid`], [`Argument`], [`Function`], [`Autotune`] |
//! | concurrency | [`Stream`], [`Event`], [`Graph`], [`Pending`] |
//! | errors and profiling | [`Error`], [`Panic`], [`profile`] |
//! | other CUDA code | [`Module`], [`Loan`], [`Device::borrow_stream`], [`Gpus`] |
//!
//! Reductions, scans, sorting and matrix multiplication are in the crate `warpsmith-kernels`.
//!
//! # Features
//!
//! | feature | default | what it adds |
//! |---|---|---|
//! | `sim` | on | the simulator, with its race checker and counters (`Simulator`, `sim`) |
//! | `cudarc` | on | sharing streams and memory with cudarc, and so with cuBLAS and NCCL (`Bridge`) |
//! | `half` | off | `f16` and `bf16` as plain types, and tensor cores (`mma`) |
//! | `glam`, `nalgebra`, `num-complex` | off | those crates' types as plain types |
//! | `ndarray` | off | uploading and downloading arrays |
//! | `nvtx` | off | named ranges on a profiler's timeline |
//!
//! # Reading the source
//!
//! This crate re-exports the device library and the macros. Its own code is the host's runtime, in `host/`, which
//! reads best from the bottom layer up: `backend`, `order`, `modules`, `context`, `queue`, `memory`, `launch`,
//! `device` and `kernel`. `host/mod.rs` says what each layer does.

#![no_std]

#[cfg(not(target_os = "cuda"))]
extern crate std;
// Lets this crate use `#[kernel]`, whose expansion refers to `warpsmith`, for `Buffer::map` and its relatives.
extern crate self as warpsmith;

#[cfg(not(target_os = "cuda"))]
mod host;

#[cfg(not(target_os = "cuda"))]
pub use host::public::*;

// rustdoc drops the aliases of an item that is re-exported by name, so they are on the re-exports.
#[doc(alias = "append buffer")]
pub use warpsmith_device::Append;
#[doc(alias = "atomic_ref")]
pub use warpsmith_device::Atomic;
#[doc(alias = "Color")]
pub use warpsmith_device::Colour;
#[doc(alias("__constant__", "cudaMemcpyToSymbol", "cudaMemcpyToSymbolAsync"))]
pub use warpsmith_device::Constant;
#[doc(alias("__nv_fp8_e4m3", "fp8"))]
pub use warpsmith_device::F8E4M3;
#[doc(alias = "__nv_fp8_e5m2")]
pub use warpsmith_device::F8E5M2;
#[doc(alias("ScanTileState", "decoupled look-back", "mailbox"))]
pub use warpsmith_device::Mail;
#[cfg(feature = "half")]
#[doc(alias("half2", "bfloat162", "f16x2", "bf16x2"))]
pub use warpsmith_device::Pair;
#[doc(alias("Pod", "DeviceCopy", "DeviceRepr"))]
pub use warpsmith_device::Plain;
#[doc(alias("vectorized load", "LoadDirectBlockedVectorized"))]
pub use warpsmith_device::Runs;
#[doc(alias("thread_scope", "atomicAdd_block", "atomicAdd_system"))]
pub use warpsmith_device::Scope;
#[doc(alias = "reduction")]
pub use warpsmith_device::Sum;
#[doc(alias("deterministic sum", "reproducible sum"))]
pub use warpsmith_device::Tally;
#[doc(alias = "mdspan")]
pub use warpsmith_device::Tensor;
#[doc(alias = "CUtensorMap")]
pub use warpsmith_device::TensorMap;
#[doc(alias = "CUtensorMap")]
pub use warpsmith_device::TensorMapMut;
#[doc(alias = "cudaTextureObject_t")]
pub use warpsmith_device::Texture;
#[doc(alias("float4", "int4", "uint4", "double2"))]
pub use warpsmith_device::Vector;
#[doc(alias("this_cluster", "cluster_group"))]
pub use warpsmith_device::cluster;
#[doc(alias = "__constant__")]
pub use warpsmith_device::constant;
#[doc(alias = "extern __shared__")]
pub use warpsmith_device::dynamic_shared;
#[doc(alias("fast math", "use_fast_math"))]
pub use warpsmith_device::fast;
#[doc(alias("__threadfence", "__threadfence_block", "__threadfence_system"))]
pub use warpsmith_device::fence;
#[cfg(feature = "half")]
#[doc(alias("wmma", "tensor cores"))]
pub use warpsmith_device::mma;
#[doc(alias = "cp.async")]
pub use warpsmith_device::pipeline;
#[doc(alias = "printf")]
pub use warpsmith_device::println;
#[doc(alias("asm", "inline assembly"))]
pub use warpsmith_device::ptx;
#[doc(alias = "__shared__")]
pub use warpsmith_device::shared;
#[doc(alias = "pragma unroll")]
pub use warpsmith_device::unrolled;
pub use warpsmith_device::{
    Around, AtomicInteger, AtomicNumber, CellRuns, Cells, Closure, Float, InBuffer, InCluster,
    InShared, Items, Layout, Lockstep, Out, Owned, Parameter, Place, Position, RowShare, Shared,
    Summand, TensorCells, Term, Texel, Tile, TileShare, block, erf, grid, group, hopper, parameter,
    random, split, thread, warp,
};
#[cfg(not(target_arch = "nvptx64"))]
pub use warpsmith_macros::instances;
#[cfg(not(target_arch = "nvptx64"))]
#[doc(alias("__global__", "__launch_bounds__", "__maxnreg__", "__cluster_dims__"))]
pub use warpsmith_macros::kernel;
#[doc(alias = "pragma unroll")]
pub use warpsmith_macros::unroll;
pub use warpsmith_macros::{Parameter, Plain};
#[cfg(all(target_arch = "nvptx64", not(target_os = "cuda")))]
pub use warpsmith_macros::{instances_in_program as instances, kernel_in_program as kernel};
#[cfg(target_os = "cuda")]
pub use warpsmith_macros::{instances_on_gpu as instances, kernel_on_gpu as kernel};

/// The types, modules and macros that most kernels use. Import them with `use warpsmith::prelude::*;`.
pub mod prelude {
    pub use crate::group::{Active, Block, Group, Lanes, Warp};
    pub use crate::random::Philox;
    pub use crate::split::{
        Chunks, Dense, EvenRows, Interior, Per, Permuted, Planes, RaggedRows, RedBlack, Strided,
        Tiles,
    };
    pub use crate::{
        Append, Cells, Constant, Float as _, Items, Out, Parameter, Plain, Runs, Scope, Shared,
        Sum, Tally, Tensor, TensorCells, TensorMap, TensorMapMut, Texture, Vector, block, cluster,
        constant, dynamic_shared, erf, fast, grid, kernel, shared, thread, unroll, unrolled, warp,
    };
}

#[doc(hidden)]
#[path = "generated.rs"]
pub mod __private;
