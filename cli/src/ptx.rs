//! `cargo warpsmith ptx`.
//!
//! It has Cargo run the package's own build script, so this is the very PTX that the package embeds.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use warpsmith_build::{FAILURE_FILE, FOLDER_VARIABLE, MODULE_FILE};

/// Prints all of a package's kernels as one PTX module
#[derive(clap::Args)]
pub struct Options {
    /// The package [default: the one in this folder]
    #[arg(short, long, value_name = "PKG")]
    package: Option<String>,
    /// The manifest of the package or its workspace
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Features to turn on
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Turns the default features off
    #[arg(long)]
    no_default_features: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let mut check = cargo(options, "check");
    check.args(["--lib", "--message-format=json-render-diagnostics"]);
    check.args(
        options
            .features
            .iter()
            .flat_map(|features| ["--features", features]),
    );
    check.args(
        options
            .no_default_features
            .then_some("--no-default-features"),
    );
    let (name, id) = package(options)?;
    let output = check
        .args(["--package", &id])
        .output()
        .context("cannot run cargo")?;
    ensure!(output.status.success(), "`{name}` does not build");

    let folder = kernel_folder(&output.stdout, &id).with_context(|| {
        format!("`{name}` builds no kernels; its `build.rs` must call `warpsmith_build::kernels()`")
    })?;
    if let Ok(failure) = fs::read_to_string(folder.join(FAILURE_FILE)) {
        bail!("{}", failure.trim_end());
    }
    match io::stdout().write_all(&fs::read(folder.join(MODULE_FILE))?) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => Ok(result?),
    }
}

fn cargo(options: &Options, subcommand: &str) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.arg(subcommand).stderr(Stdio::inherit());
    if let Some(manifest) = &options.manifest_path {
        cargo.args([Path::new("--manifest-path"), manifest]);
    }
    cargo
}

/// The name and id of the package that is meant, which may be a dependency.
fn package(options: &Options) -> Result<(String, String)> {
    let mut metadata = cargo(options, "metadata");
    let output = metadata
        .args(["--format-version=1", "--no-deps"])
        .output()
        .context("cannot run cargo")?;
    ensure!(output.status.success(), "cannot read the workspace");
    let workspace: Value = serde_json::from_slice(&output.stdout)?;
    let members = workspace["packages"].as_array().into_iter().flatten();
    let defaults = workspace["workspace_default_members"].as_array();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let meant: Vec<_> = members
        .filter(|member| match &options.package {
            Some(name) => member["name"] == *name,
            None => defaults.is_some_and(|ids| ids.contains(&member["id"])),
        })
        .map(|member| (text(&member["name"]), text(&member["id"])))
        .collect();
    match (&meant[..], &options.package) {
        ([one], _) => Ok(one.clone()),
        (_, Some(name)) => {
            let output = cargo(options, "pkgid").arg(name).output()?;
            ensure!(output.status.success(), "there is no package `{name}`");
            Ok((
                name.clone(),
                String::from_utf8(output.stdout)?.trim().to_owned(),
            ))
        }
        (several, None) => {
            let names: Vec<_> = several.iter().map(|(name, _)| name.as_str()).collect();
            bail!("choose a package with `-p`: {}", names.join(", "))
        }
    }
}

/// Where the build script of the package `id` left its results.
fn kernel_folder(messages: &[u8], id: &str) -> Option<PathBuf> {
    let lines = messages.split(|&byte| byte == b'\n');
    let mut messages = lines.filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    let script =
        messages.find(|m| m["reason"] == "build-script-executed" && m["package_id"] == id)?;
    let setting = script["env"]
        .as_array()?
        .iter()
        .find(|pair| pair[0] == FOLDER_VARIABLE)?;
    setting[1].as_str().map(PathBuf::from)
}
