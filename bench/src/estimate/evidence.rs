//! Finds the machine instructions that each PTX instruction became. Unrolling can make several such *copies*.

use std::collections::{BTreeMap, BTreeSet};

use warpsmith_build::machine_code::Instruction;
use warpsmith_ptx::{self as ptx, Operand};
use warpsmith_sim::{Executions, Profile};

use super::flow::{Flow, is_conditional};

/// Classes of PTX instruction, ordered by how reliably a copy shows how often its basic block ran.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Any other instruction may become any number of machine instructions, so its copies cannot be counted.
    Other,
    /// Integer arithmetic can be combined, split or strength-reduced.
    Integer,
    /// A branch can be merged with another, or serve several trips of a loop.
    Branch,
    /// Floating-point arithmetic and long division are translated one for one, but can be moved.
    Exact,
    /// An access to memory, a barrier or a shuffle runs as often in the machine code as in the PTX.
    Effect,
}

/// A line of PTX whose instruction can be recognised in the machine code.
pub struct Witness {
    pub line: u32,
    pub kind: Kind,
    pub executions: Executions,
    /// The total number of threads that must execute its copies.
    pub threads: u64,
    /// How many copies each block has.
    pub copies: BTreeMap<usize, u32>,
    /// How many of those have no predicate, and so run for every thread of their block.
    pub unguarded: BTreeMap<usize, u32>,
}

pub struct Evidence {
    pub witnesses: Vec<Witness>,
    /// For each conditional branch that closes a loop of the PTX, the line that the loop starts at.
    pub loop_starts: BTreeMap<u32, u32>,
    pub launched_threads: u64,
}

/// The machine opcodes that a PTX instruction may become, and its class.
fn translation(name: &str) -> Option<(&'static [&'static str], Kind)> {
    let parts: Vec<_> = name.split('.').collect();
    let has = |modifier| parts.contains(&modifier);
    let is_float = ["f32", "f64", "f16", "f16x2", "bf16", "bf16x2"]
        .into_iter()
        .any(has);
    let is_word = ["b32", "s32", "u32"].into_iter().any(has);
    Some(match parts[0] {
        // `ptxas` can keep local memory in registers, and use a constant as an operand.
        "ld" | "st" if has("param") || has("local") || has("const") => return None,
        "ld" => (&["LDG", "LDS", "LD"], Kind::Effect),
        "st" => (&["STG", "STS", "ST"], Kind::Effect),
        "atom" | "red" => (&["ATOMG", "ATOMS", "ATOM", "REDG", "RED"], Kind::Effect),
        "bar" | "barrier" => (&["BAR"], Kind::Effect),
        "shfl" => (&["SHFL"], Kind::Effect),
        "bra" => (&["BRA", "EXIT", "CALL"], Kind::Branch),
        "div" | "rem" if has("u64") || has("s64") => (&["CALL"], Kind::Exact),
        "fma" if is_float => (&["FFMA", "DFMA", "HFMA2"], Kind::Exact),
        "add" | "sub" if is_float => (&["FADD", "DADD", "HADD2", "FFMA", "DFMA"], Kind::Exact),
        "mul" if is_float => (&["FMUL", "DMUL", "HMUL2"], Kind::Exact),
        "min" | "max" if has("f32") => (&["FMNMX"], Kind::Exact),
        "ex2" | "lg2" | "sin" | "cos" | "tanh" => (&["MUFU"], Kind::Exact),
        "and" | "or" | "xor" if is_word => (&["LOP3"], Kind::Integer),
        "shl" | "shr" | "shf" if is_word => (&["SHF"], Kind::Integer),
        "mul" | "mad" if is_word && has("lo") => (&["IMAD"], Kind::Integer),
        "add" | "sub" if is_word => (&["IADD3", "VIADD"], Kind::Integer),
        "min" | "max" if is_word => (&["VIMNMX", "VIADDMNMX"], Kind::Integer),
        _ => return None,
    })
}

/// The bytes that an access of PTX moves for a thread.
fn access_bytes(name: &str) -> usize {
    let size = |part: &str| match part.strip_prefix('v') {
        Some(lanes) => lanes.parse().ok(),
        None => Some(
            part.strip_prefix(['b', 's', 'u', 'f'])?
                .parse::<usize>()
                .ok()?
                / 8,
        ),
    };
    name.split('.').filter_map(size).product()
}

fn is_copy(machine: &Instruction, ptx: &ptx::Instruction, opcodes: &[&str]) -> bool {
    opcodes.contains(&machine.opcode())
        && match machine.opcode() {
            // An access that has been merged with its neighbours may stand for other lines, or for other trips.
            "LDG" | "LDS" | "LD" | "STG" | "STS" | "ST" => {
                super::loads::bytes(machine) == access_bytes(&ptx.name)
            }
            // A `CAST` atomic is a compare-and-swap in a retry loop, so its count is not the PTX's.
            "ATOMS" | "ATOM" | "ATOMG" => !machine.has("CAST"),
            "CALL" if machine.calls_routine() => !ptx.name.starts_with("bra"),
            "BRA" | "EXIT" | "CALL" => ptx.guard.is_some() && is_conditional(machine),
            "IMAD" => !machine.has("MOV"),
            _ => true,
        }
}

impl Evidence {
    pub fn gather(flow: &Flow, module: &ptx::Module, profile: &Profile) -> Self {
        let (mut by_line, mut shared_lines) = (BTreeMap::new(), BTreeSet::new());
        let (mut loop_starts, mut launched_threads) = (BTreeMap::new(), 0);
        let executions = |line| profile.lines.get(&line).copied().unwrap_or_default();
        for function in &module.functions {
            let code = (function.body.as_ref()).map_or(&[][..], |body| &body.instructions);
            if function.name == profile.entry {
                launched_threads = code
                    .first()
                    .map_or(0, |first| executions(first.line).threads);
            }
            for (index, instruction) in code.iter().enumerate() {
                if by_line.insert(instruction.line, instruction).is_some() {
                    shared_lines.insert(instruction.line);
                }
                if profile.loops.contains_key(&instruction.line) {
                    let branches = code[index..].iter().take(2);
                    let start = branches.filter_map(|branch| match branch.operands[..] {
                        [Operand::Label(target)] if target <= index => Some(code[target].line),
                        _ => None,
                    });
                    loop_starts.extend(start.take(1).map(|start| (instruction.line, start)));
                }
            }
        }
        by_line.retain(|line, _| !shared_lines.contains(line));

        let mut places = BTreeMap::<_, Vec<_>>::new();
        for (index, block) in flow.blocks.iter().enumerate() {
            for machine in block.code {
                places
                    .entry(machine.ptx_line)
                    .or_default()
                    .push((index, machine));
            }
        }
        let witness = |(line, ptx): (u32, &ptx::Instruction)| {
            Witness::of(ptx, executions(line), places.get(&Some(line))?)
        };
        // The tests that choose among the versions of an unrolled loop all have the line of its one test.
        let witnesses = (by_line.into_iter().filter_map(witness))
            .filter(|w| !profile.loops.contains_key(&w.line) || w.copies.len() == 1);
        Self {
            witnesses: witnesses.collect(),
            loop_starts,
            launched_threads,
        }
    }

    /// See [`Estimate::unexplained`](super::Estimate::unexplained).
    pub fn unexplained(&self, threads: &[u64]) -> f64 {
        let (mut missed, mut all) = (0, 0);
        for witness in self.witnesses.iter().filter(|w| w.kind == Kind::Effect) {
            missed += witness.error(threads);
            all += witness.threads;
        }
        missed as f64 / all.max(1) as f64
    }
}

impl Witness {
    /// `places` has the machine instructions that `ptxas` attributes to the line of `ptx`, each with its
    /// block.
    fn of(
        ptx: &ptx::Instruction,
        executions: Executions,
        places: &[(usize, &Instruction)],
    ) -> Option<Self> {
        let (opcodes, mut kind) = translation(&ptx.name).unwrap_or((&[], Kind::Other));
        let mut found: Vec<_> = (places.iter().filter(|(_, i)| is_copy(i, ptx, opcodes))).collect();
        if found.is_empty() {
            // An instruction that `ptxas` adds has the line of one before it, which may be in another block.
            let is_in_one_block = places.iter().all(|(block, _)| *block == places[0].0);
            let is_control = matches!(ptx.name.split('.').next(), Some("bra" | "ret"));
            if !is_in_one_block || is_control {
                return None;
            }
            (kind, found) = (Kind::Other, vec![&places[0]]);
        }
        let (mut copies, mut unguarded) = (BTreeMap::new(), BTreeMap::new());
        for &(block, machine) in found {
            *copies.entry(block).or_default() += 1;
            if kind == Kind::Branch || machine.guard.is_none() {
                *unguarded.entry(block).or_default() += 1;
            }
        }
        Some(Self {
            line: ptx.line,
            kind,
            executions,
            threads: match kind {
                Kind::Branch => executions.threads,
                _ => executions.enabled_threads,
            },
            copies,
            unguarded,
        })
    }

    /// The number of threads by which `threads`, the count of each block, contradicts this witness.
    pub fn error(&self, threads: &[u64]) -> u64 {
        let [least, most] = [&self.unguarded, &self.copies].map(|copies| {
            let each = copies
                .iter()
                .map(|(&block, &copies)| threads[block] * u64::from(copies));
            each.sum::<u64>()
        });
        self.threads.abs_diff(self.threads.clamp(least, most))
    }
}
