//! Finishes the PTX of either generator: names the kernels, connects their panic path, and splits
//! the module so that a launch makes the driver compile only what it needs.

mod description;
mod fault;
mod items;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub use description::Description;

use crate::error::{Error, Result};
use items::{Item, Kind};

/// How the names of constants start. Unlike statics they have no identity, so modules may copy them.
const CONSTANTS: [&str; 3] = ["anon_$_", "switch_$_", "vtable_$_"];

pub struct Finished {
    /// All kernels in one module.
    pub whole: String,
    pub modules: Vec<String>,
    pub kernels: Vec<Kernel>,
}

pub struct Kernel {
    pub description: Description,
    /// Its name in the PTX.
    pub entry: String,
    /// Its index in [`Finished::modules`].
    pub module: usize,
}

pub fn finish(ptx: &str) -> Result<Finished> {
    let mut items = items::split(ptx);
    fault::declare_copy(&mut items);
    let described = describe_entries(&items)?;
    let entries = entry_names(&items, &described);
    for ((i, description), entry) in described.iter().zip(&entries) {
        finish_entry(&mut items[*i], description, entry);
    }
    fault::connect(&mut items);

    let groups = groups(&items);
    let kernels = (described.into_iter().zip(entries)).map(|((i, description), entry)| Kernel {
        module: (groups.iter().position(|group| group.contains(&i)))
            .expect("every entry is in a group"),
        description,
        entry,
    });
    let headers = (0..items.len()).filter(|&i| items[i].kind == Kind::Header);
    let everything = groups.iter().flatten().copied().chain(headers).collect();
    Ok(Finished {
        kernels: kernels.collect(),
        whole: print(&items, &everything),
        modules: groups.iter().map(|group| print(&items, group)).collect(),
    })
}

fn describe_entries(items: &[Item]) -> Result<Vec<(usize, Description)>> {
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
fn entry_names(items: &[Item], described: &[(usize, Description)]) -> Vec<String> {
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

fn finish_entry(item: &mut Item, description: &Description, name: &str) {
    // The parameters are named after the entry, so this renames them too.
    let parameters = format!("{}_param_", item.name);
    let text = item.text.replace(&parameters, &format!("{name}_param_"));
    let text = items::rename(&text, &item.name, name);
    let (head, body) = text.split_once('{').unwrap_or((&text, ""));
    let bounds = match description.block {
        Some([x, y, z]) if !head.contains(".reqntid") => format!(".reqntid {x}, {y}, {z}\n"),
        _ => String::new(),
    };
    item.text = format!("{head}{bounds}{{{body}");
    item.name = name.to_owned();
}

/// The items of each module. Kernels stand alone unless they use the same Rust `static`, of which
/// there must be only one.
fn groups(items: &[Item]) -> Vec<BTreeSet<usize>> {
    let is_static = |i: &usize| {
        let Item { kind, name, text } = &items[*i];
        let is_constant = CONSTANTS.iter().any(|start| name.starts_with(start));
        let is_shared = text.split_whitespace().any(|word| word == ".shared");
        *kind == Kind::Variable && !is_shared && !is_constant
    };
    let mut groups = Vec::<BTreeSet<usize>>::new();
    for mut group in items::needs(items).into_values() {
        let statics: BTreeSet<_> = group.iter().copied().filter(is_static).collect();
        for mut other in groups.extract_if(.., |other| !other.is_disjoint(&statics)) {
            group.append(&mut other);
        }
        groups.push(group);
    }
    groups
}

/// The driver takes ASCII only. Other characters can be left only in comments.
fn print(items: &[Item], chosen: &BTreeSet<usize>) -> String {
    let text = chosen.iter().flat_map(|&i| items[i].text.chars());
    text.map(|c| if c.is_ascii() { c } else { '?' }).collect()
}
