//! Runs Cargo, using the same executable that started this program.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use serde_json::Value;

/// A Cargo subcommand for `manifest`, or for the manifest that Cargo finds by itself. Its stderr goes to the user.
pub fn command(subcommand: &str, manifest: Option<&Path>) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.arg(subcommand).stderr(Stdio::inherit());
    if let Some(manifest) = manifest {
        cargo.args([Path::new("--manifest-path"), manifest]);
    }
    cargo
}

/// What a command prints on stdout, if it succeeds.
pub fn stdout(cargo: &mut Command) -> Result<Option<String>> {
    let output = cargo.output().context("cannot run cargo")?;
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    Ok(output.status.success().then_some(text))
}

/// The workspace and its members.
pub fn metadata(manifest: Option<&Path>) -> Result<Value> {
    let mut cargo = command("metadata", manifest);
    cargo.args(["--format-version=1", "--no-deps", "--offline"]);
    let output = (cargo.stderr(Stdio::piped()).output()).context("cannot run cargo")?;
    if !output.status.success() {
        let why = String::from_utf8_lossy(&output.stderr);
        bail!("{}", why.trim_start_matches("error: ").trim_end());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}
