//! The source files that `.loc` lines name.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

/// A file has one number in all of a package's modules, so a kernel's text is the same in each that holds it.
#[derive(Default)]
pub struct Files {
    numbers: BTreeMap<String, u32>,
    directives: Vec<String>,
}

impl Files {
    pub fn number(&mut self, path: &Path) -> u32 {
        *self
            .numbers
            .entry(path.display().to_string())
            .or_insert_with_key(|path| {
                let number = self.directives.len() as u32 + 1;
                let mut directive = format!("\t.file\t{number} \"");
                for byte in path.bytes() {
                    // The driver takes ASCII only.
                    let _ = match byte {
                        b'"' | b'\\' => write!(directive, "\\{}", byte as char),
                        b' '..=b'~' => write!(directive, "{}", byte as char),
                        _ => write!(directive, "\\{byte:03o}"),
                    };
                }
                self.directives.push(directive + "\"\n");
                number
            })
    }

    /// The `.file` lines for a module that uses these file numbers.
    ///
    /// `ptxas` lists the files consecutively in its line table, but refers to them by their numbers. If a number is
    /// skipped, the table is corrupt and `nvdisasm` crashes on it. So every lower number gets a `.file` line too, with
    /// a dummy name that must not be empty.
    pub fn directives(&self, used: &BTreeSet<u32>) -> String {
        let directive = |number| match used.contains(&number) {
            true => self.directives[number as usize - 1].clone(),
            false => format!("\t.file\t{number} \"-\"\n"),
        };
        (1..=used.last().copied().unwrap_or(0))
            .map(directive)
            .collect()
    }
}
