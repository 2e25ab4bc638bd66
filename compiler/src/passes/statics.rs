//! The statics of a kernel, which other kernels may use too.
//!
//! A kernel is compiled alone, so the optimiser must not take it for a static's only user: it would drop a store
//! that only another kernel reads. Each static therefore gets the linkage of a symbol that other modules define
//! too. Kernels that share one are put in one module, with one definition. A table of functions that
//! never changes is the exception: each kernel has its own copy of a function, compiled with its own options, so
//! it has its own table too.
//!
//! `bundle` refuses a static that can change, and that no kernel writes. For that, this says which ones a kernel may
//! write. An address that goes where it cannot be followed counts as written.

use std::collections::HashSet;

use crate::collect::symbol;
use crate::llvm::{Module, Opcode, Value};
use crate::ptx::Static;

/// Must come before the arrays in shared memory are added, which are each kernel's own.
pub fn prepare(module: &Module) {
    let with_code = leading_to_functions(module);
    for global in module.globals() {
        if !global.is_declaration() && !global.is_anonymous() && !with_code.contains(&global) {
            global.merge_by_name();
            global.rename(&symbol(&global.name()));
        }
    }
    for global in writable(module) {
        // Narrow atomics work on whole words. Every kernel must define the static alike, so all are padded.
        module
            .pad_global(global, size_of::<u32>() as u32)
            .hide_initial_value();
    }
}

/// The constants and globals from which pointers lead to a function, without going through a writable static.
fn leading_to_functions(module: &Module) -> HashSet<Value> {
    let (mut found, mut pending) = (HashSet::new(), module.functions());
    let changeable: HashSet<_> = writable(module).collect();
    while let Some(value) = pending.pop() {
        let holders = value
            .users()
            .into_iter()
            .filter(|user| user.is_constant() && !changeable.contains(user));
        pending.extend(holders.filter(|&holder| found.insert(holder)));
    }
    found
}

/// Takes the optimised module, in which an access that cannot happen is gone.
pub fn uses(module: &Module) -> Vec<Static> {
    let describe = |global: Value| Static {
        symbol: global.name(),
        is_written: !is_only_read(global, &mut Vec::new()),
    };
    writable(module)
        .filter(|global| global.is_used())
        .map(describe)
        .collect()
}

fn writable(module: &Module) -> impl Iterator<Item = Value> {
    let globals = module.globals().into_iter();
    globals
        .filter(|global| global.is_generic() && !global.is_unwritten() && !global.is_declaration())
}

/// Whether nothing is done with an address but to load from it. `seen` are the parameters and tables on the way here.
fn is_only_read(address: Value, seen: &mut Vec<Value>) -> bool {
    let derived = address.derived();
    let mut users = derived.iter().flat_map(|value| value.users());
    users.all(|user| match (user.opcode(), user.callee()) {
        _ if derived.contains(&user) => true,
        (Opcode::Load | Opcode::Compare, _) => true,
        _ if user.is_constant() => is_only_read_through(user, seen),
        (_, Some(callee)) if callee.name().starts_with("llvm.memcpy") => {
            !derived.contains(&user.operand(0))
        }
        (_, Some(callee)) if callee.is_function() && !callee.is_declaration() => {
            let mut passed = user.arguments().into_iter().zip(callee.parameters());
            passed.all(|(argument, parameter)| {
                !derived.contains(&argument) || seen.contains(&parameter) || {
                    seen.push(parameter);
                    is_only_read(parameter, seen)
                }
            })
        }
        _ => false,
    })
}

/// The same for an address that is kept in `table`, which is another static or a part of its initial value.
fn is_only_read_through(table: Value, seen: &mut Vec<Value>) -> bool {
    if seen.contains(&table) {
        return true;
    }
    seen.push(table);
    let derived = table.derived();
    let mut users = derived.iter().flat_map(|value| value.users());
    users.all(|user| match user.opcode() {
        _ if derived.contains(&user) => true,
        _ if user.is_constant() => is_only_read_through(user, seen),
        Opcode::Load => is_only_read(user, seen),
        _ => false,
    })
}
