//! Each family against an independent host version, on `Device::best()`.

mod broadphase;
mod family;
mod grid_reduce;
mod growth;
mod matmul;
mod md_force;
mod nbody;
mod neural_compute;
mod rigid;
mod sdf_compute;
mod sph;
