//! What the nested Cargo reports.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::error::{At, Error, Result};

/// A compiled crate.
pub struct Artifact {
    /// Cargo's id of its package.
    pub package: String,
    pub crate_name: String,
    pub manifest: PathBuf,
    /// The source file that it starts from.
    pub root: PathBuf,
    pub file: PathBuf,
    pub features: Vec<String>,
    /// Whether its source can change: it is not from a registry or git.
    pub is_local: bool,
}

/// A build script that ran, now or earlier.
pub struct Script {
    /// Cargo's id of its package.
    pub package: String,
    pub out_dir: PathBuf,
    /// Whether it sets a `cfg` or a variable for the package's code.
    pub configures: bool,
}

#[derive(Default)]
pub struct Messages {
    /// Whether Cargo got past resolving and downloading.
    pub started: bool,
    pub artifacts: Vec<Artifact>,
    pub scripts: Vec<Script>,
    /// rustc's errors, each with the package and the crate that it is in.
    pub(super) errors: Vec<Value>,
}

impl Artifact {
    /// The folder of its package.
    pub fn folder(&self) -> &Path {
        self.manifest.parent().unwrap_or(&self.manifest)
    }

    /// Whether its manifest lists `warpsmith`, under the name that `#[kernel]` needs.
    pub fn depends_on_warpsmith(&self) -> bool {
        const NAME: &str = "warpsmith";
        let text = fs::read_to_string(&self.manifest).ok();
        let manifest = text.filter(|text| text.contains(NAME));
        let Some(manifest) = manifest.and_then(|text| text.parse::<toml::Table>().ok()) else {
            return false;
        };
        let targets = manifest.get("target").and_then(toml::Value::as_table);
        let targets = targets.into_iter().flat_map(toml::Table::values);
        let lists = targets.map(|target| target.get("dependencies"));
        let mut lists = lists.chain([manifest.get("dependencies")]).flatten();
        lists.any(|list| list.get(NAME).is_some())
    }

    pub fn output_folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }
}

impl Messages {
    /// Runs Cargo to its end, whether or not it succeeds.
    pub fn of(cargo: &mut Command) -> Result<Self> {
        Ok(Self::read(&cargo.output().at(cargo.get_program())?.stdout))
    }

    /// Takes all of Cargo's output.
    pub fn read(output: &[u8]) -> Self {
        let mut messages = Self::default();
        (String::from_utf8_lossy(output).lines()).for_each(|line| messages.add(line));
        messages
    }

    /// Takes a line of Cargo's output. Macros and build scripts print lines of their own among its messages.
    pub fn add(&mut self, line: &str) {
        let Ok(mut message) = serde_json::from_str::<Value>(line) else {
            return;
        };
        self.started = true;
        let package = text(&message["package_id"]).to_owned();
        match text(&message["reason"]) {
            "compiler-artifact" => self.artifacts.push(Artifact {
                crate_name: text(&message["target"]["name"]).replace('-', "_"),
                manifest: text(&message["manifest_path"]).into(),
                root: text(&message["target"]["src_path"]).into(),
                file: main_file(&message["filenames"]).into(),
                features: serde_json::from_value(message["features"].take()).unwrap_or_default(),
                is_local: package.starts_with("path+"),
                package,
            }),
            "build-script-executed" => self.scripts.push(Script {
                package,
                out_dir: text(&message["out_dir"]).into(),
                configures: !message["cfgs"][0].is_null() || !message["env"][0].is_null(),
            }),
            "compiler-message" if text(&message["message"]["level"]).starts_with("error") => {
                let mut error = message["message"].take();
                error["package"] = package.into();
                error["crate"] = message["target"]["name"].take();
                self.errors.push(error);
            }
            _ => {}
        }
    }

    /// The folder of the package with this id.
    pub fn folder_of(&self, package: &str) -> Option<&Path> {
        let artifact = self.artifacts.iter().find(|each| each.package == package);
        artifact.map(Artifact::folder)
    }

    /// rustc's errors as it would print them, if it gave any.
    pub fn compile_error(&self) -> Option<Error> {
        let first = self.errors.first()?;
        let mut summary = text(&first["message"]).to_owned();
        let mut spans = first["spans"].as_array().into_iter().flatten();
        if let Some(span) = spans.find(|span| span["is_primary"] == true) {
            summary = format!(
                "{}:{}: {summary}",
                text(&span["file_name"]),
                span["line_start"]
            );
        }
        let lacks_std = |error: &&Value| {
            let missing = text(&error["message"]).strip_prefix("can't find crate for ");
            matches!(missing, Some("`std`" | "`alloc`"))
        };
        let rendered = match self.errors.iter().find(lacks_std) {
            // Every other error follows from the missing `std`, and rustc's advice about it is wrong here.
            Some(error) => {
                let lines = text(&error["rendered"]).trim_end().lines();
                let excerpt = lines.filter(|line| !line.trim_start().starts_with("= "));
                let excerpt = excerpt.collect::<Vec<_>>().join("\n");
                let name = text(&error["crate"]);
                format!(
                    "{excerpt}\n  = note: `{name}` is built for the GPU, which has only `core`\n{NO_STD}"
                )
            }
            None => (self.errors.iter().map(|error| text(&error["rendered"]))).collect(),
        };
        Some(Error::Compile { summary, rendered })
    }
}

const NO_STD: &str = "  = help: remove `#![no_std]`, and the kernels are compiled with each program that uses them
  = help: to ship them compiled, keep it, and put `extern crate std` and host-only modules under `#[cfg(not(target_os = \"cuda\"))]`
  = help: list host-only dependencies under `[target.'cfg(not(target_os = \"cuda\"))'.dependencies]`
";

/// The rlib, where a crate has several files.
fn main_file(files: &Value) -> &str {
    let mut names = files.as_array().into_iter().flatten().map(text);
    names
        .find(|name| name.ends_with(".rlib"))
        .unwrap_or(text(&files[0]))
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
