//! Keeps multiplies and adds apart where their roundings matter. libNVVM fuses all others.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::arithmetic::libdevice_call;
use super::text::{self, Function, Module};
use crate::generator::UNFUSED_MARK;

/// Parts of the symbols of the libraries whose arithmetic relies on each rounding.
const EXACT_LIBRARIES: [&str; 2] = ["_4libm", "_17compiler_builtins"];

/// For each function or global, the symbols that it leads to.
type Graph = HashMap<String, Vec<String>>;

/// Carries out `#[kernel(fma = false)]`. Nothing is inlined yet, so such a kernel gets its own copy of
/// each function with a multiply that it shares with the others. One that it reaches through a table
/// of pointers is unfused for all.
pub fn forbid_where_needed(module: &mut Module, kernels: &HashSet<String>) {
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
    let asking = holding(UNFUSED_MARK);
    let uses = uses(module);
    let apart = reach(
        &uses,
        kernels.iter().filter(|kernel| asking.contains(*kernel)),
    );
    let fused = reach(
        &uses,
        kernels.iter().filter(|kernel| !asking.contains(*kernel)),
    );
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
            let code = rename(&line.code, is_copied);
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

/// `code`, naming the copies of the functions that have them.
fn rename(code: &str, is_copied: impl Fn(&str) -> bool) -> String {
    let mut renamed = code.to_owned();
    for (at, _) in code.rmatch_indices('@') {
        if let Some(symbol) = text::symbol(&code[at..]).filter(|symbol| is_copied(symbol)) {
            renamed.replace_range(at..at + symbol.len(), &copy_name(symbol));
        }
    }
    renamed
}

fn uses(module: &Module) -> Graph {
    let of_functions = module.functions.iter().map(|function| {
        let used = function
            .body
            .iter()
            .flat_map(|line| text::symbols(&line.code));
        (
            function.symbol().to_owned(),
            used.map(str::to_owned).collect(),
        )
    });
    let of_globals = module
        .outer
        .iter()
        .filter(|line| line.starts_with('@'))
        .filter_map(|line| {
            let mut symbols = text::symbols(line).map(str::to_owned);
            Some((symbols.next()?, symbols.collect()))
        });
    of_functions.chain(of_globals).collect()
}

fn reversed(graph: &Graph) -> Graph {
    let mut users = Graph::new();
    for (user, used) in graph {
        for symbol in used {
            users.entry(symbol.clone()).or_default().push(user.clone());
        }
    }
    users
}

/// `starts`, and all that they lead to.
fn reach<'a>(graph: &'a Graph, starts: impl IntoIterator<Item = &'a String>) -> HashSet<String> {
    let mut pending: Vec<_> = starts.into_iter().collect();
    let mut reached = HashSet::new();
    while let Some(symbol) = pending.pop() {
        if reached.insert(symbol.clone()) {
            pending.extend(graph.get(symbol).into_iter().flatten());
        }
    }
    reached
}
