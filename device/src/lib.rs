//! All that a warpsmith kernel calls. Use it through the `warpsmith` crate, which re-exports it.
//!
//! The crate is compiled for the GPU and for the host. On the host it exists so that kernel bodies
//! are type-checked; what only a GPU can do panics there.
//!
//! Reading order:
//! 1. [`Plain`] is the data that can cross to a GPU, and [`Parameter`] is what a kernel can take.
//! 2. [`Out`] hands each thread its own part of a buffer.
//! 3. [`thread`], [`warp`], [`block`] and [`grid`] are the layers of a launch; [`Shared`] is a
//!    block's memory.
//! 4. [`Float`] is the float methods that `core` lacks.
//! 5. `fault` carries a panic to the host, `hardware` holds the instructions, and `generator` all
//!    that differs between the code generators.

#![no_std]
#![cfg_attr(
    target_os = "cuda",
    allow(internal_features),
    feature(
        allow_internal_unstable,
        asm_experimental_arch,
        core_intrinsics,
        link_llvm_intrinsics,
        repr_simd,
        stdarch_nvptx
    )
)]

pub mod block;
#[doc(hidden)]
pub mod fault;
mod float;
#[doc(hidden)]
pub mod generator;
pub mod grid;
mod hardware;
mod layout;
mod out;
pub mod parameter;
mod plain;
mod shared;
pub mod thread;
pub mod warp;

pub use float::Float;
pub use layout::Layout;
pub use out::{Lockstep, LockstepIter, Out, Owned, OwnedIter, Zip};
pub use parameter::Parameter;
pub use plain::Plain;
pub use shared::Shared;
