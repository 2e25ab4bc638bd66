//! The code motion of `ptxas` that keeps a value live for longer than its register shows.
//!
//! It starts loads early, to hide their latency. And where PTX computes a value twice, it may
//! compute it once and keep it, even across a call.

use super::flow::Flow;
use super::operands::{first_is_written, has, opcode, visit};
use crate::{Function, Instruction, Operand};
use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;

/// How many instructions early a load may start. With more in flight, the registers would run out.
const FURTHEST_LOAD: usize = 256;

fn has_latency(instruction: &Instruction) -> bool {
    let loads = matches!(
        opcode(instruction),
        "ld" | "ldu" | "ldmatrix" | "tex" | "tld4" | "suld"
    );
    loads && !has(instruction, "param")
}

/// Whether a second run with the same operands gives the same result, and is worth saving.
fn is_reusable(instruction: &Instruction) -> bool {
    match opcode(instruction) {
        "mov" | "call" | "atom" => false,
        "ld" => has(instruction, "nc") || has(instruction, "const"),
        _ => true,
    }
}

/// Writes an operand as text, replacing each register with the first register that held the same value.
fn spell(operand: &Operand, originals: &[usize], text: &mut String) {
    let _ = match operand {
        Operand::Register(index) => write!(text, " r{}", originals[*index]),
        Operand::Offset(_, by) | Operand::Element(_, by) | Operand::Address(_, by) => {
            write!(text, " {by}+")
        }
        leaf if leaf.parts().is_empty() => write!(text, " {leaf:?}"),
        _ => Ok(()),
    };
    for part in operand.parts() {
        spell(part, originals, text);
    }
}

/// How code motion may lengthen one register's live range.
#[derive(Clone, Default)]
pub struct Extension {
    /// For each load into it, the instructions from the earliest start of that load.
    pub early: Vec<Range<usize>>,
    /// The instructions that compute its value again, and may read it instead.
    pub repeats: Vec<usize>,
}

/// The extension of each register.
pub fn extensions(function: &Function, code: &[Instruction], flow: &Flow) -> Vec<Extension> {
    let registers = function.registers.len();
    let mut all = vec![Extension::default(); registers];
    let mut originals: Vec<usize> = (0..registers).collect();
    let mut computed = HashMap::new();
    for (index, instruction) in code.iter().enumerate() {
        if !first_is_written(instruction) {
            continue;
        }
        let mut results = Vec::new();
        visit(&instruction.operands[0], registers, &mut |value| {
            results.push(value)
        });
        results.retain(|&value| value < registers);
        if has_latency(instruction) {
            let block = flow.span(flow.block_of(index));
            let earliest = block.start.max(index.saturating_sub(FURTHEST_LOAD));
            for &result in &results {
                all[result].early.push(earliest..index + 1);
            }
        }
        if is_reusable(instruction) {
            let mut formula = instruction.name.clone();
            for source in &instruction.operands[1..] {
                spell(source, &originals, &mut formula);
            }
            let (first, kept) = computed.entry(formula).or_insert((index, results.clone()));
            for (&result, &kept) in results.iter().zip(&*kept) {
                originals[result] = kept;
                all[kept].repeats.extend((*first < index).then_some(index));
            }
        }
    }
    all
}
