//! The machine code (SASS) of a kernel, as `nvdisasm` lists it, with the line of PTX that each instruction comes from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fmt, fs};

use warpsmith_abi::Target as Arch;

use crate::error::{At, Error, Result, run};
use crate::ptxas::{self, Resources};

/// The prefix of the subroutines that `ptxas` adds, such as those for division.
const ROUTINE_PREFIX: &str = "$__internal_";

/// The two programs of the CUDA toolkit that turn PTX into a listing.
#[derive(Clone, Debug)]
pub struct Tools {
    /// The assembler.
    pub ptxas: PathBuf,
    /// The disassembler.
    pub nvdisasm: PathBuf,
}

/// The machine code of one entry.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// The registers and memory that it uses.
    pub resources: Resources,
    /// Its instructions, then those of the functions that it calls. The padding after them is left out.
    pub instructions: Vec<Instruction>,
}

/// One machine instruction. `Display` gives it as `nvdisasm` does.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    /// The labels before it.
    pub labels: Vec<String>,
    /// The name of the function that starts here, unless that is the entry.
    pub function: Option<String>,
    /// The predicate that it runs under, such as `!P0`.
    pub guard: Option<String>,
    /// The opcode with its modifiers, such as `LDG.E.128`.
    pub name: String,
    /// Its operands.
    pub operands: String,
    /// The line of the PTX. An instruction that `ptxas` adds has the line of one nearby, and those of its
    /// own routines have none.
    pub ptx_line: Option<u32>,
}

impl Tools {
    /// Assembles a module for `arch`, and gives the code of its entries by name. It leaves two files in `scratch`.
    ///
    /// It takes the whole module, as a driver does. Asked for one entry, `ptxas` can allocate registers differently.
    pub fn compile(
        &self,
        ptx: &str,
        arch: Arch,
        scratch: &Path,
    ) -> Result<BTreeMap<String, Kernel>> {
        let (file, cubin) = (scratch.join("module.ptx"), scratch.join("module.cubin"));
        fs::write(&file, ptx).at(&file)?;
        let resources =
            ptxas::assemble(&self.ptxas, &file, arch, &["--generate-line-info"], &cubin)?;
        let mut code = disassemble(&self.nvdisasm, &cubin)?;
        let kernel = |(entry, resources)| match code.remove(&entry) {
            Some(instructions) => Ok((
                entry,
                Kernel {
                    resources,
                    instructions,
                },
            )),
            None => Err(Error::Command {
                command: self.nvdisasm.display().to_string(),
                output: format!("it lists no code for `{entry}`"),
            }),
        };
        resources.into_iter().map(kernel).collect()
    }
}

/// Has the program `nvdisasm` list the code of each entry in a cubin.
pub fn disassemble(nvdisasm: &Path, cubin: &Path) -> Result<BTreeMap<String, Vec<Instruction>>> {
    let options = ["--print-code", "--print-line-info-ptx"];
    Ok(parse(&run(Command::new(nvdisasm)
        .args(options)
        .arg(cubin))?))
}

fn parse(listing: &str) -> BTreeMap<String, Vec<Instruction>> {
    let sections = listing.split("\n.text.").skip(1);
    (sections.filter_map(|section| section.split_once(":\n")))
        .map(|(name, text)| (name.to_owned(), parse_section(text)))
        .collect()
}

fn parse_section(text: &str) -> Vec<Instruction> {
    let (mut code, mut next) = (Vec::new(), Instruction::default());
    let (mut ptx_line, mut in_routine) = (None, false);
    for line in text.lines().map(str::trim) {
        if line.starts_with("//##") {
            ptx_line = (line.rsplit_once("line ")).and_then(|(_, number)| number.parse().ok());
        } else if let Some(label) = line.strip_suffix(':') {
            if label.starts_with(".L") {
                next.labels.push(label.to_owned());
            } else {
                in_routine = label.starts_with(ROUTINE_PREFIX);
                next.function = Some(label.to_owned());
            }
        } else if let Some((_, text)) = (line.split_once("*/")).filter(|_| line.starts_with("/*")) {
            let mut words = text.trim_end_matches(';').split_whitespace().peekable();
            next.guard = (words.next_if(|word| word.starts_with('@'))).map(|word| word[1..].into());
            next.name = words.next().unwrap_or_default().to_owned();
            next.operands = words.collect::<Vec<_>>().join(" ");
            next.ptx_line = ptx_line.filter(|_| !in_routine);
            code.push(std::mem::take(&mut next));
        }
    }
    // The padding is a branch to itself, and then `NOP`s.
    while code.pop_if(|last| last.name == "NOP").is_some() {}
    code.pop_if(|last| {
        last.name == "BRA" && last.labels.iter().any(|own| last.targets().eq([own]))
    });
    code
}

impl Instruction {
    /// Its name without the modifiers, such as `LDG`.
    pub fn opcode(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    /// Whether its name has this modifier, such as `128`.
    pub fn has(&self, modifier: &str) -> bool {
        self.name.split('.').skip(1).any(|own| own == modifier)
    }

    /// The labels and functions that it names.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        let between = |start, end| Some(self.operands.split_once(start)?.1.split_once(end)?.0);
        let list = between("BRANCH_TARGETS ", '"').or_else(|| between("`(", ')'));
        list.into_iter().flat_map(|list| list.split(','))
    }

    /// Whether it calls one of the routines that `ptxas` adds.
    pub fn calls_routine(&self) -> bool {
        self.opcode() == "CALL" && self.targets().any(|name| name.starts_with(ROUTINE_PREFIX))
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let guard = (self.guard.as_ref()).map_or(String::new(), |guard| format!("@{guard} "));
        f.pad(format!("{guard}{} {}", self.name, self.operands).trim_end())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LISTING: &str = r#"	.section	.text.f$wide,"ax",@progbits
f$wide:
.text.f$wide:
	//## File ".nv_debug_ptx_txt", line 27
        /*0000*/                   LDG.E.128 R4, desc[UR4][R2.64] ;
.L_x_0:
        /*0010*/              @!P0 BRA `(.L_x_0) ;
	//## File ".nv_debug_ptx_txt", line 31
        /*0020*/                   BRX R4 -0x30   (*"BRANCH_TARGETS .L_x_0,.L_x_1"*);
.L_x_1:
        /*0030*/                   CALL.REL.NOINC `($__internal_0_$__cuda_sm20_div_u64) ;
        /*0040*/                   EXIT ;
        .weak           $__internal_0_$__cuda_sm20_div_u64
$__internal_0_$__cuda_sm20_div_u64:
        /*0050*/                   RET.REL.NODEC R4 `(f$wide) ;
.L_x_2:
        /*0060*/                   BRA `(.L_x_2);
        /*0070*/                   NOP;
.L_x_3:
g:
.text.g:
        /*0000*/                   EXIT ;
"#;

    #[test]
    fn reads_instructions_with_their_lines_and_targets() {
        let kernels = parse(LISTING);
        let code = &kernels["f$wide"];
        let lines: Vec<_> = code.iter().map(|i| i.ptx_line.unwrap_or(0)).collect();
        assert_eq!(lines, [27, 27, 31, 31, 31, 0]);
        assert!(code[0].opcode() == "LDG" && code[0].has("128"));
        assert_eq!(code[1].to_string(), "@!P0 BRA `(.L_x_0)");
        assert_eq!(code[1].labels, [".L_x_0"]);
        assert!(code[2].targets().eq([".L_x_0", ".L_x_1"]));
        assert!(code[3].calls_routine());
        assert_eq!(code[3].targets().next(), code[5].function.as_deref());
        assert_eq!(kernels["g"].len(), 1);
    }
}
