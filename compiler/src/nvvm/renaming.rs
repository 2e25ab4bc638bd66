//! Renames symbols in text, whether that is IR or PTX.

/// `text`, with the new name of each of `symbols` for which `new` gives one. Each comes with where it starts, and
/// they are in order. One that starts within the last to be renamed is part of that name.
pub fn rename_at<'a>(
    text: &'a str,
    symbols: impl Iterator<Item = (usize, &'a str)>,
    new: impl Fn(&str) -> Option<String>,
) -> String {
    let (mut renamed, mut copied) = (String::with_capacity(text.len()), 0);
    for (at, old) in symbols {
        if at >= copied
            && let Some(new) = new(old)
        {
            renamed.extend([&text[copied..at], &new]);
            copied = at + old.len();
        }
    }
    renamed + &text[copied..]
}
