//! Calls the instructions that `warpsmith-device` offers in the place of other crates' software.

use super::llvm::Module;
use crate::generator::SUBSTITUTE_PREFIX;

pub fn apply(module: &Module) {
    let functions: Vec<_> = (module.functions().into_iter())
        .map(|f| (f.name(), f))
        .collect();
    for (name, substitute) in &functions {
        let Some(part) = name.strip_prefix(SUBSTITUTE_PREFIX) else {
            continue;
        };
        // An inline function has a copy in each crate that calls it.
        for (symbol, original) in &functions {
            if symbol != name && symbol.contains(part) && original.has_type_of(*substitute) {
                original.replace_uses_with(*substitute);
            }
        }
    }
}
