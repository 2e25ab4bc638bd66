//! An entry's PTX, under the Rust lines that it comes from.

use std::collections::HashSet;
use std::io::{self, Write};

use warpsmith_ptx::{Body, Function, Module, Operand};

use super::source::{Source, line_of};

/// Lists `kernel`, then each of the package's own functions that it calls. `text` is the PTX of the source's module.
pub fn write(
    out: &mut impl Write,
    text: &str,
    kernel: &Function,
    source: &Source,
) -> io::Result<()> {
    let listing = Listing {
        ptx: text.lines().collect(),
        source,
    };
    for function in with_callees(source.module, kernel) {
        let Some(body) = &function.body else { continue };
        if function.is_kernel || source.is_of_package(body) {
            writeln!(out, "\n{}:", function.name)?;
            listing.body(out, body)?;
        }
    }
    Ok(())
}

fn with_callees<'a>(module: &'a Module, kernel: &'a Function) -> Vec<&'a Function> {
    let (mut found, mut seen) = (vec![kernel], HashSet::from([&kernel.name]));
    let mut next = 0;
    while let Some(&function) = found.get(next) {
        next += 1;
        let instructions = function.body.iter().flat_map(|body| &body.instructions);
        for operand in instructions.flat_map(|instruction| &instruction.operands) {
            if let Operand::Name(name) = operand
                && seen.insert(name)
            {
                found.extend(module.functions.iter().find(|callee| callee.name == *name));
            }
        }
    }
    found
}

struct Listing<'a> {
    ptx: Vec<&'a str>,
    source: &'a Source<'a>,
}

impl Listing<'_> {
    fn body(&self, out: &mut impl Write, body: &Body) -> io::Result<()> {
        let operands = body.instructions.iter().flat_map(|i| &i.operands);
        let targets: HashSet<_> = (operands
            .flat_map(|operand| operand.parts().iter().chain([operand])))
        .filter_map(|operand| match operand {
            Operand::Label(index) => Some(*index),
            _ => None,
        })
        .collect();
        let (mut heading, mut printed) = (None, 0);
        for (index, instruction) in body.instructions.iter().enumerate() {
            let start = (instruction.line as usize - 1).max(printed);
            if targets.contains(&index) {
                for label in self.labels(printed..start) {
                    writeln!(out, "    {label}")?;
                }
            }
            let line = line_of(body, instruction);
            if let Some(line) = line.filter(|&line| heading != Some(line)) {
                writeln!(out, "{}", self.source.quote(line))?;
                heading = Some(line);
            }
            // An instruction can take several lines, and a line can hold several instructions.
            if start < instruction.line as usize {
                let more = self.ptx[start..]
                    .iter()
                    .take_while(|line| !line.contains(';'));
                printed = start + more.count() + 1;
                let words = self.ptx[start..printed]
                    .iter()
                    .flat_map(|line| line.split_whitespace());
                writeln!(out, "        {}", words.collect::<Vec<_>>().join(" "))?;
            }
        }
        Ok(())
    }

    /// The labels in these lines of PTX, except those that only debug information uses.
    fn labels(&self, lines: std::ops::Range<usize>) -> impl Iterator<Item = &str> {
        let is_debug = |label: &str| label.starts_with("$L__tmp") || label.starts_with("$L__func");
        let before = self.ptx[lines]
            .iter()
            .rev()
            .take_while(|line| **line != "{");
        (before.map(|line| line.trim()))
            .filter(move |line| line.ends_with(':') && !line.contains(' ') && !is_debug(line))
    }
}
