//! Keeps multiplies and adds apart where their roundings matter. libNVVM fuses all others.

use std::collections::{BTreeSet, HashSet};

use super::arithmetic::libdevice_call;
use super::records::Kernel;
use super::text::{self, Function, Module};
use super::uses::{reach, reversed, uses};

/// Parts of the symbols of the libraries whose arithmetic relies on each rounding.
const EXACT_LIBRARIES: [&str; 2] = ["_4libm", "_17compiler_builtins"];

/// Carries out `#[kernel(fma = false)]`. Nothing is inlined yet, so such a kernel gets its own copy of
/// each function with a multiply that it shares with the others. One that it reaches through a table
/// of pointers is unfused for all.
pub fn forbid_where_needed(module: &mut Module, kernels: &[Kernel]) {
    for function in &mut module.functions {
        if EXACT_LIBRARIES
            .iter()
            .any(|name| function.symbol().contains(name))
        {
            unfuse(function);
        }
    }
    let holding = |text: &str| -> BTreeSet<_> {
        let holds =
            |function: &&Function| function.body.iter().any(|line| line.code.contains(text));
        module
            .functions
            .iter()
            .filter(holds)
            .map(|function| function.symbol().to_owned())
            .collect()
    };
    let with_fma = |fma| {
        kernels
            .iter()
            .filter(move |kernel| kernel.description.options.fma == fma)
            .map(|kernel| &kernel.symbol)
    };
    let uses = uses(module);
    let apart = reach(&uses, with_fma(false));
    let fused = reach(&uses, with_fma(true));
    let multiplying = reach(&reversed(&uses), &holding("fmul "));
    let functions: HashSet<_> = module
        .functions
        .iter()
        .map(|f| f.symbol().to_owned())
        .collect();
    let in_tables = reach(
        &uses,
        apart.iter().filter(|symbol| !functions.contains(*symbol)),
    );
    let is_copied = |symbol: &str| {
        let is_shared =
            apart.contains(symbol) && fused.contains(symbol) && !in_tables.contains(symbol);
        is_shared && multiplying.contains(symbol)
    };

    let mut copies = Vec::new();
    for function in &mut module.functions {
        let symbol = function.symbol().to_owned();
        let own = if is_copied(&symbol) {
            copies.push_mut(function.copy_as(&copy_name(&symbol)))
        } else if apart.contains(&symbol) {
            function
        } else {
            continue;
        };
        unfuse(own);
        own.rewrite(|line, _| {
            let code = text::rename(&line.code, |symbol| {
                is_copied(symbol).then(|| copy_name(symbol))
            });
            (code != line.code).then(|| line.with(&code))
        });
    }
    module.functions.append(&mut copies);
}

fn unfuse(function: &mut Function) {
    function.rewrite(|line, _| {
        let operands = line.code.strip_prefix("fmul ")?;
        Some(line.with(&libdevice_call(["__nv_fmul_rn", "__nv_dmul_rn"], operands)?))
    });
}

fn copy_name(symbol: &str) -> String {
    match symbol.strip_prefix("@\"") {
        Some(quoted) => format!("@\"unfused{quoted}"),
        None => symbol.replacen('@', "@unfused", 1),
    }
}
