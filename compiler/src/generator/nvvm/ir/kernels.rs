//! Which functions are kernels, and what is known on entering one.

use std::collections::HashSet;

use super::text::{self, Function, Module, unescape};
use crate::error::Result;
use crate::ptx::{Description, KERNEL_MARK};

const ANNOTATIONS: &str = "!nvvm.annotations = ";
/// Metadata is numbered. The backend counts up from zero, and never gets this far.
const FIRST_NEW_NODE: usize = 1 << 30;

/// Leaves the kernels of the crate `crate_name` as the only visible functions, and returns their
/// symbols. A dependency embeds its own.
pub fn choose(module: &mut Module, crate_name: &str) -> Result<HashSet<String>> {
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
        let description = describe(function)?;
        // One that lacks a description stays, for the shared steps to refuse.
        if description
            .as_ref()
            .is_some_and(|d| d.path.split("::").next() != Some(crate_name))
        {
            continue;
        }
        kernels.insert(function.symbol().to_owned());
        annotations.push(format!("!{{{kernel}, !\"kernel\", i32 1}}"));
        if let Some(block) = description.and_then(|description| description.block) {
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
    Ok(kernels)
}

/// libNVVM learns nothing from `reqntid`, so tell it that thread indices are in small known ranges.
fn assume_block(kernel: &mut Function, [x, y, z]: [u64; 3]) {
    kernel.rewrite(|line, _| {
        let facts = format!("call void @warpsmith.assume_block(i32 {x}, i32 {y}, i32 {z})");
        line.code
            .contains(KERNEL_MARK)
            .then(|| format!("{}\n{facts}", line.code))
    });
}

fn describe(kernel: &Function) -> Result<Option<Description>> {
    let assembly = kernel
        .body
        .iter()
        .filter_map(|line| Some(line.assembly()?.1));
    Description::parse(&assembly.map(unescape).collect::<Vec<_>>().join("\n"))
}
