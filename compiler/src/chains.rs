//! Explains why a kernel cannot use a symbol, and shows the chain of calls that reaches it.

use std::collections::{HashMap, VecDeque};
use std::fmt::Write;
use std::path::PathBuf;
use std::{fs, iter};

use crate::collect::{self, path_of};
use crate::error::Error;
use crate::llvm::{Module, Value};

/// The known kinds of symbol that the GPU lacks: substrings of their paths, what the kernel is doing, and advice.
const KINDS: [(&[&str], &str, &str); 3] = [
    (
        &["__rust_", "alloc::"],
        "uses the heap",
        "a kernel has no `Vec`, `Box` or `String`; use an array, `shared!` or a buffer",
    ),
    (
        &["std::io::stdio"],
        "does I/O",
        "to print from a kernel, use `warpsmith::println!`",
    ),
    (
        &["std::"],
        "does I/O or needs the operating system",
        "do that on the host, and pass the result as a parameter",
    ),
];

/// The error for a kernel that uses `symbols`, which nothing defines. `entry` is the kernel. Lines in the folders
/// `libraries` are left out of the chain.
pub fn undefined(
    module: &Module,
    entry: Value,
    symbols: &[String],
    libraries: &[PathBuf],
) -> Error {
    let targets: Vec<_> = symbols
        .iter()
        .filter_map(|name| module.symbol(name))
        .collect();
    let (reached, chain) = chain(entry, &targets, libraries);
    let path = reached.map_or_else(|| symbols.join("`, `"), |symbol| path_of(&symbol.name()));
    let kind = (KINDS.iter()).find(|(parts, ..)| parts.iter().any(|part| path.contains(part)));
    refusal(
        &chain,
        &match kind {
            Some((_, what, _)) => format!("a kernel {what}, through `{path}`"),
            None => format!("a kernel uses `{path}`, which is not defined on the GPU"),
        },
        kind.map_or(
            "only Rust code is built for the GPU; C libraries and the operating system are not there",
            |(.., help)| help,
        ),
    )
}

/// The error for a kernel that uses a mutable static, of which the host has a separate copy.
pub fn changing(module: &Module, entry: Value, symbol: &str, libraries: &[PathBuf]) -> Error {
    let mut globals = module.globals().into_iter();
    let global = globals.find(|global| collect::symbol(&global.name()) == symbol);
    let (_, chain) = chain(entry, global.as_slice(), libraries);
    refusal(
        &chain,
        &format!(
            "a kernel uses the static `{}`, which can change",
            path_of(symbol)
        ),
        "the GPU would have a copy of its own; pass the value as a parameter, or a buffer as `Cells`",
    )
}

fn refusal(chain: &[(PathBuf, u32)], what: &str, help: &str) -> Error {
    let heading = (chain.last()).map_or(String::new(), |(file, line)| {
        format!("{}:{line}: ", file.display())
    });
    let mut message = format!("{heading}{what}");
    for (i, (file, line)) in chain.iter().enumerate() {
        let source = fs::read_to_string(file).unwrap_or_default();
        let code = source
            .lines()
            .nth(*line as usize - 1)
            .unwrap_or_default()
            .trim();
        let start = ["\n  = note: the calls that lead there:", ""][usize::from(i > 0)];
        let _ = write!(message, "{start}\n      {}:{line}  {code}", file.display());
    }
    Error::refusal(format!("{message}\n  = help: {help}"))
}

/// The one of `targets` that is fewest calls away from `entry`, and the user's source lines along those calls.
fn chain(
    entry: Value,
    targets: &[Value],
    libraries: &[PathBuf],
) -> (Option<Value>, Vec<(PathBuf, u32)>) {
    // A breadth-first search back from the targets. For each function or constant reached: the instruction in it that
    // leads towards a target, and the symbol which that instruction uses.
    let mut steps = HashMap::<Value, (Option<Value>, Value)>::new();
    let mut pending = VecDeque::from_iter(targets.iter().copied());
    while let Some(used) = pending.pop_front().filter(|_| !steps.contains_key(&entry)) {
        for user in used.users() {
            let instruction = user.is_instruction().then_some(user);
            let holder = instruction.map_or(user, Value::function);
            steps.entry(holder).or_insert_with(|| {
                pending.push_back(holder);
                (instruction, used)
            });
        }
    }
    let (mut at, mut lines) = (entry, Vec::new());
    while let Some(&(instruction, next)) = steps.get(&at).filter(|_| !targets.contains(&at)) {
        let frames = iter::successors(instruction.and_then(Value::frame), |frame| frame.caller());
        let places = Vec::from_iter(frames.map(|frame| (frame.file().path(), frame.line())));
        lines.extend(places.into_iter().rev());
        at = next;
    }
    lines.retain(|(file, line)| *line > 0 && !libraries.iter().any(|root| file.starts_with(root)));
    lines.dedup();
    ((at != entry).then_some(at), lines)
}
