//! The types and constants that warpsmith's macros, device library, compiler and runtime share. Each is defined
//! here and nowhere else. Do not depend on this crate directly; use `warpsmith` and `warpsmith-build`.
//!
//! Read it in the order in which a kernel passes through the system:
//!
//! 1. `#[kernel]` leaves a [`Record`] in the GPU build, with the kernel's [`Options`] and the [`Layout`] of each
//!    parameter. The compiler decodes the record into a [`Description`].
//! 2. The device library talks to the compiler through [`annotations`], for example to say that it uses a
//!    [`Feature`].
//! 3. The compiler makes an [`Image`] of the kernel for each [`Target`] that needs different code. An image lists
//!    the kernel's faster [`entry`] points, and the [`condition`]s for using each.
//! 4. [`embedding`] describes how the images get from the build script into the program. The kernels that no
//!    library ships are [`inferred`] and compiled when the program is linked.
//! 5. A kernel that panics stores the values for its [`message`], which the runtime formats.
//! 6. The runtime describes each [`texture`] and [`tensor_map`] to the driver or the simulator.
//!
//! `system` has the queries to the operating system that several of the crates need.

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
