//! The nested Cargo build of a `no_std` library for the GPU.
//!
//! Each file uses only those before it in this order:
//!
//! 1. `settings`, `workspace`, `checks`, `package` and `library` are what can be known of the outer build.
//! 2. `wrapper` is the package that is really built.
//! 3. `messages`, `dep_info`, `scripts`, `crash` and `culprits` read what Cargo prints.
//! 4. `generated`, `features` and `inputs` keep the two builds in agreement, and the PTX fresh.
//! 5. `build` runs Cargo, and `stub` spares it a second build of this crate.

mod build;
mod checks;
pub mod crash;
pub mod culprits;
mod dep_info;
mod features;
mod files;
mod generated;
mod inputs;
mod library;
mod messages;
mod package;
mod scripts;
mod settings;
mod stub;
mod workspace;
mod wrapper;

pub use build::{Build, kernel_flags, lock, without_host_variables};
pub use checks::{Checks, profile_of, switch};
pub use dep_info::{Variables, files_read_by, variables_read_by};
pub use files::{copy_folder, files_in};
pub use generated::watch_inputs;
pub use inputs::{Inputs, asked_about, variable};
pub use library::Library;
pub use messages::{Artifact, Messages};
pub use package::{Package, target_dir};
pub use settings::{Settings, extern_files, option, read_toml};
pub use workspace::{Workspace, is_offline};
pub use wrapper::OUR_PACKAGES;
