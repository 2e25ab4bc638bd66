//! Builds `std` for the GPU, once for each user, toolchain and target.
//!
//! All of a program's code and dependencies must compile for the GPU, so the target pretends to be Linux. No kernel can
//! really call the operating system: of the standard library's crates, only `core` and `compiler_builtins` get any
//! code, and the rest are only type-checked.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use warpsmith_abi::Target;

use super::unit::Unit;
use super::wrapper::{VERSION, Wrapper};
use crate::cargo::{copy_folder, files_in, without_host_variables};
use crate::error::{At, Error, Result, run};
use crate::naming::short_hash;
use crate::sysroot::{SOURCE_PREFIX, libraries, source};
use crate::toolchain::{TRIPLE, Toolchain};
use crate::{stock, tools};

/// The name of the target.
const TARGET: &str = "nvptx64-warpsmith-linux";
/// The files with the float methods of `std`. These are kept as calls, so that `Float` can be substituted for them.
const FLOATS: [&str; 2] = ["std/src/num/f32.rs", "std/src/num/f64.rs"];

pub struct Sysroot {
    pub folder: PathBuf,
    target: Target,
}

impl Sysroot {
    /// Builds it if this is its first use. Cargo fetches the crates that `std` depends on, unless `is_offline`.
    pub fn provide(toolchain: &Toolchain, target: Target, is_offline: bool) -> Result<Self> {
        let recipe = (
            include_str!("sysroot.rs"),
            VERSION,
            stock::rustflags(target),
        );
        let key = short_hash((&toolchain.commit, recipe));
        let name = format!("std-{}-{target}-{key}", toolchain.version);
        let folder = tools::cached(&name, |folder| {
            let folder = folder.to_owned();
            Self { folder, target }.build(toolchain, is_offline)
        })?;
        Ok(Self { folder, target })
    }

    /// What rustc needs to compile any crate against it.
    pub fn flags(&self) -> Vec<String> {
        let own = [
            &format!("--target={}/{TARGET}.json", self.folder.display()),
            &format!("--sysroot={}", self.folder.display()),
            "-Zunstable-options",
            "-Zpanic-abort-tests",
            // Lints are left to the host's build.
            "--cap-lints=allow",
        ];
        let own = own.into_iter().map(str::to_owned);
        own.chain(stock::rustflags(self.target)).collect()
    }

    /// The rlibs that have code.
    pub fn rlibs(&self) -> Result<Vec<PathBuf>> {
        let folder = libraries(&self.folder, TARGET);
        let all = fs::read_dir(&folder).at(&folder)?.flatten();
        let all = Vec::from_iter(all.map(|entry| entry.file_name().display().to_string()));
        let named = |start: &str| {
            let file = (all.iter()).find(|file| file.starts_with(start) && file.ends_with(".rlib"));
            (file.map(|file| folder.join(file)))
                .ok_or_else(|| Error::DamagedCache(self.folder.clone()))
        };
        Ok(vec![named("libcore-")?, named("libcompiler_builtins-")?])
    }

    fn build(&self, toolchain: &Toolchain, is_offline: bool) -> Result<()> {
        // These paths are in the cache's scratch folder, so they are removed when the entry is complete.
        let [copy, built] = ["source", "built"].map(|end| self.folder.with_extension(end));
        copy_folder(&source(toolchain)?, &copy)?;
        for file in FLOATS.map(|file| copy.join(file)) {
            let text = fs::read_to_string(&file).at(&file)?;
            fs::write(&file, text.replace("#[inline]", "#[inline(never)]")).at(&file)?;
        }
        let libraries = libraries(&self.folder, TARGET);
        fs::create_dir_all(&libraries).at(&libraries)?;
        let file = self.folder.join(format!("{TARGET}.json"));
        fs::write(&file, specification(toolchain)?.to_string()).at(&file)?;

        let mut wrapper = Wrapper {
            flags: self.flags(),
            debug_checks: false,
            program: None,
            variables: Vec::new(),
        };
        wrapper.flags.extend([
            "-Zforce-unstable-if-unmarked".to_owned(),
            format!("--remap-path-prefix={}={SOURCE_PREFIX}", copy.display()),
            // Cargo names the source of these crates relative to their workspace.
            format!("--remap-path-prefix=={SOURCE_PREFIX}"),
        ]);
        let mut cargo = without_host_variables(toolchain.command(&toolchain.cargo));
        cargo.current_dir(&copy).env("RUSTC", &toolchain.rustc);
        cargo
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_ENCODED_RUSTFLAGS", "");
        cargo.args(["build", "--release", "--locked"]);
        cargo.args([
            "-p",
            "sysroot",
            "--no-default-features",
            "-F",
            "compiler-builtins-mem",
        ]);
        wrapper.install(
            cargo.args(is_offline.then_some("--offline")),
            &toolchain.host,
            &built,
        )?;
        run(&mut cargo).map_err(|error| Error::Setup {
            what: "`std` for the GPU".to_owned(),
            attempts: format!(
                "{error}\nhelp: it needs a few crates; run `cargo warpsmith setup` once, online"
            ),
        })?;

        let for_gpu = files_in([built.join(&toolchain.host)].into_iter()).into_iter();
        let units = for_gpu.filter(|file| *file == Unit::file_beside(file));
        for rlib in units.map(|unit| unit.with_extension("rlib")) {
            let to = libraries.join(rlib.file_name().unwrap_or_default());
            fs::rename(&rlib, &to).at(&to)?;
            let metadata = rlib.with_extension("rmeta");
            fs::rename(&metadata, to.with_extension("rmeta")).at(&metadata)?;
        }
        Ok(())
    }
}

/// The target specification: rustc's own for NVIDIA GPUs, with the `cfg`s and the file names of Linux.
fn specification(toolchain: &Toolchain) -> Result<Value> {
    let mut rustc = toolchain.command(&toolchain.rustc);
    rustc.env("RUSTC_BOOTSTRAP", "1").args(["--target", TRIPLE]);
    let text = run(rustc.args(["-Zunstable-options", "--print=target-spec-json"]))?;
    let mut specification: Value =
        serde_json::from_str(&text).map_err(|error| Error::Generator(error.to_string()))?;
    let changes = json!({
        "os": "linux",
        "env": "gnu",
        "vendor": "unknown",
        "target-family": ["unix"],
        "dll-prefix": "lib",
        "dll-suffix": ".so",
        "exe-suffix": "",
        "only-cdylib": false,
        // The host's code may have statics that refer to each other.
        "static-initializer-must-be-acyclic": false,
    });
    for (key, value) in changes.as_object().into_iter().flatten() {
        specification[key] = value.clone();
    }
    Ok(specification)
}
