//! Times the kernel library beside CUB, cuBLAS and PyTorch on a GPU, and prints a Markdown table for each, row by row.
//!
//! CUB needs nvcc. cuBLAS is looked for as `cublas::places` says. A result that differs is an error, after
//! which the other rows still run; a missed target is only shown.

#[cfg(feature = "sm80")]
mod attention;
mod cub;
mod cublas;
mod primitives;
mod products;
#[cfg(feature = "sm80")]
mod pytorch;
mod table;

use std::process::ExitCode;

use table::Failures;
use warpsmith::Device;
use warpsmith_bench::timing::{RUNS, Result};

const USAGE: &str = "the arguments are `cub [LOG2_ELEMENTS]`, `cublas [MATRIX_SIDE]`, \
    `pytorch [LENGTH]`, or `[LOG2_ELEMENTS [MATRIX_SIDE]]` for the first two; the defaults are 28, both 4096 and 8192, and 8192";

/// The problem size of each comparison that the command line asks for.
#[derive(Debug, Default, PartialEq)]
struct Plan {
    elements: Option<usize>,
    sides: Vec<usize>,
    length: Option<usize>,
}

impl Plan {
    fn parse(arguments: &[&str]) -> Result<Self> {
        // CUB and cuBLAS count in `int`, which sets the limits.
        let elements = |text| number(text, "LOG2_ELEMENTS", 28, 30).map(|power| Some(1 << power));
        let sides = |text: Option<_>| match text {
            Some(_) => number(text, "MATRIX_SIDE", 0, 32768).map(|side| vec![side]),
            None => Ok(vec![4096, 8192]),
        };
        let mut plan = Self::default();
        match arguments {
            [_, _, _, ..] => return Err(USAGE.into()),
            ["cub", rest @ ..] => plan.elements = elements(rest.first())?,
            ["cublas", rest @ ..] => plan.sides = sides(rest.first())?,
            ["pytorch", rest @ ..] => {
                plan.length = Some(number(rest.first(), "LENGTH", 8192, 131072)?)
            }
            both => (plan.elements, plan.sides) = (elements(both.first())?, sides(both.get(1))?),
        }
        Ok(plan)
    }
}

fn number(text: Option<&&str>, name: &str, default: usize, most: usize) -> Result<usize> {
    let Some(text) = text else {
        return Ok(default);
    };
    let number = text.parse().ok().filter(|n| (1..=most).contains(n));
    Ok(number.ok_or(format!(
        "{name} is `{text}`, but must be from 1 to {most}; {USAGE}"
    ))?)
}

fn run() -> Result {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let plan = Plan::parse(&Vec::from_iter(arguments.iter().map(String::as_str)))?;
    let device = Device::best()?;
    if device.properties().is_simulator {
        return Err("CUB, cuBLAS and PyTorch need a GPU".into());
    }
    println!("{device}: medians of {RUNS} alternating runs, each from a cold cache.");
    let mut failures = Failures::default();
    if let Some(elements) = plan.elements {
        let outcome = primitives::compare(&device, elements, &mut failures);
        failures.note("cub", outcome);
    }
    if !plan.sides.is_empty() {
        let outcome = products::compare(&device, &plan.sides, &mut failures);
        failures.note("cublas", outcome);
    }
    if let Some(_length) = plan.length {
        #[cfg(feature = "sm80")]
        let outcome = attention::compare(&device, _length, &mut failures);
        #[cfg(not(feature = "sm80"))]
        let outcome = Err("attention needs a build with the feature `sm80`".into());
        failures.note("pytorch", outcome);
    }
    failures.finish()
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_comparison_can_be_asked_for_alone() {
        for (arguments, elements, sides, length) in [
            (&[][..], Some(1 << 28), &[4096, 8192][..], None),
            (&["10", "64"], Some(1024), &[64], None),
            (&["cub"], Some(1 << 28), &[], None),
            (&["cub", "10"], Some(1024), &[], None),
            (&["cublas"], None, &[4096, 8192][..], None),
            (&["cublas", "8192"], None, &[8192], None),
            (&["pytorch"], None, &[], Some(8192)),
        ] {
            let sides = sides.to_vec();
            assert_eq!(
                Plan::parse(arguments).unwrap(),
                Plan {
                    elements,
                    sides,
                    length
                }
            );
        }
        for arguments in [&["cubs"][..], &["cub", "31"], &["cub", "10", "64"]] {
            let error = Plan::parse(arguments).unwrap_err();
            assert!(error.to_string().ends_with(USAGE), "{error}");
        }
    }
}
