//! The instructions that the rest of the crate is built from, written so that every code generator accepts them. The
//! host build has stand-ins with the same signatures.

pub(crate) mod atomic;
mod bits;
#[cfg_attr(target_arch = "nvptx64", path = "gpu.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "host.rs")]
mod instructions;
mod launch;

pub(crate) mod float;
pub(crate) mod texture;

pub(crate) use bits::*;
pub(crate) use instructions::*;
pub use launch::fixed_shared;
pub(crate) use launch::*;

// The modes of `shuffle`.
pub(crate) const FROM: u8 = 0;
pub(crate) const UP: u8 = 1;
pub(crate) const DOWN: u8 = 2;
pub(crate) const XOR: u8 = 3;
