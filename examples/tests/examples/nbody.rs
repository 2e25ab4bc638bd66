//! The `nbody` program, as a user runs it.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use tempfile::tempdir;

use crate::program::{self, files, report};

/// Two equal stars on a circle of radius 1, with a period of 4π.
const BINARY: &str = "name,mass,x,y,z,vx,vy,vz\nA,1,1,0,0,0,0.5,0\nB,1,-1,0,0,0,-0.5,0\n";

fn command(folder: &Path, arguments: &str) -> Command {
    program::command(folder, &format!("nbody {arguments}"))
}

fn nbody(folder: &Path, arguments: &str) -> Output {
    program::run(folder, &format!("nbody {arguments}"))
}

#[test]
fn a_cluster_is_in_equilibrium_and_is_drawn() {
    let folder = tempdir().unwrap();
    let report = report(nbody(folder.path(), "--bodies 700 --steps 20 --json"));
    assert!(
        (report["initial_energy"].as_f64().unwrap() + 0.25).abs() < 0.03,
        "{report}"
    );
    assert!(
        report["energy_drift"].as_f64().unwrap().abs() < 1e-4,
        "{report}"
    );
    assert!(
        report["interactions_per_second"].as_f64().unwrap() > 0.0,
        "{report}"
    );
    assert_eq!(files(folder.path()), ["nbody.png"]);
    let pixels = program::pixels(&folder.path().join("nbody.png"));
    let brightest = pixels.iter().filter(|pixel| pixel[0] > 128).count();
    assert!((500..20_000).contains(&brightest), "{brightest}");
}

#[test]
fn a_binary_turns_a_quarter_and_keeps_its_columns() {
    let folder = tempdir().unwrap();
    // As a spreadsheet saves "Unicode text".
    let text = format!(
        "\u{feff}{}",
        BINARY.replace(',', "\t").replace('\n', "\r\n")
    );
    let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(folder.path().join("stars.csv"), bytes).unwrap();
    let arguments = "--input stars.csv --output stars.csv --steps 500 --dt 0.006283185307 --json";
    assert_eq!(
        report(nbody(folder.path(), arguments))["initial_energy"],
        -0.25
    );

    assert_eq!(files(folder.path()), ["stars.csv"]);
    let text = fs::read_to_string(folder.path().join("stars.csv")).unwrap();
    assert!(text.starts_with("name,mass,x,y,z,vx,vy,vz\nA,"), "{text}");
    let first = text.lines().nth(1).unwrap().split(',').skip(1);
    for (cell, expected) in first.zip([1.0, 0.0, 1.0, 0.0, -0.5, 0.0, 0.0]) {
        assert!(
            (cell.parse::<f64>().unwrap() - expected).abs() < 1e-5,
            "{text}"
        );
    }
}

#[test]
fn bad_input_is_explained_and_no_file_is_touched() {
    let with_row = |row| format!("{BINARY}{row}\n").into_bytes();
    for (input, expected) in [
        (
            with_row("C,1,NaN,0,0,0,0,0"),
            "in.csv: line 4, column `x`: `NaN` is not a finite number",
        ),
        (
            with_row("C,1,2,3"),
            "in.csv: line 4: there are 4 cells, but the header has 8",
        ),
        (
            with_row("C,-1,5,0,0,0,0,0"),
            "in.csv: line 4: the mass -1 is negative",
        ),
        (
            with_row("C,1,1,-0,0,0,0,0"),
            "in.csv: line 4: this body is where that of line 2 is",
        ),
        (
            with_row("C,1,1e13,0,0,0,0,0"),
            "in.csv: line 3: this body and that of line 2 are only about 1e-12",
        ),
        (
            // They fall together for π/4, or 78.5 steps.
            b"x,y,z,vx,vy,vz,mass\n0,0,0,0,0,0,1\n1,0,0,0,0,0,1\n".into(),
            "the run blew up at step 79: its energy went from -1.000e0 to ",
        ),
        (
            with_row("C,1,5,0,0,1e308,0,0"),
            "step 1: the motion of the body of line 4 overflowed",
        ),
        (
            with_row("C,1,5,0,0,3e39,0,0"),
            "step 46: the motion of the body of line 4 overflowed",
        ),
        (
            BINARY.replace("vy", "v").into(),
            "in.csv: line 1: the header has no column `vy`",
        ),
        (
            b"x,y,z,vx,vy,vz,mass\n".into(),
            "in.csv: there are no bodies",
        ),
        (
            [BINARY.as_bytes(), b"\xe9,1,5,0,0,0,0,0"].concat(),
            "in.csv: line 4: this is not UTF-8",
        ),
    ] {
        let folder = tempdir().unwrap();
        fs::write(folder.path().join("in.csv"), input).unwrap();
        fs::write(folder.path().join("out.csv"), "precious").unwrap();
        let output = nbody(
            folder.path(),
            "--input in.csv --output out.csv --picture out.png",
        );
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(stderr.contains(expected), "{stderr}");
        assert_eq!(output.status.code(), Some(1));
        assert_eq!(files(folder.path()), ["in.csv", "out.csv"]);
        assert_eq!(
            fs::read(folder.path().join("out.csv")).unwrap(),
            b"precious"
        );
    }
}

#[test]
fn bad_options_are_refused_and_leave_no_file() {
    let folder = tempdir().unwrap();
    for (arguments, code, expected) in [
        ("--dt nan", 2, "finite"),
        ("--softening -1", 2, "negative"),
        ("--bodies 0", 2, "--bodies"),
        (
            "--steps 99999999999 --output nowhere/out.csv",
            1,
            "cannot write nowhere/out.csv",
        ),
        (
            "--output a.csv --picture ./a.csv",
            1,
            "the picture would overwrite a.csv",
        ),
        (
            "--bodies 9 --steps 0 --output /dev/full",
            1,
            "cannot write /dev/full",
        ),
        ("--input absent.csv", 1, "absent.csv"),
    ] {
        let output = nbody(folder.path(), arguments);
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(expected),
            "{output:?}"
        );
        assert_eq!(output.status.code(), Some(code));
    }
    assert_eq!(files(folder.path()), [""; 0]);
}

#[test]
fn output_goes_through_links_and_after_what_stdout_holds() {
    let folder = tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("in.csv"), BINARY).unwrap();
    std::os::unix::fs::symlink("new.csv", path("link.csv")).unwrap();
    report(nbody(
        folder.path(),
        "--input in.csv --output link.csv --steps 0 --json",
    ));
    assert!(path("link.csv").is_symlink() && path("new.csv").is_file());

    fs::write(path("log"), "earlier\n").unwrap();
    let log = fs::OpenOptions::new()
        .append(true)
        .open(path("log"))
        .unwrap();
    let mut command = command(
        folder.path(),
        "--input in.csv --output /dev/stdout --steps 0",
    );
    assert!(command.stdout(log).status().unwrap().success());
    let log = fs::read_to_string(path("log")).unwrap();
    assert!(
        log.starts_with("earlier\nname,mass,") && log.contains("energy drift"),
        "{log}"
    );
}
