//! The Rust lines that a module's instructions come from.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fs;
use std::path::Path;

use warpsmith_ptx::{Body, Instruction, Module};

/// A file's number in the module, and a line of it.
pub type Line = (u32, u32);

pub struct Source<'a> {
    pub module: &'a Module,
    package: &'a Path,
    /// The text of each file, once it is needed; empty for one that is not on this machine.
    texts: HashMap<u32, OnceCell<String>>,
}

impl<'a> Source<'a> {
    pub fn new(module: &'a Module, package: &'a Path) -> Self {
        let texts = module.files.keys().map(|&file| (file, OnceCell::new()));
        Self {
            module,
            package,
            texts: texts.collect(),
        }
    }

    /// Whether a function has any of the package's own code in it.
    pub fn is_of_package(&self, body: &Body) -> bool {
        let mut files = body.source_lines.iter().map(|line| line.position.file);
        files.any(|file| self.path(file).starts_with(self.package))
    }

    /// Formats a source line as its file and number, followed by its text.
    pub fn quote(&self, (file, line): Line) -> String {
        let path = self.path(file);
        let read = || fs::read_to_string(path).unwrap_or_default();
        let text = self.texts.get(&file).map(|text| text.get_or_init(read));
        let rust = text.and_then(|text| text.lines().nth((line as usize).checked_sub(1)?));
        let path = path.strip_prefix(self.package).unwrap_or(path).display();
        let quoted = format!("{path}:{line}  {}", rust.unwrap_or_default().trim());
        quoted.trim_end().to_owned()
    }

    fn path(&self, file: u32) -> &'a Path {
        Path::new(self.module.files.get(&file).map_or("", String::as_str))
    }
}

/// The source line of an instruction, or `None` for line 0, which marks code that the optimiser moved or that is
/// not the user's.
pub fn line_of(body: &Body, instruction: &Instruction) -> Option<Line> {
    let position = body.source_lines[instruction.source_line?].position;
    (position.line != 0).then_some((position.file, position.line))
}
