//! `cargo warpsmith new`. What it makes is built and run by `tests/onboarding/run`.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use tempfile::tempdir;
use toml::Table;

fn new(folder: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-warpsmith"));
    command.current_dir(folder).args(["warpsmith", "new"]);
    command.args(arguments).output().unwrap()
}

fn manifest(folder: &Path) -> Table {
    let text = fs::read_to_string(folder.join("Cargo.toml")).unwrap();
    text.parse().unwrap()
}

fn simulator_level(manifest: &Table) -> Option<i64> {
    manifest.get("profile")?["dev"]["package"]["warpsmith-sim"]["opt-level"].as_integer()
}

#[test]
fn the_package_has_one_source_file_and_its_dependencies() {
    let home = tempdir().unwrap();
    let repository = home.path().canonicalize().unwrap().join("a \"clone\"");
    fs::create_dir(&repository).unwrap();
    let url = format!("file://{}", repository.display());
    for (arguments, key, value) in [
        (&["hello"][..], "version", env!("CARGO_PKG_VERSION")),
        (&["my work/zig-zag", "--git", &url], "git", &url),
        (&["wave", "--git", "a \"clone\""], "git", &url),
    ] {
        let output = new(home.path(), arguments);
        assert!(output.status.success(), "{output:?}");
        let folder = home.path().join(arguments[0]);
        let manifest = manifest(&folder);
        assert_eq!(manifest["dependencies"]["warpsmith"][key], value.into());
        assert_eq!(
            manifest["build-dependencies"]["warpsmith-build"][key],
            value.into()
        );
        assert_eq!(simulator_level(&manifest), Some(3));
        let sources = fs::read_dir(folder.join("src")).unwrap();
        assert!(
            sources
                .map(|file| file.unwrap().file_name())
                .eq(["main.rs"])
        );
    }
}

#[test]
fn a_python_package_has_a_module_of_its_own_name() {
    let home = tempdir().unwrap();
    let output = new(home.path(), &["zig-zag", "--python"]);
    assert!(output.status.success(), "{output:?}");
    let read = |file| fs::read_to_string(home.path().join("zig-zag").join(file)).unwrap();
    let project: Table = read("pyproject.toml").parse().unwrap();
    assert_eq!(project["project"]["name"], "zig_zag".into());
    assert!(read("src/lib.rs").contains("pymodule(name = \"zig_zag\")"));
    assert!(read("tests/test_saxpy.py").contains("import zig_zag\n"));
    assert!(read("zig_zag.pyi").contains("def saxpy("));

    let page = include_str!("../../docs/reference/python.md");
    let (_, excerpt) = page.split_once("```rust,excerpt").unwrap();
    let (excerpt, _) = excerpt.split_once("```").unwrap();
    let bare = |text: &str| text.split_whitespace().collect::<String>();
    assert!(bare(&read("src/lib.rs")).contains(&bare(excerpt)));
}

#[test]
fn in_a_workspace_the_profile_goes_to_the_root_unless_it_has_one() {
    let own = "[profile.dev.package]\nwarpsmith-sim = { opt-level = 2 }\n";
    for (more, level) in [("# Ours.", 3), (own, 2)] {
        let root = tempdir().unwrap();
        let text = format!("[workspace]\nresolver = \"3\"\n\n{more}");
        fs::write(root.path().join("Cargo.toml"), text).unwrap();
        for member in ["first", "second"] {
            let output = new(root.path(), &[member]);
            assert!(output.status.success(), "{output:?}");
            assert_eq!(simulator_level(&manifest(&root.path().join(member))), None);
        }
        let workspace = manifest(root.path());
        assert_eq!(
            workspace["workspace"]["members"],
            vec!["first", "second"].into()
        );
        assert_eq!(simulator_level(&workspace), Some(level));
        assert!(
            fs::read_to_string(root.path().join("Cargo.toml"))
                .unwrap()
                .contains(more)
        );
    }
}

#[test]
fn a_refusal_names_its_cause_and_changes_no_file() {
    let home = tempdir().unwrap();
    fs::create_dir(home.path().join("taken")).unwrap();
    for (arguments, cause) in [
        (&["taken"][..], "already exists"),
        (&["3d"], "cannot start with a digit"),
        (&["two words"], "invalid character"),
        (&["fn"], "keyword"),
        (&["lambda", "--python"], "keyword of Python"),
        (&["pyo3", "--python"], "needs the crate `pyo3`"),
        (&["warpsmith-build"], "needs the crate `warpsmith_build`"),
        (
            &["hello", "--git", "git@host:warpsmith"],
            "not a folder, or a URL",
        ),
    ] {
        let output = new(home.path(), arguments);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && errors.contains(cause),
            "{errors}"
        );
        assert_eq!(fs::read_dir(&home).unwrap().count(), 1);
        assert_eq!(fs::read_dir(home.path().join("taken")).unwrap().count(), 0);
    }
}
