//! Finishes the PTX of either generator: names the kernels, connects their panic path, and splits
//! the module so that a launch makes the driver compile only what it needs.

mod description;
mod fault;
mod items;
mod limits;
mod local_atomics;
mod sizes;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub use description::{CONDITIONS_MARK, Description, KERNEL_MARK};
pub use items::rename;

use crate::Arch;
use crate::error::{Error, Result};
use items::{Item, Kind};

/// How a generator starts the name of all that is never written, and which modules may therefore copy.
pub const CONSTANT: &str = "anon_$_";

/// What the name of a kernel's specialised entry ends in.
pub const SPECIALISED: &str = "$specialised";

pub struct Finished {
    /// All kernels in one module, with their general entries alone.
    pub whole: String,
    /// The same with the specialised entries too.
    pub every_entry: String,
    /// Each with the compute capability that its kernels ask for, times ten; or 0.
    pub modules: Vec<(u64, String)>,
    pub kernels: Vec<Kernel>,
}

pub struct Kernel {
    pub description: Description,
    /// Its name in the PTX.
    pub entry: String,
    /// Its index in [`Finished::modules`].
    pub module: usize,
    /// Those of its specialised entry, which is in the same module; none if it has no such entry.
    pub conditions: Vec<String>,
}

pub fn finish(ptx: &str) -> Result<Finished> {
    let mut items = items::split(ptx);
    fault::declare_copy(&mut items);
    let (described, mut specialised): (Vec<_>, Vec<_>) = (describe_entries(&items)?.into_iter())
        .partition(|(_, kernel)| kernel.conditions.is_empty());
    let entries = entry_names(&items, &described);
    for ((i, description), entry) in described.iter().zip(&entries) {
        finish_entry(&mut items[*i], description, entry);
        for (i, other) in specialised
            .iter_mut()
            .filter(|(_, other)| other.path == description.path)
        {
            let item = &mut items[*i];
            finish_entry(item, description, &format!("{entry}{SPECIALISED}"));
            item.text = sizes::narrow(&item.text, &item.name, &mut other.conditions);
        }
    }
    let specialised_of = |kernel: &Description| {
        specialised
            .iter()
            .find(|(_, other)| other.path == kernel.path)
    };
    fault::connect(&mut items);
    for item in items
        .iter_mut()
        .filter(|item| matches!(item.kind, Kind::Entry | Kind::Function))
    {
        item.text = item.text.lines().map(local_atomics::guard).collect();
    }

    let needs = items::needs(&items);
    for (i, description) in &described {
        let needed: Vec<_> = needs[i].iter().map(|&i| &items[i]).collect();
        limits::check(description, &needed)?;
    }
    let module = |chosen: &BTreeSet<usize>| {
        let kernels = described.iter().filter(|(i, _)| chosen.contains(i));
        let target = kernels.map(|(_, kernel)| kernel.target).max().unwrap_or(0);
        (target, print(&items, chosen, Arch::numbered(target)))
    };
    let with_specialised = |(i, kernel): &(usize, Description)| match specialised_of(kernel) {
        Some((other, _)) => &needs[i] | &needs[other],
        None => needs[i].clone(),
    };
    let groups = groups(&items, described.iter().map(with_specialised));
    for group in &groups {
        let kernels: Vec<_> = described
            .iter()
            .filter(|(i, _)| group.contains(i))
            .map(|(_, kernel)| kernel)
            .collect();
        limits::check_module(
            &kernels,
            &group.iter().map(|&i| &items[i]).collect::<Vec<_>>(),
        )?;
    }
    let headers = || (0..items.len()).filter(|&i| items[i].kind == Kind::Header);
    let general = described.iter().flat_map(|(i, _)| &needs[i]);
    let (_, whole) = module(&general.copied().chain(headers()).collect());
    let (_, every_entry) = module(&groups.iter().flatten().copied().chain(headers()).collect());
    let modules = groups.iter().map(module).collect();
    let kernels = (described.into_iter().zip(entries)).map(|((i, description), entry)| Kernel {
        module: (groups.iter().position(|group| group.contains(&i)))
            .expect("every entry is in a group"),
        conditions: specialised_of(&description)
            .map_or(Vec::new(), |(_, other)| other.conditions.clone()),
        description,
        entry,
    });
    Ok(Finished {
        kernels: kernels.collect(),
        whole,
        every_entry,
        modules,
    })
}

/// What a module declares for a linker to supply. Dynamic shared memory is declared so too, but is not
/// among these.
pub fn undefined_symbols(ptx: &str) -> Vec<String> {
    let is_undefined = |item: &Item| {
        let mut words = item.text.split_whitespace();
        words.next() == Some(".extern") && words.next() != Some(".shared")
    };
    items::split(ptx)
        .into_iter()
        .filter(is_undefined)
        .map(|item| item.name)
        .collect()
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

/// The items of each module. Kernels stand alone unless they use the same writable `static`, of
/// which there must be only one.
fn groups(items: &[Item], kernels: impl Iterator<Item = BTreeSet<usize>>) -> Vec<BTreeSet<usize>> {
    let is_static = |i: &usize| {
        let Item { kind, name, text } = &items[*i];
        let is_constant = name.starts_with(CONSTANT);
        let is_shared = text.split_whitespace().any(|word| word == ".shared");
        *kind == Kind::Variable && !is_shared && !is_constant
    };
    let mut groups = Vec::<BTreeSet<usize>>::new();
    for mut group in kernels {
        let statics: BTreeSet<_> = group.iter().copied().filter(is_static).collect();
        for mut other in groups.extract_if(.., |other| !other.is_disjoint(&statics)) {
            group.append(&mut other);
        }
        groups.push(group);
    }
    groups
}

/// What only newer GPUs have is inline PTX, and the rest is valid for every later target. So raising a
/// module to `at_least` changes only its header.
fn print(items: &[Item], chosen: &BTreeSet<usize>, at_least: Option<Arch>) -> String {
    let text: String = (chosen.iter().map(|&i| &items[i]))
        .map(|item| {
            (item.kind == Kind::Header)
                .then(|| raise(&item.text, at_least?))
                .flatten()
                .unwrap_or_else(|| item.text.clone())
        })
        .collect();
    // The driver takes ASCII only. Other characters can be left only in comments.
    text.replace(|c: char| !c.is_ascii(), "?")
}

/// What a `.target` or `.version` line must become for `arch`, if it is lower.
pub fn raise(line: &str, arch: Arch) -> Option<String> {
    let (directive, value) = line.trim().split_once(' ')?;
    let (number, version) = (
        value.trim_start_matches("sm_").replace('.', ""),
        arch.ptx_version(),
    );
    match (directive, number.parse::<u32>().ok()?) {
        (".target", built) if built < arch as u32 => Some(format!(".target {arch}\n")),
        (".version", built) if built < version => {
            Some(format!(".version {}.{}\n", version / 10, version % 10))
        }
        _ => None,
    }
}
