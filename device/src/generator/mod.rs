//! The interface between the device library and the compiler.
//!
//! `entry` is the function that the driver starts, and `launches` says which kernels a program needs.
//! `annotations` are what a kernel tells the compiler and asks of
//! it. The compiler puts calls of `panics` and `substitutes` in the place of other functions, and adds calls of the
//! `guards`. `host`, `stock` and `nvvm` each define `constant_static!`, which puts a static in constant memory.

#[cfg(target_arch = "nvptx64")]
mod entry;
#[cfg(target_arch = "nvptx64")]
mod guards;
#[cfg(not(target_arch = "nvptx64"))]
mod host;
#[cfg(all(target_arch = "nvptx64", not(target_os = "cuda")))]
mod launches;
#[cfg(all(target_arch = "nvptx64", warpsmith_generator = "nvvm"))]
mod nvvm;
#[cfg(target_arch = "nvptx64")]
mod panics;
#[cfg(all(target_arch = "nvptx64", warpsmith_generator = "stock"))]
mod stock;
#[cfg(target_arch = "nvptx64")]
mod substitutes;

mod annotations;
pub use annotations::keep_rolled;
pub(crate) use annotations::*;
#[cfg(target_arch = "nvptx64")]
pub use entry::record;
#[cfg(all(target_arch = "nvptx64", not(target_os = "cuda")))]
pub use launches::launches;

/// Declares a table in constant memory, like CUDA's `__constant__` with an initialiser:
/// `constant! { static WEIGHTS: [f32; 9] = ..; }`.
///
/// It is an ordinary `static` of plain data. Constant memory is fast where all lanes of a warp read the
/// same element, and a kernel can use at most 64 KiB of it. For a value that the host sets, take a
/// [`Constant`](crate::Constant) parameter.
#[macro_export]
macro_rules! constant {
    ($($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty = $value:expr;)*) => {$(
        $crate::constant_static! { $(#[$attribute])* $visibility static $name: $type = $value; }
        const _: bool = <$type as $crate::Plain>::PADDED;
    )*};
}
