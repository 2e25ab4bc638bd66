//! `cargo warpsmith doctor`.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use tempfile::{TempDir, tempdir};
use warpsmith_build::Toolchain;
use warpsmith_harness::stand_in;

/// A folder to run in, where `libcuda.so` is the stand-in driver and there is no CUDA toolkit.
struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        let folder = tempdir().unwrap();
        fs::copy(stand_in(), folder.path().join("libcuda.so")).unwrap();
        Self(folder)
    }

    /// The exit status and the report, with each run of white space as one space.
    fn doctor(&self, settings: &[(&str, &str)]) -> (i32, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-warpsmith"));
        for name in ["BACKEND", "NVVM_BACKEND", "NVVM_TOOLCHAIN", "DEVICE"] {
            command.env_remove(format!("WARPSMITH_{name}"));
        }
        for name in [
            "LD_LIBRARY_PATH",
            "CUDA_PATH",
            "CUDA_ROOT",
            "CUDA_TOOLKIT_ROOT_DIR",
            "CUDA_HOME",
        ] {
            command.env(name, self.0.path());
        }
        command
            .arg("doctor")
            .current_dir(&self.0)
            .envs(settings.iter().copied());
        let output = command.output().unwrap();
        let report = String::from_utf8(output.stdout).unwrap();
        (
            output.status.code().unwrap(),
            report.split_whitespace().collect::<Vec<_>>().join(" "),
        )
    }

    #[track_caller]
    fn expect(&self, settings: &[(&str, &str)], status: i32, lines: &[&str]) {
        let (code, report) = self.doctor(settings);
        assert_eq!(code, status, "{report}");
        for line in lines {
            assert!(report.contains(line), "no `{line}` in: {report}");
        }
    }

    fn touch(&self, file: &str) {
        let path = self.0.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
    }
}

/// Has `rust-src` installed, as the kernels of this workspace do when they are built.
fn set_up() {
    warpsmith_build::setup::rust_source(&Toolchain::current().unwrap()).unwrap();
}

#[test]
fn what_is_optional_and_missing_is_no_problem() {
    set_up();
    let lines = [
        "ok generator stock",
        "ok toolchain Rust 1.",
        "ok rust-src /",
        "ok libLLVM",
        "ok core built for the GPU",
        "absent nvvm backend",
        "absent libNVVM",
        "absent driver the NVIDIA driver finds no GPU help:",
        "ok device warpsmith",
        "ok kernel compiled by stock, and ran",
    ];
    Machine::new().expect(&[("STAND_IN_GPUS", "none")], 0, &lines);
}

#[test]
fn each_gpu_is_listed() {
    set_up();
    let lines = [
        "absent cuda:0 stand-in 0 (not a GPU) has compute capability 7.0",
        "ok cuda:1 stand-in 1 (not a GPU), compute capability 9.0",
        "ok driver",
        "ok device stand-in 1",
    ];
    Machine::new().expect(&[("STAND_IN_GPUS", "7.0,9.0")], 0, &lines);
}

#[test]
fn what_would_stop_a_launch_or_a_build_is_a_problem() {
    let machine = Machine::new();
    for (setting, line) in [
        (
            ("STAND_IN_VERSION", "11080"),
            "problem device the NVIDIA driver is for CUDA 11.8; install one",
        ),
        (
            ("STAND_IN_FAIL", "cuInit=803"),
            "(803) help: see that `nvidia-smi` works",
        ),
        (
            ("WARPSMITH_DEVICE", "cuda:7"),
            "problem device there is no GPU 7",
        ),
        (
            ("WARPSMITH_BACKEND", "gcc"),
            "problem generator WARPSMITH_BACKEND is `gcc`",
        ),
        (
            ("RUSTC", "/nowhere/rustc"),
            "problem toolchain /nowhere/rustc",
        ),
        (("DOCS_RS", "1"), "problem environment DOCS_RS is set"),
        (("WARPSMITH_CHECK", "yes"), "problem device WARPSMITH_CHECK"),
        (
            ("WARPSMITH_CACHE_DIR", "libcuda.so"),
            "problem cache cannot write to the cache",
        ),
    ] {
        machine.expect(&[setting], 1, &[line]);
    }
}

#[test]
fn a_cache_that_lost_files_is_named() {
    let machine = Machine::new();
    machine.touch("cache/core-1.95.0-sm_75-0/lib/rustlib/nvptx64-nvidia-cuda/lib/libcore.rlib");
    let lines = [
        "problem cache files are missing from",
        "sm_75-0 help: delete that folder",
    ];
    machine.expect(&[("WARPSMITH_CACHE_DIR", "cache")], 1, &lines);
}

#[test]
fn a_toolchain_that_cannot_work_is_explained() {
    let machine = Machine::new();
    let rustc = machine.0.path().join("rustc");
    let settings = [
        ("RUSTC", rustc.to_str().unwrap()),
        ("WARPSMITH_CACHE_DIR", "cache"),
    ];
    // It answers the two questions that any rustc does, and compiles nothing.
    let install = |version: &str, sysroot: &Path| {
        let script = format!(
            "#!/bin/sh\ncase $1 in -vV) echo 'release: {version}'; rustc -vV | grep LLVM;; --print) echo '{}';; *) echo 'error: no' >&2; exit 1;; esac\n",
            sysroot.display()
        );
        fs::write(&rustc, script).unwrap();
        fs::set_permissions(&rustc, fs::Permissions::from_mode(0o755)).unwrap();
    };
    install("1.80.1", machine.0.path());
    let old = "problem toolchain warpsmith needs Rust 1.95 or later, and this is 1.80.1 help:";
    machine.expect(&settings, 1, &[old]);

    install("1.95.0", machine.0.path());
    let bare = [
        "problem rust-src",
        "run `cargo warpsmith setup`",
        "problem libLLVM",
        "or set WARPSMITH_LLVM",
    ];
    machine.expect(&settings, 1, &bare);

    install("1.200.0-nightly", &Toolchain::current().unwrap().sysroot);
    machine.touch("cache/rust-src-1.200.0-nightly/lib/rustlib/src/rust/library/core/src/lib.rs");
    let new = [
        "untried toolchain",
        "rustup override set",
        "problem core",
        "error: no help:",
    ];
    machine.expect(&settings, 1, &new);
}

#[test]
fn once_nvvm_is_asked_for_each_missing_part_is_a_problem() {
    let (machine, nvvm) = (Machine::new(), [("WARPSMITH_BACKEND", "nvvm")]);
    let missing = [
        "problem nvvm backend",
        "set WARPSMITH_NVVM_BACKEND",
        "problem libNVVM",
        "set CUDA_PATH",
        "untried nvvm toolchain",
        "untried kernel",
    ];
    machine.expect(&nvvm, 1, &missing);
    let back_end = ["absent nvvm backend", "problem libNVVM"];
    machine.expect(&[("WARPSMITH_BACKEND", "libnvvm")], 1, &back_end);

    let files = ["librustc_codegen_nvvm.so", "nvvm/lib64/libnvvm.so"];
    files.into_iter().for_each(|file| machine.touch(file));
    let backend = Path::join(machine.0.path(), files[0]);
    let broken = [
        &format!("ok nvvm backend {}", backend.display()),
        "problem libNVVM cannot use",
        "problem nvvm toolchain Rust 1.",
        "set WARPSMITH_NVVM_TOOLCHAIN",
    ];
    machine.expect(&nvvm, 1, &broken);
}
