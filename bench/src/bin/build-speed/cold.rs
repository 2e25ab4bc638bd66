//! The time of builds that start from nothing.

use std::fs;

use crate::scratch::{Result, Scratch, row, timed};

/// The crates are downloaded already. `core` for the GPU is not built yet.
pub fn readme(scratch: &Scratch) -> Result<()> {
    let readme = fs::read_to_string(scratch.checkout().join("README.md"))?;
    let line = readme.lines().find_map(|line| line.strip_prefix("cargo "));
    let command = line
        .and_then(|line| line.split('#').next())
        .ok_or("the README has no command")?;
    let empty = tempfile::tempdir()?;
    let mut cargo = scratch.cargo(&scratch.checkout(), command.trim());
    cargo.env("CARGO_TARGET_DIR", empty.path().join("target"));
    cargo.env("WARPSMITH_CACHE_DIR", empty.path().join("cache"));
    row(
        "the README's first command",
        timed(&mut cargo)?.1,
        "the aim is 150 s",
    );
    Ok(())
}

pub fn sort(scratch: &Scratch) -> Result<()> {
    let empty = tempfile::tempdir()?;
    let run = |folder| {
        timed(
            scratch
                .cargo(folder, "run")
                .env("CARGO_TARGET_DIR", empty.path()),
        )
    };
    let folder = scratch.package("sorting", "")?;
    row(
        "the first `cargo run` of a package with a `no_std` library",
        run(&folder)?.1,
        "",
    );
    let library = scratch.checkout().join("kernels-gpu");
    scratch.package("sorting", &format!("warpsmith-kernels = {{ path = {library:?}, default-features = false, features = [\"sort\"] }}"))?;
    let program = "fn main() -> Result<(), Box<dyn std::error::Error>> {
        let device = warpsmith::Device::best()?;
        let mut keys = device.upload(&[3u32, 1, 2])?;
        warpsmith_kernels::primitives::Workspace::new(&device)?.sort(&mut keys)?;
        Ok(print!(\"{:?}\", keys.download()?))
    }";
    fs::write(folder.join("src/main.rs"), program)?;
    let (printed, times) = run(&folder)?;
    if printed != "[1, 2, 3]" {
        return Err(format!("the sort gave {printed}").into());
    }
    row(
        "adding the library to it, for one sort",
        times,
        "the aim is 25 s",
    );
    Ok(())
}
