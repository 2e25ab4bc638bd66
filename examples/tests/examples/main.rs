//! Each example program, run on `Device::best()`.

mod mlp;
mod nbody;
#[cfg(feature = "mpi")]
mod nbody_ranks;
mod procmine;
mod program;
mod sdf_render;
