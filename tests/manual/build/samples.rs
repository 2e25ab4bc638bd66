//! Finds the Rust samples of a Markdown page.

/// Rust that a sample needs and a reader does not. GitHub shows no comment.
const HIDDEN: (&str, &str) = ("<!-- rust:", "-->");
const FENCE: &str = "```";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Kernels, and their types.
    Library,
    /// A whole file, with `main` or tests.
    Program,
    Statements,
}

pub struct Sample {
    /// The line of the page on which the fence or the comment opens, counted from 1.
    pub line: usize,
    /// From that line to the one on which it closes, without the marks.
    pub code: String,
}

impl Sample {
    pub fn kind(&self) -> Kind {
        let has = |marks: &[&str]| marks.iter().any(|mark| self.code.contains(mark));
        if has(&["fn main(", "#[test]"]) {
            Kind::Program
        } else if has(&[
            "kernel]",
            "#[kernel(",
            "instances!",
            "Plain)]",
            "Parameter)]",
        ]) {
            Kind::Library
        } else {
            Kind::Statements
        }
    }
}

pub fn find(page: &str) -> Vec<Sample> {
    let (mut samples, mut lines) = (Vec::new(), (1..).zip(page.lines()));
    while let Some((line, text)) = lines.next() {
        let code = if let Some(language) = text.trim_start().strip_prefix(FENCE) {
            let inside = (lines.by_ref().map(|(_, text)| text))
                .take_while(|text| text.trim() != FENCE)
                // These belong at the root of a crate, and a page is a module.
                .map(|text| if is_inner(text) { "" } else { text });
            let code: String = inside.flat_map(|text| [text, "\n"]).collect();
            match language.split([',', ' ']).next() {
                // It needs crates that are not built here. Another test holds it against its file.
                _ if language == "rust,excerpt" => continue,
                Some("rust" | "rs") => format!("\n{code}"),
                Some("") => {
                    "compile_error!(\"name this block's language, such as `rust` or `text`\");"
                        .into()
                }
                _ => continue,
            }
        } else if let Some(rest) = text.trim_start().strip_prefix(HIDDEN.0) {
            let mut code = rest.to_owned();
            while let Some((_, text)) = (!code.contains(HIDDEN.1)).then(|| lines.next()).flatten() {
                code = format!("{code}\n{text}");
            }
            code.replace(HIDDEN.1, "")
        } else {
            continue;
        };
        samples.push(Sample { line, code });
    }
    samples
}

fn is_inner(line: &str) -> bool {
    line.starts_with("#![") || line.starts_with("//!")
}
