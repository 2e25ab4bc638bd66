//! Whether a package has a library that ships its kernels.

use std::fs;
use std::path::{Path, PathBuf};

use super::settings::read_toml;
use crate::error::{Error, Result};

/// The file that the library of the package in `folder` starts from, if it has one. Cargo is told to watch it.
pub fn library_root(folder: &Path) -> Option<PathBuf> {
    let manifest = read_toml(&folder.join("Cargo.toml")).unwrap_or_default();
    let named = manifest
        .get("lib")
        .and_then(|lib| lib.get("path")?.as_str());
    let root = Some(folder.join(named.unwrap_or("src/lib.rs"))).filter(|root| root.exists())?;
    println!("cargo::rerun-if-changed={}", root.display());
    Some(root)
}

/// Refuses a library that no other crate can depend on, since the GPU build reaches the kernels in that way.
pub fn check_is_rlib(folder: &Path) -> Result<()> {
    let manifest = read_toml(&folder.join("Cargo.toml")).unwrap_or_default();
    let types = (manifest.get("lib")).and_then(|lib| lib.get("crate-type")?.as_array());
    match types.is_none_or(|types| types.iter().any(|each| matches!(each.as_str(), Some("lib" | "rlib")))) {
        true => Ok(()),
        false => Err(Error::refusal(
            "a `no_std` library's kernels are compiled from its `rlib`\n  = help: add \"rlib\" to `crate-type` in Cargo.toml"
                .to_owned(),
        )),
    }
}

/// Whether the library that starts from `root` is `no_std` on the GPU, with these `features`.
pub fn is_no_std(root: &Path, features: &[String]) -> bool {
    says_no_std(&fs::read_to_string(root).unwrap_or_default(), features)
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
