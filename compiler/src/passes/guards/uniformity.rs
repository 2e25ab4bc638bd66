//! Divergence analysis: works out between which threads of a block each value can differ.
//!
//! The analysis is conservative, and treating a uniform value as divergent costs only speed. Its one optimistic
//! assumption is that threads which load from the same address get the same value, and only a data race can break that.

use std::collections::HashSet;

use warpsmith_abi::annotations::{
    NUMBERS_LANES, NUMBERS_THREADS, OF_GROUP, ROLL_CALL, WARP_GROUP_INDEX,
};
use warpsmith_abi::wgmma::GROUP_THREADS;

use super::influence::{Influence, Rule};
use super::reaching;
use crate::llvm::{Binary, Integer, Module, Opcode, Value};
use crate::passes::flow::Flow;

pub const WARP: u32 = 32;

/// Between which threads a value can differ. A higher level means that it is uniform only within smaller groups.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Differs(u32);

impl Differs {
    pub const NEVER: Self = Self(0);
    pub const BY_WARP_GROUP: Self = Self::by_group(GROUP_THREADS);
    pub const BY_WARP: Self = Self::by_group(WARP);
    pub const BY_LANE: Self = Self::by_group(1);

    /// The level of a value that is uniform within each group of `lanes` lanes, which is a power of two.
    pub const fn by_group(lanes: u32) -> Self {
        Self(GROUP_THREADS / lanes)
    }
}

/// The size of the group whose member mask is `mask`, or `None` for the mask of an `Active` group.
pub fn group_of(mask: Value) -> Option<u32> {
    match mask.calls(OF_GROUP) {
        true => mask.operand(1).constant().map(|lanes| lanes as u32),
        false => mask.is_constant().then_some(WARP),
    }
}

#[derive(Clone)]
pub struct Uniformity {
    /// The functions whose result can differ between threads even if their arguments do not.
    varying: HashSet<Value>,
    has_whole_groups: bool,
}

impl Uniformity {
    pub fn of(module: &Module) -> Self {
        let varying = reaching(module, |instruction| match instruction.opcode() {
            Opcode::Alloca => false,
            _ => {
                matches!(own_rule(instruction, None), Rule::AtLeast(level) | Rule::From(level, _) if level > Differs::NEVER)
            }
        });
        Self {
            varying,
            has_whole_groups: false,
        }
    }

    /// An analysis whose answers about groups of some size hold only if the block consists of whole such groups.
    pub fn with_whole_groups(&self) -> Self {
        Self {
            has_whole_groups: true,
            ..self.clone()
        }
    }

    /// Analyses `function`. If `active` is the mask of an `Active` group, a value that is uniform among those lanes
    /// counts as uniform in the warp.
    pub fn trace(&self, function: Value, flow: &Flow, active: Option<Value>) -> Influence<Differs> {
        let lanes = lane_numbers(function, self.has_whole_groups);
        let parameters = function
            .parameters()
            .into_iter()
            .filter(|_| !function.is_kernel());
        // Lanes that are at the same instruction can be in different iterations of the loops around it.
        let mut around = active.map_or(Vec::new(), |_| flow.loops());
        around.retain(|each| active.is_some_and(|mask| each.body.contains(&mask.block())));
        let counters = around.iter().flat_map(|each| each.header.phis());
        let given = (parameters.chain(counters)).map(|value| (value, Differs::BY_LANE));
        Influence::trace(flow, given.collect(), |instruction| {
            match instruction.callee() {
                _ if Some(instruction) == active => Rule::From(Differs::BY_WARP, Vec::new()),
                Some(callee) if self.varying.contains(&callee) => Rule::AtLeast(Differs::BY_LANE),
                _ => match group_sharing(instruction, &lanes) {
                    Some(lanes) => Rule::AtMost(Differs::by_group(lanes)),
                    None => own_rule(instruction, active),
                },
            }
        })
    }
}

/// The rule for an instruction, judged without its context.
fn own_rule(instruction: Value, active: Option<Value>) -> Rule<Differs> {
    let by_lane = Rule::AtLeast(Differs::BY_LANE);
    let Some(callee) = instruction.callee() else {
        // A local variable has a different address in each thread, so whatever is loaded from it differs too.
        let differs = matches!(instruction.opcode(), Opcode::Alloca) || instruction.is_atomic();
        return if differs {
            by_lane
        } else {
            Rule::AtLeast(Differs::NEVER)
        };
    };
    if let Some(text) = callee.inline_assembly() {
        let of_thread = ["%tid", "%lane", "%warp", "%smid", "%clock", "%globaltimer"];
        let differs = callee.has_side_effects() && instruction.has_result();
        let differs = differs || of_thread.iter().any(|register| text.contains(register));
        return if differs {
            by_lane
        } else {
            Rule::AtLeast(Differs::NEVER)
        };
    }
    if instruction.calls(WARP_GROUP_INDEX) || instruction.calls(ROLL_CALL) {
        return Rule::From(Differs::BY_WARP_GROUP, Vec::new());
    }
    if instruction.calls(OF_GROUP) {
        return group_of(instruction).map_or(by_lane, |lanes| {
            Rule::From(Differs::by_group(lanes), Vec::new())
        });
    }
    let by_members = || match instruction.operand(0) {
        mask if Some(mask) == active => Differs::BY_WARP,
        mask => group_of(mask).map_or(Differs::BY_LANE, Differs::by_group),
    };
    let name = callee.name();
    match name.strip_prefix("llvm.nvvm.") {
        Some(name) if name.starts_with("barrier") => Rule::From(Differs::NEVER, Vec::new()),
        Some(name) if name.starts_with("vote") => Rule::From(by_members(), Vec::new()),
        // All members get the same value if they all read from the same lane.
        Some(name) if name.starts_with("shfl.sync.idx") => {
            Rule::From(by_members(), vec![instruction.operand(2)])
        }
        Some(name)
            if ["read.ptx.sreg.tid", "shfl", "match"]
                .iter()
                .any(|s| name.starts_with(s)) =>
        {
            by_lane
        }
        _ if !callee.is_function() => by_lane,
        _ => Rule::AtLeast(Differs::NEVER),
    }
}

/// The values whose low bits are those of a thread's number in its block.
fn lane_numbers(function: Value, has_whole_groups: bool) -> HashSet<Value> {
    let markers = function
        .instructions()
        .into_iter()
        .filter(|i| i.calls(NUMBERS_LANES) || has_whole_groups && i.calls(NUMBERS_THREADS));
    let numbers = markers
        .map(|marker| marker.operand(0))
        .filter(|number| !number.is_constant());
    let is_cast = |it: &Value| {
        matches!(it.opcode(), Opcode::Extend | Opcode::Truncate) && it.integer_bits() >= Some(32)
    };
    let with_casts = |number: Value| (number.users().into_iter().filter(is_cast)).chain([number]);
    numbers.flat_map(with_casts).collect()
}

/// If `instruction` discards the low bits of a thread's number, as `n / 32` does: the size of the groups that get the
/// same result.
fn group_sharing(instruction: Value, lanes: &HashSet<Value>) -> Option<u32> {
    let Some(Integer::Binary(operation)) = instruction.origin() else {
        return None;
    };
    let constant = instruction.operand(1).constant()?;
    let dropped = match operation {
        Binary::LShr => constant,
        Binary::UDiv | Binary::Ult | Binary::Uge | Binary::And => constant.trailing_zeros().into(),
        Binary::Ugt | Binary::Ule => constant.trailing_ones().into(),
        _ => return None,
    };
    (lanes.contains(&instruction.operand(0))).then(|| 1 << dropped.min(WARP.ilog2().into()))
}
