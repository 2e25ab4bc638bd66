//! The GPU build follows its inputs wherever Cargo keeps its own files.

use std::fs;
use std::process::Command;

use crate::project::*;

/// Only the GPU build uses this package, so the host's Cargo would not notice a change by itself.
const TERMS: &str = "#![no_std]
    pub const SUM: u32 = 0 + include!(concat!(env!(\"OUT_DIR\"), \"/term.rs\"))
        + 100 * option_env!(\"BY_MACRO\").is_some() as u32;";

fn follows_every_input(name: &str, cargo_run: impl Fn(&Project) -> Command) {
    let project = Project::new(name, "*x + SUM");
    let more =
        "[target.'cfg(target_os = \"cuda\")'.dependencies]\nterms.path = \"terms\"\n[workspace]";
    project.write("Cargo.toml", &manifest(name, more));
    let sum = "#[cfg(target_os = \"cuda\")] use terms::SUM;\n#[cfg(not(target_os = \"cuda\"))] const SUM: u32 = 0;";
    project.write("src/lib.rs", &(library("*x + SUM") + sum));
    project.write(
        "terms/Cargo.toml",
        "[package]\nname = \"terms\"\nedition = \"2024\"",
    );
    project.write("terms/src/lib.rs", TERMS);
    project.write("terms/term.txt", "10");
    let script = |first: &str| {
        let rest = "let term = std::fs::read_to_string(\"term.txt\").unwrap();
            let term = format!(\"{term} + 1000 * {}\", std::env::var(\"BY_SCRIPT\").is_ok() as u32);
            std::fs::write(std::env::var(\"OUT_DIR\").unwrap() + \"/term.rs\", term).unwrap();";
        project.write("terms/build.rs", &format!("fn main() {{ {first} {rest} }}"));
    };
    let run = |variables: &[&str]| {
        let printed = succeeds(cargo_run(&project).envs(variables.iter().map(|name| (name, "1"))));
        (printed.stdout, printed.stderr.contains("Compiling"))
    };

    // A script that names nothing runs again after any change to its package.
    script("");
    assert_eq!(run(&[]).0, "[11, 12, 13]");
    project.write("terms/term.txt", "20");
    assert_eq!(run(&[]).0, "[21, 22, 23]");
    script("println!(\"cargo::rerun-if-env-changed=BY_SCRIPT\");");
    assert_eq!(run(&[]).0, "[21, 22, 23]");
    // In this build the script does not run, and so prints nothing.
    project.write("terms/src/lib.rs", &TERMS.replace("= 0 +", "= 10 +"));
    assert_eq!(run(&[]).0, "[31, 32, 33]");
    assert_eq!(run(&["BY_SCRIPT"]).0, "[1031, 1032, 1033]");
    let both = ["BY_SCRIPT", "BY_MACRO"];
    assert_eq!(run(&both), ("[1131, 1132, 1133]".to_owned(), true));
    assert_eq!(run(&both), ("[1131, 1132, 1133]".to_owned(), false));
}

#[test]
fn in_this_cargos_own_layout() {
    follows_every_input("own_layout", |project| project.cargo("run"));
}

/// It is the only layout from Cargo 1.100 on, and an unstable one before.
#[test]
fn in_the_layout_with_a_folder_for_each_unit() {
    follows_every_input("new_layout", Project::run_otherwise);
}

/// Cargo takes these settings from 1.97 on. An earlier one leaves the lockfile where it was.
#[test]
fn a_moved_lockfile_is_not_overwritten_and_the_gpus_warnings_are_not_denied() {
    let project = Project::new("configured", "*x + 1");
    let only_on_host =
        "fn unused() {}\n#[cfg(not(target_os = \"cuda\"))] pub fn uses() { unused() }";
    project.write("src/lib.rs", &(library("*x + 1") + only_on_host));
    let config = "[resolver]\nlockfile-path = \"locks/Cargo.lock\"\n[build]\nwarnings = \"deny\"\n";
    project.write(".cargo/config.toml", config);
    let lockfile = || fs::read_to_string(project.root.join("locks/Cargo.lock")).unwrap();
    project.write(
        "locks/Cargo.lock",
        &fs::read_to_string(project.root.join("Cargo.lock")).unwrap(),
    );
    succeeds(&mut project.cargo("tree"));
    let before = lockfile();
    assert_eq!(project.run(), "[2, 3, 4]");
    assert_eq!(lockfile(), before);
}

/// The stub rests on an unstable setting, and without it a first build would only be slower.
#[test]
fn this_cargo_gives_the_gpu_builds_script_the_stub() {
    let project = Project::new("stubbed", "*x + cfg!(stubbed) as u32");
    let script = "fn main() {
        if cfg!(warpsmith_stub) { println!(\"cargo::rustc-cfg=stubbed\") }
        warpsmith_build::kernels();
    }";
    project.write("build.rs", script);
    assert_eq!(project.run(), "[2, 3, 4]");
}
