//! A module of LLVM 7's textual IR, parsed only as far as the repairs need.

use std::collections::HashMap;
use std::fmt;

use crate::nvvm::renaming::rename_at;

pub struct Module {
    /// The lines outside functions: globals, declarations, attributes and metadata.
    pub outer: Vec<String>,
    pub functions: Vec<Function>,
}

#[derive(Clone)]
pub struct Function {
    /// The `define` line.
    pub header: String,
    pub body: Vec<Line>,
}

/// An instruction or a label.
#[derive(Clone)]
pub struct Line {
    /// The value that it defines, such as `%7`, or nothing.
    pub result: String,
    pub code: String,
    /// Its metadata, such as `, !dbg !12`.
    notes: String,
}

/// The code that defines each value of a function.
pub type Definitions<'a> = HashMap<&'a str, &'a str>;

impl Module {
    pub fn parse(text: &str) -> Self {
        let (mut outer, mut functions) = (Vec::new(), Vec::new());
        let mut lines = text
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with(';'));
        while let Some(line) = lines.next() {
            if line.starts_with("define ") {
                functions.push(Function {
                    header: line.to_owned(),
                    body: lines
                        .by_ref()
                        .take_while(|line| *line != "}")
                        .map(Line::parse)
                        .collect(),
                });
            } else {
                outer.push(line.to_owned());
            }
        }
        Self { outer, functions }
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.outer
            .iter()
            .try_for_each(|line| writeln!(f, "{line}"))?;
        for function in &self.functions {
            writeln!(f, "{}", function.header)?;
            for Line {
                result,
                code,
                notes,
            } in &function.body
            {
                let equals = if result.is_empty() { "" } else { " = " };
                writeln!(f, "  {result}{equals}{code}{notes}")?;
            }
            writeln!(f, "}}")?;
        }
        Ok(())
    }
}

impl Function {
    /// Its name as the IR writes it, with the `@` and any quotes.
    pub fn symbol(&self) -> &str {
        symbol(&self.header).unwrap_or_default()
    }

    /// A copy under another name. It has no source lines, since two functions cannot share theirs; once
    /// inlined it gets those of its calls.
    pub fn copy_as(&self, symbol: &str) -> Self {
        let mut copy = self.clone();
        let header = self.header.replacen(self.symbol(), symbol, 1);
        copy.header = (header.rsplit_once(" !dbg "))
            .map_or(header.clone(), |(start, _)| format!("{start} {{"));
        copy.body.iter_mut().for_each(|line| line.notes.clear());
        copy
    }

    /// Adds a function attribute.
    pub fn mark(&mut self, attribute: &str) {
        let ends = [" #", " align ", " !dbg ", " {"];
        let parameters_end = self.header.rfind(')').unwrap_or(0);
        let rest = &self.header[parameters_end..];
        let at = ends
            .iter()
            .filter_map(|end| rest.find(end))
            .min()
            .unwrap_or(rest.len());
        self.header
            .insert_str(parameters_end + at, &format!(" {attribute}"));
    }

    /// Drops the function's group of attributes, which may say `noinline`.
    pub fn always_inline(&mut self) {
        let words = self.header.split(' ').filter(|word| !word.starts_with('#'));
        self.header = words.collect::<Vec<_>>().join(" ");
        self.mark("alwaysinline nounwind");
    }

    /// Replaces each line for which `rule` returns something by that, which may be several lines.
    /// They keep its source location.
    pub fn rewrite(&mut self, mut rule: impl FnMut(&Line, &Definitions) -> Option<String>) {
        let definitions = (self.body.iter().map(|line| (&*line.result, &*line.code))).collect();
        let replacements: Vec<_> = self
            .body
            .iter()
            .map(|line| rule(line, &definitions))
            .collect();
        for (line, replacement) in std::mem::take(&mut self.body).into_iter().zip(replacements) {
            let Some(replacement) = replacement else {
                self.body.push(line);
                continue;
            };
            let location = line
                .notes
                .split(", ")
                .find(|note| note.starts_with("!dbg "));
            let notes = location
                .map(|location| format!(", {location}"))
                .unwrap_or_default();
            let lines = replacement.lines().map(Line::parse);
            self.body.extend(lines.map(|line| Line {
                notes: notes.clone(),
                ..line
            }));
        }
    }
}

impl Line {
    fn parse(text: &str) -> Self {
        let text = text.trim();
        // From the right, since inline assembly may hold `, !` too.
        let is_note = |note: &str| {
            note.split_once(" !")
                .is_some_and(|(_, n)| n.parse::<u32>().is_ok())
        };
        let mut code = text;
        while let Some((before, _)) = code.rsplit_once(", !").filter(|(_, note)| is_note(note)) {
            code = before;
        }
        let notes = text[code.len()..].to_owned();
        let (result, code) =
            (code.split_once(" = ").filter(|_| code.starts_with('%'))).unwrap_or(("", code));
        Self {
            result: result.to_owned(),
            code: code.to_owned(),
            notes,
        }
    }

    /// The arguments of its call of the function `name`, each without its type.
    pub fn arguments_of(&self, name: &str) -> Option<Vec<&str>> {
        let call = self.code.strip_prefix("call ")?;
        let callee = symbol(call).filter(|callee| callee[1..] == *name)?;
        let list = call
            .split_once(callee)?
            .1
            .strip_prefix('(')?
            .split(')')
            .next()?;
        Some(
            list.split_terminator(", ")
                .filter_map(|argument| argument.rsplit(' ').next())
                .collect(),
        )
    }

    /// The name of the block that it starts, if it is a label.
    pub fn label(&self) -> Option<&str> {
        self.code.split(' ').next()?.strip_suffix(':')
    }

    /// Attaches the metadata `node`, as its `kind`.
    pub fn annotate(&mut self, kind: &str, node: &str) {
        self.notes += &format!(", !{kind} {node}");
    }

    /// The whole line, with `code` in place of its own.
    pub fn with(&self, code: &str) -> String {
        match self.result.is_empty() {
            true => code.to_owned(),
            false => format!("{} = {code}", self.result),
        }
    }
}

/// The first global name in `text`.
pub fn symbol(text: &str) -> Option<&str> {
    let start = &text[text.find('@')?..];
    let length = match start.strip_prefix("@\"") {
        Some(quoted) => quoted.find('"')? + 3,
        None => start
            .find(['(', ' ', ',', ')', '\n'])
            .unwrap_or(start.len()),
    };
    Some(&start[..length])
}

/// All the global names in `text`.
pub fn symbols(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('@')
        .filter_map(|(at, _)| symbol(&text[at..]))
}

/// `text`, with the new name of each global for which `new` gives one.
pub fn rename(text: &str, new: impl Fn(&str) -> Option<String>) -> String {
    let symbols = text
        .match_indices('@')
        .filter_map(|(at, _)| Some((at, symbol(&text[at..])?)));
    rename_at(text, symbols, new)
}

/// The two operands of `a, b`. Either may be a constant expression with commas of its own.
pub fn operands(text: &str) -> Option<(&str, &str)> {
    let mut depth = 0;
    let comma = text.find(|c| {
        depth += i32::from("([{<".contains(c)) - i32::from(")]}>".contains(c));
        c == ',' && depth == 0
    })?;
    Some((&text[..comma], text[comma + 1..].trim_start()))
}

/// The IR writes a byte that is not printable ASCII as a backslash and two hexadecimal digits.
pub fn unescape(quoted: &str) -> Vec<u8> {
    let mut pieces = quoted.split('\\');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_owned();
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(2)) {
        bytes.extend(
            u8::from_str_radix(digits, 16)
                .into_iter()
                .chain(rest.bytes()),
        );
    }
    bytes
}
