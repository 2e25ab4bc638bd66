//! The macros of warpsmith. Use them through the `warpsmith` crate.
//!
//! Reading order: `kernel` parses a function into a small model (`model`), reports every mistake at
//! once (`check`), finds the PTX that the build script left (`embed`), and generates the entry and
//! the launchers (`expand`). `plain` is the derive. Generated code is thin: the logic is in
//! `warpsmith` and `warpsmith-device`.

mod kernel;
mod plain;

use proc_macro::TokenStream;

/// Makes a function a GPU kernel.
///
/// Beside `fn saxpy` it generates a module `saxpy` with:
///
/// - `launch(&device, grid, ..)`, which takes the parameters in order;
/// - `params()`, which takes them by name, and launches once all are set.
///
/// `#[kernel(block = 256)]` or `#[kernel(block = (32, 8))]` fixes the size of a block. Each extent
/// is a constant of type `usize`.
///
/// `#[kernel(fma = false)]` rounds each multiply and add by itself, as the host does.
///
/// The function must be in the package's library, and the package's `build.rs` must call
/// `warpsmith_build::kernels()`.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    kernel::kernel(options.into(), function.into()).into()
}

/// Lets a struct of plain data go to a GPU, by value and in buffers. It must be `Copy` too.
#[proc_macro_derive(Plain)]
pub fn plain(item: TokenStream) -> TokenStream {
    syn::parse(item)
        .and_then(plain::derive)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
