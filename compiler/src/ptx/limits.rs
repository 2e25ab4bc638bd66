//! Refuses at build time what the driver would refuse at the first launch, or run wrongly.

use super::Description;
use super::items::{Item, Kind};
use crate::error::{Error, Result};

/// What `warpsmith-device` writes where it uses something that a kernel must have an option for.
const NEEDS_MARK: &str = "// warpsmith needs ";

/// Each space, what it is called, its bytes on every GPU, and the way out.
const SPACES: [(&str, &str, u64, &str); 3] = [
    (
        ".shared",
        "static shared memory",
        48 * 1024,
        "use `dynamic_shared`, whose size the launch gives",
    ),
    (
        ".const",
        "constant memory",
        64 * 1024,
        "make the table an ordinary `static`",
    ),
    (
        ".param",
        "parameters",
        4096,
        "pass large values in a buffer",
    ),
];

/// `needed` is the kernel's entry and all that it reaches.
pub fn check(kernel: &Description, needed: &[&Item]) -> Result<()> {
    let refuse = |what: String| {
        Err(Error::refusal(format!(
            "the kernel `{}` {what}",
            kernel.path
        )))
    };
    for (space, name, limit, help) in SPACES {
        let declarations = needed.iter().flat_map(|item| match item.kind {
            Kind::Variable => item.text.split('=').next(),
            Kind::Entry => item.text.split('{').next(),
            _ => None,
        });
        let sizes = declarations
            .flat_map(str::lines)
            .filter_map(|line| size_in(space, line));
        let bytes = sizes.fold(0u64, |end, (size, align)| {
            end.next_multiple_of(align) + size
        });
        if bytes > limit {
            return refuse(format!(
                "has {bytes} bytes of {name}, but the limit is {limit}\n  = help: {help}"
            ));
        }
    }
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
