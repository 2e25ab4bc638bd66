//! The general product on the tensor cores.
//!
//! Reading order: `host` checks a [`Gemm`]'s buffers and `choice` picks its kernel. `ampere` is the kernel for any
//! shape, which `panels` and `factor` feed. `hopper` is the faster one for sm_90a.
//! `result` takes any kernel's sums to C, through the user's `epilogue`.

mod ampere;
#[cfg(not(target_os = "cuda"))]
mod choice;
mod epilogue;
mod factor;
mod hopper;
#[cfg(not(target_os = "cuda"))]
mod host;
mod panels;
mod result;

pub use epilogue::{Epilogue, Place, Unchanged, epilogue};
pub use factor::Factor;
#[cfg(not(target_os = "cuda"))]
pub use host::Gemm;
