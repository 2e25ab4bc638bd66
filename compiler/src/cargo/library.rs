//! Whether a package has a library that ships its kernels.

use std::fs;
use std::path::{Path, PathBuf};

use toml::Value;

use super::settings::read_toml;
use crate::error::{Error, Result};

pub struct Library {
    /// The file that it starts from.
    root: PathBuf,
    is_rlib: bool,
}

impl Library {
    /// That of the package in `folder`, if it has one. Cargo is told to watch its first file.
    pub fn of(folder: &Path) -> Option<Self> {
        let manifest = read_toml(&folder.join("Cargo.toml")).unwrap_or_default();
        let setting = |name| manifest.get("lib")?.get(name);
        let named = setting("path").and_then(Value::as_str);
        let root = Some(folder.join(named.unwrap_or("src/lib.rs"))).filter(|root| root.exists())?;
        println!("cargo::rerun-if-changed={}", root.display());
        let is_rlib = |each: &Value| matches!(each.as_str(), Some("lib" | "rlib"));
        let types = setting("crate-type").and_then(Value::as_array);
        Some(Self {
            root,
            is_rlib: types.is_none_or(|types| types.iter().any(is_rlib)),
        })
    }

    /// Refuses a library that no other crate can depend on, since the GPU build reaches the kernels in that way.
    pub fn check_is_rlib(&self) -> Result<()> {
        match self.is_rlib {
            true => Ok(()),
            false => Err(Error::refusal(
                "a `no_std` library's kernels are compiled from its `rlib`\n  = help: add \"rlib\" to `crate-type` in Cargo.toml"
                    .to_owned(),
            )),
        }
    }

    /// Whether it is `no_std` on the GPU, with these `features`.
    pub fn is_no_std(&self, features: &[String]) -> bool {
        says_no_std(
            &fs::read_to_string(&self.root).unwrap_or_default(),
            features,
        )
    }
}

/// Whether the source has a `no_std` attribute that applies on the GPU. A `cfg_attr` condition counts as true, unless
/// it mentions only features and one that it negates is on.
fn says_no_std(text: &str, features: &[String]) -> bool {
    let lines = text.lines().filter_map(|line| line.split("//").next());
    let code: String = lines.flat_map(str::split_whitespace).collect();
    let mut attributes = code
        .split("#![")
        .skip(1)
        .filter_map(|rest| rest.split(']').next());
    attributes.any(|attribute| {
        let (_, negated) = attribute.split_once("not(").unwrap_or_default();
        let is_on = |feature: &String| negated.contains(&format!("feature=\"{feature}\""));
        attribute
            .split(['(', ')', ','])
            .any(|word| word == "no_std")
            && (attribute.contains("target_") || !features.iter().any(is_on))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_feature_can_bring_std() {
        for (text, expected) in [
            ("//! Text.\n#![forbid(unsafe_code)]\n#![no_std]", true),
            ("// #![no_std]\nfn no_std() {}", false),
            ("#![cfg_attr(not(test), no_std)]", true),
            ("#![cfg_attr(not(feature = \"off\"), no_std)]", true),
            (
                "#![cfg_attr(not(any(test, feature = \"on\")),\n no_std)]",
                false,
            ),
            (
                "#![cfg_attr(any(target_os = \"cuda\", not(feature = \"on\")), no_std)]",
                true,
            ),
        ] {
            assert_eq!(super::says_no_std(text, &["on".into()]), expected, "{text}");
        }
    }
}
