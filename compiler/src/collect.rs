//! Finds a package's kernels, and reads each one's description from its record.

use std::collections::BTreeSet;

use warpsmith_abi::Description;

use crate::error::{Error, Result};
use crate::launches::Launch;
use crate::llvm::{Module, Value};

/// A substring of the mangled symbol of every kernel's entry function, from `warpsmith_device::generator::entry`.
const ENTRY_SYMBOL: &str = "16warpsmith_device9generator5entry";

/// One instance of one kernel, which is the unit of compilation.
pub struct Instance {
    pub description: Description,
    /// The entry function. Two instances share it if they are the same kernel with the same generic arguments.
    pub entry: Value,
    /// `None` if a library ships it.
    pub launch: Option<Launch>,
}

/// Each [`Record`](warpsmith_abi::Record) in the module, with its entry function. A record is recognised by its first
/// field: no other global starts with the address of an entry.
fn records(module: &Module) -> impl Iterator<Item = (Value, Value)> {
    let is_entry = |field: &Value| field.is_function() && field.name().contains(ENTRY_SYMBOL);
    (module.globals().into_iter())
        .filter_map(move |global| Some((global, global.first_field().filter(is_entry)?)))
}

/// The module's kernels, in the order of their paths.
pub fn instances(module: &Module) -> Result<Vec<Instance>> {
    let all = records(module).map(|(record, _)| instance(module, record));
    let mut instances = all.collect::<Result<Vec<_>>>()?;
    instances.sort_by(|a, b| a.description.path.cmp(&b.description.path));
    Ok(instances)
}

/// The instance that `record` describes.
pub fn instance(module: &Module, record: Value) -> Result<Instance> {
    let description = module.contents(record).and_then(|contents| {
        Description::read(&contents.bytes, |offset| {
            let (_, pointee) = contents.pointers.iter().find(|(at, _)| *at == offset)?;
            Some(module.contents(*pointee)?.bytes)
        })
    });
    let Some((description, entry)) = description.zip(record.first_field()) else {
        return Err(Error::Generator(format!(
            "`{}` is not a kernel's record in the form that is expected",
            record.name()
        )));
    };
    // The nvvm backend does not give the entry a kernel's calling convention.
    entry.make_kernel();
    Ok(Instance {
        description,
        entry,
        launch: None,
    })
}

/// Lets the optimiser drop everything that `#[used]` keeps alive, including the records and their kernels.
pub fn drop_records(module: &Module) {
    for list in ["llvm.used", "llvm.compiler.used"] {
        module
            .global(list)
            .into_iter()
            .for_each(Value::delete_global);
    }
    for (record, entry) in records(module) {
        record.internalize();
        entry.internalize();
    }
}

/// The name of each kernel's entry in the PTX, which is normally the name of its function. If several kernels share a
/// name, each gets its path within the crate, with `__` for `::`. `is_taken` says whether another symbol of the module
/// has a name.
pub fn entry_names(kernels: &[&Description], is_taken: impl Fn(&str) -> bool) -> Vec<String> {
    let (mut seen, mut repeated) = (BTreeSet::new(), BTreeSet::new());
    for name in kernels.iter().map(|kernel| symbol(kernel.name())) {
        repeated.extend(seen.replace(name));
    }
    // `ptxas` predefines these.
    let mut taken =
        BTreeSet::from(["WARP_SZ", "function_name", "inlined_at", "A7"].map(String::from));
    let name_of = |kernel: &&Description| {
        let mut name = symbol(kernel.name());
        if repeated.contains(&name) {
            name = (kernel
                .path
                .split("::")
                .skip(1)
                .map(symbol)
                .collect::<Vec<_>>())
            .join("__");
        }
        while is_taken(&name) || !taken.insert(name.clone()) {
            name.push('_');
        }
        name
    };
    kernels.iter().map(name_of).collect()
}

/// Escapes a Rust identifier, or any other name, to make a valid PTX identifier.
pub fn symbol(identifier: &str) -> String {
    let mut symbol = String::new();
    for c in identifier.trim_start_matches("r#").chars() {
        match c {
            'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '$' => symbol.push(c),
            _ => symbol += &format!("_u{:x}_", c as u32),
        }
    }
    symbol
}

/// The path of the Rust function with this symbol. An inline function has a copy in each crate that calls it, and the
/// linker tells the copies apart by a number after a dot, which is ignored here.
pub fn path_of(symbol: &str) -> String {
    let own = symbol.split('.').next().unwrap_or(symbol);
    format!("{:#}", rustc_demangle::demangle(own))
}

/// The prefix of `symbol` that all copies of one instance of a generic function share. In a mangled name the generic
/// arguments end in `E`, and the crate that holds the copy follows. The demangled path cannot identify an instance,
/// because two types in one function can have the same path.
pub fn instance_of(symbol: &str) -> &str {
    let mut starts = symbol.match_indices('E').map(|(at, _)| &symbol[..=at]);
    (starts.find(|start| rustc_demangle::try_demangle(start).is_ok())).unwrap_or(symbol)
}

#[cfg(test)]
mod tests {
    use warpsmith_abi::Options;

    use super::*;

    #[test]
    fn kernels_are_named_for_their_functions() {
        let paths = [
            "c::scale",
            "c::a::apply",
            "c::b::apply",
            "c::größe",
            "c::r#loop",
            "c::helper",
        ];
        let kernels = paths.map(|path| Description {
            path: path.to_owned(),
            options: Options::NONE,
            layouts: Vec::new(),
        });
        assert_eq!(
            entry_names(&kernels.each_ref(), |name| name == "helper"),
            [
                "scale",
                "a__apply",
                "b__apply",
                "gr_uf6__udf_e",
                "loop",
                "helper_"
            ]
        );
    }
}
