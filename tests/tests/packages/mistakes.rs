//! Mistakes that only a real build shows.

use std::fs;

use crate::project::*;

#[track_caller]
pub fn assert_says(errors: &str, expected: &[&str]) {
    for expected in expected {
        assert!(
            errors.contains(expected),
            "`{expected}` is not in:\n{errors}"
        );
    }
}

#[test]
fn an_ordinary_error_is_rustcs_own_and_comes_once() {
    let project = Project::new("typo", "*y");
    let errors = project.errors();
    assert_says(
        &errors,
        &[
            "\nerror[E0425]: cannot find value `y`",
            "--> src/lib.rs:7:15",
        ],
    );
    assert_eq!(errors.matches("error[").count(), 1, "{errors}");
    project.write("src/lib.rs", &library("*x + 1"));
    assert_eq!(project.run(), "[2, 3, 4]");
}

#[test]
fn an_error_on_the_gpu_alone_has_its_line_and_leaves_no_stale_program() {
    let project = Project::new("one_sided", "*x");
    assert_eq!(project.run(), "[1, 2, 3]");
    let host_only = "#[cfg(not(target_os = \"cuda\"))] fn helper() -> u32 { 1 }";
    project.write("src/lib.rs", &(library("helper()") + host_only));
    for _ in 0..2 {
        let expected = [
            "does not build for the GPU",
            "error[E0425]: cannot find function `helper`",
            "--> src/lib.rs:7:14",
        ];
        assert_says(&project.errors(), &expected);
    }
}

#[test]
fn std_on_the_gpu_is_explained() {
    let project = Project::new("uses_std", "*x");
    project.write("src/lib.rs", &(library("*x") + "extern crate std;"));
    let expected = [
        "`uses_std` is built for the GPU, which has only `core`",
        "remove `#![no_std]`",
        "#[cfg(not(target_os = \"cuda\"))]",
    ];
    assert_says(&project.errors(), &expected);
}

#[test]
fn an_undefined_symbol_is_named() {
    let project = Project::new("undefined", "*x");
    project.write(
        "src/lib.rs",
        &(library("getuid()") + "unsafe extern \"C\" { safe fn getuid() -> u32; }"),
    );
    assert_says(
        &project.errors(),
        &["src/lib.rs:7: a kernel uses `getuid`, which is not defined on the GPU"],
    );
}

#[test]
fn a_kernel_with_no_build_script_is_refused() {
    let project = Project::new("unbuilt", "*x");
    fs::remove_file(project.root.join("build.rs")).unwrap();
    assert_says(
        &project.errors(),
        &[
            "nothing builds this kernel for the GPU",
            "--> src/lib.rs:5:8",
        ],
    );
}

#[test]
fn a_library_that_is_only_a_cdylib_is_told_what_it_lacks() {
    let project = Project::new("only_cdylib", "*x");
    let lib = "[workspace]\n[lib]\ncrate-type = [\"cdylib\"]";
    project.write("Cargo.toml", &manifest("only_cdylib", lib));
    assert_says(&project.errors(), &["add \"rlib\" to `crate-type`"]);
}

#[test]
fn an_unknown_code_generator_is_an_error() {
    let project = Project::new("generator", "*x");
    let errors = finish(
        project.cargo("build").env("WARPSMITH_BACKEND", "gcc"),
        false,
    )
    .stderr;
    assert_says(&errors, &["WARPSMITH_BACKEND is `gcc`"]);
}

#[test]
fn what_a_gpu_lacks_is_a_build_error() {
    let project = Project::new("beyond", "*x");
    let table =
        "constant! { static TABLE: [u32; 16_385] = { let mut t = [1; 16_385]; t[7] = 2; t }; }";
    for (expression, more, expected) in [
        (
            "*x",
            "extern crate alloc;",
            "`beyond` is built for the GPU, which has only `core`",
        ),
        (
            "shared![u32; 6000].get(0) + shared![u32; 6289].get(1)",
            "",
            "the kernel `beyond::apply` has 49168 bytes of static shared memory, but the limit is 49152",
        ),
        (
            "TABLE[*x as usize]",
            table,
            "has 65540 bytes of constant memory",
        ),
        (
            "*x",
            "#[kernel] pub fn large(_values: [u32; 1024]) {}",
            "`beyond::large` has 4112 bytes of parameters",
        ),
        (
            "{ grid::sync(); 0 }",
            "",
            "uses grid::sync, for which it needs `#[kernel(cooperative)]`",
        ),
        (
            "{ let group = Active::now(); if *x > 1 { group.sync() } block::sync(); 0 }",
            "",
            "src/lib.rs:7: some lanes of this `Active` group may not come here",
        ),
        (
            "{ let group = Active::now(); if *x > 1 { warp::sync() } group.ballot(true) }",
            "",
            "some lanes of this `Active` group may not come here",
        ),
        (
            "loop { let group = Active::now(); *x /= 2; if *x == 0 { break group } }.ballot(true)",
            "",
            "some lanes of this `Active` group may not come here",
        ),
        (
            "in_turns(*x)",
            "fn in_turns(x: u32) -> u32 { (0..block::shape()[0]).map(|k| { let group = Active::now(); \
             if k % 2 == 0 { group.sync(); x } else { group.ballot(false) } }).sum() }",
            "some lanes of this `Active` group may not come here",
        ),
        (
            "shared![u64; usize::MAX / 2].len() as u32 + shared![u32; 1 << 40].get(0)",
            "",
            "bytes of static shared memory, but the limit is 49152",
        ),
        (
            "cluster::rank() as u32",
            "",
            "uses cluster::rank, for which it needs `#[kernel(cluster = BLOCKS)]`",
        ),
        (
            "*x",
            "#[kernel] pub fn old(_map: TensorMap<u32, 2, 8, 8>) {}",
            "uses a tensor map, for which it needs `#[kernel(target = 90)]`",
        ),
        (
            "*x",
            "#[kernel(target = 90)] pub fn ragged(_map: TensorMap<u32, 2, 8, 6>) {}",
            "a row of a tile must be a multiple of 16 bytes",
        ),
        (
            "{ grid::launch_dependents(); 0 }",
            "",
            "for which it needs `#[kernel(target = 90)]`",
        ),
        (
            r#"{ let y; unsafe { warpsmith::ptx!("redux.sync.add.u32 {}, {}, -1;", out(reg32) y, in(reg32) *x) }; y }"#,
            "",
            "src/lib.rs:7: the inline PTX in the kernel `beyond::apply` is refused: `redux.sync.add.u32` needs sm_80",
        ),
        (
            "reverse(*x)",
            r#"fn reverse(x: u32) -> u32 { let y; unsafe { warpsmith::ptx!("brev.b32 {}, {}", out(reg32) y, in(reg32) x) }; y }"#,
            "src/lib.rs:10: the inline PTX in the kernel `beyond::apply` is refused: a `;` is missing",
        ),
    ] {
        project.write("src/lib.rs", &(library(expression) + more));
        assert_says(&project.errors(), &[expected]);
    }
}

#[test]
fn a_failed_const_assertion_is_reported_at_its_kernel() {
    let project = Project::new("asserted", "*x");
    project.write("src/lib.rs", &(library("*x") + "pub mod other;"));
    project.write(
        "src/other.rs",
        "use warpsmith::prelude::*;
        #[kernel]
        pub fn apply(values: Out<u32, Chunks<0>>) { for (_, x) in values.owned() { x.fill(1) } }
        #[kernel]
        pub fn innocent(values: Out<u32, Chunks<1>>) { for (_, x) in values.owned() { x.fill(1) } }",
    );
    let errors = project.errors();
    let expected = [
        "src/other.rs:3: a constant that the kernel `asserted::other::apply` uses cannot be evaluated",
        "a chunk cannot be empty",
        "--> src/other.rs:3:16",
    ];
    assert_says(&errors, &expected);
    assert!(
        !errors.contains("src/lib.rs") && !errors.contains("innocent"),
        "{errors}"
    );
}
