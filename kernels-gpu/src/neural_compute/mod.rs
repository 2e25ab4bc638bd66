//! Inference with dense neural networks, in `f32`, on batches of rows.
//!
//! ```
//! use warpsmith_kernels::neural_compute::{Activation, Layer, Network};
//!
//! // |x - y|, as the sum of two rectified differences.
//! let layers = [
//!     Layer::Dense { weight: vec![1.0, -1.0, -1.0, 1.0], bias: vec![0.0; 2] },
//!     Layer::Activation(Activation::Relu),
//!     Layer::Dense { weight: vec![1.0, 1.0], bias: vec![0.0] },
//! ];
//! let mut network = Network::new(&warpsmith::Device::best()?, 2, &layers)?;
//! assert_eq!(network.infer(&[5.0, 2.0, 1.0, 8.0])?, [3.0, 7.0]);
//! # Ok::<(), warpsmith_kernels::neural_compute::Error>(())
//! ```
//!
//! A [`Network`] runs a list of [`Layer`]s, which you write yourself or read from a safetensors file with
//! [`Weights`]. Dense layers use [`matmul`](crate::matmul), and [`kernels`] has the other kernels.

#![doc(alias("mlp", "inference"))]

mod activation;
#[cfg(not(target_os = "cuda"))]
mod host;
pub mod kernels;

pub use activation::Activation;
#[cfg(not(target_os = "cuda"))]
#[doc(alias("MLP"))]
pub use host::Network;
#[cfg(not(target_os = "cuda"))]
pub use host::{Error, Layer, Weights};
