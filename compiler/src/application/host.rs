//! The program that the host's build is linking, and the Cargo command that asked for it.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use warpsmith_abi::Selection;
use warpsmith_abi::system::Process;

use super::needs;
use super::unit::Root;
use crate::cargo::{Settings, is_offline, option, profile_of, read_toml};
use crate::error::{Error, Result, run};
use crate::paths::canonical;

pub struct Host {
    pub root: Root,
    /// The dep-info file that rustc has written for it.
    pub dep_info: PathBuf,
    /// The process that compiles it.
    rustc: Process,
    pub cargo: PathBuf,
    working_dir: PathBuf,
    environment: Vec<(OsString, OsString)>,
    /// Cargo's arguments, with any alias expanded.
    arguments: Vec<String>,
    /// What `cargo metadata` says of the program's workspace.
    workspace: OnceCell<Value>,
}

impl Host {
    /// Finds rustc and Cargo among this process's ancestors. `None` if Cargo did not start the rustc that is linking,
    /// as for a doctest.
    pub fn find() -> Option<Self> {
        let cargo = canonical(env::var_os("CARGO")?.as_ref())?;
        let mut ancestors = Process::ancestors();
        // The first is the C compiler that drives the linker.
        let (root, dep_info, rustc) = ancestors.by_ref().take(4).find_map(|rustc| {
            let (arguments, folder) = (rustc.arguments(), rustc.working_dir()?);
            let root = Root::of(&arguments, &folder)?;
            let output = folder.join(option(&arguments, &["--out-dir"]).pop()?);
            let dep_info = output.join(root.file_stem(&arguments) + ".d");
            dep_info.exists().then_some((root, dep_info, rustc))
        })?;
        let outer = (ancestors.take(4)).find(|each| each.runs(&cargo))?;
        let working_dir = outer.working_dir()?;
        let own = outer.arguments().into_iter().skip(1);
        Some(Self {
            arguments: expand_alias(own.take_while(|word| word != "--").collect(), &working_dir),
            environment: outer.environment(),
            workspace: OnceCell::new(),
            root,
            dep_info,
            rustc,
            cargo,
            working_dir,
        })
    }

    /// A command for the host's rustc, with its folder and environment but no arguments.
    fn bare_rustc(&self) -> Command {
        let mut rustc = Command::new(self.rustc.program().unwrap_or_default());
        rustc.current_dir(self.rustc.working_dir().unwrap_or_default());
        rustc
            .env_clear()
            .envs(self.rustc.environment())
            .env_remove("CARGO_MAKEFLAGS");
        rustc
    }

    /// The `cfg`s that the program is compiled with.
    pub fn cfgs(&self) -> Vec<String> {
        let arguments = self.rustc.arguments();
        (option(&arguments, &["--cfg"])
            .into_iter()
            .map(str::to_owned))
        .collect()
    }

    /// A command that compiles a crate with the program's dependencies, and their names.
    pub fn rustc_for_dependencies(&self) -> (Command, Vec<String>) {
        let (mut rustc, arguments) = (self.bare_rustc(), self.rustc.arguments());
        for name in ["-L", "--extern", "--target"] {
            rustc.args(
                option(&arguments, &[name])
                    .iter()
                    .flat_map(|value| [name, value]),
            );
        }
        let externs = option(&arguments, &["--extern"]).into_iter();
        let names = externs.filter_map(|each| each.split('=').next()?.rsplit(':').next());
        let names = BTreeSet::from_iter(names.map(str::to_owned));
        (rustc, names.into_iter().collect())
    }

    /// The command that compiles the program, without the options that say what to emit and where.
    pub fn rustc(&self) -> Command {
        let mut rustc = self.bare_rustc();
        let mut words = self.rustc.arguments().into_iter().skip(1).peekable();
        let is_for_output =
            |option: &String| option.starts_with("incremental") || option.starts_with("lto");
        while let Some(word) = words.next() {
            if word == "--out-dir" || word == "-C" && words.peek().is_some_and(is_for_output) {
                words.next();
            } else if !word.starts_with("--emit") {
                rustc.arg(word);
            }
        }
        rustc
    }

    pub fn is_offline(&self) -> bool {
        is_offline(&self.arguments)
    }

    /// The `--target` that Cargo was given, if any.
    pub fn target_option(&self) -> Option<String> {
        let target = option(&self.arguments, &["--target"]).pop()?;
        Some(format!("--target={target}"))
    }

    fn has(&self, option: &str) -> bool {
        self.arguments.iter().any(|word| word == option)
    }

    /// A command for Cargo, with the outer Cargo's folder and environment.
    fn cargo(&self) -> Command {
        let mut cargo = Command::new(&self.cargo);
        cargo.current_dir(&self.working_dir);
        cargo.env_clear().envs(self.environment.iter().cloned());
        cargo
    }

    /// What Cargo was asked to build. The program is of the package with this `manifest`.
    fn selection(&self, manifest: &Path) -> Result<Selection> {
        let mut selection = Selection::of(self.arguments.iter().map(String::as_str));
        let is_install = selection.command == "install";
        if is_install && !self.has("--locked") && !self.has("--frozen") {
            return Err(Error::refusal(
                "`cargo install` ignores the lockfile, so the host and the GPU could get different versions of a \
                 dependency\n  = help: pass `--locked`"
                    .to_owned(),
            ));
        }
        // These build a copy of the package, alone.
        if is_install && option(&self.arguments, &["--path"]).is_empty()
            || ["package", "publish"].contains(&&*selection.command)
        {
            selection.options = vec![format!("--manifest-path={}", manifest.display())];
            let lists = option(&self.arguments, &["--features", "-F"]).into_iter();
            (selection.options).extend(lists.map(|list| format!("--features={list}")));
            let switches = ["--all-features", "--no-default-features"].into_iter();
            (selection.options).extend(switches.filter(|name| self.has(name)).map(str::to_owned));
        }
        selection.has_tests |= self.root.is_test;
        Ok(selection)
    }

    /// The host's packages, with their features.
    pub fn tree(&self, manifest: &Path) -> Result<String> {
        run(self.cargo().args(self.selection(manifest)?.tree()))
    }

    /// A command that builds the program with the same packages, features and profile, in any target directory.
    pub fn repeat(&self, manifest: &Path, is_dev: bool) -> Result<Command> {
        let selection = self.selection(manifest)?;
        let (kind, name) = self.target(manifest)?;
        let mut cargo = self.cargo();
        match &*kind {
            "example" if self.root.is_test => cargo.args(["test", "--no-run", "--example", &name]),
            // `cargo test` would stop at a crate that fails, though this program may not need it.
            "bin" | "lib" if self.root.is_test => cargo.args(["build", "--keep-going", "--tests"]),
            "lib" => cargo.args(["build", "--keep-going", "--lib"]),
            _ => cargo.args(["build", "--keep-going", &format!("--{kind}"), &name]),
        };
        // Asking for any examples turns on the features of dev-dependencies. The wrapper skips those programs.
        if selection.has_tests && !self.root.is_test && kind != "example" {
            cargo.arg("--examples");
        }
        cargo
            .args(selection.options)
            .args(["--locked", "--ignore-rust-version"]);
        cargo.args(["--profile", &profile_of(&self.arguments, is_dev)]);
        Ok(cargo)
    }

    /// The only packages that the program, of `package`, can depend on. `None` if [`repeat`](Self::repeat) builds few
    /// others, or if it is not certain which lockfile Cargo uses.
    pub fn needed_packages(&self, manifest: &Path, package: &str) -> Result<Option<Vec<String>>> {
        let workspace = self.workspace(manifest)?;
        let is_alone = workspace["workspace_members"][1].is_null();
        // `--package` can name a member of another workspace.
        let is_named = !option(&self.arguments, &["--package", "-p"]).is_empty();
        if !self.root.is_test || is_alone || is_named {
            return Ok(None);
        }
        let settings = Settings::read(&self.working_dir, &self.arguments);
        let is_moved = settings.get(&["resolver", "lockfile-path"]).is_some();
        let root = workspace["workspace_root"].as_str().filter(|_| !is_moved);
        let lockfile = root.and_then(|root| read_toml(&Path::new(root).join("Cargo.lock")).ok());
        let both = lockfile.zip(workspace["packages"].as_array());
        Ok(both.and_then(|(lockfile, members)| needs::packages(&lockfile, members, package)))
    }

    fn workspace(&self, manifest: &Path) -> Result<&Value> {
        if let Some(workspace) = self.workspace.get() {
            return Ok(workspace);
        }
        let mut metadata = self.cargo();
        metadata.args(["metadata", "--no-deps", "--format-version=1", "--offline"]);
        let text = run(metadata.arg("--manifest-path").arg(manifest))?;
        Ok((self.workspace).get_or_init(|| serde_json::from_str(&text).unwrap_or_default()))
    }

    /// The option that selects the program's target, without its dashes, and the target's name.
    fn target(&self, manifest: &Path) -> Result<(String, String)> {
        let workspace = self.workspace(manifest)?;
        let packages = workspace["packages"].as_array().into_iter().flatten();
        let mut targets = packages
            .filter_map(|each| each["targets"].as_array())
            .flatten();
        let described = |target: &Value| {
            let (name, source) = (target["name"].as_str()?, target["src_path"].as_str()?);
            let kind = (target["kind"][0].as_str())
                .filter(|kind| ["bin", "example", "test", "bench"].contains(kind));
            let is_root = name.replace('-', "_") == self.root.name
                && canonical(source.as_ref())? == Path::new(&self.root.source);
            is_root.then(|| (kind.unwrap_or("lib").to_owned(), name.to_owned()))
        };
        (targets.find_map(described)).ok_or_else(|| {
            Error::Generator(format!("Cargo lists no target at {}", self.root.source))
        })
    }
}

fn expand_alias(mut arguments: Vec<String>, working_dir: &Path) -> Vec<String> {
    let settings = Settings::read(working_dir, &arguments);
    let mut seen = Vec::new();
    loop {
        let command = Selection::of(arguments.iter().map(String::as_str)).command;
        let words = settings.words(&["alias", &command]);
        let place = arguments.iter().position(|word| *word == command);
        let Some((words, place)) = words.zip(place).filter(|_| !seen.contains(&command)) else {
            arguments.truncate(arguments.iter().take_while(|word| *word != "--").count());
            return arguments;
        };
        arguments.splice(place..=place, words);
        seen.push(command);
    }
}
