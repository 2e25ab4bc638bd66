//! What can be checked without the backend: the command, the search, the edits and the finished PTX.

use std::ffi::OsStr;
use std::process::Command;

use tempfile::tempdir;
use warpsmith_abi::{Description, Feature, Options};

use super::*;
use crate::cargo::Workspace;
use crate::ptx::module::Module;

fn write(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}

/// The Cargo command for `target`, with a backend whose path holds a space.
fn command(target: Target) -> Command {
    let nvvm = Nvvm {
        backend: "/my tools/librustc_codegen_nvvm.so".into(),
        toolchain: Toolchain {
            cargo: "/nightly/bin/cargo".into(),
            environment: vec![("RUSTC", "/nightly/bin/rustc".into())],
            ..Toolchain::current().unwrap()
        },
        toolkit: Toolkit {
            libnvvm: PathBuf::new(),
            libdevice: PathBuf::new(),
        },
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
    let build = nvvm.command(&package, Path::new("/core"), target);
    assert_eq!(build.crate_type, "cdylib");
    build.command(Path::new("/wrapper/Cargo.toml"), true)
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
        "-Cllvm-args=-arch=compute_86 --override-libm -opt=0",
        "-Zcrate-attr=register_tool(nvvm_internal)",
        "-Zmir-enable-passes=-JumpThreading",
        "-Cno-prepopulate-passes",
        "-Cpanic=abort",
        "--sysroot=/core",
        "--cfg=warpsmith_generator=\"nvvm\"",
    ] {
        assert!(flags.contains(&expected), "no {expected} in {flags:?}");
    }
    // For any other crate, the module would be written beside that crate's source.
    assert!(!flags.iter().any(|flag| flag.contains(LINKED_MODULE)));
    let last: Vec<_> = cargo.get_args().skip_while(|word| *word != "--").collect();
    assert_eq!(last, ["--", "-Cllvm-args=--final-module-path linked.ll"]);
}

#[test]
fn a_later_target_is_compiled_as_the_newest_and_declared_as_itself() {
    let cargo = command(Target::Sm120);
    assert!(variable(&cargo, "CARGO_ENCODED_RUSTFLAGS").contains("-arch=compute_90 "));
    for (version, expected) in [("8.4", "8.7"), ("9.0", "9.0")] {
        let modules = finished(&module("").replace("9.0", version), Target::Sm120).unwrap();
        assert!(modules[0].contains(&format!(".version {expected}\n.target sm_120\n")));
    }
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
    assert!(atomics(&source).contains("atomic_fence") && !atomics(&copy).contains("atomic_fence"));
    assert!(atomics(&copy).contains("unsafe fn gpu_fence"));

    write(&source.join("core/src/num/uint_macros.rs"), "");
    let error = core_edits::edited_copy(source, &copy)
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("uint_macros.rs lacks `intrinsics::rotate_left"),
        "{error}"
    );
}

/// Two kernels that share one of libdevice's tables, laid out as libNVVM does.
fn module(more: &str) -> String {
    let kernel = |name| {
        format!(
            "\t// .globl\t_R{name}\n.visible .entry _R{name}(\n\t.param .u64 _R{name}_param_0,\n\t\
             .param .u64 _R{name}_param_1\n)\n{{\n\t\
             mov.u64 \t%rd1, __cudart_i2opi_f;\n\tret;\n\n}}\n"
        )
    };
    format!(
        "//\n// Generated by NVIDIA NVVM Compiler\n//\n\n.version 9.0\n.target sm_75\n.address_size 64\n\n\
         {more}.global .align 4 .b8 __cudart_i2opi_f[2] = {{65, 144}};\n{}{}",
        kernel("a"),
        kernel("b")
    )
}

/// The module of each of those kernels.
fn finished(ptx: &str, target: Target) -> Result<Vec<String>> {
    let kernel = |name| ir::Kernel {
        symbol: format!("@_R{name}"),
        description: Description {
            path: format!("app::{name}"),
            options: Options {
                block: [64, 1, 1],
                ..Options::NONE
            },
            layouts: Vec::new(),
        },
    };
    let mut files = Files::default();
    let codes = finish::kernels(
        ptx,
        &["a", "b"].map(kernel),
        |_| Some(target),
        &[],
        &mut files,
    )?;
    Ok(codes
        .iter()
        .map(|code| Module::new(&[code], code.target, &files).text(|_| true))
        .collect())
}

#[test]
fn only_a_panic_out_of_line_costs_shared_memory() {
    let load = "ld.param.u64 %rd1, [warpsmith_fault_record];";
    let ptx = module(&format!(
        ".func deep()\n{{\n{load}\ncall warpsmith_leave_cluster, ();\n}}\n"
    ));
    let ptx = ptx
        .replacen("mov.u64", &format!("{load}\nmov.b64"), 1)
        .replace("mov.u64", "call deep;\nmov.b64");
    let [inline, calls] = &finished(&ptx, Target::Sm75).unwrap()[..] else {
        panic!("there are two kernels");
    };
    assert!(
        inline
            .contains(".param .u64 warpsmith_fault_record,\n\t.param .u64 warpsmith_launch_tag\n")
    );
    assert!(
        inline.contains(load) && !inline.contains(".shared"),
        "{inline}"
    );
    assert!(calls.contains("ld.relaxed.cta.shared.u64 %rd1, [warpsmith_hidden_parameters+0];"));
    assert!(calls.contains("st.relaxed.cta.shared.u64 [warpsmith_hidden_parameters+8], %hidden;"));
    assert!(!calls.contains("cluster"), "{calls}");
}

#[test]
fn each_kernel_gets_its_name_its_bounds_and_a_module_with_the_banner() {
    let modules = finished(&module(""), Target::Sm75).unwrap();
    assert_eq!(modules.len(), 2);
    for (module, name) in modules.iter().zip(["a", "b"]) {
        assert!(
            module.starts_with("//\n// Generated by NVIDIA NVVM Compiler"),
            "{module}"
        );
        for expected in [
            &format!(".entry {name}("),
            ".reqntid 64, 1, 1",
            "cudart_i2opi_f[2]",
        ] {
            assert!(module.contains(expected), "no `{expected}` in:\n{module}");
        }
    }
}

#[test]
fn a_feature_needs_its_option() {
    let using = |feature: Feature| {
        module("").replace(
            "mov.u64",
            &(ir::call_for_feature(feature as u32) + "\nmov.u64"),
        )
    };
    let error = finished(&using(Feature::GridSync), Target::Sm75)
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("`app::a` uses grid::sync, for which it needs `#[kernel(cooperative)]`"),
        "{error}"
    );
}

#[test]
fn an_undefined_function_is_refused_by_name() {
    let declarations = ".extern .func  (.param .b32 func_retval0) getuid\n()\n;\n\
                        .extern .func  (.param .b32 func_retval0) vprintf\n(\n\t.param .b64 p\n)\n;\n";
    let error = finished(
        &module(declarations).replace("mov.u64", "call getuid;\ncall vprintf;\nmov.u64"),
        Target::Sm75,
    )
    .unwrap_err()
    .to_string();
    assert!(error.contains("a kernel uses `getuid`, which"), "{error}");
}

#[test]
fn the_backends_panic_on_a_small_atomic_becomes_its_cause() {
    let output = "thread 'rustc' panicked\nMalformed NVVM IR, dumping verifier log:\n\n\
                  error: Function `count'\n  Atomic operations on non-i32/i64/i128 types are not supported\n\n\
                  If you plan to submit a bug report\nstack backtrace:";
    let failure = Error::Command {
        command: "cargo".to_owned(),
        output: output.to_owned(),
    };
    let Error::Compile { summary, rendered } = explain_rejection(failure) else {
        panic!("it is not reported as a mistake in the code");
    };
    assert!(
        summary.contains("8- and 16-bit atomics; use `AtomicU32`"),
        "{summary}"
    );
    assert!(
        rendered.contains("Function `count'") && !rendered.contains("backtrace"),
        "{rendered}"
    );
}
