//! Text files.

use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::memory;

/// The bytes that a parser may spend on each byte of the line that it is reading: a copy, and a list of its words.
const PER_BYTE_OF_LINE: usize = 24;

/// Gives `parse` the text of a file in UTF-8, or in UTF-16 with a byte order mark. An error names the file.
pub fn read<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    decode(path, |text, is_malformed| {
        if let Some(at) = (text.find(char::REPLACEMENT_CHARACTER)).filter(|_| is_malformed) {
            bail!(
                "line {}: this is not UTF-8; save the file as UTF-8",
                line_at(text, at)
            );
        }
        parse(text)
    })
}

/// As [`read`], for a format whose comments may hold any bytes. Those that are not UTF-8 become U+FFFD, which
/// `parse` must refuse in any word that it uses.
pub fn read_lossy<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    decode(path, |text, _| parse(text))
}

fn decode<T>(path: &Path, parse: impl FnOnce(&str, bool) -> Result<T>) -> Result<T> {
    let read = || {
        let bytes = memory::read(path)?;
        // Anything but UTF-8 is copied, and a byte may become three.
        if str::from_utf8(&bytes).is_err() {
            memory::check_input(3 * bytes.len())?;
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        parse(&text, is_malformed)
    };
    read().with_context(|| path.display().to_string())
}

/// Fails unless there is room to parse `text` line by line, and to keep what `cost` says of each line.
pub fn check_room(text: &str, cost: impl Fn(&str) -> usize) -> Result<()> {
    let (kept, longest) = lines(text).fold((0, 0), |(kept, longest), (_, line)| {
        (kept + cost(line), line.len().max(longest))
    });
    memory::check_input(kept + PER_BYTE_OF_LINE * longest)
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
