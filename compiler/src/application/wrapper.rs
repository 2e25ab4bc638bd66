//! The wrapper between Cargo and rustc, which turns a build for the host into a build for the GPU.
//!
//! Cargo is asked to build for the host's target. Build scripts therefore see the same `TARGET` as before, and compile
//! the same C and generate the same Rust. Only rustc is given the GPU's target, and Cargo gets its `cfg`s by asking
//! rustc through this wrapper.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use warpsmith_abi::embedding::{DeBin, SerBin, TRACE_VARIABLE};
use warpsmith_abi::is_joined;
use warpsmith_abi::system::Process;

use super::links::{TEMPORARY, hand_over, name_self, settings_of};
use super::reuse;
use super::unit::{FOR_RUSTC, Root, Unit, source_of};
use crate::cargo::{OUR_PACKAGES, Variables, culprits, extern_files, option, switch};
use crate::embed::decode;
use crate::error::{At, Result};

/// The name under which this program is the wrapper.
pub const NAME: &str = "warpsmith-rustc";
/// The folder, in the target directory, in which `reuse` has its list.
pub const TWINS: &str = "twins";
/// Cargo does not know what the wrapper does, so each version of it needs its own target directory.
pub const VERSION: [&str; 2] = [include_str!("wrapper.rs"), include_str!("unit.rs")];

/// The crates that fail to compile for an unknown architecture, each with the architecture that it is told it has.
/// `std` takes only constants from `mips64`.
const BORROWED_ARCHITECTURES: [(&str, &str); 5] = [
    ("libc", "x86_64"),
    ("linux_raw_sys", "x86_64"),
    ("rustix", "x86_64"),
    ("std", "mips64"),
    ("unwind", "x86_64"),
];
/// The crates whose code every kernel needs.
const WITH_CODE: [&str; 3] = ["core", "compiler_builtins", "warpsmith_device"];
/// The options from Cargo that describe the host's code and files, and are dropped. Each takes a value.
const REPLACED: [&str; 10] = [
    "--remap-path-scope",
    "-C",
    "--codegen",
    "-l",
    "--target",
    "--sysroot",
    "--cap-lints",
    "--out-dir",
    "--emit",
    "--crate-type",
];

#[derive(SerBin, DeBin)]
pub struct Wrapper {
    /// What rustc gets for each crate, with the target.
    pub flags: Vec<String>,
    /// Whether crates keep the debug checks that they have on the host.
    pub debug_checks: bool,
    /// The one executable to compile.
    pub program: Option<Program>,
    /// The host's environment variables, for the library in each of these folders.
    pub variables: Vec<(String, Variables)>,
}

#[derive(SerBin, DeBin)]
pub struct Program {
    pub root: Root,
    /// Where its files go.
    pub folder: String,
    /// If this is set, the libraries of all other packages are skipped.
    pub packages: Option<Vec<String>>,
    /// The `--cfg` values of the host's rustc, and the environment variables that it read.
    pub cfgs: Vec<String>,
    pub variables: Variables,
}

impl Wrapper {
    /// Has `cargo` build with it for the host's `triple`, in `target_dir`.
    pub fn install(&self, cargo: &mut Command, triple: &str, target_dir: &Path) -> Result<()> {
        let link = name_self(target_dir, NAME, &self.serialize_bin(), TEMPORARY)?;
        cargo.args(["--target", triple, "--color=never"]);
        cargo.env("RUSTC_WRAPPER", link);
        cargo
            .env_remove("RUSTC_WORKSPACE_WRAPPER")
            .env_remove("NUM_JOBS");
        cargo.env("CARGO_TARGET_DIR", target_dir);
        cargo.env("CARGO_BUILD_BUILD_DIR", target_dir);
        cargo.env("CARGO_BUILD_WARNINGS", "allow");
        // Only this build uses these copies of the macros and build scripts, so incremental state would be wasted.
        cargo.env("CARGO_INCREMENTAL", "0");
        Ok(())
    }

    /// The file of the program's unit, in that folder.
    pub fn program_unit(root: &Root, folder: &Path) -> PathBuf {
        Unit::file_beside(&folder.join(&root.name))
    }

    /// The command to run for one crate, or `None` for one that the wanted program does not need. Cargo will ask for
    /// such a crate again next time.
    fn compile(&self, rustc: &str, given: &[String], root: &Root) -> Result<Option<Command>> {
        let types = option(given, &["--crate-type"]);
        let program = (self.program.as_ref()).filter(|wanted| wanted.root == *root);
        let is_library = types.iter().any(|ty| ["lib", "rlib", "dylib"].contains(ty));
        if program.is_none() && !is_library {
            return Ok(None);
        }
        let mut command = [
            vec![rustc.to_owned()],
            kept(given, program.is_some()),
            self.flags.clone(),
        ]
        .concat();
        command.extend(self.checks(given));
        let borrowed = (BORROWED_ARCHITECTURES.iter()).find(|(name, _)| *name == root.name);
        command.extend(borrowed.map(|(_, arch)| format!("--cfg=target_arch=\"{arch}\"")));
        let mut codegen = option(given, &["-C"]);
        let is_kept = |each: &str| each.starts_with("extra-filename=") && program.is_none();
        codegen.retain(|each| each.starts_with("metadata=") || is_kept(each));
        command.extend(codegen.iter().map(|each| format!("-C{each}")));

        let (emit, folder, code, dep_info);
        if let Some(program) = program {
            command.extend(program.cfgs.iter().map(|cfg| format!("--cfg={cfg}")));
            let is_executable = types.iter().all(|ty| *ty == "bin");
            command.extend((!is_executable).then(|| "--crate-type=lib".to_owned()));
            emit = "dep-info,obj";
            folder = &*program.folder;
            [code, dep_info] = ["o", "d"].map(|end| format!("{folder}/{}.{end}", root.name));
        } else {
            command.push("--crate-type=lib".to_owned());
            emit = "dep-info,metadata,link";
            let stem = root.file_stem(given);
            folder = option(given, &["--out-dir"]).pop().unwrap_or_default();
            (code, dep_info) = (
                format!("{folder}/lib{stem}.rlib"),
                format!("{folder}/{stem}.d"),
            );
            if !self.is_needed() {
                // Cargo would take an rlib from before an edit for the result of this run.
                return match fs::remove_file(&code) {
                    Err(error) if error.kind() != ErrorKind::NotFound => Err(error).at(code),
                    _ => Ok(None),
                };
            }
        }

        // A macro has no unit.
        let externs = extern_files(given).into_iter().map(Unit::file_beside);
        let dependencies: Vec<(Unit, _)> =
            (externs.filter_map(|file| Some((decode(file.clone()).ok()?, file)))).collect();
        let is_user = dependencies.iter().any(|(unit, _)| unit.launches);
        let had_code = decode(Unit::file_beside(code.as_ref())).is_ok_and(|old: Unit| old.has_code);
        let [package, version, package_folder] =
            ["CARGO_PKG_NAME", "CARGO_PKG_VERSION", "CARGO_MANIFEST_DIR"]
                .map(|name| env::var(name).unwrap_or_default());
        let remembered = (self.variables.iter()).find(|(folder, _)| *folder == package_folder);
        let of_host = (program.map(|program| &program.variables))
            .or(remembered.map(|(_, variables)| variables));
        let unit = Unit {
            name: root.name.clone(),
            package,
            version,
            folder: package_folder,
            is_in_workspace: source_of(given).is_some_and(|source| Path::new(source).is_relative()),
            is_local: option(given, &["--cap-lints"]).is_empty(),
            launches: is_user || root.name == "warpsmith",
            has_code: is_user || had_code || program.is_some() || WITH_CODE.contains(&&*root.name),
            dependencies: (dependencies
                .iter()
                .map(|(_, file)| file.display().to_string()))
            .collect(),
            command,
            working_dir: env::current_dir().at(".")?.display().to_string(),
            variables: [set_by_cargo(), of_host.cloned().unwrap_or_default()].concat(),
            code,
            dep_info,
        };
        fs::create_dir_all(folder).at(folder)?;
        unit.save()?;
        let mut rustc = unit.rustc();
        rustc.args([format!("--emit={emit}"), format!("--out-dir={folder}")]);
        rustc.args((!unit.has_code).then_some("-Zno-codegen"));
        let is_traced = env::var(TRACE_VARIABLE).is_ok_and(|name| name == root.name);
        rustc.args(is_traced.then_some(culprits::TRACE_FLAG));
        Ok(Some(rustc))
    }

    /// Whether the program can depend on the package that Cargo is compiling.
    fn is_needed(&self) -> bool {
        let needed = (self.program.as_ref()).and_then(|program| program.packages.as_ref());
        needed.is_none_or(|names| names.contains(&env::var("CARGO_PKG_NAME").unwrap_or_default()))
    }

    /// Explicit flags for the host's debug assertions and overflow checks. rustc's defaults for them depend on
    /// `opt-level`, which differs in the GPU build.
    fn checks(&self, given: &[String]) -> [String; 2] {
        let options = option(given, &["-C"]);
        let is_on = |name| switch(options.iter().copied(), name);
        let level = (options.iter().rev()).find_map(|each| each.strip_prefix("opt-level="));
        let is_unoptimised = level.is_none_or(|level| level == "0");
        let assertions = is_on("debug-assertions").unwrap_or(is_unoptimised);
        let overflow = is_on("overflow-checks").unwrap_or(assertions);
        let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
        let is_checked = self.debug_checks && !OUR_PACKAGES.contains(&&*package);
        [
            ("debug-assertions", assertions),
            ("overflow-checks", overflow),
        ]
        .map(|(name, is_on)| format!("-C{name}={}", is_on && is_checked))
    }
}

/// Acts as the wrapper. `arguments` are the path of rustc and then its arguments.
pub fn run(link: &Path, arguments: Vec<OsString>) -> Result<i32> {
    let words = Vec::from_iter(
        arguments
            .iter()
            .map(|word| word.to_string_lossy().into_owned()),
    );
    let (rustc, given) = words.split_first().expect("Cargo names the compiler");
    // Only a build script has `NUM_JOBS` set. When a script runs rustc, it is asking about the host.
    if option(given, &["--target"]).is_empty() || env::var_os("NUM_JOBS").is_some() {
        return match reuse::copy(given, &link.with_file_name(TWINS)) {
            Some(()) => Ok(0),
            None => hand_over(Command::new(rustc).args(&arguments[1..])),
        };
    }
    let wrapper: Wrapper = decode(settings_of(link))?;
    let command = match Root::of(given, ".".as_ref()) {
        Some(root) => wrapper.compile(rustc, given, &root)?,
        // Cargo asks about the target.
        None => {
            let mut question = Command::new(rustc);
            question
                .args(kept(given, false))
                .args(wrapper.flags)
                .envs(FOR_RUSTC);
            question.args(
                option(given, &["--crate-type"])
                    .iter()
                    .flat_map(|ty| ["--crate-type", ty]),
            );
            Some(question)
        }
    };
    command.map_or(Ok(0), |mut command| hand_over(&mut command))
}

/// The environment variables that Cargo added for this crate. Those that Cargo itself inherited are left out, because
/// the result is saved to disk and they may hold secrets.
fn set_by_cargo() -> Variables {
    let inherited = (Process::ancestors().next()).map_or(Vec::new(), |cargo| cargo.environment());
    let own = env::vars_os()
        .filter(|variable| !inherited.contains(variable) && variable.0 != "CARGO_MAKEFLAGS");
    own.filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok())))
        .collect()
}

/// The arguments that mean the same for the GPU.
fn kept(given: &[String], without_cfgs: bool) -> Vec<String> {
    let (mut words, mut kept) = (given.iter(), Vec::new());
    while let Some(word) = words.next() {
        if REPLACED.contains(&&**word) || without_cfgs && word == "--cfg" {
            words.next();
        } else if !REPLACED.iter().any(|name| is_joined(word, name)) && word != "-g" && word != "-O"
        {
            // A `dylib` is compiled as any other library is.
            let has_unit = |(_, file): (_, &str)| Unit::file_beside(file.as_ref()).exists();
            let stem =
                (word.strip_suffix(".so")).filter(|_| word.split_once('=').is_some_and(has_unit));
            kept.push(stem.map_or(word.clone(), |stem| format!("{stem}.rlib")));
        }
    }
    kept
}
