//! The simulator loads an instruction exactly if `ptxas` accepts it, for each form in forms.txt. The check of
//! inline PTX refuses none that `ptxas` accepts.

use std::collections::BTreeSet;

use warpsmith_bench::toolkit;
use warpsmith_build::Arch;
use warpsmith_sim::Gpu;

/// Every way to choose from the `(a|b|)` groups of a pattern.
pub fn expand(pattern: &str) -> Vec<String> {
    let Some((before, rest)) = pattern.split_once('(') else {
        return vec![pattern.into()];
    };
    let (choices, after) = rest.split_once(')').expect("a group is closed");
    let endings = expand(after);
    choices
        .split('|')
        .flat_map(|choice| {
            endings
                .iter()
                .map(move |ending| format!("{before}{choice}{ending}"))
        })
        .collect()
}

/// Replaces `$1` and `$2` by registers that suit the first and the second type of the opcode, and
/// `$w` by one twice as wide as the first.
pub fn with_registers(form: &str) -> String {
    let bits = |word: &str| {
        let (scalar, count) = word
            .strip_suffix("x2")
            .map_or((word, 1), |scalar| (scalar, 2));
        let digits = ["bf", "tf", "b", "u", "s", "f"]
            .iter()
            .find_map(|class| scalar.strip_prefix(class));
        let bits = if scalar.starts_with("e4") || scalar.starts_with("e5") {
            8
        } else {
            digits?.parse().ok()?
        };
        Some((bits * count).max(16))
    };
    let sizes = form
        .split(' ')
        .next()
        .unwrap()
        .split('.')
        .filter_map(|word| if word == "pred" { Some(1) } else { bits(word) });
    let register = |bits: u32| {
        if bits == 1 {
            "p".into()
        } else {
            format!("r{bits}")
        }
    };
    sizes
        .zip(["$1", "$2"])
        .fold(form.replace("$|", "|"), |form, (bits, name)| {
            form.replace(name, &register(bits))
                .replace("$w", &register(2 * bits))
        })
}

const FIRST_LINE: usize = 3;

pub fn module(instructions: &[&str]) -> String {
    format!(
        ".version 9.0 .target sm_90a .address_size 64 .visible .entry k(.param .u64 x) {{
        .reg .pred p, q; .reg .b16 r16; .reg .b32 r32; .reg .b64 r64; .reg .b128 r128; .reg .f32 single; .reg .u32 whole;\n{};\n}}",
        instructions.join(";\n")
    )
}

/// The instructions that `ptxas` accepts. It may stop at an early error, so it is rerun until it reports
/// none.
fn accepted_by_ptxas<'a>(instructions: &[&'a str]) -> BTreeSet<&'a str> {
    let mut left = instructions.to_vec();
    loop {
        let objections = toolkit::objections(&module(&left)).unwrap();
        if objections.is_empty() {
            return left.into_iter().collect();
        }
        let line = |message: &str| {
            message
                .split_once(", line ")?
                .1
                .split_once(';')?
                .0
                .parse::<usize>()
                .ok()
        };
        let refused: BTreeSet<&str> = objections
            .lines()
            .filter_map(line)
            .map(|line| left[line - FIRST_LINE])
            .collect();
        assert!(!refused.is_empty(), "{objections}");
        left.retain(|instruction| !refused.contains(instruction));
    }
}

/// What the build would say of the form, as inline PTX for `sm_90a`.
fn check(form: &str) -> Result<(), String> {
    let module = warpsmith_ptx::parse(&module(&[form])).map_err(|error| error.to_string())?;
    let function = &module.functions[0];
    let mut instructions = function.body.iter().flat_map(|body| &body.instructions);
    let checked = instructions.try_for_each(|it| it.check(function, Arch::Sm90a, &|_| false));
    checked.map_err(|mistake| mistake.to_string())
}

#[test]
fn loads_what_ptxas_accepts_and_nothing_else() {
    let (gpu, mut differences, mut counts) = (Gpu::new(), Vec::new(), [0, 0]);
    for pattern in include_str!("forms.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        let forms: Vec<String> = expand(pattern)
            .iter()
            .map(|form| with_registers(form))
            .collect();
        let forms: Vec<&str> = forms.iter().map(String::as_str).collect();
        let accepted = accepted_by_ptxas(&forms);
        assert!(!accepted.is_empty(), "no form of `{pattern}` is legal");
        for form in forms {
            counts[usize::from(accepted.contains(form))] += 1;
            if let (Err(error), true) = (check(form), accepted.contains(form)) {
                differences.push(format!("the build refuses {form}: {error}"));
            }
            match (gpu.load(&module(&[form])), accepted.contains(form)) {
                (Ok(_), false) => differences.push(format!("only the simulator accepts {form}")),
                (Err(error), true) => {
                    differences.push(format!("only ptxas accepts {form}: {error}"))
                }
                _ => {}
            }
        }
    }
    println!("{} forms are legal and {} are not", counts[1], counts[0]);
    assert!(
        differences.is_empty(),
        "{} differences:\n{}",
        differences.len(),
        differences.join("\n")
    );
}
