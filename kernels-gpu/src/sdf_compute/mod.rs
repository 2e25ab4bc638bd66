//! Signed distance fields, which describe a solid by the distance to its surface, negative inside.
//!
//! Build a [`Shape`] from primitives, and upload it as a [`Scene`] to sample, trace or draw it. A [`Volume`]
//! holds a field on a regular grid, and can be computed from a triangle [`Mesh`]. Your own kernel can
//! evaluate a scene through a [`Field`] parameter.
//!
//! ```
//! use warpsmith_kernels::sdf_compute::{Scene, Shape};
//!
//! let device = warpsmith::Device::best()?;
//! let ball = Shape::sphere(1.0).at([0.0, 3.0, 0.0]);
//! let scene = Scene::new(&device, &ball.union(Shape::cuboid([2.0; 3]), 0.1))?;
//! let mut samples = device.empty(1)?;
//! scene.sample(&device.upload(&[[0.0, 6.0, 0.0]])?, &mut samples)?;
//! let sample = samples.download()?[0];
//! assert_eq!((sample.distance, sample.gradient), (2.0, [0.0, 1.0, 0.0]));
//! # Ok::<(), warpsmith_kernels::sdf_compute::Error>(())
//! ```
//!
//! To read the source, start with `field`, which evaluates a scene made of the shapes in `primitive` and the
//! grids in `lattice`. `ray` traces a field, `shading` lights it, and `surface` computes the distance to a
//! mesh. [`kernels`] has the entry points, and `host` prepares their inputs.

#![doc(alias("sdf"))]

mod field;
#[cfg(not(target_os = "cuda"))]
mod host;
pub mod kernels;
mod lattice;
mod primitive;
mod ray;
mod shading;
mod surface;
mod vector;

#[cfg(not(target_os = "cuda"))]
pub use field::FieldArguments;
pub use field::{Field, Sample};
#[cfg(not(target_os = "cuda"))]
#[doc(alias("CSG"))]
pub use host::Shape;
#[cfg(not(target_os = "cuda"))]
pub use host::{Camera, DeviceMesh, Error, Mesh, Scene, Volume};
#[doc(alias("grid"))]
pub use lattice::Lattice;
pub use ray::{Hit, Limits, Outcome, Ray};
