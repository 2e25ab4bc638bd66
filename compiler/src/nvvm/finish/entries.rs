//! Gives an entry its kernel's name, and the launch bounds that its options ask for.

use warpsmith_abi::Options;

use crate::nvvm::renaming::rename_at;

/// `text`, with the new name of each symbol for which `new` gives one.
pub fn rename(text: &str, new: impl Fn(&str) -> Option<String>) -> String {
    rename_at(text, warpsmith_ptx::names(text), new)
}

pub fn finish(
    text: &str,
    symbol: &str,
    name: &str,
    options: &Options,
    has_writable_static: bool,
) -> String {
    // The parameters are named after the entry.
    let text = rename(text, |word| {
        let end = word
            .strip_prefix(symbol)
            .filter(|end| end.is_empty() || end.starts_with("_param_"))?;
        Some(format!("{name}{end}"))
    });
    let extents = |[x, y, z]: [usize; 3]| format!("{x}, {y}, {z}");
    let bounds = [
        (".reqntid", options.fixed_block().map(extents)),
        (
            ".maxnreg",
            options
                .register_limit(has_writable_static)
                .map(|limit| limit.to_string()),
        ),
        (".reqnctapercluster", options.fixed_cluster().map(extents)),
    ];
    let bounds: String = (bounds.into_iter())
        .filter_map(|(directive, value)| Some(format!("{directive} {}\n", value?)))
        .collect();
    text.replacen('{', &format!("{bounds}{{"), 1)
}
