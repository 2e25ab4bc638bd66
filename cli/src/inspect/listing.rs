//! A kernel's instructions, under the Rust lines that they come from.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use warpsmith_ptx::{Body, Function, Instruction, Module, Operand};

/// A file's number in the module, and a line of it.
type Line = (u32, u32);

/// Lists `kernel`, then each function from within `package` that it calls.
pub fn write(
    out: &mut impl Write,
    text: &str,
    module: &Module,
    kernel: &Function,
    package: &Path,
) -> io::Result<()> {
    let mut listing = Listing {
        ptx: text.lines().collect(),
        module,
        package,
        sources: HashMap::new(),
    };
    for function in with_callees(module, kernel) {
        let Some(body) = &function.body else { continue };
        let mut files = body.source_lines.iter().map(|line| line.position.file);
        if function.is_kernel || files.any(|file| listing.path(file).starts_with(package)) {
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
    module: &'a Module,
    package: &'a Path,
    /// The text of each file so far; empty for one that is not on this machine.
    sources: HashMap<u32, String>,
}

impl<'a> Listing<'a> {
    fn body(&mut self, out: &mut impl Write, body: &Body) -> io::Result<()> {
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
            let line = source_line(body, instruction);
            if let Some(line) = line.filter(|&line| heading != Some(line)) {
                writeln!(out, "{}", self.heading(line))?;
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

    /// Those among these lines of PTX, but for the labels that only debug information uses.
    fn labels(&self, lines: std::ops::Range<usize>) -> impl Iterator<Item = &str> {
        let is_debug = |label: &str| label.starts_with("$L__tmp") || label.starts_with("$L__func");
        let before = self.ptx[lines]
            .iter()
            .rev()
            .take_while(|line| **line != "{");
        (before.map(|line| line.trim()))
            .filter(move |line| line.ends_with(':') && !line.contains(' ') && !is_debug(line))
    }

    fn heading(&mut self, (file, line): Line) -> String {
        let path = self.path(file);
        let source = (self.sources.entry(file))
            .or_insert_with(|| fs::read_to_string(path).unwrap_or_default());
        let rust = source.lines().nth(line as usize - 1).unwrap_or_default();
        let path = path.strip_prefix(self.package).unwrap_or(path).display();
        format!("{path}:{line}  {}", rust.trim())
            .trim_end()
            .to_owned()
    }

    fn path(&self, file: u32) -> &'a Path {
        Path::new(self.module.files.get(&file).map_or("", String::as_str))
    }
}

/// Line 0 is code that the optimiser moved, or that is not the user's.
fn source_line(body: &Body, instruction: &Instruction) -> Option<Line> {
    let position = body.source_lines[instruction.source_line?].position;
    (position.line != 0).then_some((position.file, position.line))
}
