//! `cargo warpsmith new`.
//!
//! `cargo new` judges the name, starts a git repository and joins a workspace. `template/` has the rest.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use toml::{Table, Value};

use crate::{cargo, setup};

/// Creates a package with one file, which has a kernel, a `main` that launches it, and a test
#[derive(clap::Args)]
pub struct Options {
    /// The new folder, after which the package is named
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// Takes warpsmith from this git repository, a URL or a folder, and not from crates.io
    #[arg(long, value_name = "URL", value_parser = repository)]
    git: Option<String>,
    /// Makes a Python package, whose function launches the kernel on arrays of NumPy, PyTorch, CuPy or JAX
    #[arg(long)]
    python: bool,
}

/// A sort of package. In its files, `MODULE` stands for the package's name with underscores.
struct Template {
    /// The option of `cargo new`.
    kind: &'static str,
    /// Takes the place of the manifest's empty table of dependencies. `SOURCE` says where warpsmith comes from.
    dependencies: &'static str,
    files: &'static [(&'static str, &'static str)],
    /// A library of such a name would hide one that the package needs. Cargo allows them.
    needed_crates: &'static [&'static str],
    first_steps: &'static str,
}

const PROFILE: &str = include_str!("../template/profile.toml");
const BUILD_SCRIPT: (&str, &str) = ("build.rs", include_str!("../template/build.rs"));
const NEEDED_BY_ALL: [&str; 5] = ["core", "std", "alloc", "warpsmith", "warpsmith_build"];

const PROGRAM: Template = Template {
    kind: "--bin",
    dependencies: include_str!("../template/dependencies.toml"),
    files: &[
        BUILD_SCRIPT,
        ("src/main.rs", include_str!("../template/src/main.rs")),
    ],
    needed_crates: &[],
    first_steps: "`cargo run` and `cargo test`",
};

const PYTHON: Template = Template {
    kind: "--lib",
    dependencies: include_str!("../template/python/dependencies.toml"),
    files: &[
        BUILD_SCRIPT,
        ("src/lib.rs", include_str!("../template/python/lib.rs")),
        (
            "pyproject.toml",
            include_str!("../template/python/project.toml"),
        ),
        ("MODULE.pyi", include_str!("../template/python/module.pyi")),
        (
            "tests/test_saxpy.py",
            include_str!("../template/python/test_saxpy.py"),
        ),
    ],
    needed_crates: &["pyo3", "warpsmith_python"],
    first_steps: "`pip install '.[test]'` and `pytest`",
};

/// Python could not import a module of such a name. Cargo refuses those that are Rust's keywords too.
const PYTHON_KEYWORDS: &str = "False None True and assert class def del elif except finally from global import is lambda \
                               nonlocal not or pass raise with";

pub fn run(options: &Options) -> Result<()> {
    let folder = &options.folder;
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let library = name.replace('-', "_");
    let template = if options.python { &PYTHON } else { &PROGRAM };
    ensure!(
        !(NEEDED_BY_ALL.iter().chain(template.needed_crates)).any(|needed| *needed == library),
        "a package with kernels needs the crate `{library}`, and so cannot be called `{name}`"
    );
    ensure!(
        !(options.python && PYTHON_KEYWORDS.split(' ').any(|keyword| keyword == library)),
        "`{name}` is a keyword of Python, which could not import the module"
    );
    let mut new = cargo::command("new", None);
    new.args(["--quiet", template.kind, "--edition=2024", "--"]);
    cargo::stdout(new.arg(folder))?.with_context(|| format!("cannot create `{name}`"))?;

    for (file, text) in template.files {
        let file = folder.join(file.replace("MODULE", &library));
        write(&file, &text.replace("MODULE", &library))?;
    }
    let manifest = folder.join("Cargo.toml");
    let source = match &options.git {
        Some(url) => format!("git = {}", Value::from(url.as_str())),
        None => format!("version = \"{}\"", env!("CARGO_PKG_VERSION")),
    };
    let dependencies = template.dependencies.replace("SOURCE", &source);
    write(
        &manifest,
        &read(&manifest)?.replace("[dependencies]\n", &dependencies),
    )?;
    optimise_simulator(&manifest)?;

    setup::run(&setup::Options::default()).with_context(|| {
        format!("`{name}` is created, but will not build until `cargo warpsmith setup` succeeds")
    })?;
    let folder = folder.display();
    note!("created   {folder}; in it, try {}", template.first_steps);
    Ok(())
}

/// Cargo takes only a URL, and would not say so until the first build.
fn repository(text: &str) -> Result<String> {
    if text.contains("://") {
        return Ok(text.to_owned());
    }
    match fs::canonicalize(text) {
        Ok(folder) if folder.is_dir() => Ok(file_url(&folder)),
        _ => bail!("it is not a folder, or a URL such as https://HOST/PATH or ssh://git@HOST/PATH"),
    }
}

/// On Windows, the canonical path `\\?\C:\a` is `file:///C:/a`, and `\\?\UNC\host\a` is `file://host/a`.
fn file_url(folder: &Path) -> String {
    let path = folder.display().to_string();
    let Some(rest) = path
        .strip_prefix(r"\\?\")
        .map(|rest| rest.replace('\\', "/"))
    else {
        return format!("file://{path}");
    };
    match rest.strip_prefix("UNC/") {
        Some(shared) => format!("file://{shared}"),
        None => format!("file:///{rest}"),
    }
}

/// Cargo reads profiles only at the root of a workspace, which need not be the new package.
fn optimise_simulator(manifest: &Path) -> Result<()> {
    let workspace = cargo::metadata(Some(manifest))?;
    let root = workspace["workspace_root"].as_str().unwrap_or_default();
    let root = Path::new(root).join("Cargo.toml");
    let text = format!("{}\n\n{PROFILE}", read(&root)?.trim_end());
    // If it does not parse, the user has such a table already.
    match text.parse::<Table>() {
        Ok(_) => write(&root, &text),
        Err(_) => Ok(()),
    }
}

fn read(file: &Path) -> Result<String> {
    fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
}

fn write(file: &Path, text: &str) -> Result<()> {
    (file.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| fs::write(file, text))
        .with_context(|| format!("cannot write {}", file.display()))
}
