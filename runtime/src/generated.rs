//! What generated code calls. It is no part of the API.

pub use warpsmith_device::entry;

#[cfg(not(target_os = "cuda"))]
pub use crate::host::{
    arguments::Bind,
    kernel::{Kernel, find_images},
};
use crate::{Parameter, block};

/// Names the result of a function pointer, which is how the macro fills in elided lifetimes.
///
/// `CHECKED` comes from [`is_parameter`]. If that does not compile, the result is no type at all, so
/// rustc reports the mistake once and not at each use.
pub trait Returns<const CHECKED: bool> {
    type Output: ?Sized;
}

impl<T: ?Sized> Returns<true> for fn(&'static ()) -> T {
    type Output = T;
}

pub const fn is_parameter<T: Parameter + ?Sized>() -> bool {
    true
}

pub const fn is_block([x, y, z]: [usize; 3]) -> bool {
    let threads = x.saturating_mul(y).saturating_mul(z);
    threads >= 1 && threads <= block::MAX_THREADS && z <= 64
}
