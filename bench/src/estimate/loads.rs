//! Counts the global loads that a warp issues before it has to wait for one.

use std::collections::BTreeMap;
use std::ops::Range;

use warpsmith_build::machine_code::Instruction;

use super::flow::Flow;

/// The longest run of global loads, with no use of any of them in between, on the hot path through the hot loop.
///
/// The hot loop is the one that issues the most instructions, among those that load from global memory. Where
/// no such loop runs, or the code outside all loops makes most of the loads, the path is through the whole kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LoadsInFlight {
    /// The number of loads.
    pub loads: usize,
    /// The bytes that those loads fetch for one thread.
    pub bytes: usize,
    /// The index of the first among the kernel's instructions.
    pub first: usize,
}

/// The bytes that an access moves for a thread.
pub fn bytes(access: &Instruction) -> usize {
    let sizes = [
        ("U8", 1),
        ("S8", 1),
        ("U16", 2),
        ("S16", 2),
        ("64", 8),
        ("128", 16),
    ];
    let named = sizes.into_iter().find(|(modifier, _)| access.has(modifier));
    named.map_or(4, |(_, bytes)| bytes)
}

fn is_global_load(instruction: &Instruction) -> bool {
    matches!(instruction.opcode(), "LDG" | "LD" | "LDGSTS")
}

/// The registers of each operand, in order. A wide operand names only the first of its registers.
fn registers(instruction: &Instruction) -> Vec<Range<usize>> {
    let width = match instruction.opcode() {
        "DADD" | "DMUL" | "DFMA" | "DSETP" => 2,
        _ if is_global_load(instruction) || instruction.name.starts_with("ST") => {
            bytes(instruction).div_ceil(4)
        }
        _ => 1,
    };
    let mut found = Vec::new();
    for operand in instruction.operands.split(',') {
        for word in operand.split(|c: char| !c.is_ascii_alphanumeric() && c != '.') {
            let (name, suffix) = word.split_once('.').unwrap_or((word, ""));
            let first = name.strip_prefix('R').and_then(|n| n.parse::<usize>().ok());
            let width = match operand.contains('[') {
                true => 1 + usize::from(suffix == "64"),
                false => width,
            };
            found.extend(first.map(|first| first..first + width));
        }
    }
    found
}

/// The header of the hot loop, if there is one.
fn hot_loop(flow: &Flow, warps: &[u64]) -> Option<usize> {
    let mut issued = BTreeMap::<_, (u64, u64)>::new();
    for (block, warps) in flow.blocks.iter().zip(warps) {
        let (all, loads) = issued.entry(block.header()).or_default();
        *all += warps * block.code.len() as u64;
        *loads += warps * block.code.iter().filter(|i| is_global_load(i)).count() as u64;
    }
    let (_, outside) = issued.remove(&None).unwrap_or_default();
    issued.retain(|_, (_, loads)| *loads != 0);
    let inside: u64 = issued.values().map(|(_, loads)| loads).sum();
    let hottest = issued.into_iter().max_by_key(|&(_, (all, _))| all);
    hottest.filter(|_| inside >= outside)?.0
}

/// The blocks of the hot loop from its header on, or of the kernel, that run at least half as often as its loads.
fn hot_path(flow: &Flow, warps: &[u64]) -> Vec<usize> {
    let (header, blocks) = (hot_loop(flow, warps), &flow.blocks);
    let is_loading = |&block: &usize| {
        blocks[block].header() == header && blocks[block].code.iter().any(is_global_load)
    };
    let most = (0..blocks.len())
        .filter(is_loading)
        .map(|block| warps[block])
        .max();
    let start = header.unwrap_or(0);
    ((start..blocks.len()).chain(0..start))
        .filter(|&block| header.is_none_or(|header| blocks[block].loops.contains(&header)))
        .filter(|&block| 2 * warps[block] >= most.unwrap_or(0).max(1))
        .collect()
}

pub fn in_flight(flow: &Flow, warps: &[u64]) -> LoadsInFlight {
    let (mut most, mut run) = (LoadsInFlight::default(), LoadsInFlight::default());
    let mut awaited: Vec<usize> = Vec::new();
    for block in hot_path(flow, warps) {
        let start: usize = flow.blocks[..block].iter().map(|b| b.code.len()).sum();
        for (index, instruction) in (start..).zip(flow.blocks[block].code) {
            let operands = registers(instruction);
            if operands
                .iter()
                .cloned()
                .flatten()
                .any(|r| awaited.contains(&r))
            {
                awaited.clear();
                run = LoadsInFlight::default();
            }
            if is_global_load(instruction) {
                // An asynchronous copy to shared memory has no destination register.
                let result = operands
                    .first()
                    .filter(|_| instruction.opcode() != "LDGSTS");
                awaited.extend(result.cloned().into_iter().flatten());
                run = LoadsInFlight {
                    loads: run.loads + 1,
                    bytes: run.bytes + bytes(instruction),
                    first: if run.loads == 0 { index } else { run.first },
                };
                most = most.max(run);
            }
        }
    }
    most
}
