//! Which symbols lead to which.

use std::collections::{HashMap, HashSet};

use super::text::{self, Module};

/// For each function or global, the symbols that it leads to.
pub type Graph = HashMap<String, Vec<String>>;

pub fn uses(module: &Module) -> Graph {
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

pub fn reversed(graph: &Graph) -> Graph {
    let mut users = Graph::new();
    for (user, used) in graph {
        for symbol in used {
            users.entry(symbol.clone()).or_default().push(user.clone());
        }
    }
    users
}

/// `starts`, and all that they lead to.
pub fn reach<'a>(
    graph: &'a Graph,
    starts: impl IntoIterator<Item = &'a String>,
) -> HashSet<String> {
    let mut pending: Vec<_> = starts.into_iter().collect();
    let mut reached = HashSet::new();
    while let Some(symbol) = pending.pop() {
        if reached.insert(symbol.clone()) {
            pending.extend(graph.get(symbol).into_iter().flatten());
        }
    }
    reached
}
