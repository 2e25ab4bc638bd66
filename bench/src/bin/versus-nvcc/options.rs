//! The command line.

use std::ops::RangeInclusive;

use crate::cases::{CASES, Case};

const POWERS: RangeInclusive<u32> = 7..=14;
const USAGE: &str = "usage: versus-nvcc [POWER] [KERNEL...] [--machine-code] [--ptx]
  POWER           about 4^POWER elements, from 7 to 14; 8 on the simulator and 13 on a GPU by default
  KERNEL          runs only these pairs
  --machine-code  prints the machine code of both sides, with the estimated count of each instruction
  --ptx           prints the PTX of both sides that ran, with the count of each line";

#[derive(Default)]
pub struct Options {
    pub power: Option<u32>,
    /// The cases to run, of which there is at least one.
    pub cases: Vec<&'static Case>,
    pub machine_code: bool,
    pub ptx: bool,
}

impl Options {
    pub fn parse(arguments: impl Iterator<Item = String>) -> Result<Self, String> {
        let (mut options, mut names) = (Self::default(), Vec::new());
        for argument in arguments {
            match (argument.as_str(), argument.parse()) {
                ("--machine-code", _) => options.machine_code = true,
                ("--ptx", _) => options.ptx = true,
                (_, Ok(power)) if POWERS.contains(&power) => options.power = Some(power),
                (name, _) if CASES.iter().any(|case| case.name == name) => names.push(argument),
                _ => {
                    let all = Vec::from_iter(CASES.iter().map(|case| case.name)).join(", ");
                    return Err(format!(
                        "cannot use `{argument}`\n{USAGE}\nThe kernels are {all}."
                    ));
                }
            }
        }
        let is_chosen = |case: &&Case| names.is_empty() || names.iter().any(|n| n == case.name);
        options.cases = CASES.iter().filter(is_chosen).collect();
        Ok(options)
    }
}
