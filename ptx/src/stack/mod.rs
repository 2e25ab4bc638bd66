//! The stack that a kernel's calls take on a GPU.
//!
//! `ptxas` folds the frames of ordinary callees into the kernel's own, and the driver makes room for
//! that at each launch. A function that is recursive or called through a pointer, and every function
//! below it, has a frame of its own instead. The driver makes no room for those: they and the
//! kernel's frame must together fit the context's stack size, and so must each `alloca`.
//!
//! `graph` tells the two kinds of function apart. `frame` estimates one frame, from `liveness`,
//! `motion` and `flow`.

mod flow;
mod frame;
mod graph;
mod liveness;
mod motion;
mod operands;

use crate::Module;
use frame::Demand;
use graph::Graph;
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};

/// Computes an upper estimate of the stack that each kernel of a module needs.
///
/// ```
/// let module = warpsmith_ptx::parse(
///     ".version 8.0 .target sm_75 .address_size 64
///      .func forever() { .local .b8 notes[100]; call forever; }
///      .visible .entry deep() { call forever; }
///      .visible .entry flat() { ret; }",
/// )?;
/// let stacks = warpsmith_ptx::Stacks::of(&module);
/// let deep = stacks.kernel(1).unwrap();
/// assert!(deep.frame_bytes(0) > 100);
/// assert_eq!(deep.bytes(10), deep.frame_bytes(1) + 10 * deep.frame_bytes(0));
/// assert!(stacks.kernel(2).is_none());
/// # Ok::<(), warpsmith_ptx::Error>(())
/// ```
#[derive(Debug)]
pub struct Stacks<'a> {
    module: &'a Module,
    graph: Graph,
    pointees: BTreeSet<usize>,
    /// Worked out on demand, since most kernels need none.
    demands: Vec<OnceCell<Demand>>,
}

/// Functions that can all call each other, or a single one.
#[derive(Clone, Debug)]
struct Component {
    members: Vec<usize>,
    recursive: bool,
    /// The other components that it calls, which all come before it.
    callees: Vec<usize>,
}

/// The stack of a kernel that the driver cannot size by itself.
#[derive(Clone, Debug)]
pub struct KernelStack {
    frames: HashMap<usize, usize>,
    /// The components of the call graph, callees first. The kernel's own is last.
    components: Vec<Component>,
}

impl<'a> Stacks<'a> {
    /// Reads the module's call graph.
    pub fn of(module: &'a Module) -> Self {
        let graph = Graph::of(module);
        Self {
            module,
            pointees: graph.pointees(),
            graph,
            demands: vec![OnceCell::new(); module.functions.len()],
        }
    }

    fn callees(&self, function: usize) -> Vec<usize> {
        let calls = &self.graph.calls[function];
        let indirect = calls.indirect.then_some(&self.pointees);
        (calls.direct.iter().chain(indirect.into_iter().flatten()))
            .copied()
            .collect()
    }

    fn demand(&self, function: usize) -> Demand {
        *self.demands[function].get_or_init(|| Demand::of(&self.module.functions[function]))
    }

    fn components(&self, kernel: usize) -> Vec<Component> {
        let mut homes = HashMap::new();
        let found = graph::components(kernel, |function| self.callees(function));
        let describe = |(index, members): (usize, Vec<usize>)| {
            homes.extend(members.iter().map(|&member| (member, index)));
            let callees = members.iter().flat_map(|&member| self.callees(member));
            let mut callees: BTreeSet<usize> = callees.map(|callee| homes[&callee]).collect();
            Component {
                members,
                recursive: callees.remove(&index),
                callees: callees.into_iter().collect(),
            }
        };
        found.into_iter().enumerate().map(describe).collect()
    }

    /// The stack of the kernel at this index of [`Module::functions`]. It is `None` if the driver
    /// sizes the stack by itself, because the kernel can reach no recursion, no call through a
    /// pointer and no `alloca`.
    ///
    /// # Panics
    /// If the module has no function at that index.
    pub fn kernel(&self, kernel: usize) -> Option<KernelStack> {
        let components = self.components(kernel);
        let calls = |function: &usize| &self.graph.calls[*function];
        let unbounded = |component: &Component| {
            let mut members = component.members.iter().map(calls);
            component.recursive || members.any(|calls| calls.indirect || calls.allocates)
        };
        if !components.iter().any(unbounded) {
            return None;
        }
        let mut has_frame = vec![false; components.len()];
        for (index, component) in components.iter().enumerate().rev() {
            has_frame[index] |=
                component.recursive || self.pointees.contains(&component.members[0]);
            for &callee in &component.callees {
                has_frame[callee] |= has_frame[index];
            }
        }
        let limit = frame::register_limit(&self.module.functions[kernel].tuning);
        let mut frames = HashMap::new();
        // What each function that is folded into the kernel needs, with those below it.
        let mut folded = vec![Demand::default(); components.len()];
        for (index, component) in components.iter().enumerate() {
            if has_frame[index] {
                let frame = |&member: &usize| (member, self.demand(member).callee_bytes(limit));
                frames.extend(component.members.iter().map(frame));
            } else {
                let own = self.demand(component.members[0]);
                let below = || component.callees.iter().map(|&callee| folded[callee]);
                folded[index] = Demand {
                    memory: own.memory + below().map(|d| d.memory).max().unwrap_or(0),
                    words: own.words + below().map(|d| d.words).max().unwrap_or(0),
                    passed: below().map(|d| d.passed).fold(own.passed, usize::max),
                };
            }
        }
        frames.insert(kernel, folded[components.len() - 1].kernel_bytes(limit));
        Some(KernelStack { frames, components })
    }
}

impl KernelStack {
    /// The most bytes that one call of the function at this index of [`Module::functions`] takes,
    /// without its `alloca`s. It is 0 for a function whose frame is part of the kernel's, and for
    /// one that the kernel cannot reach.
    pub fn frame_bytes(&self, function: usize) -> usize {
        self.frames.get(&function).copied().unwrap_or(0)
    }

    /// Whether a function may be entered again before it returns. A call through a pointer counts
    /// as a call of every function whose address is taken.
    pub fn may_recurse(&self) -> bool {
        self.components.iter().any(|component| component.recursive)
    }

    /// A stack size that is enough, apart from `alloca`s, if no function is active more than `depth`
    /// times at once. A depth of 1 covers a kernel that does not in fact recurse.
    pub fn bytes(&self, depth: usize) -> usize {
        let mut totals: Vec<usize> = Vec::new();
        for component in &self.components {
            let once: usize = component.members.iter().map(|&f| self.frame_bytes(f)).sum();
            let own = once.saturating_mul(if component.recursive { depth } else { 1 });
            let below = component.callees.iter().map(|&callee| totals[callee]).max();
            totals.push(own.saturating_add(below.unwrap_or(0)));
        }
        totals.pop().unwrap_or(0)
    }
}
