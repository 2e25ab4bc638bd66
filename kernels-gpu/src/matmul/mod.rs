//! Matrix multiply (GEMM) for row-major matrices of any size.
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
//! The feature `sm80` adds what needs compute capability 8.0: asynchronous copies for `f32`, and the tensor cores.
//! `Gemm` then multiplies `f16`, `bf16` and fp8, with transposes, batches and an epilogue of your own.
//!
//! Reading order: `tiles` divides the product among blocks, `staging` loads `f32` inputs into shared memory, and
//! `scalar` multiplies them there. `gemm` has everything that uses the tensor cores. A *factor* is one of the
//! inputs A and B, and the *depth* is the dimension `k`.

#[cfg(feature = "sm80")]
mod gemm;
#[cfg(not(target_os = "cuda"))]
mod host;
mod scalar;
mod staging;
mod tiles;

#[cfg(feature = "sm80")]
pub use crate::tile_io::Output;
#[cfg(all(feature = "sm80", not(target_os = "cuda")))]
#[doc(alias(
    "cublasGemmEx",
    "cublasGemmStridedBatchedEx",
    "cublasHgemm",
    "cublasLtMatmul",
    "bmm"
))]
pub use gemm::Gemm;
#[cfg(feature = "sm80")]
pub use gemm::{Epilogue, Factor, Place, Unchanged, epilogue};
#[cfg(not(target_os = "cuda"))]
#[doc(alias("cublasSgemm", "sgemm"))]
pub use host::multiply;
#[cfg(not(target_os = "cuda"))]
pub use host::{Element, Error};
pub use tiles::{Shape, TileShape};
