//! Liveness analysis: the peak register pressure of a function, in 32-bit words.
//!
//! A register is live from a write to the last read that the write can reach. Each register is
//! followed on its own, backwards from its reads, so the memory used does not grow with the product
//! of registers and blocks. `ptxas` keeps `.param` variables in registers too, so they count.

use super::flow::Flow;
use super::motion::Extension;
use super::operands::{first_is_written, visit, words};
use crate::{Formal, Function, Instruction, Space};
use std::collections::HashSet;
use std::ops::Range;

/// The instructions that mention a value, in order.
#[derive(Clone, Default)]
struct Mentions {
    reads: Vec<usize>,
    /// The instructions that are certain to overwrite the whole value.
    writes: Vec<usize>,
}

fn mentions(function: &Function, code: &[Instruction]) -> Vec<Mentions> {
    let registers = function.registers.len();
    let mut all = vec![Mentions::default(); registers + function.variables.len()];
    for (index, instruction) in code.iter().enumerate() {
        if let Some(guard) = instruction.guard {
            all[guard.register].reads.push(index);
        }
        for (position, operand) in instruction.operands.iter().enumerate() {
            let written = position == 0 && first_is_written(instruction);
            visit(operand, registers, &mut |value| {
                if !written || value >= registers {
                    all[value].reads.push(index);
                } else if instruction.guard.is_none() {
                    all[value].writes.push(index);
                }
            });
        }
    }
    all
}

/// The runs of instructions at whose start a value is live. They may overlap.
fn runs(reads: &[usize], writes: &[usize], flow: &Flow, seen: &mut [bool]) -> Vec<Range<usize>> {
    // Each entry is an instruction, and whether the value is live after it rather than read by it.
    let mut pending: Vec<_> = reads.iter().map(|&read| (read, false)).collect();
    let (mut runs, mut entered) = (Vec::new(), Vec::new());
    while let Some((last, after)) = pending.pop() {
        let block = flow.block_of(last);
        let start = flow.span(block).start;
        let earlier = writes.partition_point(|&at| at < last + usize::from(after));
        match writes[..earlier].last() {
            Some(&write) if write >= start => runs.push(write + 1..last + 1),
            _ => {
                runs.push(start..last + 1);
                for &before in &flow.predecessors[block] {
                    if !std::mem::replace(&mut seen[before], true) {
                        entered.push(before);
                        pending.push((flow.span(before).end - 1, true));
                    }
                }
            }
        }
    }
    entered.into_iter().for_each(|block| seen[block] = false);
    runs
}

/// The most words that are live at once, with each register's live range lengthened by its entry in `extensions`.
pub fn peak(
    function: &Function,
    code: &[Instruction],
    flow: &Flow,
    extensions: &[Extension],
) -> usize {
    let registers = function.registers.len();
    let numbers = |formals: &[Formal]| -> HashSet<usize> {
        let number = |formal: &Formal| match *formal {
            Formal::Variable(index) => registers + index..registers + index + 1,
            _ => formal.registers(),
        };
        formals.iter().flat_map(number).collect()
    };
    let (parameters, results) = (numbers(&function.parameters), numbers(&function.results));
    let mut changes = vec![0; code.len() + 1];
    let mut seen = vec![false; flow.predecessors.len()];
    for (value, mentions) in mentions(function, code).iter().enumerate() {
        let variable = value.checked_sub(registers).map(|v| &function.variables[v]);
        let is_parameter = parameters.contains(&value);
        let mut live = Vec::new();
        match (variable, &mentions.reads[..]) {
            // A result may be set piece by piece, and anywhere.
            _ if results.contains(&value) => live.push(0..code.len()),
            (Some(variable), _) if variable.space != Space::Param => {}
            // A kernel's parameters stay in constant memory.
            (Some(_), _) if is_parameter && function.is_kernel => {}
            // The `.param` variables of a call are written just before the call, or read just after it.
            (Some(_), &[first, .., last]) if !is_parameter => live.push(first..last + 1),
            (Some(_), &[only]) if !is_parameter => live.push(only..only + 1),
            _ => live = runs(&mentions.reads, &mentions.writes, flow, &mut seen),
        }
        if let Some(extension) = extensions.get(value) {
            live.extend(extension.early.iter().cloned());
            // A repeat that the first computation does not dominate would be live from the entry.
            let born = mentions.writes.first().map_or(0, |first| first + 1);
            let kept = runs(&extension.repeats, &mentions.writes, flow, &mut seen);
            live.extend(kept.into_iter().map(|run| run.start.max(born)..run.end));
        }
        live.sort_unstable_by_key(|run| run.start);
        let weight = words(function, value) as isize;
        let mut covered = 0;
        for run in live {
            let start = run.start.max(covered);
            if start < run.end {
                changes[start] += weight;
                changes[run.end] -= weight;
                covered = run.end;
            }
        }
    }
    let totals = changes.into_iter().scan(0, |total, change| {
        *total += change;
        Some(*total as usize)
    });
    totals.max().unwrap_or(0)
}
