//! Copies procedural macros and build scripts from the host's build. Compiling them again would double the time of a
//! first GPU build.
//!
//! Their file names contain a hash that only Cargo knows. To learn the names, the host's command is run once more in an
//! empty target directory, with a wrapper of rustc that compiles nothing and only records each command. The host's copy
//! of a crate is called its *twin*. A crate whose twin is missing or may be stale is compiled as usual.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use warpsmith_abi::embedding::SerBin;

use super::links::{LASTING, TEMPORARY, hand_over, name_self, settings_of};
use super::unit::Root;
use crate::cargo::{extern_files, files_read_by, option};
use crate::embed::decode;
use crate::error::{At, Result};
use crate::naming::short_hash;

/// The name under which this program is that wrapper.
pub const NAME: &str = "warpsmith-lister";
/// An environment variable that is set during the recording run. Each build script in that run is a link to this
/// executable, which exits at once when it sees the variable.
pub const LISTING: &str = "WARPSMITH_LISTING";

/// Records in `folder` the command with which the host's build compiled each crate in `host_dir`. `cargo` must repeat
/// the host's command.
pub fn list(mut cargo: Command, host_dir: &Path, folder: &Path) -> Result<()> {
    let settings = host_dir.display().to_string().serialize_bin();
    let link = name_self(folder, NAME, &settings, TEMPORARY)?;
    cargo
        .env("RUSTC_WRAPPER", link)
        .env(LISTING, "1")
        .arg("--offline");
    cargo
        .env("CARGO_TARGET_DIR", folder)
        .env("CARGO_BUILD_BUILD_DIR", folder);
    cargo.output().map(drop).at(cargo.get_program())
}

/// Acts as the recording wrapper. `arguments` are the path of rustc and then its arguments.
pub fn run(link: &Path, arguments: Vec<OsString>) -> Result<i32> {
    let given = Vec::from_iter(arguments[1..].iter().map(|word| word.display().to_string()));
    let folder = link.parent().unwrap_or(link);
    let Some((note, files)) = note_for(&given, folder).zip(outputs(&given)) else {
        return match Root::of(&given, ".".as_ref()) {
            Some(_) => Ok(0),
            None => hand_over(Command::new(&arguments[0]).args(&arguments[1..])),
        };
    };
    let (own, host_dir) = (
        folder.display().to_string(),
        decode::<String>(settings_of(link))?,
    );
    let on_host = Vec::from_iter(given.iter().map(|word| word.replace(&own, &host_dir)));
    // Of two builds of a crate, the one for macros and build scripts has no debug information.
    if !note.exists() || !given.iter().any(|word| word.starts_with("debuginfo")) {
        fs::write(&note, on_host.serialize_bin()).at(note)?;
    }
    // Cargo will run a build script next, so its file must be a real program.
    if option(&given, &["--crate-type"]) == ["bin"] {
        LASTING(env::current_exe().at(link)?, files[0].clone()).at(&files[0])?;
    } else {
        fs::write(&files[0], "").at(&files[0])?;
    }
    Ok(0)
}

/// Copies the host's twin of what rustc would make with these `arguments`, if the list in `folder` has one.
pub fn copy(arguments: &[String], folder: &Path) -> Option<()> {
    let twin: Vec<String> = decode(note_for(arguments, folder)?).ok()?;
    let (from, to) = (outputs(&twin)?, outputs(arguments)?);
    let modified = |file: &Path| fs::metadata(file).and_then(|about| about.modified()).ok();
    let is_older =
        |file: &Path| modified(file).is_some_and(|time| Some(time) <= modified(&from[0]));
    let is_fresh = (files_read_by(from.last()?).ok()?.iter()).all(|source| is_older(source));
    // The twin is usable only if its dependencies are byte for byte the same as ours.
    let (own, theirs) = (extern_files(arguments), extern_files(&twin));
    let is_same = |(own, theirs): (&&Path, &&Path)| {
        is_older(theirs) && fs::read(own).is_ok_and(|bytes| fs::read(theirs).ok() == Some(bytes))
    };
    (is_fresh && own.len() == theirs.len() && own.iter().zip(&theirs).all(is_same)).then_some(())?;
    (from.iter().zip(to)).try_for_each(|(from, to)| fs::copy(from, to).ok().map(drop))
}

/// The file that records a crate's command. Its name is a hash of everything that determines what the crate's code
/// does.
fn note_for(arguments: &[String], folder: &Path) -> Option<PathBuf> {
    let root = Root::of(arguments, ".".as_ref())?;
    let with = |name, starts: &[&str]| {
        let mut values = option(arguments, &[name]);
        values.retain(|value| starts.iter().any(|start| value.starts_with(start)));
        values
    };
    let settings = [
        with("--cfg", &["feature="]),
        with("--crate-type", &[""]),
        with("--target", &[""]),
        with("-C", &["opt-level", "panic", "linker-plugin-lto"]),
    ];
    let key = (
        root.source,
        root.is_test,
        settings,
        env::var_os("CARGO_PKG_VERSION"),
    );
    let hash = short_hash(key);
    Some(folder.join(format!("{}-{hash}", root.name)))
}

/// What rustc makes of a macro, a build script or a library, with the dep-info file last.
fn outputs(arguments: &[String]) -> Option<Vec<PathBuf>> {
    let stem = Root::of(arguments, ".".as_ref())?.file_stem(arguments);
    let made = match option(arguments, &["--crate-type"])[..] {
        ["bin"] => vec![format!("{stem}{EXE_SUFFIX}")],
        ["proc-macro"] => vec![format!("{DLL_PREFIX}{stem}{DLL_SUFFIX}")],
        ["lib" | "rlib"] => vec![format!("lib{stem}.rlib"), format!("lib{stem}.rmeta")],
        _ => return None,
    };
    let folder = Path::new(option(arguments, &["--out-dir"]).pop()?);
    Some(
        (made
            .into_iter()
            .chain([stem + ".d"])
            .map(|name| folder.join(name)))
        .collect(),
    )
}
