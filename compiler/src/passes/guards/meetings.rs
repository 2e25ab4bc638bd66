//! Guards barriers and warp operations, here called *meetings*, against threads that wait at a different one.
//!
//! A GPU does not wait for a thread that has exited, so skipping a meeting does no harm by itself. The harm comes if
//! the thread goes on to another meeting: the GPU pairs the two, which gives wrong values or hangs. That needs a
//! divergent branch with a meeting on only some of its paths, and another meeting ahead of the threads that skip it. In
//! a kernel that has such a branch:
//!
//! - A `Sum` is finished with atomics and no meetings, so that an early `return` is correct.
//! - If the danger remains, each meeting first checks that all threads are at the same meeting, in the same iteration
//!   of each loop, and panics if they are not.
//!
//! The checks are meetings too, and a check across a warp would wait for ever for a lane that is in the check of a
//! smaller group. So each check starts with the smallest groups that the kernel uses, and works up to its own size.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use warpsmith_abi::annotations::{
    MAY_END_APART, NUMBERS_LANES, NUMBERS_THREADS, OF_GROUP, WHOLE_BLOCK, WHOLE_GROUP,
};

use super::influence::Influence;
use super::uniformity::{Differs, Uniformity, WARP, group_of};
use super::{active, guard, inline_into_kernels, reaching};
use crate::error::Result;
use crate::llvm::{Block, Module, Value};
use crate::passes::flow::Flow;
use crate::passes::job::Job;
use crate::ptx::{Import, Imported};

const CHECK_GROUP: &str = "warpsmith_check_group";
const CHECK_WARP: &str = "warpsmith_check_warp";
const CHECK_FULL_WARP: &str = "warpsmith_check_full_warp";
const CHECK_BLOCK: &str = "warpsmith_check_block";
const CHECK_CROWDED_BLOCK: &str = "warpsmith_check_crowded_block";
const NEXT_PASS: &str = "warpsmith_next_pass";
const IN_PASS: &str = "warpsmith_in_pass";
pub const GUARDS: [&str; 7] = [
    CHECK_GROUP,
    CHECK_WARP,
    CHECK_FULL_WARP,
    CHECK_BLOCK,
    CHECK_CROWDED_BLOCK,
    NEXT_PASS,
    IN_PASS,
];

/// The usual check of a block needs one word of shared memory. A kernel that declares more than this may have no room
/// for it.
const CROWDED_BYTES: u64 = 47 * 1024;

/// The set of threads that take part in a meeting.
#[derive(Clone, Copy, PartialEq)]
pub enum Meeting {
    /// This many neighbouring lanes.
    Group(u32),
    /// Lanes that were active together.
    Active,
    /// A matrix instruction, which is undefined unless all 32 lanes are there.
    FullWarp,
    Block,
}

impl Meeting {
    /// The kind of meeting that an instruction is, if any. Only the device library's count, since whoever writes other
    /// inline PTX is responsible for it.
    pub fn of(instruction: Value) -> Option<Self> {
        let callee = instruction.callee()?;
        let name = callee.inline_assembly().unwrap_or_else(|| callee.name());
        let is = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        if is(&["llvm.nvvm.barrier", "barrier.cluster.arrive.release;"]) {
            Some(Self::Block)
        } else if is(&[
            "mma.sync.aligned",
            "ldmatrix.sync.aligned",
            "stmatrix.sync.aligned",
        ]) {
            Some(Self::FullWarp)
        } else if is(&["redux.sync"]) {
            Some(Self::Group(WARP))
        } else {
            let of_warps = [
                "llvm.nvvm.shfl",
                "llvm.nvvm.vote",
                "llvm.nvvm.match",
                "llvm.nvvm.bar.warp",
            ];
            is(&of_warps)
                .then(|| group_of(instruction.operand(0)).map_or(Self::Active, Self::Group))
        }
    }

    /// How divergent a branch around the meeting may be without separating the threads that take part.
    pub(super) fn allows(self) -> Differs {
        match self {
            Self::Group(lanes) => Differs::by_group(lanes),
            Self::Active | Self::FullWarp => Differs::BY_WARP,
            Self::Block => Differs::NEVER,
        }
    }
}

/// Whether the kernel can reach a meeting outside the guards, and so may need the guards.
pub fn are_used(module: &Module) -> bool {
    let meeting = reaching(module, |instruction| Meeting::of(instruction).is_some());
    let is_pointed_to = |function: Value| function.calls_of().len() < function.users().len();
    meeting
        .into_iter()
        .any(|function| function.is_kernel() || is_pointed_to(function))
}

/// Marks every function with a meeting for inlining, so that two calls of one function count as two meetings.
pub fn prepare(module: &Module) {
    inline_into_kernels(module, |instruction| Meeting::of(instruction).is_some());
}

/// Whether it is a guard. Guards contain meetings too, but are not themselves checked.
pub fn is_guard(function: Value) -> bool {
    let name = function.name();
    GUARDS.contains(&&*name) || name.contains("16warpsmith_device9generator6guards")
}

/// Adds the checks, and removes the annotations about meetings. Run this after the inlining that [`prepare`] asks for.
/// `shared` has each shared array with its size. Returns the source lines that the checks report, as imports.
pub fn check(module: &Module, shared: &[(Value, u64)], job: &Job) -> Result<Vec<Import>> {
    let meeting = reaching(module, |instruction| Meeting::of(instruction).is_some());
    let uniformity = Uniformity::of(module);
    let analyse = |function| Danger::in_function(function, &meeting, &uniformity);
    let mut lines = Vec::new();
    for function in module
        .functions()
        .into_iter()
        .filter(|&f| meeting.contains(&f) && !is_guard(f))
    {
        // A `phi` with the same value on each edge would look as though it depended on the branch.
        module.run_passes_on(function, "instsimplify", None)?;
        let mut danger = analyse(function);
        let is_apart = danger.apart || danger.deserted.is_some();
        if function.answer_calls(MAY_END_APART, is_apart) && is_apart {
            module.run_passes_on(function, "simplifycfg", None)?;
            danger = analyse(function);
        }
        if let Some(meeting) = danger.deserted {
            return Err(active::refusal(meeting, job.sites));
        }
        danger
            .whole
            .into_iter()
            .for_each(|question| question.answer(true));
        if !danger.unsure.is_empty() {
            let is_crowded = bytes_used(function, shared) > CROWDED_BYTES;
            add_checks(
                module,
                function,
                &danger.unsure,
                is_crowded,
                &mut lines,
                job,
            )?;
        }
    }
    let calls = |name| module.calls_of(name);
    [WHOLE_BLOCK, WHOLE_GROUP]
        .into_iter()
        .flat_map(calls)
        .for_each(|question| question.answer(false));
    [NUMBERS_LANES, NUMBERS_THREADS]
        .into_iter()
        .flat_map(calls)
        .for_each(Value::erase);
    calls(OF_GROUP).into_iter().for_each(Value::pass_through);
    Ok(lines)
}

fn bytes_used(function: Value, arrays: &[(Value, u64)]) -> u64 {
    let is_used = |array: Value| {
        let mut users = array.derived().into_iter().flat_map(Value::users);
        users.any(|user| user.is_instruction() && user.function() == function)
    };
    let used = arrays.iter().filter(|(array, _)| is_used(*array));
    used.map(|(_, bytes)| bytes).sum()
}

/// Adds a check before each of `meetings`. `lines` has an item for each check in the module so far.
fn add_checks(
    module: &Module,
    function: Value,
    meetings: &[(Value, Meeting)],
    is_crowded: bool,
    lines: &mut Vec<Import>,
    job: &Job,
) -> Result<()> {
    let flow = Flow::of(function);
    let mut loops = flow.loops();
    // Two nested loops can share a header, and threads may then differ in how often they go round the inner one. An
    // exit test that runs in every iteration shows that the header belongs to a single loop.
    loops.retain(|each| {
        let before = flow.reach(flow.blocks[0], Some(each.header));
        let is_entered_once = each
            .body
            .iter()
            .all(|b| *b == each.header || !before.contains(b));
        is_entered_once && (flow.exits(each).iter()).any(|&exit| flow.is_in_every_pass(each, exit))
    });
    let (next_pass, in_pass) = (guard(module, NEXT_PASS)?, guard(module, IN_PASS)?);
    let mut passes = HashMap::new();
    let groups = BTreeSet::from_iter(module.calls_of(OF_GROUP).into_iter().filter_map(group_of));
    for &(instruction, meeting) in meetings {
        let mut site = module.word(lines.len() as u32 + 1);
        for each in loops
            .iter()
            .filter(|each| each.body.contains(&instruction.block()))
        {
            let count = || module.call_in_each_pass(each.header, next_pass);
            let pass = *passes.entry(each.header).or_insert_with(count);
            site = module.call_before(instruction, in_pass, &[site, pass]);
        }
        let symbol = format!("line{}${}", lines.len(), job.entry);
        let line = module.add_bytes(&symbol, None, align_of::<u32>() as u32, 0);
        let value = Imported::Line(job.sites.users_site(instruction));
        lines.push(Import { symbol, value });
        for &lanes in (groups.iter()).filter(|&&lanes| Differs::by_group(lanes) >= meeting.allows())
        {
            let arguments = [site, line, module.word(lanes)];
            module.call_before(instruction, guard(module, CHECK_GROUP)?, &arguments);
        }
        let name = match meeting {
            Meeting::Group(WARP) => CHECK_WARP,
            Meeting::Group(_) | Meeting::Active => continue,
            Meeting::FullWarp => CHECK_FULL_WARP,
            Meeting::Block if is_crowded => CHECK_CROWDED_BLOCK,
            Meeting::Block => CHECK_BLOCK,
        };
        module.call_before(instruction, guard(module, name)?, &[site, line]);
    }
    Ok(())
}

struct Danger {
    /// Whether threads may be at different meetings.
    apart: bool,
    /// A meeting of active lanes that some of them may skip for another.
    deserted: Option<Value>,
    /// The meetings to check.
    unsure: Vec<(Value, Meeting)>,
    /// The calls of [`WHOLE_BLOCK`] and [`WHOLE_GROUP`] that every thread of that block or group reaches.
    whole: Vec<Value>,
}

impl Danger {
    /// `meeting` are the functions that hold a meeting.
    fn in_function(function: Value, meeting: &HashSet<Value>, uniformity: &Uniformity) -> Self {
        let flow = Flow::of(function);
        let influence = uniformity.trace(function, &flow, None);
        let (of_active, mut unsure): (Vec<_>, Vec<_>) = flow
            .instructions()
            .filter_map(|i| Some((i, Meeting::of(i)?)))
            .partition(|(_, meeting)| *meeting == Meeting::Active);
        // A call that was not inlined is recursive. The callee's meetings are checked within the callee.
        let calls = flow
            .instructions()
            .filter(|i| i.callee().is_some_and(|callee| meeting.contains(&callee)));
        let places: Vec<(Block, Meeting)> = (unsure.iter().copied())
            .chain(calls.map(|call| (call, Meeting::Block)))
            .map(|(instruction, meeting)| (instruction.block(), meeting))
            .collect();
        let blocks: Vec<_> = places.iter().map(|(block, _)| *block).collect();
        let before_a_meeting = flow.leading_to(&blocks, None);
        let apart = influence.forks.iter().any(|(&block, fork)| {
            let is_split = |(place, meeting): &(Block, Meeting)| {
                fork.region.contains(place) && fork.level > meeting.allows()
            };
            flow.ways_into(block, &before_a_meeting) > 1 && places.iter().any(is_split)
        });

        let of_active: Vec<_> = of_active.into_iter().map(|(at, _)| at).collect();
        let deserted = active::deserted(function, &flow, uniformity, &of_active, &places);

        if !apart && function.is_kernel() {
            unsure.retain(|&(at, meeting)| {
                meeting == Meeting::FullWarp && may_lack(&influence, meeting, at)
            });
        }
        let of_groups =
            LazyCell::new(|| uniformity.with_whole_groups().trace(function, &flow, None));
        let is_whole = |&call: &Value| match call.calls(WHOLE_GROUP) {
            true => (call.operand(0).constant())
                .is_some_and(|lanes| !may_lack(&of_groups, Meeting::Group(lanes as u32), call)),
            false => call.calls(WHOLE_BLOCK) && !may_lack(&influence, Meeting::Block, call),
        };
        let whole = flow
            .instructions()
            .filter(|call| function.is_kernel() && is_whole(call));
        Self {
            apart,
            deserted,
            unsure,
            whole: whole.collect(),
        }
    }
}

/// Whether some of the threads of a meeting may skip the instruction `at`.
fn may_lack(influence: &Influence<Differs>, meeting: Meeting, at: Value) -> bool {
    (influence.forks.values())
        .any(|fork| fork.level > meeting.allows() && fork.region.contains(&at.block()))
}
