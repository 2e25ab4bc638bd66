//! Working beside other CUDA libraries, with no copy: by `raw` handles, or safely with `cudarc`.

#[cfg(feature = "cudarc")]
pub mod cudarc;
pub mod raw;
