//! Builds that must work, and rebuild exactly when something changed.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use crate::project::*;

#[test]
fn the_readmes_program_runs_and_the_tools_accept_it() {
    let read = |page| fs::read_to_string(checkout().join(page)).unwrap();
    // The library is the tutorial's, so that kernels are compiled in both ways.
    let readme = read("README.md") + &read("docs/guide/tutorial.md");
    let project = Project::new("saxpy_demo", "0");
    for file in ["build.rs", "src/lib.rs", "src/main.rs"] {
        let (_, sample) = readme.split_once(&format!("```rust\n// {file}")).unwrap();
        let (_, sample) = sample.split_once('\n').unwrap();
        project.write(file, sample.split_once("```").unwrap().0);
    }
    assert_eq!(project.run(), "[2.0, 4.0, 5.0]\n");
    let built = gpu_builds("saxpy_demo");
    for command in ["build", "check", "clippy -- -D warnings", "doc --no-deps"] {
        let printed = succeeds(&mut project.cargo(command)).stderr;
        assert!(!printed.contains("warning"), "{command}: {printed}");
        assert!(
            command != "build" || !printed.contains("Compiling"),
            "{printed}"
        );
    }
    assert_eq!(gpu_builds("saxpy_demo"), built);
    let page =
        fs::read_to_string(Project::target_dir().join("doc/saxpy_demo/fn.saxpy.html")).unwrap();
    assert!(page.contains("Adds <code>a</code> times"));
}

#[test]
fn an_editors_check_and_a_build_run_side_by_side_and_leave_nothing_running() {
    let project = Project::new("edited", "*x + 7");
    // Like rust-analyzer's, this wrapper stands in front of every rustc.
    project.write(
        "wrapper",
        "#!/bin/sh\ncase \"$*\" in *nvptx*) exit 1 ;; esac\nexec \"$@\"\n",
    );
    let wrapper = project.root.join("wrapper");
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    let mut check = project.cargo("check --all-targets --quiet");
    let mut check = check
        .env("RUSTC_WRAPPER", wrapper)
        .process_group(0)
        .spawn()
        .unwrap();
    assert_eq!(project.run(), "[8, 9, 10]");
    assert!(check.wait().unwrap().success());
    let anyone_left = format!("kill -0 -- -{}", check.id());
    finish(Command::new("bash").args(["-c", &anyone_left]), false);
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

    // What the GPU build left behind is not needed again, and a generic kernel follows the feature too.
    gpu_files("scale_lib").for_each(|file| fs::remove_file(file).unwrap());
    project.write("app/src/main.rs", &(program("scale_lib") + "\n"));
    assert_eq!(project.run(), "[32, 34, 36]");
    let generic = "#[kernel(instances(u32, f32))]
        pub fn scale<T: Plain + core::ops::Add<Output = T>>(values: Out<T>) {
            for (_, x) in values.owned() { *x = if cfg!(feature = \"three-fold\") { *x + *x + *x } else { *x + *x } }
        }";
    project.write("scale-lib/src/lib.rs", &(source + generic));
    let both = program("scale_lib")
        .replace("apply", "scale")
        .replace("[1, 2, 3]", "[1u32, 2, 3]")
        .replace(
            "Ok(())",
            "let mut values = device.upload(&[1f32, 2.0, 3.0])?;
        scale_lib::scale::launch(&device, warpsmith::Grid::linear(3), &mut values)?;
        Ok(print!(\"{:?}\", values.download()?))",
        );
    project.write("app/src/main.rs", &both);
    assert_eq!(project.run(), "[2, 4, 6][2.0, 4.0, 6.0]");
    assert_eq!(run(&mut in_member), "[3, 6, 9][3.0, 6.0, 9.0]");
}

#[test]
fn the_users_flags_do_not_break_the_gpu_build_and_cfg_reaches_it() {
    let project = Project::new("flags", "*x + cfg!(extra) as u32");
    assert_eq!(succeeds(&mut project.run_otherwise()).stdout, "[2, 3, 4]");
}

#[test]
fn a_copy_of_a_package_does_not_run_the_ptx_of_the_original() {
    let (original, copy) = (Project::new("copied", "*x"), Project::empty("copy"));
    assert_eq!(original.run(), "[1, 2, 3]");
    // To Cargo the two are one package, as they share a target directory.
    succeeds(
        Command::new("cp")
            .arg("-a")
            .args([&original.root.join("."), &copy.root]),
    );
    copy.write("src/lib.rs", &library("*x + 1"));
    assert_eq!(copy.run(), "[2, 3, 4]");
}

#[test]
fn a_launch_uses_the_highest_target_that_the_device_runs() {
    let expression = "if cfg!(target_feature = \"sm_89\") { 90 } else { 75 } + *x";
    let project = Project::new("targets", expression);
    project.write(
        "Cargo.toml",
        &manifest("targets", "still.path = \"still\"\n[workspace]"),
    );
    project.write(
        "still/Cargo.toml",
        "[package]\nname = \"still\"\nedition = \"2024\"",
    );
    project.write("still/src/lib.rs", "#![no_std]");
    assert_eq!(project.run(), "[76, 77, 78]");
    let builder =
        "use warpsmith_build::*; fn main() { Builder::new().target(Arch::Sm89).build(); }";
    project.write("build.rs", builder);
    assert_eq!(project.run(), "[91, 92, 93]");

    // Neither target's build displaces the other's.
    let built = gpu_builds("still");
    project.write("src/lib.rs", &library(&format!("{expression} + 1")));
    assert_eq!(project.run(), "[92, 93, 94]");
    assert_eq!(gpu_builds("still"), built);
}

#[test]
fn an_interrupted_build_leaves_a_cache_that_concurrent_builds_can_share() {
    let project = Project::new("interrupted", "*x + 5");
    let cache = project.root.join("cache");
    let with_cache = |mut cargo: Command| {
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

    let mut first = with_cache(project.cargo("build"))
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
    thread::scope(|scope| {
        for mut cargo in [project.cargo("run"), project.run_otherwise()].map(with_cache) {
            scope.spawn(move || assert_eq!(succeeds(&mut cargo).stdout, "[6, 7, 8]"));
        }
    });
    assert_eq!(entries().filter(is_partial).count(), 0);
}

#[test]
fn docs_rs_needs_no_gpu_build_and_can_link_no_program_without_one() {
    let project = Project::new("documented", "*x");
    let cache = project.root.join("cache");
    let on_docs_rs = |arguments, success| {
        let mut cargo = project.cargo(arguments);
        finish(
            cargo.env("DOCS_RS", "1").env("WARPSMITH_CACHE_DIR", &cache),
            success,
        )
        .stderr
    };
    for command in ["doc --no-deps --lib", "check"] {
        assert!(!on_docs_rs(command, true).contains("warning"));
    }
    assert!(on_docs_rs("build", false).contains("DOCS_RS is set"));
    assert!(!cache.exists());
    assert_eq!(project.run(), "[1, 2, 3]");
}

#[test]
fn a_build_script_can_use_what_the_stub_lacks() {
    let project = Project::new("unstubbed", "*x + 1");
    for first in [
        "warpsmith_build::Toolchain::current().unwrap()",
        "assert!(!cfg!(warpsmith_stub))",
    ] {
        let script = format!("fn main() {{ {first}; warpsmith_build::kernels(); }}");
        project.write("build.rs", &script);
        assert_eq!(project.run(), "[2, 3, 4]");
    }
}
