//! A package's kernels. Cargo runs the package's own build script, so they are the very PTX that a release embeds.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use warpsmith_build::Embedded;

use crate::cargo;

#[derive(clap::Args)]
pub struct Selection {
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
    /// The kernels of this binary [default: those that the library ships, or else those of the only binary]
    #[arg(long, value_name = "NAME")]
    bin: Option<String>,
    /// The kernels of this example
    #[arg(long, value_name = "NAME", conflicts_with = "bin")]
    example: Option<String>,
}

pub struct Package {
    pub name: String,
    pub folder: PathBuf,
    pub kernels: Embedded,
}

/// What Cargo reported of the package.
struct Messages(Vec<Value>);

impl Messages {
    /// The folder that its build script named in `variable`.
    fn folder_in(&self, variable: &str) -> Option<PathBuf> {
        let mut settings = (self
            .0
            .iter()
            .filter_map(|message| message["env"].as_array()))
        .flatten();
        Some(
            settings.find(|setting| setting[0] == variable)?[1]
                .as_str()?
                .into(),
        )
    }

    /// The root source file of each of the package's programs that was linked.
    fn programs(&self) -> Vec<&Value> {
        let linked = self
            .0
            .iter()
            .filter(|message| message["executable"].is_string());
        linked.map(|message| &message["target"]).collect()
    }
}

impl Selection {
    pub fn build(&self) -> Result<Package> {
        let (name, id, has_library) = self.find()?;
        let package = |messages: &Messages, kernels| {
            let manifest = messages
                .0
                .iter()
                .find_map(|message| message["manifest_path"].as_str());
            Ok(Package {
                name: name.clone(),
                folder: Path::new(manifest.unwrap_or_default()).with_file_name(""),
                kernels: Embedded::open(kernels)?,
            })
        };
        let no_script = || {
            format!(
                "`{name}` builds no kernels; its `build.rs` must call `warpsmith_build::kernels()`"
            )
        };
        let target = match (&self.bin, &self.example) {
            (Some(bin), _) => format!("--bin={bin}"),
            (_, Some(example)) => format!("--example={example}"),
            _ => "--bins".to_owned(),
        };
        if has_library && target == "--bins" {
            let messages = self.cargo("check", "--lib", &name, &id)?;
            messages
                .folder_in(Embedded::PROGRAMS_VARIABLE)
                .with_context(no_script)?;
            if let Some(kernels) = messages.folder_in(Embedded::VARIABLE) {
                return package(&messages, kernels);
            }
        }
        let messages = self.cargo("build", &target, &name, &id)?;
        let programs = messages
            .folder_in(Embedded::PROGRAMS_VARIABLE)
            .with_context(no_script)?;
        let [program] = messages.programs()[..] else {
            bail!(
                "the kernels of `{name}` are compiled with each program; choose one with `--bin` or `--example`"
            );
        };
        let source = program["src_path"].as_str().unwrap_or_default();
        let kernels = Embedded::folder_of(&programs, source.as_ref(), false);
        ensure!(
            kernels.exists(),
            "{source} launches no kernel but those that libraries ship"
        );
        package(&messages, kernels)
    }

    fn cargo(&self, command: &str, target: &str, name: &str, id: &str) -> Result<Messages> {
        let mut cargo = cargo::command(command, self.manifest_path.as_deref());
        cargo.args([target, "--message-format=json-render-diagnostics"]);
        // Show the code of a release build. Only its settings are applied, because `--release` would compile every
        // dependency again.
        for setting in ["debug-assertions", "overflow-checks"] {
            cargo.arg(format!(
                "--config=profile.dev.package.{name}.{setting}=false"
            ));
        }
        cargo.args(self.features.iter().flat_map(|list| ["--features", list]));
        cargo.args(self.no_default_features.then_some("--no-default-features"));
        let lines = cargo::stdout(cargo.args(["--package", id]))?
            .with_context(|| format!("`{name}` does not build"))?;
        let all = lines
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok());
        Ok(Messages(
            all.filter(|message| message["package_id"] == id).collect(),
        ))
    }

    /// The name and id of the package that is meant, which may be a dependency; and whether it has a library.
    fn find(&self) -> Result<(String, String, bool)> {
        let workspace = cargo::metadata(self.manifest_path.as_deref())?;
        let members = workspace["packages"].as_array().into_iter().flatten();
        let defaults = workspace["workspace_default_members"].as_array();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let has_library = |member: &Value| {
            let mut targets = member["targets"].as_array().into_iter().flatten();
            targets.any(|target| text(&target["kind"][0]).ends_with("lib"))
        };
        let meant: Vec<_> = members
            .filter(|member| match &self.package {
                Some(name) => member["name"] == *name,
                None => defaults.is_some_and(|ids| ids.contains(&member["id"])),
            })
            .map(|member| {
                (
                    text(&member["name"]),
                    text(&member["id"]),
                    has_library(member),
                )
            })
            .collect();
        match (&meant[..], &self.package) {
            ([one], _) => Ok(one.clone()),
            (_, Some(name)) => {
                let mut pkgid = cargo::command("pkgid", self.manifest_path.as_deref());
                let id = cargo::stdout(pkgid.arg(name))?
                    .with_context(|| format!("there is no package `{name}`"))?;
                Ok((name.clone(), id.trim().to_owned(), true))
            }
            (several, None) => {
                let names: Vec<_> = several.iter().map(|(name, ..)| name.as_str()).collect();
                bail!("choose a package with `-p`: {}", names.join(", "))
            }
        }
    }
}
