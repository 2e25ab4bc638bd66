//! Builds that must work, and rebuild exactly when something changed.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use crate::project::*;

#[test]
fn the_readmes_program_runs_and_the_tools_accept_it() {
    let readme = fs::read_to_string(checkout().join("README.md")).unwrap();
    let project = Project::new("saxpy_demo", "0");
    for file in ["build.rs", "src/lib.rs", "src/main.rs"] {
        let (_, sample) = readme.split_once(&format!("```rust\n// {file}")).unwrap();
        let (_, sample) = sample.split_once('\n').unwrap();
        project.write(file, sample.split_once("```").unwrap().0);
    }
    assert_eq!(project.run(), "[4.0, 8.0, 12.0]\n");
    for command in ["build", "check", "clippy -- -D warnings", "doc --no-deps"] {
        let printed = succeeds(&mut project.cargo(command)).stderr;
        assert!(!printed.contains("warning"), "{command}: {printed}");
        assert!(
            command != "build" || !printed.contains("Compiling"),
            "{printed}"
        );
    }
    let page =
        fs::read_to_string(Project::target_dir().join("doc/saxpy_demo/fn.saxpy.html")).unwrap();
    assert!(page.contains("Adds a multiple"));
}

#[test]
fn every_input_of_the_gpu_build_is_watched() {
    let project = Project::empty("my gpu café");
    project.write(
        "Cargo.toml",
        "[workspace]\nmembers = [\"app\"]\nresolver = \"3\"",
    );
    let app = manifest("scale-app", "scale-lib.path = \"../scale-lib\"");
    project.write("app/Cargo.toml", &app);
    project.write("app/src/main.rs", &program("scale_lib"));
    // Only the GPU build uses `terms`, so the host's Cargo would not notice a change by itself.
    let more = "[target.'cfg(target_os = \"cuda\")'.dependencies]\nterms.path = \"../terms\"\n\
                [features]\nthree-fold = []\n[lib]\ncrate-type = [\"rlib\", \"cdylib\"]";
    project.write("scale-lib/Cargo.toml", &manifest("scale-lib", more));
    project.write("scale-lib/build.rs", BUILD_SCRIPT);
    let source = library("*x * if cfg!(feature = \"three-fold\") { 3 } else { 2 } + TERM")
        + "#[cfg(target_os = \"cuda\")] use terms::TERM;\n#[cfg(not(target_os = \"cuda\"))] const TERM: u32 = 0;";
    project.write("scale-lib/src/lib.rs", &source);
    project.write(
        "terms/Cargo.toml",
        "[package]\nname = \"terms\"\nedition = \"2024\"",
    );
    let terms = |sum| format!("#![no_std]\npub const TERM: u32 = {sum};");
    project.write("terms/src/lib.rs", &terms("0"));
    let run = |command: &mut Command| succeeds(command).stdout;

    assert_eq!(project.run(), "[2, 4, 6]");
    let mut in_member = project.cargo("run --features scale-lib/three-fold");
    assert_eq!(
        run(in_member.current_dir(project.root.join("app"))),
        "[3, 6, 9]"
    );
    project.write("terms/src/lib.rs", &terms("10"));
    assert_eq!(project.run(), "[12, 14, 16]");

    let script = "fn main() {
        println!(\"cargo::rerun-if-changed=term.txt\");
        std::fs::copy(\"term.txt\", std::env::var(\"OUT_DIR\").unwrap() + \"/term.rs\").unwrap();
    }";
    project.write("terms/build.rs", script);
    project.write("terms/term.txt", "20");
    let sum = "include!(concat!(env!(\"OUT_DIR\"), \"/term.rs\")) + option_env!(\"EXTRA\").is_some() as u32";
    project.write("terms/src/lib.rs", &terms(sum));
    assert_eq!(project.run(), "[22, 24, 26]");
    project.write("terms/term.txt", "30");
    assert_eq!(project.run(), "[32, 34, 36]");
    assert_eq!(run(project.cargo("run").env("EXTRA", "1")), "[33, 35, 37]");
    assert_eq!(project.run(), "[32, 34, 36]");
    assert!(
        !succeeds(&mut project.cargo("build"))
            .stderr
            .contains("Compiling")
    );
}

#[test]
fn the_users_flags_do_not_break_the_gpu_build_and_cfg_reaches_it() {
    let project = Project::new("flags", "*x + cfg!(extra) as u32");
    // With a target named, the flags do not make Cargo build the macros and build scripts again.
    let mut cargo = project.cargo("run --target host-tuple");
    let flags = "-C target-cpu=native --cfg extra";
    assert_eq!(succeeds(cargo.env("RUSTFLAGS", flags)).stdout, "[2, 3, 4]");
}

#[test]
fn a_launch_uses_the_highest_target_that_the_device_runs() {
    let project = Project::new(
        "targets",
        "if cfg!(target_feature = \"sm_90\") { 90 } else { 75 } + *x",
    );
    assert_eq!(project.run(), "[76, 77, 78]");
    let builder =
        "use warpsmith_build::*; fn main() { Builder::new().target(Arch::Sm90).build(); }";
    project.write("build.rs", builder);
    assert_eq!(project.run(), "[91, 92, 93]");
}

#[test]
fn an_interrupted_build_leaves_a_cache_that_concurrent_builds_can_share() {
    let project = Project::new("interrupted", "*x + 5");
    let cache = project.root.join("cache");
    let cargo = |arguments| {
        let mut cargo = project.cargo(arguments);
        cargo
            .env("WARPSMITH_CACHE_DIR", &cache)
            .env("WARPSMITH_BACKEND", "stock");
        cargo
    };
    let entries = || {
        let entries = fs::read_dir(&cache).into_iter().flatten();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap())
    };
    let is_partial = |name: &String| name.starts_with("core-") && name.ends_with(".partial");

    let mut first = cargo("build")
        .process_group(0)
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !entries().any(|name| is_partial(&name)) {
        assert!(
            first.try_wait().unwrap().is_none(),
            "the build ended before it began on `core`"
        );
        thread::sleep(Duration::from_millis(20));
    }
    succeeds(Command::new("bash").args(["-c", &format!("kill -KILL -- -{}", first.id())]));
    first.wait().unwrap();

    // Cargo locks a target directory for each profile, so these two do run at once.
    let release = "run --release --config profile.release.opt-level=0";
    thread::scope(|scope| {
        for arguments in ["run", release] {
            scope.spawn(move || assert_eq!(succeeds(&mut cargo(arguments)).stdout, "[6, 7, 8]"));
        }
    });
    assert_eq!(entries().filter(is_partial).count(), 0);
}

#[test]
fn docs_rs_needs_no_gpu_build() {
    let project = Project::new("documented", "*x");
    let cache = project.root.join("cache");
    succeeds(
        project
            .cargo("doc --no-deps --lib")
            .env("DOCS_RS", "1")
            .env("WARPSMITH_CACHE_DIR", &cache),
    );
    assert!(!cache.exists());
}
