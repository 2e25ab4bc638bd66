//! Generates the wrapper: a package whose only dependency is the user's, and through which that is built for the GPU.
//!
//! Building the user's package directly would need its dev-dependencies, and Cargo would write a lockfile beside its
//! source. As a dependency it needs neither.

use std::fs;
use std::path::PathBuf;

use toml::toml;

use super::checks::Switches;
use super::package::Package;
use crate::error::{At, Result};

/// The Cargo profile of the GPU build. It has one name whatever it inherits from, so that macros and build
/// dependencies are compiled once.
pub const PROFILE: &str = "gpu";

/// These never get debug checks on the GPU.
pub const OUR_PACKAGES: [&str; 4] = [
    "warpsmith",
    "warpsmith-abi",
    "warpsmith-device",
    "warpsmith-kernels",
];

/// The profile that it inherits from, which build scripts can see.
pub fn root_profile(package: &Package) -> &'static str {
    if package.checks.is_dev {
        "dev"
    } else {
        "release"
    }
}

/// Writes the wrapper and returns its manifest.
pub fn write(package: &Package) -> Result<PathBuf> {
    let wrapper = format!("{}-gpu-build", package.name);
    let (name, features) = (package.name.as_str(), package.features.clone());
    let path = package.folder.display().to_string();
    let root = root_profile(package);
    let table = |switches: Switches| {
        toml! {
            debug-assertions = (switches.debug_assertions)
            overflow-checks = (switches.overflow)
        }
    };
    // Macros and our own crates never get debug checks. Macros are then built once for all profiles, and our crates are
    // equally fast in each.
    let unchecked = Switches::default();
    let overrides: toml::Table = (package.checks.of_packages.clone().into_iter())
        .chain(OUR_PACKAGES.map(|name| (name.to_owned(), unchecked)))
        .map(|(name, switches)| (name, table(switches).into()))
        .collect();
    let mut manifest = toml! {
        [workspace]

        [package]
        name = wrapper
        edition = "2024"

        [lib]
        path = "lib.rs"

        [dependencies.kernels]
        package = name
        path = path
        default-features = false
        features = features
    };
    let mut settings = toml! {
        inherits = root
        opt-level = 3
        codegen-units = 1
        lto = "off"
        panic = "abort"
        debug = false
        strip = false
        incremental = false
        build-override = (table(unchecked))
        package = overrides
    };
    settings.extend(table(package.checks.usual));
    let profiles = toml::Table::from_iter([(PROFILE.to_owned(), settings.into())]);
    manifest.insert("profile".to_owned(), profiles.into());
    manifest.extend((package.workspace.patches()?).map(|patches| ("patch".to_owned(), patches)));

    let folder = package.out_dir.join("wrapper");
    fs::create_dir_all(&folder).at(&folder)?;
    let write = |file, text: &str| fs::write(folder.join(file), text).at(folder.join(file));
    write("Cargo.toml", &manifest.to_string())?;
    write("lib.rs", "#![no_std]\nextern crate kernels;\n")?;
    if let Some(lockfile) = &package.workspace.lockfile {
        // Not `fs::copy`, which would make the copy of a read-only lockfile read-only.
        write("Cargo.lock", &fs::read_to_string(lockfile).at(lockfile)?)?;
    }
    Ok(folder.join("Cargo.toml"))
}
