//! Lists the features that a dependency lacks in the GPU build, and that could change what it computes.
//!
//! In the host's build, Cargo turns on every feature that any package asks for, and does not tell build scripts. So the
//! comparison has to wait: `#[kernel]` checks, while the host's build compiles it, whether that build has any of these
//! features.

use std::collections::BTreeSet;

use toml::{Table, Value};
use warpsmith_abi::embedding::LackingFeature;

use super::messages::Artifact;
use super::settings::read_toml;
use crate::error::{At, Result};

/// These are about the operating system, the heap and the host's processor, and are expected to differ.
const OF_THE_HOST: [&str; 7] = [
    "std",
    "alloc",
    "use_std",
    "use_alloc",
    "arch",
    "asm",
    "simd",
];

/// Each of these features of `glam` only adds the vectors of that type. An application has them all by default.
const GLAM_TYPES: [&str; 8] = ["i8", "u8", "i16", "u16", "i64", "u64", "isize", "usize"];

pub fn lacking(artifact: &Artifact) -> Result<Vec<LackingFeature>> {
    let manifest = read_toml(&artifact.manifest).at(&artifact.manifest)?;
    let field = |name| manifest.get("package")?.get(name)?.as_str();
    let (Some(package), Some(Value::Table(features))) = (field("name"), manifest.get("features"))
    else {
        return Ok(Vec::new());
    };
    let for_host = implied(features, &OF_THE_HOST);
    let is_candidate = |name: &&String| {
        let adds_type = package == "glam" && GLAM_TYPES.contains(&name.as_str());
        !adds_type
            && *name != "default"
            && !artifact.features.contains(name)
            && !for_host.contains(name.as_str())
    };
    let candidates = features.keys().filter(is_candidate).filter_map(|name| {
        let implied = implied(features, &[name]);
        let needs_host =
            |other: &&str| OF_THE_HOST.contains(&other.rsplit('/').next().unwrap_or(other));
        (!implied.iter().any(needs_host)).then(|| LackingFeature {
            folder: artifact.folder().display().to_string(),
            package: package.to_owned(),
            // The package's id ends with its version, after `@` or `#`.
            version: (artifact
                .package
                .rsplit(['@', '#'])
                .next()
                .unwrap_or_default())
            .to_owned(),
            feature: name.clone(),
            is_integration: implied.iter().any(|other| !features.contains_key(*other)),
        })
    });
    Ok(candidates.collect())
}

/// `names`, and all that they turn on.
fn implied<'a>(features: &'a Table, names: &[&'a str]) -> BTreeSet<&'a str> {
    let (mut found, mut pending) = (BTreeSet::new(), names.to_vec());
    while let Some(name) = pending.pop() {
        if found.insert(name) {
            let more = features
                .get(name)
                .and_then(Value::as_array)
                .into_iter()
                .flatten();
            pending.extend(more.filter_map(Value::as_str));
        }
    }
    found
}
