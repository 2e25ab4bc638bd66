//! Finds the name of the Rust variable that holds each shared array, for the simulator's reports.
//!
//! A macro cannot see the `let` that it is part of, and the bitcode has lines but no variable names. So each build
//! reads the name from the source file. As a result, renaming a variable recompiles nothing.

use std::fs;

use nanoserde::{DeBin, SerBin};
use warpsmith_abi::SharedArray;

use crate::sites::Sites;

/// Where the user's code asks for an array: by `shared!`, or by calling a function of the library that has one.
#[derive(SerBin, DeBin)]
pub struct SharedSite {
    pub symbol: String,
    pub site: u32,
    pub column: u32,
}

impl SharedSite {
    pub fn resolve(&self, sites: &Sites) -> Option<SharedArray> {
        let (file, line) = sites.file_and_line(self.site)?;
        let source = fs::read_to_string(file).unwrap_or_default();
        let text = source.lines().nth(line.checked_sub(1)? as usize);
        Some(SharedArray {
            symbol: self.symbol.clone(),
            variable: text.and_then(|text| Some(variable(text, self.column)?.to_owned())),
            file: file.display().to_string(),
            line,
        })
    }
}

/// The `name` in `let name = shared![..]`, if the macro starts at `column`, which counts from 1.
fn variable(line: &str, column: u32) -> Option<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '#';
    let (start, _) = line.char_indices().nth(column.checked_sub(1)? as usize)?;
    let (path, _) = line[start..].split_once('!')?;
    let is_macro = path.chars().all(|c| is_word(c) || c == ':');
    let (_, binding) = (line[..start].trim_end().strip_suffix('='))?.rsplit_once("let ")?;
    let name = binding.split(':').next()?.trim();
    let name = name.strip_prefix("mut ").unwrap_or(name);
    (is_macro && path.rsplit(':').next() == Some("shared") && name.chars().all(is_word))
        .then(|| name.trim_start_matches("r#"))
}

#[cfg(test)]
mod tests {
    use super::variable;

    #[test]
    fn only_a_plain_binding_of_the_macro_names_an_array() {
        for (line, column, expected) in [
            ("    let tile = shared![f32; 8];", 16, Some("tile")),
            (
                "let mut größe: Shared<u8> = warpsmith::shared![u8; 1];",
                29,
                Some("größe"),
            ),
            (
                "let a = shared![u8; 1]; let b = shared![u8; 1];",
                33,
                Some("b"),
            ),
            ("let (a, b) = (shared![u8; 1], shared![u8; 1]);", 15, None),
            ("let total = block::sum(x); assert!(total > 0);", 13, None),
            ("let tile = shared![f32; 8];", 0, None),
            ("let tile = shared![f32; 8];", 90, None),
        ] {
            assert_eq!(variable(line, column), expected, "{line}");
        }
    }
}
