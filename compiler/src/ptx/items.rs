//! Cuts a generator's PTX into its top-level items, and finds which refer to which.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// What every module needs: the banner, the version, the target, empty debug sections.
    Header,
    /// A `.file` line, named by its number.
    File,
    Entry,
    /// A function, or its declaration.
    Function,
    Variable,
}

#[derive(Debug)]
pub struct Item {
    pub kind: Kind,
    pub name: String,
    pub text: String,
}

pub fn split(ptx: &str) -> Vec<Item> {
    let mut items: Vec<Item> = Vec::new();
    let (mut text, mut code, mut depth) = (String::new(), String::new(), 0);
    for line in ptx.lines() {
        let statement = without_comment(line).trim();
        let is_banner = items.iter().all(is_comment);
        if statement.is_empty() && text.is_empty() && !is_banner {
            continue;
        }
        text.push_str(line);
        text.push('\n');
        if depth == 0 {
            code.push_str(statement);
            code.push(' ');
        }
        let directives = [".version", ".target", ".address_size", ".file"];
        let is_one_line = code.trim().is_empty() || directives.iter().any(|d| code.starts_with(d));
        if !is_one_line && !statement.starts_with(".file") {
            depth += statement.matches('{').count();
            depth -= statement.matches('}').count().min(depth);
        }
        if depth == 0 && (is_one_line || statement.ends_with([';', '}'])) {
            let (kind, name) = classify(&std::mem::take(&mut code));
            let text = std::mem::take(&mut text);
            items.push(Item { kind, name, text });
        }
    }
    items
}

fn is_comment(item: &Item) -> bool {
    without_comment(&item.text).trim().is_empty()
}

fn without_comment(line: &str) -> &str {
    // A path may hold `//`.
    match line.trim_start().starts_with(".file") {
        true => line,
        false => line.split("//").next().unwrap_or(line),
    }
}

/// `head` is an item's code outside its braces.
fn classify(head: &str) -> (Kind, String) {
    let first_name = |text: &str| names(text).next().unwrap_or_default().to_owned();
    let mut words = head.split_whitespace();
    match words.next() {
        Some(".file") => return (Kind::File, words.next().unwrap_or_default().to_owned()),
        None | Some(".version" | ".target" | ".address_size" | ".section" | ".pragma") => {
            return (Kind::Header, String::new());
        }
        Some(_) => {}
    }
    if let Some((_, rest)) = head.split_once(".entry") {
        (Kind::Entry, first_name(rest))
    } else if let Some((_, rest)) = head.split_once(".func") {
        let results = rest
            .trim_start()
            .strip_prefix('(')
            .and_then(|r| r.split_once(')'));
        (
            Kind::Function,
            first_name(results.map_or(rest, |(_, rest)| rest)),
        )
    } else {
        (Kind::Variable, first_name(head))
    }
}

pub fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$')
}

/// The words of `text` that could be symbols: not directives, modifiers, registers or numbers.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    (text.lines().map(without_comment))
        .flat_map(|line| line.split(|c| !is_name_character(c) && c != '.' && c != '%'))
        .filter(|word| word.starts_with(|c: char| is_name_character(c) && !c.is_ascii_digit()))
}

/// Replaces the symbol `from` wherever it stands as a whole word.
pub fn rename(text: &str, from: &str, to: &str) -> String {
    let words = text.split_inclusive(|c| !is_name_character(c));
    words.fold(String::with_capacity(text.len()), |mut renamed, word| {
        match word.strip_prefix(from) {
            Some(end) if !end.starts_with(is_name_character) => renamed.extend([to, end]),
            _ => renamed.push_str(word),
        }
        renamed
    })
}

/// For each entry, by its index, the indices of all the items that it needs, its own included.
pub fn needs(items: &[Item]) -> BTreeMap<usize, BTreeSet<usize>> {
    let mut by_name = BTreeMap::<&str, Vec<usize>>::new();
    for (i, item) in items.iter().enumerate() {
        by_name.entry(&item.name).or_default().push(i);
    }
    let direct: Vec<BTreeSet<usize>> = (items.iter())
        .map(|item| match item.kind {
            // Headers have the empty name.
            Kind::Header | Kind::File => BTreeSet::new(),
            _ => (names(&item.text).chain(files(&item.text)).chain([""]))
                .filter_map(|name| by_name.get(name))
                .flatten()
                .copied()
                .collect(),
        })
        .collect();
    let entries = (0..items.len()).filter(|&i| items[i].kind == Kind::Entry);
    let closure = |entry: usize| {
        let (mut reached, mut pending) = (BTreeSet::from([entry]), vec![entry]);
        while let Some(i) = pending.pop() {
            pending.extend(direct[i].iter().filter(|&&needed| reached.insert(needed)));
        }
        (entry, reached)
    };
    entries.map(closure).collect()
}

/// The numbers of the files that `.loc` lines name.
fn files(text: &str) -> impl Iterator<Item = &str> {
    let locations = text
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix(".loc"));
    // `.local` starts alike.
    let locations = locations.filter(|rest| rest.starts_with(char::is_whitespace));
    (locations.flat_map(|rest| rest.split("inlined_at")))
        .filter_map(|place| place.split_whitespace().next())
}
