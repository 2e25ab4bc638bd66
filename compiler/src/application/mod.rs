//! Compiles the kernels of a program: those in its own crate, in libraries that use `std`, and every instance of a
//! generic kernel that no library ships.
//!
//! Only the host's compiler knows which those are, and a build script runs before it, once for all of a package's
//! targets. So the script only has the linker call it back. The files, in the order to read them:
//!
//! 1. `host` finds the program that is being linked, in the commands that are running.
//!    `tickets` reads which kernels it lacks.
//! 2. `unit` is one crate of the GPU build, which `wrapper` compiles when Cargo asks, or takes from the host's
//!    build through `reuse`. `sysroot` is `std` for it.
//! 3. `build` runs Cargo on the program as it stands, for a GPU target that passes for Linux. `variables` gives it
//!    the values that the host had. `conditions`, `features` and `captures` refuse code that would mean something else there.
//! 4. `kernels` takes that through the pipeline, and `table` makes an object file of the result.
//! 5. `linker` stands in for the linker, and adds that file. `roles` lets the build script's executable be both that
//!    and the wrappers, through its `links`. `driver` and `format` hold what differs between C compilers and between
//!    the formats of object files.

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
mod reuse;
mod roles;
pub mod sysroot;
mod table;
mod tickets;
mod unit;
mod variables;
mod wrapper;

pub use build::is_nested;
