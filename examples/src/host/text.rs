//! Text files.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

/// Gives `parse` the text of a file in UTF-8, or in UTF-16 with a byte order mark. An error names the file.
pub fn read<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let read = || {
        let bytes = fs::read(path)?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        if let Some(at) = text.find(char::REPLACEMENT_CHARACTER).filter(|_| malformed) {
            bail!(
                "line {}: this is not UTF-8; save the file as UTF-8",
                line_at(&text, at)
            );
        }
        parse(&text)
    };
    read().with_context(|| path.display().to_string())
}

/// Each line with its number. A line ends in LF, CR, or both.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.split('\r')))
}

/// The line that holds byte `at`.
pub fn line_at(text: &str, at: usize) -> usize {
    let before = &text[..at];
    1 + before.matches(['\r', '\n']).count() - before.matches("\r\n").count()
}
