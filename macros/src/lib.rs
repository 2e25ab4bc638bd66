//! The macros of warpsmith. Use them through the `warpsmith` crate.
//!
//! Reading order: `kernel` parses a function into a small model, reports every mistake at once, and
//! generates its signature and launchers. `instance` generates its record, and has `embed` find the PTX
//! that the build script left. `trace` helps to find the kernel that a failed constant belongs to.
//! `plain` and `parameter` are the derives, and `unroll` copies a loop's body.
//! Generated code is thin: the logic is in `warpsmith` and `warpsmith-device`.

mod agreement;
mod embed;
mod instance;
mod kernel;
mod parameter;
mod plain;
mod trace;
mod unroll;

use proc_macro::TokenStream;
use syn::punctuated::Punctuated;
use syn::{Token, parse_macro_input};

use instance::Side;

/// Makes a function a GPU kernel, like CUDA's `__global__`.
///
/// Beside `fn saxpy` it generates a module `saxpy` with:
///
/// - `launch(&device, grid, ..)`, which takes the parameters in order;
/// - `params()`, which takes them by name, and launches once all are set;
/// - `function(&device)`, which gives the loaded kernel, for its attributes and occupancy.
///
/// | option | effect |
/// |---|---|
/// | `block = 256`, `block = (32, 8)` | fixes the threads of a block |
/// | `registers = 64` | limits the registers of a thread |
/// | `instances(f32, f64)`, `instances(<f32, 4>, <f64, 2>)` | has a `no_std` library ship a generic kernel for these arguments |
/// | `fma = false` | rounds each multiply and add by itself, as the host does |
/// | `target = 90` | needs this compute capability, times ten |
/// | `target = "sm_90a"` | may use what only that architecture has, and runs on no other |
/// | `cluster = 2`, `cluster = (2, 2)` | runs in clusters of this many blocks; implies `target = 90` |
/// | `cooperative` | has all its blocks run at once, for `grid::sync` |
/// | `dependent` | may be launched before the kernel ahead of it ends; implies `target = 90` |
///
/// Numbers are constants of type `usize`. A parameter with an `Fn` bound takes a closure. The package's `build.rs`
/// must call `warpsmith_build::kernels()`.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    kernel::kernel(Side::Host, options.into(), function.into()).into()
}

/// What `warpsmith::kernel` is in the GPU build.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn kernel_on_gpu(options: TokenStream, function: TokenStream) -> TokenStream {
    kernel::kernel(Side::Gpu, options.into(), function.into()).into()
}

/// What `warpsmith::kernel` is in the GPU build of a whole program.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn kernel_in_program(options: TokenStream, function: TokenStream) -> TokenStream {
    kernel::kernel(Side::Program, options.into(), function.into()).into()
}

/// Precompiles more instances of a generic kernel in a `no_std` library. The kernel can be from this package or
/// another.
///
/// - After `library::scale<Metres>;`, `library::scale::launch` uses the shipped code for `Metres`.
/// - `pub wide = library::scale<f64>;` gives the instance a name: `wide::launch` and `wide::params`.
#[proc_macro]
pub fn instances(list: TokenStream) -> TokenStream {
    expand_instances(Side::Host, list)
}

/// What `warpsmith::instances` is in the GPU build.
#[doc(hidden)]
#[proc_macro]
pub fn instances_on_gpu(list: TokenStream) -> TokenStream {
    expand_instances(Side::Gpu, list)
}

/// What `warpsmith::instances` is in the GPU build of a whole program.
#[doc(hidden)]
#[proc_macro]
pub fn instances_in_program(list: TokenStream) -> TokenStream {
    expand_instances(Side::Program, list)
}

fn expand_instances(side: Side, list: TokenStream) -> TokenStream {
    let list =
        parse_macro_input!(list with Punctuated::<instance::Instance, Token![;]>::parse_terminated);
    list.iter()
        .map(|instance| TokenStream::from(instance.expand(side)))
        .collect()
}

/// Unrolls a `for` loop, like CUDA's `#pragma unroll 4`. `unroll!(4, for i in 0..n { .. })` puts four copies of the
/// body in each iteration, and `unroll!(1, ..)` keeps the loop rolled.
///
/// The count is a literal from 1 to 128. If the compiler knows that the number of passes is a multiple of it, the exit
/// tests between the copies disappear. The body cannot declare a `shared!` array or a `static`.
#[proc_macro]
pub fn unroll(count_and_loop: TokenStream) -> TokenStream {
    parse_macro_input!(count_and_loop as unroll::Unroll)
        .expand()
        .into()
}

/// Implements `Plain` for a struct whose fields are plain data, so that it can be stored in buffers and passed by
/// value. The struct must also be `Copy`.
#[proc_macro_derive(Plain)]
pub fn plain(item: TokenStream) -> TokenStream {
    derive(item, plain::derive)
}

/// Lets a kernel take an enum with no fields, or a struct that groups several parameters.
///
/// For `struct Particles<'a>` the launcher takes a `ParticlesArguments`, with the same fields. The kernel
/// is compiled as if each field were a parameter of its own.
#[proc_macro_derive(Parameter)]
pub fn parameter(item: TokenStream) -> TokenStream {
    derive(item, parameter::derive)
}

fn derive(
    item: TokenStream,
    expand: fn(syn::DeriveInput) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    syn::parse(item)
        .and_then(expand)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
