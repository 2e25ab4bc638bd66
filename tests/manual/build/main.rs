//! Turns each page of the manual into Rust. A generated file is named after its page and has the same
//! line numbers, so that an error leads to the sample.

mod samples;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use samples::{Kind, Sample};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let [readme, docs] = ["README.md", "docs"].map(|name| root.join(name));
    println!("cargo::rerun-if-changed={}", readme.display());
    println!("cargo::rerun-if-changed={}", docs.display());
    let mut pages = vec![readme];
    for part in ["guide", "reference", "applications"] {
        for entry in fs::read_dir(docs.join(part))? {
            pages.push(entry?.path());
        }
    }
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.sort();
    // A doctest cannot define a kernel, so the samples on the crate's front page are checked here.
    let front_page = root.join("runtime/src/lib.rs");
    println!("cargo::rerun-if-changed={}", front_page.display());
    pages.push(front_page);

    let (mut library, mut host) = (String::new(), String::new());
    for page in pages {
        // Each folder has a README, so the folder is part of the name.
        let name = page.strip_prefix(&root).expect("it is below the root");
        let name = (name.with_extension("").to_string_lossy()).replace(['/', '\\'], "-");
        let module = name.to_lowercase().replace('-', "_");
        let samples = samples::find(&markdown(&page)?);
        let of = |kind| samples.iter().filter(move |sample| sample.kind() == kind);
        let include = |part: &str, text: String| {
            let file = out.join(format!("{name}.md.{part}.rs"));
            fs::write(&file, text).map(|()| format!("include!({file:?});"))
        };

        let kernels = include("library", in_place(of(Kind::Library), |s| s.code.clone()))?;
        library += &format!("pub mod r#{module} {{ use warpsmith::prelude::*; {kernels} }}\n");

        let own = format!("warpsmith_manual_tests::r#{module}");
        let programs = include(
            "programs",
            in_place(of(Kind::Program), |s| program(s, &own)),
        )?;
        // Each is a scope within the one before: it sees that one's variables, and can shadow any name.
        let scopes = in_place(of(Kind::Statements), |s| format!("{{ {};", s.code));
        let ends = "}".repeat(of(Kind::Statements).count());
        let statements = include(
            "statements",
            format!("fn compiles(device: Device) -> Outcome {{ {scopes} {ends} Ok(()) }}"),
        )?;
        host += &format!(
            "mod r#{module} {{ use {{crate::scope::*, {own}::*}}; {programs} {statements} }}\n"
        );
    }
    fs::write(out.join("library.rs"), library)?;
    fs::write(out.join("host.rs"), host)?;
    warpsmith_build::kernels();
    Ok(())
}

/// The text of a page, or the `//!` comment that opens a Rust file.
fn markdown(page: &Path) -> io::Result<String> {
    let text = fs::read_to_string(page)?;
    if page.extension() != Some("rs".as_ref()) {
        return Ok(text);
    }
    let lines = text.lines().map_while(|line| line.strip_prefix("//!"));
    Ok(lines.flat_map(|line| [line, "\n"]).collect())
}

/// What `wrap` makes of each sample, starting on the sample's own line.
fn in_place<'a>(
    samples: impl Iterator<Item = &'a Sample>,
    wrap: impl Fn(&Sample) -> String,
) -> String {
    let mut text = String::new();
    for sample in samples {
        let line = text.matches('\n').count() + 1;
        text += &"\n".repeat(sample.line - line);
        text += &wrap(sample);
    }
    text
}

/// A module with nothing in scope but the page's library, as `hello`. A test runs its `main`, unless it is a build script.
fn program(Sample { line, code }: &Sample, library: &str) -> String {
    let is_script = code.contains("warpsmith_build");
    let condition = match is_script {
        true => "#[cfg(not(target_arch = \"nvptx64\"))]",
        false => "",
    };
    let test = match code.contains("fn main(") && !is_script {
        true => "#[test] fn main_succeeds() -> impl std::process::Termination { main() }",
        false => "",
    };
    format!("{condition} mod line_{line} {{ use {library} as hello; {code} {test} }}")
}
