//! The code of a pair, with how often each instruction ran.

use std::io::{self, Write};

use warpsmith_bench::figures::Entry;

use crate::options::Options;
use crate::stand_ins::{Pair, SIDES};

/// Writes the listings that `options` asks for.
pub fn write(out: &mut impl Write, pair: &Pair, options: &Options) -> io::Result<()> {
    for (side, figures) in SIDES.iter().zip(pair.sides) {
        for entry in &figures.entries {
            let (name, block) = (&entry.profile.entry, entry.profile.block_threads);
            let title = format!("{side} `{name}`, in blocks of {block}");
            if options.machine_code {
                let total = entry.estimate.instructions();
                writeln!(out, "\n{title}: {total} machine instructions")?;
                entry.write_machine_code(out)?;
            }
            if options.ptx {
                writeln!(out, "\n{title}: the PTX that ran")?;
                ptx(out, entry)?;
            }
        }
    }
    Ok(())
}

fn ptx(out: &mut impl Write, entry: &Entry) -> io::Result<()> {
    let mut label = None;
    writeln!(out, "     warps  PTX line")?;
    for (line, text) in (1..).zip(entry.profile.ptx.lines().map(str::trim)) {
        if let Some(executions) = entry.profile.lines.get(&line) {
            if let Some(label) = label.take() {
                writeln!(out, "{label}")?;
            }
            writeln!(out, "{:10}  {line:8}  {text}", executions.warps)?;
        } else if text.starts_with("$L__BB") {
            label = Some(text);
        } else if text.ends_with(';') && !text.starts_with('.') {
            label = None;
        }
    }
    Ok(())
}
