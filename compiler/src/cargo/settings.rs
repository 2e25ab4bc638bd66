//! The outer Cargo's settings, which it does not pass to a build script.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use toml::{Table, Value};

/// The tables that Cargo takes settings from, in order of precedence.
#[derive(Default)]
pub struct Settings {
    working_dir: PathBuf,
    /// Those of `--config KEY=VALUE`.
    arguments: Vec<Table>,
    /// Each with the folder that its paths are relative to.
    files: Vec<(PathBuf, Table)>,
}

impl Settings {
    pub fn read(working_dir: &Path, arguments: &[String]) -> Self {
        let (mut inline, mut named) = (Vec::new(), Vec::new());
        for value in option(arguments, &["--config"]).into_iter().rev() {
            match value.parse() {
                Ok(table) => inline.push(table),
                Err(_) => named.push(working_dir.join(value)),
            }
        }
        let home = (env::var_os("CARGO_HOME").map(PathBuf::from))
            .or_else(|| Some(env::home_dir()?.join(".cargo")));
        let folders = working_dir.ancestors().map(|folder| folder.join(".cargo"));
        let usual = folders.chain(home).map(|folder| folder.join("config.toml"));
        let read =
            |file: PathBuf| Some((file.ancestors().nth(2)?.to_owned(), read_toml(&file).ok()?));
        Self {
            working_dir: working_dir.to_owned(),
            arguments: inline,
            files: named.into_iter().chain(usual).filter_map(read).collect(),
        }
    }

    /// Adds a manifest, whose profiles come last.
    pub fn add_manifest(&mut self, root: &Path) {
        let manifest = read_toml(&root.join("Cargo.toml"));
        self.files
            .extend(manifest.map(|table| (root.to_owned(), table)));
    }

    /// The names within a table of settings.
    pub fn names_in(&self, key: &[&str]) -> Vec<String> {
        let tables = (self.arguments.iter()).chain(self.files.iter().map(|(_, table)| table));
        let within = tables.filter_map(|table| {
            (key.iter()).try_fold(table, |table, part| table.get(*part)?.as_table())
        });
        within.flat_map(|table| table.keys().cloned()).collect()
    }

    /// The value of a setting that is a list of words, or a text of them.
    pub fn words(&self, key: &[&str]) -> Option<Vec<String>> {
        let (text, _) = self.get(key)?;
        let list = text
            .parse::<Value>()
            .ok()
            .and_then(|list| list.try_into().ok());
        Some(list.unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect()))
    }

    /// The value of a setting, as text, and the folder that it is relative to.
    pub fn get(&self, key: &[&str]) -> Option<(String, &Path)> {
        let in_table = |table: &Table| {
            let value =
                (key[1..].iter()).try_fold(table.get(key[0])?, |value, part| value.get(part))?;
            Some(match value {
                Value::String(text) => text.clone(),
                other => other.to_string(),
            })
        };
        let variable = format!("CARGO_{}", key.join("_").replace('-', "_").to_uppercase());
        let given = (self.arguments.iter().find_map(in_table)).or_else(|| env::var(variable).ok());
        let in_file =
            || (self.files.iter()).find_map(|(folder, table)| Some((in_table(table)?, &**folder)));
        given
            .map(|value| (value, &*self.working_dir))
            .or_else(in_file)
    }
}

/// The values of an option with one of these names, in any of its spellings.
pub fn option<'a>(arguments: &'a [String], names: &[&str]) -> Vec<&'a str> {
    let value = |(i, word): (usize, &'a String)| {
        let name = names.iter().find(|name| word.starts_with(**name))?;
        match &word[name.len()..] {
            "" => arguments.get(i + 1).map(String::as_str),
            joined => (joined.strip_prefix('=')).or((!name.starts_with("--")).then_some(joined)),
        }
    };
    arguments.iter().enumerate().filter_map(value).collect()
}

/// The files that rustc's `arguments` name with `--extern`.
pub fn extern_files(arguments: &[String]) -> Vec<&Path> {
    let named = option(arguments, &["--extern"]).into_iter();
    (named.filter_map(|each| Some(each.split_once('=')?.1.as_ref()))).collect()
}

pub fn read_toml(path: &Path) -> io::Result<Table> {
    fs::read_to_string(path)?.parse().map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_option_is_found_in_each_spelling() {
        for option in ["--manifest-path ", "--manifest-path=", "-m ", "-m=", "-m"] {
            let line = format!("cargo run --message-format=json {option}a=b/Cargo.toml -q");
            let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
            assert_eq!(
                super::option(&words, &["--manifest-path", "-m"]),
                ["a=b/Cargo.toml"]
            );
        }
    }
}
