//! `cargo warpsmith ptx`, on this workspace.

use std::process::{Command, Output};

fn ptx(folder: &str, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-warpsmith"));
    command.current_dir(format!("{}/../{folder}", env!("CARGO_MANIFEST_DIR")));
    command
        .args(["warpsmith", "ptx"])
        .args(arguments)
        .output()
        .unwrap()
}

#[test]
fn prints_all_the_kernels_as_one_module() {
    let by_name = ptx("", &["-p", "warpsmith-twins"]);
    assert!(by_name.status.success(), "{by_name:?}");
    let text = std::str::from_utf8(&by_name.stdout).unwrap();
    let kernels = warpsmith_ptx::signatures(text).unwrap();
    for name in ["saxpy", "transpose", "sgemm", "spmv"] {
        assert!(kernels.iter().any(|kernel| kernel.name == name), "{name}");
    }
    assert_eq!(text.matches(".target sm_75").count(), 1);
    assert_eq!(ptx("bench/twins/src", &[]).stdout, by_name.stdout);
}

#[test]
fn says_why_there_is_nothing_to_print() {
    for (arguments, expected) in [
        (&[][..], "choose a package with `-p`: "),
        (&["-p", "absent"], "there is no package `absent`"),
        (
            &["-p", "warpsmith-device"],
            "`warpsmith-device` builds no kernels",
        ),
    ] {
        let output = ptx("", arguments);
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(expected),
            "{output:?}"
        );
        assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    }
}
