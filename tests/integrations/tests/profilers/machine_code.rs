//! Follows each module that the driver is given into machine code, whose names and lines Nsight and compute-sanitizer show.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use warpsmith::{Device, Grid, Result};
use warpsmith_harness::{rerun, stand_in};
use warpsmith_integration_tests::{add, add_once};

fn halve(device: &Device) -> Result<()> {
    let (values, _) = device.upload_array(&ndarray::array![1.0f32, 2.0])?;
    let half = |value: f32| {
        value * 0.5 // halve
    };
    values.map(half).map(drop)
}

#[test]
#[ignore = "another test runs this on the stand-in, which hands on each module"]
fn child_loads() -> Result<()> {
    let device = Device::best()?;
    add::launch(&device, Grid::linear(1), 1, &mut device.zeros(1)?)?;
    add_once::launch::<500>(&device, Grid::linear(1), &mut device.zeros(1)?)?;
    halve(&device)
}

fn tool(name: &str) -> PathBuf {
    (env::var_os("WARPSMITH_NVCC").map_or("nvcc".into(), PathBuf::from)).with_file_name(name)
}

/// What `nvdisasm` lists of all the modules in `folder`.
fn listing(folder: &Path, options: &[&str]) -> String {
    let mut modules = Vec::from_iter(folder.read_dir().unwrap().map(|it| it.unwrap().path()));
    modules.retain(|file| file.extension().is_some_and(|it| it == "ptx"));
    let list = |module| {
        let (mut ptxas, cubin) = (Command::new(tool("ptxas")), folder.join("cubin"));
        ptxas.args(options).args(["-arch=sm_90", "-o"]).arg(&cubin);
        assert!(ptxas.arg(module).status().unwrap().success());
        let mut nvdisasm = Command::new(tool("nvdisasm"));
        nvdisasm
            .args(["--print-code", "--print-line-info"])
            .arg(cubin);
        let output = nvdisasm.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    modules.iter().map(list).collect()
}

/// The file and the line of an entry's first store. `nvdisasm` gives those only where they change.
fn place_of_store<'a>(listing: &'a str, entry: &str) -> &'a str {
    let start = listing.find(&format!("\n.text.{entry}:")).expect(entry);
    let store = start + listing[start..].find(" STG.").expect(entry);
    let (_, place) = listing[..store].rsplit_once("//## File ").expect(entry);
    place.lines().next().unwrap()
}

#[test]
fn machine_code_has_the_rust_names_and_lines() {
    // The stand-in's assembler is a script that keeps a copy of its last argument.
    let folder = tempfile::tempdir().unwrap();
    let (folder, script) = (folder.path(), folder.path().join("keep"));
    let keep = r#"for file; do :; done; cp "$file" "$(dirname "$0")/$(basename "$file").ptx""#;
    fs::write(
        &script,
        format!("#!/bin/sh\n{keep}\nexec {:?} \"$@\"\n", tool("ptxas")),
    )
    .unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    let settings = [
        ("WARPSMITH_DEVICE", "cuda:0"),
        ("STAND_IN_PTXAS", script.to_str().unwrap()),
    ];
    rerun(&stand_in(), &settings, &["--ignored", "child_loads"]);

    let with_lines = listing(folder, &["--generate-line-info"]);
    let this = "tests/profilers/machine_code.rs";
    for (entry, file, ending) in [
        ("add", "src/lib.rs", "// add"),
        ("add$specialised", "src/lib.rs", "// add"),
        ("add_once_500$narrow", "src/lib.rs", "*value += N;"),
        ("map_f32_f32_halve_closure", this, "// halve"),
        ("map_f32_f32_halve_closure$specialised", this, "// halve"),
    ] {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
        let source = fs::read_to_string(&file).unwrap();
        let line = 1 + source.lines().position(|it| it.ends_with(ending)).unwrap();
        let expected = format!("{file:?}, line {line}");
        assert_eq!(place_of_store(&with_lines, entry), expected, "{entry}");
    }

    // The option that the runtime gives the driver changes no instruction.
    let without = listing(folder, &[]);
    let is_instruction = |line: &&str| line.trim_start().starts_with("/*0");
    let [with, without] =
        [&with_lines, &without].map(|it| Vec::from_iter(it.lines().filter(is_instruction)));
    assert!(with.len() > 100 && with == without);
}
