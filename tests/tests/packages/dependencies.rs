//! Kernel libraries that belong to somebody else.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use crate::project::*;

/// A published library: it names `warpsmith` by version, and has a dev-dependency that nobody can get.
fn publish(project: &Project, folder: &str, name: &str) {
    let manifest = format!(
        "[package]\nname = \"{name}\"\nversion = \"1.0.0\"\nedition = \"2024\"\n\
         [dependencies]\nwarpsmith = {{ version = \"0.1\", {FEATURES} }}\n\
         [build-dependencies]\nwarpsmith-build = \"0.1\"\n\
         [dev-dependencies]\nnot-a-crate-that-exists = \"1\"\n"
    );
    project.write(&format!("{folder}/Cargo.toml"), &manifest);
    project.write(&format!("{folder}/build.rs"), BUILD_SCRIPT);
    project.write(&format!("{folder}/src/lib.rs"), &library("*x * 7"));
}

/// An application with a kernel of its own, of the same name, that calls the library's.
fn depend_on(project: &Project, name: &str, source: &str) {
    let (runtime, compiler) = (checkout().join("runtime"), checkout().join("compiler"));
    let more = format!(
        "theirs = {{ package = \"{name}\", {source} }}\n[workspace]\nexclude = [\"vendor\"]\n[patch.crates-io]\n\
         warpsmith.path = {runtime:?}\nwarpsmith-build.path = {compiler:?}\n"
    );
    project.write("Cargo.toml", &manifest(&format!("uses_{name}"), &more));
    project.write("build.rs", BUILD_SCRIPT);
    let own = "#![no_std]\n#[warpsmith::kernel]\npub fn apply(values: warpsmith::Out<u32>) { theirs::apply(values) }";
    project.write("src/lib.rs", own);
    project.write("src/main.rs", &program("theirs"));
    project.write(
        &format!("examples/own_{name}.rs"),
        &program(&format!("uses_{name}")),
    );
}

/// Every file and folder below `folder`, with the time of its last change.
fn snapshot(folder: &Path) -> BTreeMap<PathBuf, SystemTime> {
    let mut found = BTreeMap::from([(
        folder.to_owned(),
        folder.metadata().unwrap().modified().unwrap(),
    )]);
    for entry in fs::read_dir(folder).into_iter().flatten() {
        found.append(&mut snapshot(&entry.unwrap().path()));
    }
    found
}

fn assert_builds_offline_and_writes_nothing(project: &Project, name: &str, source: &Path) {
    let before = snapshot(source);
    assert!(before.contains_key(&source.join("build.rs")));
    assert_eq!(project.run(), "[7, 14, 21]");
    let own = succeeds(&mut project.cargo(&format!("run --example own_{name}")));
    assert_eq!(own.stdout, "[7, 14, 21]");
    assert_eq!(snapshot(source), before);
}

#[test]
fn from_a_registry() {
    let project = Project::empty("registry user");
    publish(&project, "vendor/published", "published");
    project.write("vendor/published/.cargo-checksum.json", r#"{"files":{}}"#);
    // The registry is only a name: its crates come from the folder.
    let config = "[registries.ours]\nindex = \"file:///unused\"\n\
                  [source.ours]\nregistry = \"file:///unused\"\nreplace-with = \"vendored\"\n\
                  [source.vendored]\ndirectory = \"vendor\"\n";
    project.write(".cargo/config.toml", config);
    depend_on(
        &project,
        "published",
        "version = \"1\", registry = \"ours\"",
    );
    assert_builds_offline_and_writes_nothing(
        &project,
        "published",
        &project.root.join("vendor/published"),
    );
}

#[test]
fn from_git() {
    let project = Project::empty("git-user");
    publish(&project, "vendor/repository", "cloned");
    let repository = project.root.join("vendor/repository");
    let identity = "-c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false";
    for arguments in ["init", "add .", &format!("{identity} commit -m First")] {
        let mut git = Command::new("git");
        // With fixed dates it is the same commit on every run, and Cargo keeps one checkout.
        git.envs(
            ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "2026-01-01T00:00:00Z")),
        );
        succeeds(git.current_dir(&repository).args(arguments.split(' ')));
    }
    depend_on(
        &project,
        "cloned",
        &format!("git = \"file://{}\"", repository.display()),
    );
    // Cargo counts even a local clone as going online.
    let mut metadata = project.cargo("metadata --format-version=1 --filter-platform=host-tuple");
    let metadata = succeeds(metadata.env_remove("CARGO_NET_OFFLINE")).stdout;
    let mut paths = metadata
        .split('"')
        .filter_map(|text| text.strip_suffix("/build.rs"));
    let source = paths
        .find(|path| path.contains("checkouts/repository-"))
        .unwrap();
    assert_builds_offline_and_writes_nothing(&project, "cloned", Path::new(source));
}

#[test]
fn another_package_adds_instances_of_a_generic_kernel() {
    let project = Project::new("instantiates", "*x * 10");
    project.write(
        "Cargo.toml",
        &manifest("instantiates", "terms.path = \"terms\"\n[workspace]"),
    );
    project.write("terms/Cargo.toml", &manifest("terms", ""));
    project.write("terms/build.rs", BUILD_SCRIPT);
    let theirs = "#![no_std]
        pub trait Term { const VALUE: u32; }
        impl Term for () { const VALUE: u32 = 0; }
        #[warpsmith::kernel(instances(<(), 5>, <(), 6>))]
        pub fn apply<T: Term, const N: u32>(values: warpsmith::Out<u32>) {
            for (_, x) in values.owned() { *x += T::VALUE + N }
        }";
    project.write("terms/src/lib.rs", theirs);
    let ours = "pub struct Hundred;
        impl terms::Term for Hundred { const VALUE: u32 = 100; }
        warpsmith::instances! { terms::apply<Hundred, 5>; pub seven = terms::apply<(), 7>; }";
    project.write("src/lib.rs", &(library("*x * 10") + ours));
    let program = "use instantiates::*;
        fn main() -> warpsmith::Result<()> {
            let device = warpsmith::Device::simulator()?;
            let theirs = [terms::apply::launch::<(), 5>, terms::apply::launch::<(), 6>];
            for launch in theirs.into_iter().chain([terms::apply::launch::<Hundred, 5>, seven::launch, apply::launch]) {
                let mut values = device.upload(&[1, 2])?;
                launch(&device, warpsmith::Grid::linear(2), &mut values)?;
                print!(\"{:?}\", values.download()?);
            }
            Ok(())
        }";
    project.write("src/main.rs", program);
    assert_eq!(project.run(), "[6, 7][7, 8][106, 107][8, 9][10, 20]");
}
