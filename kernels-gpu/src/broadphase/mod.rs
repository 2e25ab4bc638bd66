//! Broad-phase collision detection: finds the axis-aligned boxes that overlap, and the boxes that rays hit.
//!
//! Upload your [`Aabb`]s, and search them with a [`UniformGrid`] or a [`Bvh`]. Both fill a [`Pairs`] with
//! exactly the pairs that a double loop would find. The `Bvh` also casts [`Ray`]s.
//!
//! ```
//! use warpsmith_kernels::broadphase::{Aabb, Bvh, Hit, Pairs, Ray};
//! use warpsmith_kernels::glam::Vec3;
//!
//! let device = warpsmith::Device::best()?;
//! let boxes = [0.0, 5.0, 1.5].map(|x| Aabb::around(Vec3::X * x, Vec3::ONE));
//! let (mut tree, mut pairs) = (Bvh::new(&device)?, Pairs::new(&device, 0)?);
//! tree.build(&device.upload(&boxes)?)?;
//! tree.pairs(&mut pairs)?;
//! assert_eq!(pairs.download()?, [[0, 2]]);
//!
//! let rays = device.upload(&[Ray::new(Vec3::X * 9.0, Vec3::NEG_X)])?;
//! let mut hits = device.zeros(1)?;
//! tree.cast(&rays, &mut hits)?;
//! assert_eq!(hits.download()?, [Hit { index: 1, distance: 3.0 }]);
//! # Ok::<(), warpsmith_kernels::broadphase::Error>(())
//! ```
//!
//! To read the source, start with `geometry`, which defines the overlap and ray tests. In `kernels`, `cells`
//! implements the grid, and `tree` and `queries` implement the BVH.

#![doc(alias("collision"))]

mod geometry;
#[cfg(not(target_os = "cuda"))]
mod host;
mod kernels;

#[doc(alias("BoundingBox"))]
pub use geometry::Aabb;
pub use geometry::{Hit, Ray};
#[cfg(not(target_os = "cuda"))]
#[doc(alias("LBVH", "BoundingVolumeHierarchy"))]
pub use host::Bvh;
#[cfg(not(target_os = "cuda"))]
#[doc(alias("SpatialHash", "HashGrid"))]
pub use host::UniformGrid;
#[cfg(not(target_os = "cuda"))]
pub use host::{Error, MOST_BOXES, Pairs};
