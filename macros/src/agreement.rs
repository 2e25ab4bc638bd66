//! Checks that the host's build agrees with the GPU's where only the host's compiler is in a position to tell.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use warpsmith_abi::Selection;
use warpsmith_abi::embedding::{Doubts, GeneratedFile, LackingFeature};
use warpsmith_abi::system::Process;

/// What differs between the builds, as an error for the user.
pub fn difference(doubts: &Doubts) -> Option<String> {
    generated_file(&doubts.generated).or_else(|| feature(&doubts.features))
}

fn generated_file(files: &[GeneratedFile]) -> Option<String> {
    let differs = |file: &&GeneratedFile| {
        fs::read(&file.host).is_ok_and(|host| fs::read(&file.expected).ok() != Some(host))
    };
    let GeneratedFile {
        host,
        expected: gpu,
    } = files.iter().find(differs)?;
    Some(format!(
        "the build script generated different files for the host and for the GPU: {host} and {gpu}\n\
         help: it runs once for each, so what it writes must not depend on the target, the profile, the time or chance\n\
         help: call `warpsmith_build::kernels()` after generating"
    ))
}

fn feature(list: &[LackingFeature]) -> Option<String> {
    let tree = (!list.is_empty()).then(host_features)??;
    list.iter().find_map(|LackingFeature { package, version, feature, folder, is_integration }| {
        let is_on = Selection::features_in(&tree, package, version).any(|on| on.contains(&&**feature));
        (is_on && is_tested_in(Path::new(folder), feature, *is_integration)).then(|| {
            format!(
                "the feature `{feature}` of `{package}` is on for the host and off for the GPU, so the two could compute \
                 different results\n\
                 help: turn it on in this package's Cargo.toml, or through a feature of this package: \
                 `{feature} = [\"{package}/{feature}\"]`"
            )
        })
    })
}

/// Asks Cargo for the features of each package, with the choices of the command that is running this compiler.
fn host_features() -> Option<String> {
    let program = env::var_os("CARGO")?;
    // A wrapper of the compiler may stand between.
    let cargo = (Process::ancestors().take(3)).find(|each| each.runs(program.as_ref()))?;
    let mut tree = Command::new(program);
    tree.args(Selection::of(cargo.arguments().iter().skip(1).map(String::as_str)).tree());
    tree.current_dir(cargo.working_dir()?);
    String::from_utf8(tree.output().ok()?.stdout).ok()
}

/// Whether the Rust below `path` asks about the feature. For an integration, only an either-or counts.
fn is_tested_in(path: &Path, feature: &str, is_integration: bool) -> bool {
    if let Ok(entries) = fs::read_dir(path) {
        let is_source = |entry: &fs::DirEntry| {
            !["tests", "benches", "examples", "target"]
                .map(Into::into)
                .contains(&entry.file_name())
        };
        return (entries.flatten().filter(is_source))
            .any(|entry| is_tested_in(&entry.path(), feature, is_integration));
    }
    let source = (path.extension() == Some("rs".as_ref())).then(|| fs::read_to_string(path));
    let source: String = source
        .and_then(Result::ok)
        .unwrap_or_default()
        .split_whitespace()
        .collect();
    let test = format!("feature=\"{feature}\"");
    let variable = format!(
        "CARGO_FEATURE_{}\"",
        feature.to_uppercase().replace('-', "_")
    );
    let forms: &[&str] = if is_integration {
        &["not(", "cfg!("]
    } else {
        &[""]
    };
    source.contains(&variable)
        || forms
            .iter()
            .any(|form| source.contains(&format!("{form}{test}")))
}
