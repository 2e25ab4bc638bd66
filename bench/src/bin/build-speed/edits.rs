//! The time from editing a kernel to having run it, and how that time grows with the package.

use std::fs;
use std::path::Path;

use crate::scratch::{Result, Scratch, Times, median, row, timed};

const EDITS: u32 = 7;
/// The text in the template's kernel that an edit replaces.
const TERM: &str = "a * x[i]";

/// Times a run of the package after each edit of `saxpy`. The kernel has `lines` added to it, and is followed
/// by the text that `rest` returns for the number of the edit.
fn edit_saxpy(
    scratch: &Scratch,
    folder: &Path,
    lines: &str,
    rest: impl Fn(usize) -> String,
) -> Result<Times> {
    let template = scratch.library()?;
    median(EDITS, |edit| {
        let term = format!("{TERM} + {edit}.0 + {{ let v = 0.0f32; {lines} v }}");
        fs::write(
            folder.join("src/lib.rs"),
            template.replace(TERM, &term) + &rest(edit as usize),
        )?;
        let (printed, times) = timed(&mut scratch.cargo(folder, "run"))?;
        match printed.starts_with(&format!("[{}.0, ", 12 + edit)) {
            true => Ok(times),
            false => {
                Err(format!("edit {edit} did not reach the kernel, which gave {printed}").into())
            }
        }
    })
}

/// The source of further kernels, all different. In `term`, `K` stands for the number of each kernel.
fn kernels(count: usize, term: &str) -> String {
    let kernel = |k: usize| {
        format!(
            "#[kernel]\npub fn kernel{k}(a: f32, x: &[f32], y: Out<f32>) {{\n    for (i, y) in y.owned() {{\n        \
             let v = x[i] * a + {};\n        *y = if v > 1.0 {{ v.sqrt() }} else {{ v + x[(i + 1) % x.len()] }};\n    }}\n}}\n",
            term.replace('K', &k.to_string())
        )
    };
    (0..count).map(kernel).collect()
}

pub fn one_kernel(scratch: &Scratch) -> Result<()> {
    row(
        "an edit of a library's one kernel",
        edit_saxpy(scratch, &scratch.package("new", "")?, "", |_| String::new())?,
        "",
    );
    let (folder, template) = (scratch.package("host", "")?, scratch.library()?);
    let alone = median(EDITS, |edit| {
        fs::write(
            folder.join("src/lib.rs"),
            template.replace(TERM, &format!("{TERM} + {edit}.0")),
        )?;
        Ok(timed(scratch.cargo(&folder, "build").env("WARPSMITH_NO_PTX", "1"))?.1)
    })?;
    row("the host's build of that edit alone", alone, "");
    let (folder, template) = (
        scratch.program("single", "")?,
        scratch.template("src/main.rs")?,
    );
    let single = median(EDITS, |edit| {
        let text = template.replace(TERM, &format!("{TERM} + {edit}.0"));
        fs::write(folder.join("src/main.rs"), text)?;
        Ok(timed(&mut scratch.cargo(&folder, "run"))?.1)
    })?;
    row("the same edit in a new package's `main.rs`", single, "");
    Ok(())
}

pub fn many_kernels(scratch: &Scratch) -> Result<()> {
    for (what, added_lines) in [
        ("an edit", 0),
        ("an edit that moves all other kernels down,", 1),
    ] {
        let among = |count: usize| {
            let rest = |edit| "\n".repeat(edit * added_lines) + &kernels(count - 1, "K.0");
            edit_saxpy(
                scratch,
                &scratch.package(&format!("among{count}"), "")?,
                "",
                rest,
            )
        };
        let (few, many) = (among(4)?, among(100)?);
        row(&format!("{what} among 4 kernels"), few, "");
        row(
            "the same among 100",
            many,
            &format!("{:.1} times as much; the aim is 2.5", many.cpu / few.cpu),
        );
    }
    Ok(())
}

pub fn long_kernel(scratch: &Scratch) -> Result<()> {
    // The sum stays zero, but the compiler cannot know.
    let line = |k| match k % 3 {
        0 => format!("let v = v * x[(i + {k}) % x.len()];\n"),
        1 => format!("let v = if v > {k}.5 {{ v.sqrt() - a }} else {{ v }};\n"),
        _ => format!("let v = v + (a - 2.0) * {k}.25;\n"),
    };
    let of = |lines: usize| {
        edit_saxpy(
            scratch,
            &scratch.package(&format!("lines{lines}"), "")?,
            &(0..lines).map(line).collect::<String>(),
            |_| String::new(),
        )
    };
    let (short, long) = (of(200)?, of(2000)?);
    row("an edit of a kernel of 200 lines", short, "");
    row(
        "of one of 2,000",
        long,
        &format!("{:.1} times as much; the aim is 10", long.cpu / short.cpu),
    );
    Ok(())
}

pub fn shared_table(scratch: &Scratch) -> Result<()> {
    for users in [1, 32] {
        let name = format!("table{users}");
        let folder = scratch.package(&name, "")?;
        let mut random = fastrand::Rng::with_seed(1);
        fs::write(
            folder.join("src/table"),
            (0..1 << 20).map(|_| random.u8(..)).collect::<Vec<_>>(),
        )?;
        // The program must refer to each kernel, or the linker drops it.
        let loads: String = (0..users)
            .map(|k| format!("std::hint::black_box({name}::kernel{k}::params as fn() -> _);\n"))
            .collect();
        let main = folder.join("src/main.rs");
        fs::write(
            &main,
            fs::read_to_string(&main)?.replacen("    let ", &format!("{loads}    let "), 1),
        )?;
        let rest = kernels(users, "f32::from(TABLE[i + K])")
            + "static TABLE: [u8; 1 << 20] = *include_bytes!(\"table\");";
        let times = edit_saxpy(scratch, &folder, "", |_| rest.clone())?;
        let mebibytes = fs::metadata(scratch.target_dir().join("debug").join(name))?.len() as f64
            / f64::from(1 << 20);
        row(
            &format!("an edit beside a table of 1 MiB, used by {users}"),
            times,
            &format!("the program has {mebibytes:.1} MiB"),
        );
    }
    Ok(())
}

pub fn library(scratch: &Scratch) -> Result<()> {
    const FILE: &str = "kernels-gpu/src/nbody/kernels.rs";
    let file = scratch.checkout().join(FILE);
    let original = fs::read_to_string(&file)?;
    let body = original
        .find("#[kernel")
        .and_then(|at| Some(at + original[at..].find("{\n")? + 1));
    let (before, after) = original.split_at(body.ok_or(format!("{FILE} has no kernel"))?);
    let times = median(3, |edit| {
        fs::write(
            &file,
            format!(
                "{before}\nassert!(thread::index() != {edit});{}{after}",
                "\n".repeat(edit as usize)
            ),
        )?;
        Ok(timed(&mut scratch.cargo(&scratch.checkout(), "build --package warpsmith-kernels"))?.1)
    })?;
    row(
        "an edit of a kernel of the library",
        times,
        "the aim is 8 s",
    );
    Ok(fs::write(file, original)?)
}
