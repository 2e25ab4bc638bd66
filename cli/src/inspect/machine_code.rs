//! An entry's machine code, beside the Rust lines that it comes from.

use std::collections::HashMap;
use std::io::{self, Write};

use warpsmith_build::machine_code::Instruction;

use super::source::{Source, line_of};

/// All but a few instructions fit in this many columns.
const INSTRUCTION_WIDTH: usize = 54;

/// Lists the entry, and then the package's own functions that it calls. For the other functions, which mostly
/// report panics, it gives only their length.
pub fn write(
    out: &mut impl Write,
    entry: &str,
    code: &[Instruction],
    source: &Source,
) -> io::Result<()> {
    let own = source.module.functions.iter().filter_map(|function| {
        (function.body.as_ref()).filter(|body| function.is_kernel || source.is_of_package(body))
    });
    let lines: HashMap<_, _> = own
        .flat_map(|body| body.instructions.iter().map(|i| (i.line, line_of(body, i))))
        .collect();
    let known = |instruction: &Instruction| lines.get(&instruction.ptx_line?);

    let mut left_out = 0;
    for function in code.chunk_by(|_, next| next.function.is_none()) {
        let name = function[0].function.as_deref();
        // A function's first instruction can still have the line of the last one before it.
        if name.is_some() && function.last().and_then(known).is_none() {
            left_out += function.len();
            continue;
        }
        writeln!(
            out,
            "\n{}: {} instructions",
            name.unwrap_or(entry),
            function.len()
        )?;
        let mut quoted = None;
        for instruction in function {
            for label in &instruction.labels {
                writeln!(out, "{label}:")?;
                quoted = None;
            }
            // `ptxas` interleaves lines, so a line is quoted again wherever it resumes.
            let line = known(instruction).copied().flatten();
            let beside = match line {
                _ if line == quoted => String::new(),
                Some(line) => source.quote(line),
                None => "(no line)".to_owned(),
            };
            quoted = line;
            let row = format!("    {instruction:INSTRUCTION_WIDTH$}  {beside}");
            writeln!(out, "{}", row.trim_end())?;
        }
    }
    if left_out != 0 {
        writeln!(
            out,
            "    ... and {left_out} instructions in functions of the libraries and of ptxas"
        )?;
    }
    Ok(())
}
