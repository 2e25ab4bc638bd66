//! `cargo warpsmith setup`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

fn setup() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-warpsmith"));
    command.args(["warpsmith", "setup"]);
    command
}

#[test]
fn reports_what_is_in_place() {
    let output = setup().output().unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && report.contains("built for the GPU"),
        "{report}"
    );
}

#[test]
fn with_no_installer_it_names_both_and_leaves_no_half_entry() {
    let folder = tempfile::tempdir().unwrap();
    let (rustc, cache) = (folder.path().join("rustc"), folder.path().join("cache"));
    let script =
        "#!/bin/sh\nif [ \"$1\" = -vV ]; then echo 'release: 1.95.0'; else echo /nowhere; fi\n";
    fs::write(&rustc, script).unwrap();
    fs::set_permissions(&rustc, fs::Permissions::from_mode(0o755)).unwrap();

    let mut command = setup();
    command
        .env("PATH", folder.path())
        .env("RUSTC", rustc)
        .env("WARPSMITH_CACHE_DIR", &cache);
    let output = command.output().unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    for expected in [
        "could not install rust-src 1.95.0",
        "rustup: ",
        "micromamba: ",
    ] {
        assert!(report.contains(expected), "{report}");
    }
    assert_eq!(output.status.code(), Some(1));
    let left: Vec<_> = fs::read_dir(cache)
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect();
    assert_eq!(left, ["rust-src-1.95.0.lock"]);
}
