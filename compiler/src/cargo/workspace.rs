//! Finds the workspace that is being built, which Cargo does not tell a build script. For a
//! dependency it is the application's, whose lockfile and patches decide the versions.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use toml::Value;
use warpsmith_abi::system::Process;

use super::settings::{Settings, option, read_toml};
use crate::error::{At, Result, run};
use crate::paths::canonical;

#[derive(Default)]
pub struct Workspace {
    /// The folder of its manifest.
    pub root: Option<PathBuf>,
    /// Without one, the GPU build resolves versions by itself.
    pub lockfile: Option<PathBuf>,
    /// Where the outer Cargo runs, and so where it found its configuration.
    pub working_dir: PathBuf,
    /// Whether the outer Cargo was told to stay off the network.
    pub offline: bool,
    /// The outer Cargo's command-line arguments.
    pub arguments: Vec<String>,
    pub settings: Settings,
}

impl Workspace {
    pub fn find(package: &str, folder: &Path, out_dir: &Path) -> Self {
        let (working_dir, arguments) = outer_cargo().unwrap_or_else(|| {
            let shell = env::var_os("PWD")
                .map(PathBuf::from)
                .filter(|dir| dir.is_dir());
            (shell.unwrap_or_else(|| folder.to_owned()), Vec::new())
        });
        let named = option(&arguments, &["--manifest-path", "-m"])
            .pop()
            .and_then(|manifest| canonical(&working_dir.join(manifest)));
        let starts = [
            named.as_deref(),
            Some(&working_dir),
            Some(out_dir),
            Some(folder),
        ];
        let mut projects = (starts.into_iter().flatten().flat_map(Path::ancestors))
            .filter(|folder| folder.join("Cargo.toml").exists());
        let mut settings = Settings::read(&working_dir, &arguments);
        let moved = (settings.get(&["resolver", "lockfile-path"]))
            .map(|(path, folder)| folder.join(path))
            .filter(|lockfile| locks(lockfile, package));
        let root = match moved {
            Some(_) => projects.find_map(workspace_of),
            None => {
                (projects.find(|root| locks(&root.join("Cargo.lock"), package))).map(Path::to_owned)
            }
        };
        root.iter().for_each(|root| settings.add_manifest(root));
        Self {
            offline: is_offline(&arguments),
            lockfile: moved.or_else(|| Some(root.as_ref()?.join("Cargo.lock"))),
            root,
            working_dir: working_dir.clone(),
            settings,
            arguments,
        }
    }

    /// Its manifest and its lockfile.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let manifest = self.root.as_ref().map(|root| root.join("Cargo.toml"));
        manifest.into_iter().chain(self.lockfile.clone())
    }

    /// The names of the path packages in the lockfile, which are usually the workspace's members.
    pub fn local_packages(&self) -> Vec<String> {
        let lockfile = self.lockfile.as_ref().and_then(|file| read_toml(file).ok());
        let packages = lockfile
            .as_ref()
            .and_then(|lock| lock.get("package")?.as_array());
        let local = packages
            .into_iter()
            .flatten()
            .filter(|each| each.get("source").is_none());
        local
            .filter_map(|each| Some(each.get("name")?.as_str()?.to_owned()))
            .collect()
    }

    /// The workspace's `[patch]` tables, with absolute paths.
    pub fn patches(&self) -> Result<Option<Value>> {
        let Some(root) = &self.root else {
            return Ok(None);
        };
        let manifest = root.join("Cargo.toml");
        let mut patches = read_toml(&manifest).at(&manifest)?.remove("patch");
        for patch in patches.iter_mut().flat_map(values).flat_map(values) {
            if let Some(Value::String(path)) = patch.get_mut("path") {
                *path = root.join(&*path).display().to_string();
            }
        }
        Ok(patches)
    }
}

/// Whether Cargo's `arguments` tell it to stay off the network.
pub fn is_offline(arguments: &[String]) -> bool {
    (arguments.iter()).any(|word| word == "--offline" || word == "--frozen")
}

fn values(table: &mut Value) -> impl Iterator<Item = &mut Value> {
    let entries = table.as_table_mut().into_iter().flatten();
    entries.map(|(_, value)| value)
}

/// The working directory and arguments of the Cargo that started this script.
fn outer_cargo() -> Option<(PathBuf, Vec<String>)> {
    let cargo = Process::ancestors().next()?;
    let own_words = cargo
        .arguments()
        .into_iter()
        .take_while(|word| word != "--");
    Some((cargo.working_dir()?, own_words.collect()))
}

/// The root of the workspace that the package in `folder` belongs to.
fn workspace_of(folder: &Path) -> Option<PathBuf> {
    let mut cargo = Command::new(env::var_os("CARGO")?);
    cargo.args(["locate-project", "--workspace", "--message-format=plain"]);
    let manifest = run(cargo.current_dir(folder)).ok()?;
    Some(
        Path::new(manifest.trim_end_matches('\n'))
            .parent()?
            .to_owned(),
    )
}

/// Whether the lockfile lists `package`.
fn locks(lockfile: &Path, package: &str) -> bool {
    let entry = format!("name = \"{package}\"");
    fs::read_to_string(lockfile).is_ok_and(|text| text.lines().any(|line| line == entry))
}
