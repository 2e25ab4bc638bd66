//! Refuses at build time what the driver would refuse at the first launch, or run wrongly.

use super::Description;
use super::items::{Item, Kind};
use crate::Arch;
use crate::error::{Error, Result};

/// What `warpsmith-device` writes where it uses something that a kernel must have an option for.
const NEEDS_MARK: &str = "// warpsmith needs ";

const LOWEST: u64 = Arch::Sm75 as u64;

/// A space, what it is called, its bytes on every GPU, and the way out.
type Space = (&'static str, &'static str, u64, &'static str);
const SHARED: Space = (
    ".shared",
    "static shared memory",
    48 * 1024,
    "use `dynamic_shared`, whose size the launch gives",
);
const CONSTANT: Space = (
    ".const",
    "constant memory",
    64 * 1024,
    "make the table an ordinary `static`",
);
const PARAMETERS: Space = (
    ".param",
    "parameters",
    4096,
    "pass large values in a buffer",
);

/// `needed` is the kernel's entry and all that it reaches.
pub fn check(kernel: &Description, needed: &[&Item]) -> Result<()> {
    let refuse = |what: String| {
        Err(Error::refusal(format!(
            "the kernel `{}` {what}",
            kernel.path
        )))
    };
    check_space(SHARED, needed).or_else(refuse)?;
    check_space(PARAMETERS, needed).or_else(refuse)?;
    let lines = needed.iter().flat_map(|item| item.text.lines());
    let needs = lines.filter_map(|line| line.trim().strip_prefix(NEEDS_MARK)?.split_once(" for "));
    for (option, feature) in needs {
        let is_given = match option.split_once(" = ") {
            Some(("target", target)) => target
                .parse()
                .is_ok_and(|target: u64| target <= kernel.target),
            Some(("cluster", _)) => kernel.cluster.is_some(),
            _ => kernel.cooperative,
        };
        if !is_given {
            return refuse(format!(
                "uses {feature}, for which it needs `#[kernel({option})]`"
            ));
        }
    }
    Ok(())
}

/// `kernels` are those that load together, because they use the same writable static.
pub fn check_module(kernels: &[&Description], items: &[&Item]) -> Result<()> {
    let first = kernels[0];
    if let Some(other) = kernels
        .iter()
        .find(|other| other.target.max(LOWEST) != first.target.max(LOWEST))
    {
        return Err(Error::refusal(format!(
            "the kernels `{}` and `{}` use the same writable static, so they must have the same `target`",
            first.path, other.path
        )));
    }
    let company = if kernels.len() > 1 {
        ", with those that share a static with it,"
    } else {
        ""
    };
    check_space(CONSTANT, items)
        .map_err(|what| Error::refusal(format!("the kernel `{}`{company} {what}", first.path)))
}

fn check_space(
    (space, name, limit, help): Space,
    items: &[&Item],
) -> std::result::Result<(), String> {
    let declarations = items.iter().flat_map(|item| match item.kind {
        Kind::Variable => item.text.split('=').next(),
        // A generator may declare shared memory within the one kernel that uses it.
        Kind::Entry if space == ".shared" => Some(&*item.text),
        Kind::Entry => item.text.split('{').next(),
        _ => None,
    });
    let sizes = declarations
        .flat_map(str::lines)
        .filter_map(|line| size_in(space, line));
    match sizes.fold(0u64, |end, (size, align)| {
        end.next_multiple_of(align) + size
    }) {
        bytes if bytes > limit => Err(format!(
            "has {bytes} bytes of {name}, but the limit is {limit}\n  = help: {help}"
        )),
        _ => Ok(()),
    }
}

/// The size and alignment of what `line` declares, if that is in `space`.
fn size_in(space: &str, line: &str) -> Option<(u64, u64)> {
    let words: Vec<_> = line
        .split_whitespace()
        .skip_while(|word| *word != space)
        .collect();
    let bits = |word: &&str| {
        word.strip_prefix('.')?
            .strip_prefix(['b', 'u', 's', 'f'])?
            .parse::<u64>()
            .ok()
    };
    let element = words.iter().find_map(bits)? / 8;
    let Some((_, count)) = line.split_once('[') else {
        return Some((element, element));
    };
    let align = words.iter().skip_while(|word| **word != ".align").nth(1);
    let count: u64 = count.split(']').next()?.parse().ok()?;
    Some((
        element * count,
        align
            .and_then(|align| align.parse().ok())
            .unwrap_or(element),
    ))
}
