//! Refuses at build time what the driver would refuse at the first launch, or run wrongly.

use warpsmith_abi::{Description, Feature};
use warpsmith_ptx::{Item, ItemKind, Space};

use super::code::Piece;
use crate::error::{Error, Result};

/// A memory space's name, its limit in bytes on every GPU, and advice for a kernel that exceeds it.
type Limit = (&'static str, usize, &'static str);
const SHARED: Limit = (
    "static shared memory",
    48 * 1024,
    "use `dynamic_shared`, whose size the launch gives",
);
const CONSTANT: Limit = (
    "constant memory",
    64 * 1024,
    "make the table an ordinary `static`, or take a `&T` in the place of a `Constant<T>`",
);
const PARAMETERS: Limit = ("parameters", 4096, "pass large values in a buffer");

/// How many more bytes of parameters a kernel may have.
pub fn parameter_room(bytes: usize) -> usize {
    PARAMETERS.1.saturating_sub(bytes)
}

/// Refuses a kernel that uses `feature` without the option that the feature requires.
pub fn refuse_unless_allowed(kernel: &Description, feature: Feature) -> Result<()> {
    let (path, name, option) = (&kernel.path, feature.name(), feature.requirement());
    match option.is_met_by(&kernel.options) {
        true => Ok(()),
        false => Err(Error::refusal(format!(
            "the kernel `{path}` uses {name}, for which it needs `#[kernel({option})]`"
        ))),
    }
}

/// Checks the limits on shared memory and parameters. `items` are one entry and all that it reaches.
pub fn check_kernel<'a>(
    kernel: &Description,
    items: impl Iterator<Item = &'a Item<'a>> + Clone,
) -> Result<()> {
    let who = format!("the kernel `{}`", kernel.path);
    let shared = (items.clone().flat_map(|item| &item.variables))
        .filter(|variable| variable.space == Space::Shared);
    check(
        &who,
        SHARED,
        shared.map(|variable| (variable.size, variable.align)),
    )?;
    let parameters = items.filter_map(|item| match &item.kind {
        ItemKind::Entry(signature) => Some((signature.parameter_bytes(), 1)),
        _ => None,
    });
    check(&who, PARAMETERS, parameters)
}

/// Checks the limit on a module's constant memory. `has_company` says whether the module has other kernels besides
/// `kernel`.
pub fn check_constants(kernel: &Description, has_company: bool, pieces: &[&Piece]) -> Result<()> {
    let company = if has_company {
        ", with those that share a static with it,"
    } else {
        ""
    };
    let who = format!("the kernel `{}`{company}", kernel.path);
    check(
        &who,
        CONSTANT,
        pieces.iter().filter_map(|piece| piece.constant),
    )
}

/// Checks one limit. `variables` gives the size and the alignment of each variable.
fn check(
    who: &str,
    (name, limit, help): Limit,
    variables: impl Iterator<Item = (usize, usize)>,
) -> Result<()> {
    match variables.fold(0usize, |end, (size, align)| {
        end.next_multiple_of(align) + size
    }) {
        bytes if bytes > limit => Err(Error::refusal(format!(
            "{who} has {bytes} bytes of {name}, but the limit is {limit}\n  = help: {help}"
        ))),
        _ => Ok(()),
    }
}
