//! Gives each entry its kernel's name, and the launch bounds that its description asks for.

use std::collections::BTreeSet;

use super::Description;
use super::items::{self, Item, Kind};
use crate::error::{Error, Result};

pub fn describe_entries(items: &[Item]) -> Result<Vec<(usize, Description)>> {
    let entries = (items.iter().enumerate()).filter(|(_, item)| item.kind == Kind::Entry);
    entries
        .map(|(i, item)| match Description::parse(&item.text)? {
            Some(description) => Ok((i, description)),
            None => Err(Error::refusal(format!(
                "the kernel `{}` lacks `#[kernel]`",
                item.name
            ))),
        })
        .collect()
}

/// A kernel has its function's name. Where several share that, each has its path within the crate,
/// with `__` for `::`.
pub fn entry_names(items: &[Item], described: &[(usize, Description)]) -> Vec<String> {
    let paths: Vec<Vec<_>> = (described.iter())
        .map(|(_, kernel)| kernel.path.split("::").skip(1).map(symbol).collect())
        .collect();
    let mut taken: BTreeSet<_> = items.iter().map(|item| item.name.clone()).collect();
    // `ptxas` predefines these.
    taken.extend(["WARP_SZ", "function_name", "inlined_at", "A7"].map(String::from));
    (paths.iter())
        .map(|path| {
            let namesakes = paths.iter().filter(|other| other.last() == path.last());
            let mut name = match (namesakes.count(), path.last()) {
                (1, Some(name)) => name.clone(),
                _ => path.join("__"),
            };
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            name
        })
        .collect()
}

/// A Rust identifier as a PTX one.
fn symbol(identifier: &str) -> String {
    let spell = |c: char| match c.is_ascii() {
        true => c.to_string(),
        false => format!("_u{:x}_", c as u32),
    };
    identifier
        .trim_start_matches("r#")
        .chars()
        .map(spell)
        .collect()
}

pub fn finish_entry(item: &mut Item, description: &Description, name: &str) {
    // The parameters are named after the entry, so this renames them too.
    let parameters = format!("{}_param_", item.name);
    let text = item.text.replace(&parameters, &format!("{name}_param_"));
    let text = items::rename(&text, &item.name, name);
    let (head, body) = text.split_once('{').unwrap_or((&text, ""));
    let extents = |[x, y, z]: [u64; 3]| format!("{x}, {y}, {z}");
    let bounds = [
        (".reqntid", description.block.map(extents)),
        (
            ".maxnreg",
            description.registers.map(|limit| limit.to_string()),
        ),
        (".reqnctapercluster", description.cluster.map(extents)),
    ];
    let bounds: String = (bounds
        .into_iter()
        .filter(|(directive, _)| !head.contains(directive)))
    .filter_map(|(directive, value)| Some(format!("{directive} {}\n", value?)))
    .collect();
    item.text = format!("{head}{bounds}{{{body}");
    item.name = name.to_owned();
}
