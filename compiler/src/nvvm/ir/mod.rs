//! Repairs the backend's linked module before any optimiser has seen it.
//!
//! `text` holds the module. `records` reads what each kernel says of itself, and `kernels` chooses the
//! entries. `annotations` answers the device library, `shared` makes its arrays, and `panics`
//! shortens their way out. `convergence` keeps barriers and atomics in their place, `arithmetic` and
//! `fusion` restore Rust's results, `loops` keeps some rolled, and `memory` deals with aliasing and
//! the stack. What the rewrites call is in `support.ll`.

mod annotations;
mod arithmetic;
mod convergence;
mod fusion;
mod kernels;
mod loops;
mod memory;
mod panics;
mod records;
mod shared;
mod substitutes;
#[cfg(test)]
mod tests;
mod text;
mod uses;

use std::collections::HashSet;

use warpsmith_abi::Target;

use crate::error::Result;
pub use annotations::call_for_feature;
pub use records::Kernel;
use text::Module;

/// How the name of all that is never written comes to start. PTX does not say which variables those are.
pub const CONSTANT: &str = "anon_$_";

/// How the backend's names for constants start.
const BACKEND_CONSTANTS: [&str; 3] = ["private$", "str$", "vtable$"];

pub struct Repaired {
    /// The module that libNVVM is to compile.
    pub text: String,
    pub kernels: Vec<Kernel>,
    /// The lowest compute capability, times ten, for which the module would be another.
    pub same_below: u32,
}

/// Keeps the kernels of the crate `crate_name` alone. A dependency embeds its own.
pub fn repair(linked: &str, crate_name: &str, target: Target) -> Result<Repaired> {
    let text = BACKEND_CONSTANTS
        .iter()
        .fold(linked.to_owned(), |text, start| {
            text.replace(&format!("@\"{start}"), &format!("@\"{CONSTANT}{start}"))
        });
    let unwritten = (linked.lines().filter(|line| line.starts_with("@_")))
        .filter(|line| {
            line.split(['{', '<', '['])
                .next()
                .is_some_and(|head| head.contains(" constant "))
        })
        .filter_map(|line| text::symbol(line)?.strip_prefix('@'));
    let unwritten: HashSet<_> = unwritten.collect();
    let text = text::rename(&text, |symbol| {
        unwritten
            .contains(&symbol[1..])
            .then(|| format!("@{CONSTANT}{}", &symbol[1..]))
    });
    // Anything more makes the PTX one for a debugger, which `ptxas` does not optimise.
    let text = text.replace(
        "emissionKind: FullDebug",
        "emissionKind: DebugDirectivesOnly",
    );
    let mut module = Module::parse(&text);
    let described = records::read(&module, crate_name)?;
    let kernels = kernels::choose(&mut module, &described);
    let same_below = annotations::answer(&mut module, target)?;
    shared::place(&mut module)?;
    panics::lighten(&mut module);
    substitutes::apply(&mut module);
    fusion::forbid_where_needed(&mut module, &described);
    loops::keep_rolled(&mut module);
    for function in &mut module.functions {
        arithmetic::repair(function);
        convergence::mark(function);
        convergence::keep_orderings(function);
        // After the marks, since its copies may move freely.
        arithmetic::keep_sign_of_zero(function);
        memory::allow_local_atomics(function);
        memory::widen_locals(function);
        memory::widen_copies(function);
        if !kernels.contains(function.symbol()) {
            memory::forget_noalias(function);
        }
    }
    add_support(&mut module);
    Ok(Repaired {
        text: module.to_string(),
        kernels: described,
        same_below,
    })
}

fn add_support(module: &mut Module) {
    let mut support =
        Module::parse(&(include_str!("support.ll").to_owned() + &arithmetic::casts()));
    let headers = support.functions.iter().map(|function| &function.header);
    let supplied: HashSet<_> = headers
        .chain(&support.outer)
        .filter_map(|l| text::symbol(l))
        .collect();
    let is_supplied = |line: &str| text::symbol(line).is_some_and(|name| supplied.contains(name));
    module
        .outer
        .retain(|line| !(line.starts_with("declare ") && is_supplied(line)));
    module.outer.append(&mut support.outer);
    module.functions.append(&mut support.functions);
}
