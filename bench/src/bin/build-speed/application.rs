//! What kernels add to the build of an application that has them in `main.rs`, beside common dependencies.

use std::fs;
use std::path::Path;

use crate::scratch::{Result, Scratch, Times, median, row, timed};

const DEPENDENCIES: &str = r#"anyhow = "1"
clap = { version = "4", features = ["derive"] }
glam = "0.34"
rand = "0.9"
rayon = "1"
serde = { version = "1", features = ["derive"] }
serde_json = "1"
tokio = { version = "1", features = ["full"] }"#;

/// An edit replaces `HOST` or `KERNEL` by a number.
const PROGRAM: &str = r#"
use clap::Parser;
use rayon::prelude::*;
use warpsmith::prelude::*;
use warpsmith::{Device, Grid};

#[derive(Parser, serde::Serialize, serde::Deserialize)]
struct Options { #[arg(default_value = "2")] gain: f32 }

#[kernel]
fn scale<T: Plain + std::ops::Mul<Output = T>>(factor: T, values: Out<T>) {
    for (_, value) in values.owned() { *value = *value * factor; }
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let sum: u32 = (0..HOST).into_par_iter().map(|_| rand::random::<u8>() as u32).sum();
    eprintln!("{} {sum}", serde_json::to_string(&options)?);
    let device = Device::best()?;
    let mut y = device.upload(&[1.0f32])?;
    scale::launch(&device, Grid::linear(1), 3.0, &mut y)?;
    let axis = glam::Vec3::X * options.gain;
    y.map_in_place(move |v| (axis * v).length() + KERNEL.0)?;
    print!("{:?}", y.download()?);
    Ok(())
}
"#;

fn write(folder: &Path, host: u32, kernel: u32) -> Result<()> {
    let text = PROGRAM
        .replace("HOST", &host.to_string())
        .replace("KERNEL", &kernel.to_string());
    Ok(fs::write(folder.join("src/main.rs"), text)?)
}

pub fn measure(scratch: &Scratch) -> Result<()> {
    const EDITS: u32 = 5;
    let folder = scratch.program("application", DEPENDENCIES)?;
    let empty = tempfile::tempdir()?;
    timed(&mut scratch.cargo(&folder, "fetch"))?;
    let build = |has_kernels: bool| {
        let mut cargo = scratch.cargo(&folder, "build");
        cargo.env("CARGO_TARGET_DIR", empty.path().join("target"));
        cargo.env("WARPSMITH_CACHE_DIR", empty.path().join("cache"));
        cargo.envs((!has_kernels).then_some(("WARPSMITH_NO_PTX", "1")));
        Result::Ok(timed(&mut cargo)?.1)
    };
    let edits = |has_kernels, edit: &dyn Fn(u32) -> Result<()>| {
        median(EDITS, |number| {
            edit(number).and_then(|()| build(has_kernels))
        })
    };

    write(&folder, 1, 0)?;
    let host = build(false)?;
    let host_edit = edits(false, &|number| write(&folder, 10 + number, 0))?;
    // The host's dependencies are now built, so the next builds measure only the work for the GPU.
    let first = build(true)?;
    fs::remove_dir_all(empty.path().join("target/warpsmith"))?;
    write(&folder, 2, 0)?;
    let gpu = build(true)?;
    let share = |times: Times| {
        format!(
            "{:.2} of the host's CPU time; the aim is 0.5",
            times.cpu / host.cpu
        )
    };
    row("the host's first build of an application", host, "");
    row("the GPU's, with an empty cache", first, &share(first));
    row("the GPU's, with `std` in the cache", gpu, &share(gpu));

    let added = |times: Times| {
        format!(
            "it adds {:.1} s of CPU time; the aim is 2",
            times.cpu - host_edit.cpu
        )
    };
    let compiled =
        || Result::Ok(fs::read_dir(empty.path().join("target/warpsmith/kernels"))?.count());
    let before = compiled()?;
    let of_host = edits(true, &|number| write(&folder, 20 + number, 0))?;
    let remark = format!(
        "{}; {} kernels were compiled",
        added(of_host),
        compiled()? - before
    );
    let of_kernel = edits(true, &|number| write(&folder, 1, 1 + number))?;
    let program = &mut std::process::Command::new(empty.path().join("target/debug/application"));
    let (printed, _) = timed(program.env("WARPSMITH_DEVICE", "sim"))?;
    if printed != format!("[{}.0]", 7 + EDITS) {
        return Err(format!("the last edit did not reach the kernel, which gave {printed}").into());
    }
    row("the host's build of an edit", host_edit, "");
    row("an edit of its host code", of_host, &remark);
    row(
        "an edit of one of its kernels",
        of_kernel,
        &added(of_kernel),
    );
    Ok(())
}
