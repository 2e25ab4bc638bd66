//! `cargo warpsmith inspect`, on a package of this workspace. These need no toolkit, so `ptxas` is a script
//! that gives every kernel the same figures, and `nvdisasm` one that lists a few. `tests/onboarding/run` uses the real ones.

use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output, Stdio};
use std::{env, fs, io};

use tempfile::tempdir;

const PTXAS: &str = r#"#!/bin/sh
for word; do
    [ "$file" = --output-file ] && cubin=$word
    file=$word
done
cat "$file" >"$cubin"
sed -n 's/.*\.entry \(.*\)(.*/\1/p' "$file" | while read -r name; do
    echo "ptxas info    : Compiling entry function '$name' for 'sm_90'"
    echo "    24 bytes stack frame, 16 bytes spill stores, 8 bytes spill loads"
    echo "ptxas info    : Used 40 registers, used 1 barriers, 2048 bytes smem"
done >&2
"#;

/// The "machine code" has one instruction for each barrier and each access to shared memory, then a routine.
const NVDISASM: &str = r#"#!/bin/sh
for cubin; do :; done
awk '
function routine() { if (entry) print "$__internal_0_$div:\n /*0000*/ NOP ;\n /*0010*/ RET ;" }
function listed(text) { print "//## File \"ptx\", line " NR "\n /*0000*/ " text " ;" }
/\.entry / { routine(); entry = $3; sub(/\(.*/, "", entry); print "\n.text." entry ":"; listed("LDC R1") }
/bar\.sync/ { print ".L_x_" NR ":"; listed("BAR.SYNC 0x0") }
/st[.a-z]*\.shared/ { listed("@P0 STS [R2], R3") }
END { routine() }' "$cubin"
"#;

/// Runs the command, with those two scripts as its tools.
fn run(arguments: &str, stdout: Stdio) -> Output {
    let tools = tempdir().unwrap();
    for (name, script) in [("ptxas", PTXAS), ("nvdisasm", NVDISASM)] {
        let tool = tools.path().join(name);
        fs::write(&tool, script).unwrap();
        fs::set_permissions(&tool, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", tools.path().display(), env::var("PATH").unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-warpsmith"));
    command.args(["inspect", "-p", "warpsmith-twins"]);
    command.args(arguments.split_whitespace()).env("PATH", path);
    command.stdout(stdout).output().unwrap()
}

/// The exit status, and the lines of stdout and stderr with each run of white space as one space.
fn inspect(arguments: &str) -> (i32, Vec<String>) {
    let output = run(arguments, Stdio::piped());
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    let squeeze = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    (
        output.status.code().unwrap(),
        text.lines().map(squeeze).collect(),
    )
}

#[track_caller]
fn expect(arguments: &str, status: i32, starts: &[&str]) -> Vec<String> {
    let (code, lines) = inspect(arguments);
    assert_eq!(code, status, "{lines:#?}");
    for start in starts {
        assert!(
            lines.iter().any(|line| line.starts_with(start)),
            "no `{start}` in {lines:#?}"
        );
    }
    lines
}

#[test]
fn reports_on_the_kernels() {
    expect(
        "",
        0,
        &[
            "kernel, on sm_90 registers",
            "saxpy 40 16 24 2048 256 75% registers",
            "spmv 40",
        ],
    );
    // `transpose` fixes its block.
    let rows = [
        "saxpy 40 16 24 32768 64 12% shared memory",
        "transpose 40 16 24 32768 256 50%",
    ];
    expect("--arch sm_75 --block 64 --shared 30720", 0, &rows);

    let lines = expect("transpose --ptx", 0, &["transpose:", "$L__BB", "ret;"]);
    let heading_of = |instruction: &str| {
        let at = lines
            .iter()
            .position(|line| line.contains(instruction))
            .unwrap();
        lines[..at]
            .iter()
            .rfind(|line| line.starts_with("src/lib.rs:"))
            .unwrap()
    };
    assert!(
        heading_of("bar.sync").ends_with(" block::sync();"),
        "{lines:#?}"
    );
    assert!(
        heading_of(".shared.").ends_with(" staged.row(y).set(x, value);"),
        "{lines:#?}"
    );
    assert!(!lines.iter().any(|line| line.starts_with("saxpy")));

    expect(
        "sax",
        1,
        &["error: `warpsmith-twins` has no kernel `sax`; it has acoustic_wave, "],
    );
    expect(
        "--arch sm_70",
        2,
        &["error: invalid value 'sm_70' for '--arch <sm_XX>': it is not one of"],
    );
    expect("--block 0", 2, &["error: invalid value '0'"]);
}

#[test]
fn lists_each_entrys_machine_code_beside_its_lines() {
    let titles = ["transpose: ", "transpose$specialised: "];
    let lines = expect(
        "transpose",
        0,
        &[&titles[..], &[".L_x_", "... and 2 instructions"]].concat(),
    );
    for (instruction, rust) in [
        ("BAR.SYNC 0x0 src/", " block::sync();"),
        ("@P0 STS [R2], R3 src/", " staged.row(y).set(x, value);"),
    ] {
        let is_beside = |line: &String| line.starts_with(instruction) && line.ends_with(rust);
        assert!(lines.iter().any(is_beside), "no `{rust}` in {lines:#?}");
    }
    expect("--ptx", 2, &["error: the following required arguments"]);
}

#[test]
fn says_which_checks_remain_and_why() {
    expect("saxpy", 0, &["saxpy$specialised has no checks left"]);
    // Its columns come from memory, so no launcher can check them.
    let lines = expect("spmv", 0, &[]);
    let checks = lines
        .iter()
        .skip_while(|line| !line.starts_with("spmv$specialised has "));
    let checks: Vec<_> = checks.take_while(|line| !line.is_empty()).collect();
    let is_of_data = |pair: &[&String]| {
        pair[0].starts_with("src/") && pair[1].contains("a loop") && pair[1].contains("from memory")
    };
    assert!(checks.windows(2).any(is_of_data), "{lines:#?}");
}

#[test]
fn with_no_assembler_it_names_the_command_that_installs_one() {
    let nothing = tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-warpsmith"));
    command
        .env("PATH", nothing.path())
        .env("WARPSMITH_CACHE_DIR", nothing.path());
    let output = command.arg("inspect").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("`cargo warpsmith setup --ptxas`"));
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let (_, writer) = io::pipe().unwrap();
    assert_eq!(run("saxpy", writer.into()).status.code(), Some(0));
}
