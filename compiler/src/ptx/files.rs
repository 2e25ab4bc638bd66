//! The source files that `.loc` lines name.

use std::collections::BTreeMap;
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

    /// The `.file` line of one that has been numbered.
    pub fn directive(&self, number: u32) -> &str {
        &self.directives[number as usize - 1]
    }
}
