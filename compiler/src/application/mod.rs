//! Compiles the kernels of a program: those in its own crate and in libraries that use `std`, and every instance of a
//! generic kernel that no library ships.
//!
//! Only the host's compiler knows which kernels those are, and a build script runs before it, once for all of a
//! package's targets. So the script only arranges to be run again as the linker, and the work is done then.
//!
//! Read the files in this order:
//!
//! - `host` finds the program that is being linked, by looking at the running processes. `tickets` reads from the
//!   linked program which kernels it lacks, and `needs` from the lockfile which packages it can depend on.
//! - `unit` is one crate of the GPU build. `wrapper` compiles each when Cargo asks, and `reuse` copies macros and build
//!   scripts from the host's build. `sysroot` is `std` for the GPU.
//! - `build` runs Cargo on the unchanged program, for a GPU target that passes for Linux. `variables` gives it the
//!   host's `env!` values. `conditions`, `features` and `captures` refuse code that would mean something else on the
//!   GPU.
//! - `kernels` takes that build through the pipeline, and `table` turns the result into an object file.
//! - `linker` stands in for the linker, and adds that file. `roles` and `links` let the build script's executable act
//!   as the linker and as the wrappers of rustc. `driver` and `format` hold what differs between C compilers and
//!   between object file formats.

mod build;
mod captures;
mod conditions;
mod driver;
mod features;
mod format;
mod host;
mod kernels;
pub mod linker;
mod links;
mod needs;
mod reuse;
mod roles;
pub mod sysroot;
mod table;
mod tickets;
mod unit;
mod variables;
mod wrapper;

pub use build::is_nested;
