//! Refuses inline PTX that the driver would refuse, and reports it at its line in the Rust source.
//!
//! The backend copies inline PTX into its output unchecked, between two comments. Only those pieces are parsed here,
//! together with each function's register declarations, so the time taken depends on the amount of inline PTX and not
//! on the kernel's size. A function's pieces stay in order, since one can declare what the next uses.

use warpsmith_abi::{HIDDEN_PARAMETERS, Requirement};
use warpsmith_ptx::Mistake;

use super::object::location;
use crate::error::{Error, Result};
use crate::passes::Job;

/// A statement that is put after each piece, so that an unterminated piece is not blamed on the next one.
const FENCE: &str = ".pragma \"end\";";
/// A placeholder for the end of one function and the header of the next.
const NEXT_FUNCTION: &str = "} .func {";
/// Substrings of valid instructions that our parser cannot read. A parse error on such a line is ignored.
const UNPARSED: [&str; 2] = ["vmad", ".unified"];

/// A module of only the inline PTX.
#[derive(Default)]
struct Extract<'a> {
    /// Each line, with the site of its piece.
    lines: Vec<(&'a str, u32)>,
    /// The lines that the backend wrote.
    others: Vec<&'a str>,
}

impl<'a> Extract<'a> {
    fn of(ptx: &'a str) -> Self {
        let mut extract = Self::default();
        let (lines, mut site, mut is_inline) = (&mut extract.lines, 0, false);
        // The site of the latest piece. An unclosed brace is noticed only at the end of the function, and is blamed on
        // it.
        let mut last = 0;
        lines.push((".version 8.0 .target sm_75 .address_size 64 .func f() {", 0));
        for line in ptx.lines() {
            match line {
                "\t// begin inline asm" => (is_inline, last) = (true, site),
                "\t// end inline asm" => {
                    is_inline = false;
                    lines.push((FENCE, site));
                }
                _ if is_inline => lines.push((line, site)),
                _ => {
                    extract.others.push(line);
                    if let Some([_, found, _]) = location(line) {
                        site = found;
                    } else if line.starts_with("\t.reg ") && line.contains('<') {
                        lines.push((line, last));
                    } else if line.starts_with('.')
                        && (line.contains(".entry") || line.contains(".func"))
                    {
                        lines.push((NEXT_FUNCTION, last));
                    }
                }
            }
        }
        lines.push(("}", last));
        extract
    }

    fn has_name(&self, name: &str) -> bool {
        let mut candidates = self.others.iter().filter(|line| line.contains(name));
        HIDDEN_PARAMETERS.contains(&name)
            || candidates.any(|line| warpsmith_ptx::names(line).any(|(_, word)| word == name))
    }
}

/// Checks the inline PTX in `ptx`, the backend's output for the job's kernel. The line of each `.loc` there is a site.
pub fn check(ptx: &str, job: &Job) -> Result<()> {
    let extract = Extract::of(ptx);
    let mut text = String::new();
    for (number, (line, _)) in extract.lines.iter().enumerate() {
        match *line {
            NEXT_FUNCTION => text += &format!("}} .func f{number}() {{"),
            line => text += line,
        }
        text.push('\n');
    }
    let line_at = |number: u32| extract.lines[(number as usize).clamp(1, extract.lines.len()) - 1];
    let refusal = |number: u32, what: String, help: String| {
        let (line, site) = line_at(number);
        let (heading, kernel) = (job.sites.heading_of(site), &job.description.path);
        let note = match line {
            FENCE | "}" | NEXT_FUNCTION => String::new(),
            line => format!("\n  = note: the PTX is `{}`", line.trim()),
        };
        Error::refusal(format!(
            "{heading}the inline PTX in the kernel `{kernel}` is refused: {what}{note}{help}"
        ))
    };

    let module = match warpsmith_ptx::parse(&text) {
        Ok(module) => module,
        Err(error) => {
            let what = match line_at(error.line).0 {
                line if UNPARSED.iter().any(|mark| line.contains(mark)) => return Ok(()),
                FENCE | "}" | NEXT_FUNCTION => {
                    "a `;` is missing, or its braces do not match".to_owned()
                }
                _ => error.kind.to_string(),
            };
            return Err(refusal(error.line, what, String::new()));
        }
    };
    for function in &module.functions {
        for instruction in function.body.iter().flat_map(|body| &body.instructions) {
            let checked = instruction.check(function, job.target, &|name| extract.has_name(name));
            checked.map_err(|mistake| {
                let help = match &mistake {
                    Mistake::Target { needed, .. } => {
                        let option = Requirement::Target(*needed);
                        format!(
                            "\n  = help: the kernel is compiled for {}; give it `#[kernel({option})]`",
                            job.target
                        )
                    }
                    _ => String::new(),
                };
                refusal(instruction.line, mistake.to_string(), help)
            })?;
        }
    }
    Ok(())
}
