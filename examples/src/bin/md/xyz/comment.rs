//! A frame's second line: the `key=value` pairs of extended XYZ, among which there may be free text.
//!
//! The grammar is that of libAtoms' specification, with the single quotes that ASE allows too. What is inside
//! quotes or brackets belongs to its own value, and is never searched for keys.

use anyhow::{Context, Result, bail, ensure};

/// The keys that change what is simulated. If the line is unclear about one of these, it is refused.
const KEYS: [&str; 3] = ["lattice", "properties", "pbc"];
/// Besides white space, these may come between two items.
const PUNCTUATION: &str = ",;()#";

#[derive(Default)]
pub struct Comment<'a> {
    /// The keys and values, without their quotes.
    pairs: Vec<(&'a str, &'a str)>,
    /// The rest of the line from each word that is in no pair and no quotation, and the length of that word.
    words: Vec<(&'a str, usize)>,
}

impl<'a> Comment<'a> {
    pub fn parse(line: &'a str) -> Result<Self> {
        let (mut comment, mut rest) = (Self::default(), line.trim_start_matches(is_gap));
        while !rest.is_empty() {
            let quoted = quotation(rest)?;
            let (item, after) = quoted.unwrap_or_else(|| rest.split_at(word_length(rest)));
            rest = match after.trim_start().strip_prefix('=') {
                Some(text) => {
                    let (value, after) =
                        value(text.trim_start()).with_context(|| format!("in `{item}`"))?;
                    ensure!(
                        !item.eq_ignore_ascii_case("pbc")
                            || after.split_whitespace().next().and_then(flag).is_none(),
                        "in `{item}`: put its flags in quotes, as in `pbc=\"T T T\"`"
                    );
                    comment.pairs.push((item, value));
                    after
                }
                None => {
                    (comment.words).extend(quoted.is_none().then_some((rest, item.len())));
                    after
                }
            }
            .trim_start_matches(is_gap);
        }
        Ok(comment)
    }

    /// The value of `key`, which may have any case. That of an array keeps its brackets.
    pub fn value(&self, key: &str) -> Result<Option<&'a str>> {
        let pairs = self.pairs.iter();
        let mut values =
            pairs.filter_map(|&(own, value)| own.eq_ignore_ascii_case(key).then_some(value));
        let first = values.next();
        match (first, values.find(|&other| Some(other) != first)) {
            (Some(a), Some(b)) => bail!("`{key}` is given twice, as `{a}` and as `{b}`"),
            _ => Ok(first),
        }
    }

    /// What follows the word `label` and a colon, in the free text.
    pub fn after(&self, label: &str) -> Option<&'a str> {
        self.words.iter().find_map(|&(rest, len)| {
            let at = rest[..len].to_ascii_lowercase().find(label)?;
            let starts_word = !rest[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
            let after = rest[at + label.len()..].trim_start().strip_prefix(':');
            after.filter(|_| starts_word)
        })
    }
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || PUNCTUATION.contains(c)
}

fn ends_in_key(text: &str) -> bool {
    let word = text.rsplit(is_gap).next().unwrap_or(text);
    KEYS.iter().any(|key| key.eq_ignore_ascii_case(word))
}

/// The length of the bare key, or word of free text, that `text` starts with. A quote right after a letter or a digit
/// is part of the word, as in `5" box`.
fn word_length(text: &str) -> usize {
    let ends = |&(at, c): &(usize, char)| {
        is_gap(c) || c == '=' || c == '"' && !text[..at].ends_with(char::is_alphanumeric)
    };
    (text.char_indices().find(ends)).map_or(text.len(), |(at, _)| at)
}

/// If `text` starts with a quotation, what is within it and what follows it.
fn quotation(text: &str) -> Result<Option<(&str, &str)>> {
    let Some(quote) = text.chars().next().filter(|c| "\"'".contains(*c)) else {
        return Ok(None);
    };
    let mut rest = text.char_indices().skip(1);
    while let Some((at, c)) = rest.next() {
        let after = &text[at + c.len_utf8()..];
        if c == '\\' {
            rest.next();
        } else if c == quote && (quote == '"' || !after.starts_with(char::is_alphanumeric)) {
            // In `note="open pbc="T T F"`, the quote that seems to close the note opens the next value.
            let key = text[1..at].trim_end().strip_suffix('=').map(str::trim_end);
            ensure!(
                !after.starts_with(char::is_alphanumeric) && !key.is_some_and(ends_in_key),
                "a quote is never closed; one within a value must be written `\\\"`, and a backslash `\\\\`"
            );
            return Ok(Some((&text[1..at], after)));
        } else if quote == '\'' && (c == '"' || c == '\'' && text[..at].ends_with(is_gap)) {
            break;
        }
    }
    // The specification has no single quotes, so one that starts no quotation is an apostrophe.
    ensure!(quote == '\'', "a quote is never closed");
    Ok(None)
}

/// The value that `text` starts with, and what follows it.
fn value(text: &str) -> Result<(&str, &str)> {
    if let Some(quoted) = quotation(text)? {
        return Ok(quoted);
    } else if text.starts_with(['[', '{']) {
        return array(text);
    }
    let mut rest = text;
    while let Some(c) = rest.chars().next().filter(|c| !c.is_whitespace()) {
        let before = &text[..text.len() - rest.len()];
        rest = match c {
            '\\' => rest[1..].strip_prefix(|_| true).unwrap_or_default(),
            '"' if !before.ends_with(|c: char| c.is_ascii_digit()) => after_quotation(rest)?,
            _ => &rest[c.len_utf8()..],
        };
    }
    let (bare, after) = text.split_at(text.len() - rest.len());
    // The value may have swallowed the next key, as in `note= pbc="T T F"` or `step=1,pbc=F`.
    let is_key_last = after.trim_start().starts_with('=');
    let mut keys = bare.rsplit('=').skip(usize::from(!is_key_last));
    if let Some(key) = keys.find(|key| ends_in_key(key)) {
        let key = key.rsplit(is_gap).next().unwrap_or(key);
        bail!(
            "the value runs into the key `{key}`; put it in double quotes, with a space after it"
        );
    }
    Ok((bare.trim_end_matches([',', ';']), after))
}

fn array(text: &str) -> Result<(&str, &str)> {
    let (mut rest, mut depth) = (text, 0);
    while let Some(c) = rest.chars().next() {
        depth += i64::from("[{".contains(c)) - i64::from("]}".contains(c));
        rest = match c {
            '"' => after_quotation(rest)?,
            _ => &rest[c.len_utf8()..],
        };
        if depth == 0 {
            return Ok(text.split_at(text.len() - rest.len()));
        }
    }
    bail!("a bracket is never closed")
}

fn after_quotation(text: &str) -> Result<&str> {
    Ok(quotation(text)?.map_or("", |(_, after)| after))
}

/// The items of a value that is a list or a matrix.
pub fn items(value: &str) -> impl Iterator<Item = &str> {
    let items = value.split(|c: char| c.is_whitespace() || ",[]{}".contains(c));
    items.filter(|item| !item.is_empty())
}

/// A logical value. OVITO writes them as numbers.
pub fn flag(word: &str) -> Option<bool> {
    match &*word.to_ascii_lowercase() {
        "t" | "true" | "1" => Some(true),
        "f" | "false" | "0" => Some(false),
        _ => None,
    }
}
