//! Calls the instructions that `warpsmith-device` offers in the place of other crates' software.

use super::text::{self, Module};
use crate::generator::SUBSTITUTE_PREFIX;

pub fn apply(module: &mut Module) {
    let symbols = module.functions.iter().map(|function| function.symbol());
    let substitutes: Vec<_> = symbols
        .filter_map(|symbol| {
            Some((
                symbol.split_once(SUBSTITUTE_PREFIX)?.1.to_owned(),
                symbol.to_owned(),
            ))
        })
        .collect();
    for function in &mut module.functions {
        function.rewrite(|line, _| {
            let callee = text::symbol(&line.code).filter(|_| line.code.starts_with("call "))?;
            let (_, substitute) = substitutes.iter().find(|(part, _)| callee.contains(part))?;
            Some(line.with(&line.code.replacen(callee, substitute, 1)))
        });
    }
}
