//! Prepares the statics of a kernel, which other kernels may use too.
//!
//! Each kernel is compiled alone, so the optimiser would assume that it is a static's only user, and would drop a store
//! that only another kernel reads. This pass therefore gives each static the linkage of a symbol that other modules
//! also define. Kernels that share a static are later put in one PTX module, with one definition.
//!
//! An immutable table of function pointers is the exception. Each kernel has its own copy of a function, compiled with
//! its own options, so it needs its own table too.
//!
//! `bundle` refuses a mutable static that no kernel writes. For that check, [`uses`] reports which statics this kernel
//! may write. If a static's address escapes to where it cannot be followed, the static counts as written.

use std::collections::HashSet;

use crate::collect::symbol;
use crate::llvm::{Module, Opcode, Value};
use crate::ptx::Static;

/// Run this before the shared arrays are added, since those belong to one kernel.
pub fn prepare(module: &Module) {
    let with_code = leading_to_functions(module);
    for global in module.globals() {
        if !global.is_declaration() && !global.is_anonymous() && !with_code.contains(&global) {
            global.merge_by_name();
            global.rename(&symbol(&global.name()));
        }
    }
    for global in writable(module) {
        // Narrow atomics access whole words. Every kernel must define a static identically, so all statics are padded,
        // whether or not this kernel has such atomics.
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

/// The writable statics that the kernel uses. Run this after the optimiser, which removes accesses that cannot happen.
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

/// Whether `address` is only ever loaded from. `seen` holds the parameters and tables visited so far, to end cycles.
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

/// [`is_only_read`] for an address that is stored in `table`, which is another static or a part of one's initial value.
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
