//! Fused forward attention, softmax(`scale` Q Kᵀ) V, which never stores the scores. It needs compute capability 8.0.
//!
//! ```
//! use half::f16;
//! use warpsmith_kernels::attention::{Attention, Shape};
//!
//! let device = warpsmith::Device::best()?;
//! let shape = Shape { batches: 1, heads: 1, key_heads: 1, queries: 2, keys: 2, dimension: 64 };
//! let (q, k) = (device.zeros::<f16>(128)?, device.zeros(128)?);
//! let v = device.upload([[f16::from_f32(1.0); 64], [f16::from_f32(3.0); 64]].as_flattened())?;
//! let mut output = device.empty(128)?;
//! Attention::new(shape).causal(true).run(&device, &q, &k, &v, &mut output)?;
//!
//! // The first query sees one key, and the second gives both the same weight.
//! let output = output.download()?;
//! assert_eq!([output[0], output[64]].map(f32::from), [1.0, 2.0]);
//! # Ok::<(), warpsmith_kernels::attention::Error>(())
//! ```
//!
//! Reading order: `problem` says which keys each query sees, and `softmax` weighs them a tile at a time. `ampere` is the
//! kernel for any alignment, and `hopper` the faster one for sm_90a. `host` checks the buffers, and `choice` picks the kernel.

mod ampere;
#[cfg(not(target_os = "cuda"))]
mod choice;
mod hopper;
#[cfg(not(target_os = "cuda"))]
mod host;
mod problem;
mod softmax;

#[cfg(not(target_os = "cuda"))]
#[doc(alias("flash_attention", "sdpa", "scaled_dot_product_attention"))]
pub use host::Attention;
#[cfg(not(target_os = "cuda"))]
pub use host::Error;
pub use problem::{Element, Shape};
