//! How the kernels on the tensor cores read and write matrices of any size and alignment.
//!
//! `source` brings the factors to shared memory, and `target` stores sums from the registers. On sm_90a tensor maps do
//! both, where `mapped` says that they can.

mod mapped;
mod source;
mod target;

#[cfg(not(target_os = "cuda"))]
pub use mapped::can_map;
pub use mapped::share;
#[cfg(feature = "sm80")]
pub use source::Aligned;
#[cfg(all(feature = "sm80", not(target_os = "cuda")))]
pub use source::LONGEST_SIDE;
pub use source::{Source, VECTOR};
pub use target::{Output, Target};
