//! The passes that turn one kernel's IR into PTX. [`run`] is the whole pipeline, in order. Each pass's file opens with
//! the problem that it solves and why it is sound.
//!
//! The input module holds one entry point, the functions that it reaches, and the helpers that a pass may add calls to.
//! It arrives as rustc left it: no LLVM pass has moved any code. The result is cached under a hash of the module and
//! the [`Job`], so a pass may depend on nothing else. In particular it must not depend on source line numbers.
//!
//! Some words are used throughout:
//!
//! - An *annotation* is a function with no body that the device library calls to tell the compiler something, or to ask
//!   it something. A pass replaces each call.
//! - A *check* is a branch to a panic, such as a bounds check. A *report* is the code that records the panic.
//! - A *site* stands in for a source line; see `crate::sites`.
//! - A *meeting* is a barrier or a warp operation, at which threads wait for each other.
//! - A *walk* is the grid-stride loop behind `owned()` or `grid::stride`.
//! - In the names of items, a loop's *pass* is one iteration, and a *way* is an edge of the control-flow graph.

mod casts;
mod cells;
mod cold;
mod conjunctions;
mod constant_loops;
mod constants;
mod convergence;
mod copies;
mod dot_products;
mod double_constants;
mod early_inputs;
mod features;
mod flow;
mod fusion;
mod guards;
mod hidden;
mod job;
mod joint_checks;
mod last_pass;
mod latches;
mod late_addresses;
mod lines;
mod local_arrays;
mod local_atomics;
mod long_functions;
mod loops;
mod merging;
mod messages;
mod minima;
mod narrow_atomics;
mod orderings;
mod pinned_loads;
mod ranges;
mod reductions;
mod repairs;
mod selects;
mod shared_sites;
mod shared_twice;
mod small_integers;
mod spaces;
mod specialise;
mod statics;
mod step_by;
mod swaps;
mod symbols;
mod tables;
mod targets;
mod tensor_maps;
mod total_order;
mod wgmma;
mod wide_shuffles;
mod zip_nth;

use warpsmith_abi::annotations::LEAVE_CLUSTER;

pub use dot_products::is_byte_of_word;
pub use fusion::{MAY_FUSE, fuse_now};
pub use job::Job;
pub use loops::ROLLED;
pub use spaces::CONSTANT_SECTION;
pub use symbols::ENTRY;

use crate::error::Result;
use crate::generator::BackEnd;
use crate::llvm::{Machine, Module, Value};
use crate::ptx::{Facts, Import, Object, inline};
use guards::{meetings, polls, survivors, warp_groups};

/// Every `for` loop and `Option` leaves behind a branch on a value that the previous branch has just decided, and only
/// jump threading removes it. LLVM skips jump threading for GPU targets, so we run it first, with no target. That is
/// safe because it never duplicates a convergent call.
///
/// - `inline` simplifies a callee before inlining it. `always-inline` would copy each callee as rustc left it.
/// - The test of an `Option<&T>` can be threaded only after `instcombine` has turned it into a comparison.
/// - The lazy value analysis is invalidated at once, because keeping it up to date costs time for each block.
const THREAD_JUMPS: &str = "cgscc(inline,function(sroa,early-cse,jump-threading,invalidate<lazy-value-info>,sroa,\
                            instcombine<no-verify-fixpoint>,jump-threading,invalidate<lazy-value-info>))";

/// Inlines the small helpers that a pass has added calls to.
const INLINE: &str = "always-inline,globaldce";

/// Whether a pass may add a call of the function with this name.
pub fn is_helper(name: &str) -> bool {
    repairs::SUPPORT_FUNCTIONS.contains(&name)
        || meetings::GUARDS.contains(&name)
        || [polls::GUARD, LEAVE_CLUSTER].contains(&name)
        || narrow_atomics::is_guard(name)
        || messages::is_helper(name)
}

/// Compiles one kernel to PTX. `imports` are the constants that the module declares but does not define.
pub fn run(
    module: &Module,
    job: &Job,
    mut imports: Vec<Import>,
    back: &dyn BackEnd,
) -> Result<Object> {
    let (machine, options) = (&Machine::new(job.target)?, &job.description.options);
    let in_clusters = options.fixed_cluster().is_some();

    // Prepare: express in LLVM IR what Rust cannot express, before the optimiser moves any code.
    wgmma::write(module)?;
    repairs::before_optimising(module)?;
    let has_narrow_atomics = narrow_atomics::are_used(module);
    let is_late_helper = |name: &str| {
        name == polls::GUARD
            || name == LEAVE_CLUSTER && in_clusters
            || narrow_atomics::is_guard(name) && has_narrow_atomics
    };
    let may_meet = meetings::are_used(module);
    symbols::keep_helpers(module, |name| {
        is_late_helper(name)
            || messages::is_helper(name)
            || meetings::GUARDS.contains(&name) && may_meet
    })?;
    let asked_from = targets::answer(module, job.target)?;
    spaces::place_constants(module);
    statics::prepare(module);
    minima::recognise(module);
    let shared_sites = shared_sites::find(module, job.sites);
    warp_groups::claim_memory(module, job)?;
    let shared = spaces::place_shared(module)?;
    fusion::allow(module, options);
    loops::keep_rolled(module);
    convergence::mark(module);
    features::prepare(module);
    meetings::prepare(module);
    warp_groups::prepare(module);
    shared_twice::prepare(module);
    symbols::declare_launch(module, options);
    module.verify()?;
    module.run_passes("function(sroa,early-cse)", None)?;
    messages::move_to_host(module)?;
    long_functions::hide_checked_values(module);
    conjunctions::join(module)?;
    selects::flatten_choices(module);
    module.run_passes("function(unreachableblockelim,instsimplify)", None)?;
    orderings::branch(module);
    module.run_passes(THREAD_JUMPS, None)?;
    let constants = constants::place(module, job.entry)?;
    tensor_maps::place(module)?;
    cells::mark(module);
    let axes = specialise::axes::unused(module);

    // Guard: these need calls inlined and variables in registers, but loops still as they were written.
    shared_twice::check(module, job.sites)?;
    let has_warp_groups = warp_groups::place(module, job)?;
    imports.extend(meetings::check(module, &shared, job)?);
    symbols::keep_helpers(module, is_late_helper)?;
    symbols::keep_reports_general(module);

    zip_nth::shorten(module);
    // `==` on slices calls this, and its loop can be unrolled only in the kernel itself.
    module
        .calls_of("memcmp")
        .into_iter()
        .for_each(Value::inline_call);
    step_by::count_distance(module)?;
    latches::join(module);
    tables::read_long_ones_in_place(module)?;
    module.run_passes("default<O3>", Some(machine))?;
    last_pass::count_plainly(module)?;
    swaps::remove(module);
    // A kernel that limits its registers, or that has warp groups, has been tuned to fit.
    let is_tuned = options.registers != 0 || has_warp_groups;
    if !is_tuned {
        constant_loops::unroll_short(module, machine, symbols::entry(module))?;
    }
    tables::read_in_place(module)?;
    local_arrays::unroll_for_registers(module, machine)?;
    copies::expand(module, machine)?;

    // Faults: these run after the optimiser, so that they ignore dead code and loops that it could remove.
    features::check(module, job.description)?;
    if has_warp_groups {
        warp_groups::check_together(module, job)?;
    }
    let statics = statics::uses(module);
    narrow_atomics::widen(module)?;
    let may_wait = polls::add(module)?;
    module.run_passes("always-inline", Some(machine))?;
    if has_warp_groups {
        survivors::settle_before_exit(module);
        warp_groups::claim_registers(module, options);
    }
    hidden::leave_cluster_before_exit(module, in_clusters)?;
    symbols::keep_helpers(module, |_| false)?;
    hidden::load_parameters(module, !statics.is_empty())?;
    local_atomics::guard(module)?;
    module.run_passes(INLINE, Some(machine))?;
    symbols::limit_registers(module, options, !statics.is_empty());

    if !may_wait {
        cells::relax(module);
    }
    let faster = specialise::add_entries(module, machine, job, &axes, is_tuned)?;
    survivors::guard(module, machine, job, has_warp_groups)?;
    cold::set_apart(module)?;

    // Repair: no optimiser may run after these, since it would undo them.
    let same_below = asked_from.min(targets::backend_gains_from(module, job.target));
    repairs::after_optimising(module)?;
    spaces::expose_conversions(module);
    repairs::widen_copies(module);
    merging::merge(module, machine)?;
    cells::secure_shared(module);
    early_inputs::hoist(module);
    casts::select(module);
    total_order::select(module);
    dot_products::select(module);
    small_integers::widen(module);
    wide_shuffles::split(module);
    reductions::select(module);
    late_addresses::sink(module);
    if statics.is_empty() && !is_tuned {
        double_constants::move_to_table(module);
    }
    let constants = constants::publish(module, constants);
    symbols::finish(module, job.entry, &mut imports)?;
    tables::name_parameters(module);
    lines::attribute_to_users(module, job.sites);
    module.verify()?;

    let facts = Facts {
        target: job.target,
        same_below,
        faster,
        statics,
        constants,
        shared: shared_sites,
        imports,
    };
    let ptx = back.emit(module, machine, job.target)?;
    inline::check(&ptx, job)?;
    Object::new(&ptx, job.description, facts)
}
