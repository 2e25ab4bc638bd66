//! Rigid-body dynamics: spheres and boxes that collide with each other and with planes, with friction and
//! restitution.
//!
//! Describe the [`Body`]s and [`Plane`]s, choose [`Settings`], and step them in a [`World`].
//!
//! ```
//! use warpsmith_kernels::glam::{DVec3, Vec3};
//! use warpsmith_kernels::rigid::{Body, Plane, Settings, Shape, World};
//!
//! let ball = Body::solid(Shape::Sphere { radius: 0.5 }, 1.0, DVec3::Z * 0.5);
//! let bodies = [Body { velocity: Vec3::X * 0.7, ..ball }];
//! let settings = Settings::suited_to(&bodies, Vec3::NEG_Z * 9.81);
//! let mut world = World::new(&warpsmith::Device::best()?, &bodies, &[Plane::FLOOR], settings)?;
//! for _ in 0..10 {
//!     world.step()?;
//! }
//! // It has stopped sliding, and rolls.
//! assert!((world.bodies()?[0].velocity.x - 0.5).abs() < 1e-3);
//! # Ok::<(), warpsmith_kernels::rigid::Error>(())
//! ```
//!
//! To read the source, start with `state`, the data that stays on the device. A step is four modules of
//! `kernels`, in this order: `collision` (whose geometry is in `touch` and `cuboids`), `colouring`, `solver`
//! (whose contact law is in `impulses`) and `motion`.

mod cuboids;
#[cfg(not(target_os = "cuda"))]
mod host;
mod impulses;
mod kernels;
mod state;
mod touch;

#[cfg(not(target_os = "cuda"))]
pub use host::{Body, ContactPoint, Error, Partner, Shape, World};
pub use state::{Plane, Settings};
