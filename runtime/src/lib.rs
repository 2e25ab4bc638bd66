//! Write GPU kernels as ordinary Rust functions, and launch them through typed launchers.
//!
//! Mark a function [`#[kernel]`](kernel), and call `warpsmith_build::kernels()` from
//! `build.rs`. The kernel is compiled to PTX, which runs on an NVIDIA GPU, or on the simulator where
//! there is none.
//!
//! ```
//! let device = warpsmith::Device::best()?;
//! let buffer = device.upload(&[1.0f32, 2.0, 3.0])?;
//! assert_eq!(buffer.download()?, [1.0, 2.0, 3.0]);
//! # Ok::<(), warpsmith::Error>(())
//! ```
//!
//! Reading order: [`prelude`] is what a kernel uses. On the host, a [`Device`] makes [`Buffer`]s, and
//! a launch covers a [`Grid`]. [`Stream`]s, [`Event`]s and [`Graph`]s order the work, and a [`Module`]
//! holds kernels that were compiled elsewhere.
//!
//! The source in `host/` is in layers, and reads best from the bottom up. `backend` has the traits that
//! the GPU and the simulator implement. `order` keeps buffers right across streams and brings panics back,
//! and `modules` holds loaded code. A `context` owns a device's memory, modules and history, and a `queue`
//! is one stream on a context. `memory` makes and copies buffers on a queue, `launch` validates and sends
//! launches, and `arguments` marshals typed ones. `device` is the thin public face of all that, and
//! `kernel` is where a typed launcher enters.

#![no_std]

#[cfg(not(target_os = "cuda"))]
extern crate std;
// The kernels of `Buffer::map` and its like are written as a user's are.
extern crate self as warpsmith;

#[cfg(not(target_os = "cuda"))]
mod host;

#[cfg(not(target_os = "cuda"))]
pub use host::public::*;
pub use warpsmith_device::{
    Append, Around, Atomic, AtomicInteger, AtomicNumber, CellRuns, Cells, Closure, Colour,
    Constant, F8E4M3, F8E5M2, Float, InBuffer, InCluster, InShared, Items, Layout, Lockstep, Mail,
    Out, Owned, Parameter, Place, Plain, Position, RowShare, Runs, Scope, Shared, Sum, Summand,
    Tally, Tensor, TensorCells, TensorMap, TensorMapMut, Term, Texel, Texture, Tile, TileShare,
    Vector, block, cluster, constant, dynamic_shared, erf, fast, fence, grid, group, hopper,
    parameter, pipeline, println, ptx, random, shared, split, thread, unrolled, warp,
};
#[cfg(feature = "half")]
pub use warpsmith_device::{Pair, mma};
pub use warpsmith_macros::{Parameter, Plain, unroll};
#[cfg(not(target_arch = "nvptx64"))]
pub use warpsmith_macros::{instances, kernel};
#[cfg(all(target_arch = "nvptx64", not(target_os = "cuda")))]
pub use warpsmith_macros::{instances_in_program as instances, kernel_in_program as kernel};
#[cfg(target_os = "cuda")]
pub use warpsmith_macros::{instances_on_gpu as instances, kernel_on_gpu as kernel};

/// All that a kernel needs: `use warpsmith::prelude::*;`.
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
