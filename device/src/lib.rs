//! All that a warpsmith kernel calls. Use it through the `warpsmith` crate, which re-exports it.
//!
//! The crate is compiled for the GPU and for the host. On the host it exists so that kernel bodies
//! are type-checked; what only a GPU can do panics there.
//!
//! Reading order:
//! 1. [`Plain`] is the data that can cross to a GPU, and [`Parameter`] is what a kernel can take.
//! 2. [`Out`] hands each thread its own part of a buffer, [`Tensor`] reads one by position, and [`Cells`]
//!    are memory that any thread may write. [`Sum`], [`Append`] and [`Tally`] collect results.
//!    A [`Texture`] is sampled between its elements, and a [`TensorMap`] is copied a tile at a time.
//! 3. [`thread`], [`warp`], [`block`], [`cluster`] and [`grid`] are the layers of a launch, and [`group`] divides it in
//!    other ways.
//! 4. [`Float`] is the float methods that `core` lacks, and [`random`] draws numbers.
//! 5. `signature` is how a kernel is entered. `fault` carries a panic to the host, `hardware` holds the
//!    instructions, and `generator` all that differs between the code generators.

#![no_std]
// The entry of a kernel is made one slot at a time.
#![recursion_limit = "256"]
#![cfg_attr(target_arch = "nvptx64", feature(f16))]
#![cfg_attr(
    target_arch = "nvptx64",
    allow(internal_features),
    feature(
        abi_ptx,
        allow_internal_unstable,
        asm_experimental_arch,
        core_intrinsics,
        link_llvm_intrinsics,
        repr_simd,
        stdarch_nvptx
    )
)]
// The build of a whole program, whose target passes for Linux; see `generator::launches`.
#![cfg_attr(
    all(target_arch = "nvptx64", not(target_os = "cuda")),
    allow(incomplete_features),
    feature(auto_traits, const_type_name, negative_impls, specialization)
)]

pub mod block;
mod cells;
pub mod cluster;
mod collect;
#[doc(hidden)]
pub mod fault;
mod float;
#[cfg(any(
    feature = "glam",
    feature = "half",
    feature = "nalgebra",
    feature = "num-complex"
))]
mod foreign;
mod fp8;
#[doc(hidden)]
pub mod generator;
pub mod grid;
pub mod group;
mod hardware;
pub mod hopper;
mod inline_ptx;
mod leaving;
#[cfg(feature = "half")]
pub mod mma;
mod out;
#[cfg(feature = "half")]
mod pair;
pub mod parameter;
mod plain;
mod print;
pub mod random;
#[doc(hidden)]
pub mod signature;
mod tensor;
mod tensor_map;
mod texture;
pub mod thread;
mod unrolled;
mod vector;
pub mod warp;

pub use cells::{
    Atomic, AtomicInteger, AtomicNumber, CellRuns, Cells, InBuffer, InCluster, InShared, Mail,
    Place, Runs, Scope, Shared, dynamic_shared, fence, pipeline,
};
pub use collect::{Append, Items, Sum, Summand, Tally, Term};
pub use float::{Float, erf, fast};
pub use fp8::{F8E4M3, F8E5M2};
#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
pub use inline_ptx::inline_ptx;
pub use out::{Around, Colour, Lockstep, Out, Owned, RowShare, Tile, TileShare, split};
#[cfg(feature = "half")]
pub use pair::Pair;
pub use parameter::{Closure, Constant, Parameter};
pub use plain::Plain;
pub use tensor::{Position, Tensor, TensorCells};
pub use tensor_map::{TensorMap, TensorMapMut};
pub use texture::{Texel, Texture};
pub use vector::Vector;
pub use warpsmith_abi::Layout;
#[doc(hidden)]
pub use {
    cells::declare_shared, collect::sum_scratch, hardware::fixed_shared, print::print_line,
    unrolled::each_index,
};
