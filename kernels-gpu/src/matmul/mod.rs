//! The product of two matrices of any shape, whose rows follow one another in their buffers.
//!
//! ```
//! use warpsmith_kernels::matmul::{Shape, multiply};
//!
//! let device = warpsmith::Device::best()?;
//! let a = device.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
//! let b = device.upload(&[1.0, 10.0, 100.0])?;
//! let mut c = device.empty(2)?;
//! multiply(&device, Shape { m: 2, n: 1, k: 3 }, &a, &b, &mut c)?;
//! assert_eq!(c.download()?, [321.0, 654.0]);
//! # Ok::<(), warpsmith_kernels::matmul::Error>(())
//! ```
//!
//! The feature `sm80` adds what needs compute capability 8.0: asynchronous copies for `f32`, and `f16` and
//! `bf16` on the tensor cores.
//!
//! Reading order: `tiles` cuts up the product, `staging` brings the factors to shared memory, and `scalar`
//! and `tensor` are the kernels that multiply them there.

#[cfg(not(target_os = "cuda"))]
mod host;
mod scalar;
mod staging;
#[cfg(feature = "sm80")]
mod tensor;
mod tiles;

#[cfg(not(target_os = "cuda"))]
pub use host::{Element, Error, multiply};
pub use tiles::{Shape, TileShape};
