//! The words, numbers and `key=value` pairs of a line.

use anyhow::{Result, bail};

/// The words before any `#` comment.
pub fn split(line: &str) -> Vec<&str> {
    let words = line.split_whitespace();
    words.take_while(|word| !word.starts_with('#')).collect()
}

/// A finite number. Fortran writes its exponent with a D.
pub fn number(word: &str) -> Result<f64> {
    let text = word.replace(['D', 'd'], "e").replace('\u{2212}', "-");
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number),
        Ok(_) => bail!("`{word}` is not a finite number"),
        Err(_) if word.contains([',', ';']) => {
            bail!("`{word}` is not a number; use a decimal point, and only spaces between numbers")
        }
        Err(_) => bail!("`{word}` is not a number"),
    }
}

/// What follows the word `key`, in any case, and then `sign`.
pub fn after<'a>(line: &'a str, key: &str, sign: char) -> Option<&'a str> {
    let lower = line.to_ascii_lowercase();
    let starts_word = |at: usize| !line[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
    let mut places = lower.match_indices(key).filter(|&(at, _)| starts_word(at));
    places.find_map(|(at, _)| line[at + key.len()..].trim_start().strip_prefix(sign))
}

/// The value of `key=value`, without its quotes or brackets.
pub fn value<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let rest = after(line, key, '=')?.trim_start();
    let fences = [
        ("\"", "\""),
        ("'", "'"),
        ("{", "}"),
        ("[[", "]]"),
        ("[", "]"),
    ];
    let fenced = |(open, close)| rest.strip_prefix::<&str>(open)?.split::<&str>(close).next();
    (fences.into_iter().find_map(fenced)).or(rest.split(char::is_whitespace).next())
}

/// The items of a value that is a list or a matrix.
pub fn items(value: &str) -> impl Iterator<Item = &str> {
    let items = value.split(|c: char| c.is_whitespace() || ",[]".contains(c));
    items.filter(|item| !item.is_empty())
}
