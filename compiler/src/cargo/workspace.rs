//! Finds the workspace that is being built, which Cargo does not tell a build script. For a
//! dependency it is the application's, whose lockfile and patches decide the versions.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use toml::{Table, Value};

use crate::error::{At, Result};

pub struct Workspace {
    /// The folder of the lockfile. Without one, the GPU build resolves versions by itself.
    pub root: Option<PathBuf>,
    /// Where the outer Cargo runs, and so where it found its configuration.
    pub working_dir: PathBuf,
    /// Whether the outer Cargo was told to stay off the network.
    pub offline: bool,
}

impl Workspace {
    pub fn find(package: &str, folder: &Path, out_dir: &Path) -> Self {
        let (working_dir, arguments) = outer_cargo().unwrap_or_else(|| {
            let shell = env::var_os("PWD")
                .map(PathBuf::from)
                .filter(|dir| dir.is_dir());
            (shell.unwrap_or_else(|| folder.to_owned()), Vec::new())
        });
        let named = (arguments.iter().flat_map(|word| word.splitn(2, '=')))
            .skip_while(|word| *word != "--manifest-path")
            .nth(1)
            .and_then(|manifest| working_dir.join(manifest).canonicalize().ok());
        let starts = [
            named.as_deref(),
            Some(&working_dir),
            Some(out_dir),
            Some(folder),
        ];
        let root = (starts.into_iter().flatten().flat_map(Path::ancestors))
            .find(|root| locks(root, package))
            .map(Path::to_owned);
        Self {
            offline: (arguments.iter()).any(|word| word == "--offline" || word == "--frozen"),
            root,
            working_dir,
        }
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

fn values(table: &mut Value) -> impl Iterator<Item = &mut Value> {
    let entries = table.as_table_mut().into_iter().flatten();
    entries.map(|(_, value)| value)
}

/// The working directory and arguments of the Cargo that started this script, on Linux.
fn outer_cargo() -> Option<(PathBuf, Vec<String>)> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
    let process = Path::new("/proc").join(parent.trim());
    let words = fs::read(process.join("cmdline")).ok()?;
    let words = String::from_utf8_lossy(&words);
    let own_words = words.split('\0').take_while(|word| *word != "--");
    let working_dir = fs::read_link(process.join("cwd")).ok()?;
    Some((working_dir, own_words.map(str::to_owned).collect()))
}

/// Whether `root` has a lockfile that lists `package`.
fn locks(root: &Path, package: &str) -> bool {
    let entry = format!("name = \"{package}\"");
    root.join("Cargo.toml").exists()
        && fs::read_to_string(root.join("Cargo.lock"))
            .is_ok_and(|lockfile| lockfile.lines().any(|line| line == entry))
}

fn read_toml(path: &Path) -> io::Result<Table> {
    fs::read_to_string(path)?.parse().map_err(io::Error::other)
}
