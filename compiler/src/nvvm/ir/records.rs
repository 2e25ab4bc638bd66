//! Reads each kernel's description from its record.

use std::collections::HashMap;

use warpsmith_abi::Description;

use super::text::{self, Module, unescape};
use crate::collect::unreadable;
use crate::error::Result;

pub struct Kernel {
    /// That of its entry, with the `@`.
    pub symbol: String,
    pub description: Description,
}

/// What a global starts with: its bytes, with zeros for pointers, and the offset and the symbol of each of those.
type Contents<'a> = (Vec<u8>, Vec<(usize, &'a str)>);

/// The kernels of the crate `crate_name`.
pub fn read(module: &Module, crate_name: &str) -> Result<Vec<Kernel>> {
    let entries: Vec<_> = (module.outer.iter())
        .filter(|line| line.starts_with('!') && line.ends_with(", !\"kernel\", i32 1}"))
        .filter_map(|line| Some(text::symbol(line)?.to_owned()))
        .collect();
    let is_record = |line: &str| {
        line.starts_with('@')
            && text::symbols(line)
                .nth(1)
                .is_some_and(|first| entries.iter().any(|e| e == first))
    };
    let globals = module.outer.iter().filter(|line| line.starts_with('@'));
    let globals: HashMap<_, _> = globals
        .filter_map(|line| Some((text::symbol(line)?, &**line)))
        .collect();
    let read = |line| {
        let (bytes, pointers) = contents(line)?;
        let description = Description::read(&bytes, |offset| {
            let (_, symbol) = pointers.iter().find(|(at, _)| *at == offset)?;
            Some(contents(globals.get(symbol)?)?.0)
        })?;
        let symbol = pointers.first()?.1.to_owned();
        Some(Kernel {
            symbol,
            description,
        })
    };
    let records = module.outer.iter().filter(|line| is_record(line));
    let kernels = records
        .map(|line| read(line).ok_or_else(|| unreadable(text::symbol(line).unwrap_or_default())));
    let mut kernels = kernels.collect::<Result<Vec<_>>>()?;
    kernels.retain(|kernel| kernel.description.path.split("::").next() == Some(crate_name));
    kernels.sort_by(|a, b| a.description.path.cmp(&b.description.path));
    Ok(kernels)
}

/// Takes the line of a global whose value is a packed struct of pointers and arrays of bytes, or one such array.
fn contents(line: &str) -> Option<Contents<'_>> {
    let (mut bytes, mut pointers) = (Vec::new(), Vec::new());
    let mut rest = match line.split_once("}> <{ ") {
        Some((_, fields)) => fields,
        None => &line[line.find(" [")? + 1..],
    };
    loop {
        if let Some((len, value)) = rest
            .strip_prefix('[')
            .and_then(|array| array.split_once(" x i8] "))
        {
            let end = bytes.len() + len.parse::<usize>().ok()?;
            rest = match value
                .strip_prefix("c\"")
                .and_then(|string| string.split_once('"'))
            {
                Some((string, after)) => {
                    bytes.extend(unescape(string));
                    after
                }
                None => value
                    .strip_prefix("undef")
                    .or(value.strip_prefix("zeroinitializer"))?,
            };
            bytes.resize(end, 0);
        } else if rest.starts_with("i8*") {
            let field = text::operands(rest).map_or(rest, |(field, _)| field);
            // The address of something empty is a number.
            pointers.extend(text::symbol(field).map(|symbol| (bytes.len(), symbol)));
            bytes.resize(bytes.len() + size_of::<u64>(), 0);
            rest = &rest[field.len()..];
        } else {
            return Some((bytes, pointers));
        }
        rest = rest.trim_start_matches([',', ' ']);
    }
}
