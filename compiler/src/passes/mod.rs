//! The passes that turn one kernel's IR into PTX. [`run`] is the whole pipeline, in order. Each pass's file says
//! what it is for and why it is sound.
//!
//! The module holds one entry, what that reaches, and the helpers that a pass may add calls of. It comes as rustc
//! left it: no LLVM pass has moved any code. What a pass does may depend only on the module and on the [`Job`],
//! and never on a site's line, since the result is cached under a key that holds no more than that.

mod casts;
mod cells;
mod cold;
mod constants;
mod convergence;
mod features;
mod flow;
mod fusion;
mod guards;
mod hidden;
mod job;
mod joint_checks;
mod last_pass;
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
mod ranges;
mod repairs;
mod shared_sites;
mod shared_twice;
mod spaces;
mod specialise;
mod statics;
mod step_by;
mod symbols;
mod tables;
mod targets;
mod tensor_maps;
mod wgmma;

use warpsmith_abi::annotations::LEAVE_CLUSTER;

pub use fusion::{MAY_FUSE, fuse_now};
pub use job::Job;
pub use loops::ROLLED;
pub use spaces::CONSTANT_SECTION;
pub use symbols::ENTRY;

use crate::error::Result;
use crate::generator::BackEnd;
use crate::llvm::{Machine, Module};
use crate::ptx::{Facts, Import, Object, inline};
use guards::{meetings, polls, survivors, warp_groups};

/// Every `for` loop and `Option` leaves a test of what was just decided, which only jump threading takes
/// away. LLVM skips that pass for GPUs, so it runs first, with no target. It copies no convergent call.
/// A callee is simplified before it is inlined: `always-inline` would copy each as rustc left it.
/// The test of an `Option<&T>` can be threaded only once `instcombine` has made a comparison of it.
/// What jump threading has learnt is dropped at once, since keeping it current costs time for each block.
const THREAD_JUMPS: &str = "cgscc(inline,function(sroa,early-cse,jump-threading,invalidate<lazy-value-info>,sroa,\
                            instcombine<no-verify-fixpoint>,jump-threading,invalidate<lazy-value-info>))";

/// Finishes a pass that has added calls of small functions.
const INLINE: &str = "always-inline,globaldce";

/// Whether a pass may add a call of the function with this name.
pub fn is_helper(name: &str) -> bool {
    repairs::SUPPORT_FUNCTIONS.contains(&name)
        || meetings::GUARDS.contains(&name)
        || [polls::GUARD, LEAVE_CLUSTER].contains(&name)
        || narrow_atomics::is_guard(name)
        || messages::is_helper(name)
}

/// `imports` are the constants that the module only declares.
pub fn run(
    module: &Module,
    job: &Job,
    mut imports: Vec<Import>,
    back: &dyn BackEnd,
) -> Result<Object> {
    let (machine, options) = (&Machine::new(job.target)?, &job.description.options);
    let in_clusters = options.fixed_cluster().is_some();

    // Prepare: say in LLVM's terms what Rust cannot say, before any code moves.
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
    orderings::branch(module);
    module.run_passes(THREAD_JUMPS, None)?;
    let constants = constants::place(module, job.entry)?;
    tensor_maps::place(module)?;
    cells::mark(module);
    let axes = specialise::axes::unused(module);

    // Guard: these need the calls inlined and the variables in registers, but the loops still as they were written.
    shared_twice::check(module, job.sites)?;
    let has_warp_groups = warp_groups::place(module, job)?;
    imports.extend(meetings::check(module, &shared, job)?);
    symbols::keep_helpers(module, is_late_helper)?;
    symbols::keep_reports_general(module);

    step_by::count_distance(module)?;
    tables::read_long_ones_in_place(module)?;
    module.run_passes("default<O3>", Some(machine))?;
    last_pass::count_plainly(module)?;
    tables::read_in_place(module)?;
    local_arrays::unroll_for_registers(module, machine)?;

    // Faults: these look only at code that can run, and at no loop that the optimiser could remove.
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
    let faster = specialise::add_entries(module, machine, job, &axes)?;
    survivors::guard(module, machine, job, has_warp_groups)?;
    cold::set_apart(module)?;

    // Repair: no optimiser may run after these, since it would undo them.
    let same_below = asked_from.min(targets::backend_gains_from(module, job.target));
    repairs::after_optimising(module)?;
    spaces::expose_conversions(module);
    repairs::widen_copies(module);
    merging::merge(module, machine)?;
    casts::select(module);
    late_addresses::sink(module);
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
