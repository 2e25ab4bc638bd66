//! Each family against an independent host version, on `Device::best()`.

#[cfg(any(feature = "attention", feature = "sm80"))]
mod architectures;
#[cfg(feature = "attention")]
mod attention;
#[cfg(feature = "broadphase")]
mod broadphase;
mod family;
#[cfg(feature = "sm80")]
mod gemm;
#[cfg(all(feature = "md_force", feature = "sph"))]
mod growth;
#[cfg(feature = "matmul")]
mod matmul;
#[cfg(feature = "md_force")]
mod md_force;
#[cfg(feature = "nbody")]
mod nbody;
#[cfg(feature = "neural_compute")]
mod neural_compute;
#[cfg(feature = "sort")]
mod primitives;
#[cfg(feature = "rigid")]
mod rigid;
#[cfg(feature = "sdf_compute")]
mod sdf_compute;
#[cfg(feature = "sph")]
mod sph;
