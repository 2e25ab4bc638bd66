//! What can be checked without the backend: the command, the search and the edits.

use std::ffi::OsStr;
use std::process::Command;

use tempfile::tempdir;
use warpsmith_abi::Target;

use super::*;
use crate::cargo::{Package, Workspace};
use crate::toolchain::Toolchain;

fn write(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}

/// The Cargo command for `target`, with a backend whose path holds a space.
fn command(target: Target) -> Command {
    let nvvm = RustCuda {
        backend: "/my tools/librustc_codegen_nvvm.so".into(),
        toolchain: Toolchain {
            cargo: "/nightly/bin/cargo".into(),
            environment: vec![("RUSTC", "/nightly/bin/rustc".into())],
            ..Toolchain::current().unwrap()
        },
        identity: String::new(),
    };
    let package = Package {
        name: "app".into(),
        folder: "/app".into(),
        features: Vec::new(),
        cfg_flags: Vec::new(),
        out_dir: "/app/target/debug/build/app-1/out".into(),
        workspace: Workspace {
            working_dir: "/app".into(),
            offline: true,
            ..Workspace::default()
        },
        checks: Default::default(),
    };
    let build = nvvm.command(&package, "/core".into(), target);
    build.command("build", Path::new("/wrapper/Cargo.toml"))
}

fn variable<'a>(command: &'a Command, name: &str) -> &'a str {
    let (_, value) = command.get_envs().find(|(key, _)| *key == name).unwrap();
    value.and_then(OsStr::to_str).unwrap()
}

#[test]
fn the_named_toolchain_runs_the_backend_with_no_pass_that_copies_barriers() {
    let cargo = command(Target::Sm86);
    assert_eq!(cargo.get_program(), "/nightly/bin/cargo");
    assert_eq!(variable(&cargo, "RUSTC"), "/nightly/bin/rustc");
    assert_eq!(
        variable(&cargo, "CARGO_TARGET_DIR"),
        "/app/target/warpsmith/nvvm"
    );
    let flags: Vec<_> = variable(&cargo, "CARGO_ENCODED_RUSTFLAGS")
        .split('\x1f')
        .collect();
    for expected in [
        "-Zcodegen-backend=/my tools/librustc_codegen_nvvm.so",
        "-Cllvm-args=-arch=compute_86",
        "-Zcrate-attr=register_tool(nvvm_internal)",
        "-Zmir-enable-passes=-JumpThreading",
        "-Cno-prepopulate-passes",
        "-Cpanic=abort",
        "--sysroot=/core",
        "--cfg=warpsmith_generator=\"nvvm\"",
    ] {
        assert!(flags.contains(&expected), "no {expected} in {flags:?}");
    }
}

#[test]
fn a_later_target_is_compiled_as_the_newest() {
    let cargo = command(Target::Sm120);
    assert!(variable(&cargo, "CARGO_ENCODED_RUSTFLAGS").contains("-arch=compute_90\x1f"));
}

#[test]
fn the_backend_is_found_where_cuda_builder_leaves_it() {
    let target_dir = tempdir().unwrap();
    let search = Search::new(target_dir.path(), |_| None);
    // Each is preferred to the one before.
    for file in [
        "cuda-builder-codegen/debug/librustc_codegen_nvvm.so",
        "debug/deps/librustc_codegen_nvvm-0123abcd.so",
        "release/build/rustc_codegen_nvvm/0123abcd/out/librustc_codegen_nvvm.so",
        "release/librustc_codegen_nvvm.so",
    ] {
        let file = target_dir.path().join(file);
        write(&file, "");
        write(
            &file.with_file_name("librustc_codegen_nvvm_macros-0123abcd.so"),
            "",
        );
        assert_eq!(search.backend().unwrap(), file);
    }
    let named = |name: &str| (name == "WARPSMITH_NVVM_BACKEND").then(|| "backend.so".to_owned());
    let error = Search::new(target_dir.path(), named).backend().unwrap_err();
    assert!(
        error.to_string().contains("not an absolute path"),
        "{error}"
    );
}

#[test]
fn core_is_edited_in_a_copy_and_refused_if_an_edit_does_not_apply() {
    let folder = tempdir().unwrap();
    let (source, copy) = (folder.path().join("source"), folder.path().join("copy"));
    for name in core_edits::FOLDERS {
        fs::create_dir_all(source.join(name)).unwrap();
    }
    for (file, expected, _) in core_edits::ALL {
        let so_far = fs::read_to_string(source.join(file)).unwrap_or_default();
        write(&source.join(file), &format!("{so_far}{expected}\n"));
    }
    core_edits::edited_copy(source.clone(), &copy).unwrap();
    let atomics = |root: &Path| fs::read_to_string(root.join("core/src/sync/atomic.rs")).unwrap();
    assert!(
        !atomics(&source).contains("mod intrinsics") && atomics(&copy).contains("mod intrinsics")
    );

    write(&source.join("core/src/num/uint_macros.rs"), "");
    let error = core_edits::edited_copy(source, &copy)
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("uint_macros.rs lacks `intrinsics::rotate_left"),
        "{error}"
    );
}
