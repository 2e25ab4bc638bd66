//! Asks NVIDIA's assembler for the registers and memory that each kernel of a module uses.
//!
//! PTX has an unlimited number of virtual registers, so only the assembler knows how many real ones a kernel needs.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use warpsmith_abi::Target as Arch;

use crate::error::{At, Error, Result};

/// The registers and memory that a kernel uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resources {
    /// The registers of a thread.
    pub registers: u32,
    /// The bytes of a thread's stack, including the functions that it calls. The stack holds register spills, and
    /// arrays with a run-time index.
    pub local_bytes: u32,
    /// The bytes that the kernel's instructions spill to the stack for lack of registers.
    pub spill_bytes: u32,
    /// The static shared memory of a block.
    pub shared_bytes: u32,
}

/// Has the program `ptxas` assemble a file for `arch`, and gives the resources of each kernel, by name.
pub fn resources(ptxas: &Path, file: &Path, arch: Arch) -> Result<BTreeMap<String, Resources>> {
    let nowhere = if cfg!(windows) { "NUL" } else { "/dev/null" };
    assemble(ptxas, file, arch, &[], Path::new(nowhere))
}

/// Like [`resources`], but passes extra `options`, and leaves the machine code in `cubin`.
pub fn assemble(
    ptxas: &Path,
    file: &Path,
    arch: Arch,
    options: &[&str],
    cubin: &Path,
) -> Result<BTreeMap<String, Resources>> {
    let mut command = Command::new(ptxas);
    command.args(options);
    command.args(["--verbose", "--output-file"]).arg(cubin);
    command.arg(format!("--gpu-name={arch}")).arg(file);
    let output = command.output().at(ptxas)?;
    let report = String::from_utf8_lossy(&output.stderr);
    (parse(&report).filter(|_| output.status.success())).ok_or_else(|| Error::Command {
        command: ptxas.display().to_string(),
        output: report.trim_end().to_owned(),
    })
}

/// Each kernel's lines are followed by those of the functions that it calls.
fn parse(report: &str) -> Option<BTreeMap<String, Resources>> {
    let kernel = |part: &str| {
        let all = |unit| {
            let before = part.match_indices(unit).map(|(end, _)| &part[..end]);
            before.filter_map(|text| text.rsplit(' ').next()?.parse::<u32>().ok())
        };
        let mut stacks = all(" bytes cumulative stack").chain(all(" bytes stack frame"));
        let resources = Resources {
            registers: all(" registers").next()?,
            local_bytes: stacks.next()?,
            spill_bytes: all(" bytes spill stores").sum(),
            shared_bytes: all(" bytes smem").next().unwrap_or(0),
        };
        Some((part.split('\'').next()?.to_owned(), resources))
    };
    let parts = report.split("Compiling entry function '").skip(1);
    parts.map(kernel).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_counts_with_what_it_calls() {
        let report = "ptxas info    : 135 bytes gmem
ptxas info    : Compiling entry function 'heavy' for 'sm_90'
ptxas info    : Function properties for heavy
    16 bytes stack frame, 12 bytes spill stores, 20 bytes spill loads
ptxas info    : Used 30 registers, used 1 barriers, 40 bytes cumulative stack size, 8192 bytes smem
ptxas info    : Function properties for helper
    24 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads
ptxas info    : Compiling entry function 'light' for 'sm_90'
ptxas info    : Function properties for light
    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 10 registers, used 0 barriers
";
        let numbers = |r: &Resources| [r.registers, r.local_bytes, r.spill_bytes, r.shared_bytes];
        let kernels = parse(report).unwrap();
        assert_eq!(numbers(&kernels["heavy"]), [30, 40, 16, 8192]);
        assert_eq!(numbers(&kernels["light"]), [10, 0, 0, 0]);
        assert_eq!(parse(&report.replace("registers", "regs")), None);
    }
}
