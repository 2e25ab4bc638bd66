//! Refuses code that uses `cfg(target_os = "cuda")` to choose between two implementations.
//!
//! That condition is true in the GPU build of a `no_std` library, but false in the GPU build of a program, which needs
//! the launchers to compile. So code that uses it only to hide host items from the GPU still works. But code that uses
//! it to choose what a kernel does would silently get the host's version.

use std::fs;
use std::path::PathBuf;

use crate::error::{Error, Result};

const CONDITION: &str = "target_os=\"cuda\"";
/// What an item starts with, or an attribute of one.
const ITEMS: [&str; 15] = [
    "#[",
    "pub",
    "mod",
    "use",
    "extern",
    "impl",
    "unsafeimpl",
    "fn",
    "const",
    "static",
    "struct",
    "enum",
    "type",
    "trait",
    "macro",
];

/// `sources` are those of the crates whose code the kernels use.
pub fn refuse_choices(sources: &[PathBuf]) -> Result<()> {
    for file in sources {
        if let Some(line) = fs::read_to_string(file).ok().and_then(|text| choice(&text)) {
            return Err(Error::refusal(format!(
                "{}:{line}: this chooses code by `target_os = \"cuda\"`, and the program's kernels may call it\n  \
                 = note: that condition holds only for the kernels that a `no_std` library ships\n  \
                 = help: write `target_arch = \"nvptx64\"`, which holds for every kernel",
                file.display()
            )));
        }
    }
    Ok(())
}

/// Whether the source in `file` has a condition on the processor.
pub fn asks_about_architecture(file: &PathBuf) -> bool {
    let text = fs::read_to_string(file).unwrap_or_default();
    let asks = |code: String| code.contains("target_arch=") || code.contains("target_feature=");
    text.contains("target_") && asks(squeezed(&text).concat())
}

/// Each line without its white space, or empty if it is a comment.
fn squeezed(text: &str) -> Vec<String> {
    let squeeze = |line: &str| match line.trim_start().starts_with("//") {
        true => String::new(),
        false => line.split_whitespace().collect(),
    };
    text.lines().map(squeeze).collect()
}

/// The line of the first use of the condition that does more than hide an item from the GPU or set a crate's
/// attributes.
fn choice(text: &str) -> Option<usize> {
    if !text.contains("\"cuda\"") {
        return None;
    }
    let lines = squeezed(text);
    let code = lines.concat();
    let is_harmless = |at: usize| {
        let (before, after) = (&code[..at], &code[at + CONDITION.len()..]);
        let Some((start, opened)) = before.rsplit_once("cfg") else {
            return true;
        };
        let next = after.split_once(")]").map_or("", |(_, next)| next);
        let hides = start.ends_with("#![") || ITEMS.iter().any(|item| next.starts_with(item));
        match opened.strip_prefix("_attr(") {
            Some(_) => start.ends_with("#![") || after.starts_with("),derive("),
            None => opened.starts_with('(') && opened.ends_with("not(") && hides,
        }
    };
    let (at, _) = code
        .match_indices(CONDITION)
        .find(|&(at, _)| !is_harmless(at))?;
    let mut end = 0;
    let before = lines.iter().take_while(|line| {
        end += line.len();
        end <= at
    });
    Some(before.count() + 1)
}

#[cfg(test)]
mod tests {
    use super::choice;

    #[test]
    fn only_hiding_an_item_is_allowed() {
        for harmless in [
            "#[cfg(not(C))]\nextern crate std;",
            "#[cfg(all(feature = \"a\", not(C)))]\n/// Text.\npub mod host;",
            "#![cfg_attr(C, no_std)]",
            "#![cfg(not(C))]",
            "#[cfg_attr(not(C), derive(Serialize))] struct A;",
            "// cfg!(C)",
        ] {
            assert_eq!(
                choice(&harmless.replace('C', "target_os = \"cuda\"")),
                None,
                "{harmless}"
            );
        }
        for chooses in [
            "#[cfg(C)] fn a() {}",
            "if cfg!(not(C)) {}",
            "#[cfg(not(C))] return 1;",
            "#[cfg_attr(C, path = \"gpu.rs\")] mod a;",
            "cfg_select! { C => {} }",
        ] {
            let text = format!("\n\n{}", chooses.replace('C', "target_os =\n\"cuda\""));
            assert_eq!(choice(&text), Some(3), "{chooses}");
        }
    }
}
