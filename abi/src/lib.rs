//! The facts that warpsmith's macros, device library, compiler and runtime share. Each is defined here and
//! nowhere else. Use the crate through `warpsmith` and `warpsmith-build`.
//!
//! Reading order, which is also the order in which the facts travel:
//! 1. `#[kernel]` leaves a [`Record`] in the GPU build, with the kernel's [`Options`] and the [`Layout`] of each
//!    parameter. The compiler reads it as a [`Description`].
//! 2. The device library talks to the compiler through [`annotations`], for one to say that it uses a [`Feature`].
//! 3. The compiler makes an [`Image`] of a kernel for each [`Target`] that needs its own, with its faster
//!    [`entry`] points and the [`condition`]s of each.
//! 4. [`embedding`] is what the build script leaves for `#[kernel]`, and what that puts in the program. The kernels
//!    that no library ships are [`inferred`] when the program is linked.
//! 5. A kernel that panics leaves the values of its [`message`], which the runtime formats.
//! 6. The runtime describes a [`texture`] to the driver or the simulator, with the format that the device library gives.
//! 7. It describes a [`tensor_map`] likewise.
//!
//! `system` has what several of the crates ask of the operating system.

#![no_std]

#[cfg(not(target_os = "cuda"))]
extern crate alloc;
#[cfg(any(unix, windows))]
extern crate std;

#[macro_use]
mod numbered;

pub mod annotations;
#[cfg(not(target_os = "cuda"))]
pub mod condition;
#[cfg(not(target_os = "cuda"))]
mod description;
#[cfg(not(target_os = "cuda"))]
pub mod embedding;
#[cfg(not(target_os = "cuda"))]
pub mod entry;
mod feature;
#[cfg(not(target_os = "cuda"))]
mod image;
#[cfg(not(target_os = "cuda"))]
pub mod inferred;
mod layout;
pub mod message;
mod options;
mod record;
#[cfg(not(target_os = "cuda"))]
mod selection;
#[cfg(any(unix, windows))]
pub mod system;
mod target;
pub mod tensor_map;
pub mod texture;
pub mod wgmma;

pub use feature::{Feature, Requirement};
pub use layout::Layout;
pub use options::{Options, registers_for_block};
pub use record::Record;
pub use target::{Suffix, Target, UnknownTarget};
#[cfg(not(target_os = "cuda"))]
pub use {
    description::Description,
    image::{ConstantParameter, HIDDEN_PARAMETERS, Image, MATH_COLUMN, SharedArray},
    selection::{Selection, is_joined},
};
