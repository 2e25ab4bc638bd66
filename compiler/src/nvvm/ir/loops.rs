//! Carries out `unroll!`, whose own loop must not be unrolled again.

use warpsmith_abi::annotations::KEEP_ROLLED;

use super::text::{Function, Module};

/// libNVVM then also writes the pragma that tells `ptxas` the same.
pub fn keep_rolled(module: &mut Module) {
    let mut nodes = Vec::new();
    for function in &mut module.functions {
        while let Some(at) =
            (function.body.iter()).position(|line| line.arguments_of(KEEP_ROLLED).is_some())
        {
            function.body.remove(at);
            // Metadata is numbered. The backend counts up from zero, and never gets this far.
            let node = format!("!{}", (1 << 29) + nodes.len());
            for branch in branches_to_header(function, at) {
                function.body[branch].annotate("llvm.loop", &node);
            }
            nodes.push(format!(
                "{node} = distinct !{{{node}, !{{!\"llvm.loop.unroll.disable\"}}}}"
            ));
        }
    }
    module.outer.append(&mut nodes);
}

/// The branches to the nearest block, from line `at` up, that has more than one way in.
fn branches_to_header(function: &Function, mut at: usize) -> Vec<usize> {
    // No way up is longer than this, unless it is a cycle of dead code.
    for _ in 0..function.body.len() {
        let Some(label) = function.body[..at]
            .iter()
            .rev()
            .find_map(|line| line.label())
        else {
            break;
        };
        let target = format!("%{label}");
        let goes_there = |&i: &usize| {
            let code = &function.body[i].code;
            code.starts_with("br ") && code.split([' ', ',']).any(|word| word == target)
        };
        match (0..function.body.len())
            .filter(goes_there)
            .collect::<Vec<_>>()[..]
        {
            [only] => at = only,
            ref branches => return branches.to_owned(),
        }
    }
    Vec::new()
}
