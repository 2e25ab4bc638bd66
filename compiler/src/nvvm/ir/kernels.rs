//! Which functions are kernels, and what is known on entering one.

use std::collections::HashSet;

use super::records::Kernel;
use super::text::{self, Function, Module};

const ANNOTATIONS: &str = "!nvvm.annotations = ";
/// Metadata is numbered. The backend counts up from zero, and never gets this far.
const FIRST_NEW_NODE: usize = 1 << 30;

/// Leaves the entries of `described` as the only visible functions, and returns their symbols.
pub fn choose(module: &mut Module, described: &[Kernel]) -> HashSet<String> {
    let mut kernels = HashSet::new();
    let mut annotations = Vec::new();
    for node in module.outer.iter().filter(|line| line.starts_with('!')) {
        let Some((_, kernel)) = node.split_once(" = !{") else {
            continue;
        };
        let Some(kernel) = kernel.strip_suffix(", !\"kernel\", i32 1}") else {
            continue;
        };
        let Some(function) = module
            .functions
            .iter_mut()
            .find(|f| Some(f.symbol()) == text::symbol(kernel))
        else {
            continue;
        };
        let Some(own) = described.iter().find(|own| own.symbol == function.symbol()) else {
            continue;
        };
        kernels.insert(function.symbol().to_owned());
        annotations.push(format!("!{{{kernel}, !\"kernel\", i32 1}}"));
        if let Some(block) = own.description.options.fixed_block() {
            assume_block(function, block);
        }
    }

    module.outer.retain(|line| !line.starts_with(ANNOTATIONS));
    let nodes: Vec<_> = (0..annotations.len())
        .map(|i| format!("!{}", FIRST_NEW_NODE + i))
        .collect();
    module
        .outer
        .push(format!("{ANNOTATIONS}!{{{}}}", nodes.join(", ")));
    module.outer.extend(
        nodes
            .iter()
            .zip(annotations)
            .map(|(node, text)| format!("{node} = {text}")),
    );
    for function in &mut module.functions {
        if !kernels.contains(function.symbol()) && !function.header.starts_with("define internal ")
        {
            function.header = function.header.replacen("define ", "define internal ", 1);
        }
    }
    kernels
}

/// libNVVM learns nothing from `reqntid`, so tell it that thread indices are in small known ranges.
fn assume_block(kernel: &mut Function, [x, y, z]: [usize; 3]) {
    let mut facts = Some(format!(
        "call void @warpsmith.assume_block(i32 {x}, i32 {y}, i32 {z})"
    ));
    kernel.rewrite(|line, _| {
        let is_code = line.label().is_none() && !line.code.starts_with("alloca ");
        Some(format!(
            "{}\n{}",
            facts.take_if(|_| is_code)?,
            line.with(&line.code)
        ))
    });
}
