//! Turns an instruction that libNVVM lacks into inline PTX: an atomic, an operation on halves, or a newer intrinsic.
//!
//! The toolchain's LLVM already knows the PTX for each of these, on each target. So the instruction is put in a small
//! *sample* function, between comments that reveal the registers of its operands and results. LLVM compiles the sample,
//! and the sample's PTX replaces the instruction.

use std::collections::HashMap;

use crate::error::{Error, Result};
use crate::llvm::{Machine, Module, Value};

/// The prefix of a comment that reveals a register.
const MARK: &str = "// operand ";
/// A prefix for the sample's registers and labels, so that none shadows one of libNVVM's.
const OWN: &str = "own_";

/// An instruction, and the registers that its inline PTX takes and gives.
struct Use {
    instruction: Value,
    results: Vec<Value>,
    inputs: Vec<Value>,
    /// The name of the function that does the same.
    sample: String,
}

pub fn replace(module: &Module, machine: &Machine, instructions: &[Value]) -> Result<()> {
    if instructions.is_empty() {
        return Ok(());
    }
    let (samples, mut known, mut uses) = (module.sibling()?, HashMap::new(), Vec::new());
    for &instruction in instructions {
        let (builder, count) = (module.before(instruction), known.len());
        let variables = instruction
            .operands()
            .into_iter()
            .filter(|&it| is_variable(it));
        let sample = known
            .entry(instruction.form(is_variable))
            .or_insert_with(|| {
                let name = format!("sample{count}");
                add_sample(&samples, instruction, &name);
                name
            });
        uses.push(Use {
            instruction,
            results: if instruction.has_result() {
                builder.split(instruction.placeholder())
            } else {
                Vec::new()
            },
            inputs: variables.flat_map(|it| builder.split(it)).collect(),
            sample: sample.clone(),
        });
    }
    let ptx = machine.emit(&samples)?;
    let (_, items) =
        warpsmith_ptx::outline(&ptx).map_err(|error| Error::Generator(error.to_string()))?;
    let texts: HashMap<_, _> = items.iter().map(|item| (&*item.name, item.text)).collect();
    // One instruction's result may be another's input, so none is replaced until all have their inline PTX.
    let mut replacements = Vec::new();
    for Use {
        instruction,
        results,
        inputs,
        sample,
    } in uses
    {
        let text = (texts.get(&*sample))
            .and_then(|function| inline(function, &results, &inputs, module))
            .ok_or_else(|| {
                Error::refusal(format!(
                    "libNVVM has no form of `{}`",
                    instruction.to_text().trim()
                ))
            })?;
        let builder = module.before(instruction);
        // No load is marked pure, even from memory that never changes, because libNVVM would hoist it above its bounds
        // check.
        let results = builder.assembly_on(&text, &results, &inputs, instruction.is_pure());
        let result =
            (instruction.has_result()).then(|| builder.join(instruction, &mut results.into_iter()));
        replacements.push((instruction, result));
    }
    for (instruction, result) in replacements {
        result
            .into_iter()
            .for_each(|result| instruction.replace_uses_with(result));
        instruction.erase();
    }
    Ok(())
}

/// Whether an operand is passed in registers. A plain constant stays in the instruction, which may require an
/// immediate.
fn is_variable(operand: Value) -> bool {
    let is_intrinsic = operand.is_function() && operand.name().starts_with("llvm.");
    !is_intrinsic && !operand.is_plain_constant()
}

/// Adds the sample function for `instruction`. Its comments are numbered like the operands of inline PTX, results
/// first.
fn add_sample(samples: &Module, instruction: Value, name: &str) {
    let builder = samples.before(samples.add_empty_function(name));
    let results = if instruction.has_result() {
        builder.split(instruction.placeholder())
    } else {
        Vec::new()
    };
    let mut numbers = results.len()..;
    let copy = builder.copy(instruction, |operand| match is_variable(operand) {
        true => {
            let mut arrive = |like| {
                let text = format!("{MARK}{} $0", numbers.next().unwrap_or(0));
                builder.assembly_on(&text, &[like], &[], false)[0]
            };
            builder.join(
                operand,
                &mut builder
                    .split(operand.placeholder())
                    .into_iter()
                    .map(&mut arrive),
            )
        }
        false if operand.is_function() => samples.declare_like(operand),
        false => operand,
    });
    copy.forget_line();
    if copy.has_result() {
        for (number, register) in builder.split(copy).into_iter().enumerate() {
            builder.assembly_on(&format!("{MARK}{number} $0"), &[], &[register], false);
        }
    }
}

/// The body of a sample's `function`, as inline PTX. `None` if it needs more than registers.
fn inline(function: &str, results: &[Value], inputs: &[Value], module: &Module) -> Option<String> {
    let body = function.split_once('{')?.1.rsplit_once('}')?.0;
    let lines = body.lines().map(str::trim);
    let lines: Vec<_> = lines
        .filter(|line| !line.is_empty() && (line.starts_with(MARK) || !line.starts_with("//")))
        .collect();
    if lines
        .iter()
        .any(|line| line.starts_with(".local") || line.starts_with(".param"))
    {
        return None;
    }
    let marked = |line: &'_ str| {
        let (number, register) = line.strip_prefix(MARK)?.split_once(' ')?;
        Some((number.parse::<usize>().ok()?, register.to_owned()))
    };
    let operands: HashMap<_, _> = lines
        .iter()
        .filter_map(|line| marked(line))
        .map(|(n, name)| (name, n))
        .collect();
    let is_work = |line: &&&str| !line.starts_with(['.', '/']) && **line != "ret;";
    if let [only] = lines.iter().filter(is_work).collect::<Vec<_>>()[..]
        && operands.len() == results.len() + inputs.len()
        && (results.len() + inputs.len() > 0 || !only.contains('%'))
        && only.matches('%').count()
            == warpsmith_ptx::names(only)
                .filter(|(_, it)| operands.contains_key(*it))
                .count()
    {
        return Some(rename(only, |name| {
            Some(format!("${{{}}}", operands.get(name)?))
        }));
    }

    let declared = lines.iter().filter_map(|line| {
        Some(
            line.strip_prefix(".reg")?
                .split_once('%')?
                .1
                .split_once('<')?
                .0,
        )
    });
    let declared: Vec<_> = declared.collect();
    let own = |name: &str| match name.split_at_checked(1)? {
        ("%", rest) if declared.contains(&rest.trim_end_matches(|c: char| c.is_ascii_digit())) => {
            Some(format!("%{OWN}{rest}"))
        }
        ("$", rest) => Some(format!("$${OWN}{rest}")),
        _ => None,
    };
    let mut text = String::from("{");
    for (i, &line) in lines.iter().enumerate() {
        let line = match marked(line) {
            Some((number, register)) => {
                let bits = 8 * module.size_of_value(*results.iter().chain(inputs).nth(number)?);
                match (number < results.len(), own(&register)?) {
                    (true, register) => format!("mov.b{bits} ${{{number}}}, {register};"),
                    (false, register) => format!("mov.b{bits} {register}, ${{{number}}};"),
                }
            }
            None if line == "ret;" && i + 1 == lines.len() => continue,
            None if line == "ret;" => format!("bra $${OWN}end;"),
            None => rename(line.split("//").next()?.trim_end(), own),
        };
        text.extend(["\n\t", &line]);
    }
    if lines.iter().rev().skip(1).any(|line| *line == "ret;") {
        text += &format!("\n$${OWN}end:");
    }
    Some(text + "\n\t}")
}

/// `line`, with the new name of each word for which `new` gives one.
fn rename(line: &str, new: impl Fn(&str) -> Option<String>) -> String {
    let (mut renamed, mut copied) = (String::new(), 0);
    for (at, old) in warpsmith_ptx::names(line) {
        if let Some(new) = new(old) {
            renamed.extend([&line[copied..at], &new]);
            copied = at + old.len();
        }
    }
    renamed + &line[copied..]
}
