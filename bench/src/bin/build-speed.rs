//! The time from editing a kernel to having run it, beside that of the host's build alone.
//!
//! Two copies of the package that `cargo warpsmith new` makes get the same edits. One is built and run. The
//! other is only built, with `WARPSMITH_NO_PTX`, which leaves the GPU build out. It needs Cargo and no GPU.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};
use std::{env, fs, io};

const EDITS: u32 = 9;
/// What an edit replaces in the template's kernel.
const TERM: &str = "a * x[i]";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<()> {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let template = |file: &str| fs::read_to_string(checkout.join("cli/template").join(file));
    let scratch = tempfile::tempdir()?;
    let source = |folder| format!("path = {:?}", checkout.join(folder));
    let dependencies = (template("dependencies.toml")?.replacen("SOURCE", &source("runtime"), 1))
        .replace("SOURCE", &source("compiler"));
    let create = |name: &str| -> io::Result<PathBuf> {
        let folder = scratch.path().join(name);
        fs::create_dir_all(folder.join("src"))?;
        let head = format!("[workspace]\n[package]\nname = \"{name}\"\nedition = \"2024\"\n");
        fs::write(
            folder.join("Cargo.toml"),
            head + &dependencies + &template("profile.toml")?,
        )?;
        fs::copy(checkout.join("Cargo.lock"), folder.join("Cargo.lock"))?;
        for file in ["build.rs", "src/main.rs"] {
            fs::write(
                folder.join(file),
                template(file)?.replace("hello::", &format!("{name}::")),
            )?;
        }
        Ok(folder)
    };
    let (whole, host) = (create("whole")?, create("host")?);
    let cargo = |folder: &Path, subcommand: &str| {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.args([subcommand, "--quiet"]).current_dir(folder);
        cargo.env("CARGO_TARGET_DIR", scratch.path().join("target"));
        cargo
    };

    eprintln!("building the dependencies, and then timing {EDITS} edits");
    let mut times = Vec::new();
    for edit in 0..=EDITS {
        let kernel = template("src/lib.rs")?.replace(TERM, &format!("{TERM} + {edit}.0"));
        for folder in [&whole, &host] {
            fs::write(folder.join("src/lib.rs"), &kernel)?;
        }
        let (printed, with_gpu) = timed(&mut cargo(&whole, "run"))?;
        let (_, alone) = timed(cargo(&host, "build").env("WARPSMITH_NO_PTX", "1"))?;
        if !printed.starts_with(&format!("[{}.0, ", 12 + edit)) {
            return Err(
                format!("edit {edit} did not reach the kernel, which gave {printed}").into(),
            );
        }
        times.push([with_gpu, alone]);
    }

    println!(
        "| median of {EDITS} edits | built and run | host's build alone | more |\n|---|---|---|---|"
    );
    for (clock, name) in ["elapsed", "CPU time"].into_iter().enumerate() {
        let [with_gpu, alone] = [0, 1].map(|side| {
            // The first build was of everything.
            let mut times: Vec<_> = times[1..].iter().map(|edit| edit[side][clock]).collect();
            times.sort();
            times[times.len() / 2].as_secs_f64()
        });
        println!(
            "| {name} | {with_gpu:.2} s | {alone:.2} s | {:.2} s |",
            with_gpu - alone
        );
    }
    Ok(())
}

/// What a command prints, and its elapsed time and CPU time.
fn timed(command: &mut Command) -> Result<(String, [Duration; 2])> {
    let (start, used) = (Instant::now(), cpu_time_of_children());
    let output = command.output()?;
    let times = [start.elapsed(), cpu_time_of_children() - used];
    match output.status.success() {
        true => Ok((String::from_utf8(output.stdout)?, times)),
        false => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
}

fn cpu_time_of_children() -> Duration {
    // SAFETY: the struct is all integers, and the call only fills it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let duration =
        |time: libc::timeval| Duration::new(time.tv_sec as u64, 1000 * time.tv_usec as u32);
    duration(usage.ru_utime) + duration(usage.ru_stime)
}
