//! The directives at the top level of a file.

use super::{Parser, Result};
use crate::lexer::Kind;
use crate::{Error, ErrorKind, Module, Space};
use std::collections::HashMap;

/// Adds `item` to `items`, where a definition may follow or precede any number of declarations.
fn merge<T>(
    items: &mut Vec<T>,
    indices: &mut HashMap<String, usize>,
    (name, line): (String, u32),
    item: T,
    is_defined: fn(&T) -> bool,
) -> Result<()> {
    match indices.get(&name) {
        None => {
            indices.insert(name, items.len());
            items.push(item);
        }
        Some(_) if !is_defined(&item) => {}
        Some(&index) if !is_defined(&items[index]) => items[index] = item,
        Some(_) => {
            return Err(Error {
                line,
                kind: ErrorKind::Duplicate(name),
            });
        }
    }
    Ok(())
}

/// Undoes the escapes in a path; compilers write bytes beyond ASCII in octal.
fn unquote(quoted: &str) -> String {
    let mut rest = &quoted.as_bytes()[1..quoted.len() - 1];
    let mut bytes = Vec::new();
    loop {
        let (byte, length) = match *rest {
            [] => return String::from_utf8_lossy(&bytes).into(),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4)
            }
            [b'\\', byte @ (b'\\' | b'"'), ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

impl Parser<'_> {
    pub(super) fn module(&mut self) -> Result<Module> {
        let mut module = self.header()?;
        let (mut functions, mut variables) = (HashMap::new(), HashMap::new());
        while self.token.kind != Kind::End {
            let external = self.eat(".extern");
            let _ = external || self.eat(".visible") || self.eat(".weak") || self.eat(".common");
            match self.token.text {
                ".entry" | ".func" => {
                    let function = self.function(true)?;
                    let key = (function.name.clone(), function.line);
                    merge(&mut module.functions, &mut functions, key, function, |f| {
                        f.body.is_some()
                    })?;
                }
                ".global" | ".const" | ".shared" => {
                    let space = Space::from_name(&self.advance().text[1..]).expect("matched above");
                    let shape = self.shape()?;
                    for variable in self.list(";", |p| p.variable(space, shape, external))? {
                        let key = (variable.name.clone(), variable.line);
                        merge(&mut module.variables, &mut variables, key, variable, |v| {
                            !v.external
                        })?;
                    }
                }
                _ => self.annotation(&mut module)?,
            }
        }
        Ok(module)
    }

    /// `.version`, `.target` and `.address_size`, with which every module opens.
    pub(crate) fn header(&mut self) -> Result<Module> {
        self.expect(".version")?;
        let version = self.token.text.split_once('.');
        let version = version.and_then(|(a, b)| Some((a.parse().ok()?, b.parse().ok()?)));
        let version = version.ok_or_else(|| self.unexpected("a version such as `8.0`"))?;
        self.advance();
        self.expect(".target")?;
        let name = self.token.text;
        let number = name
            .strip_prefix("sm_")
            .or(name.strip_prefix("compute_"))
            .unwrap_or("");
        let target_suffix = number.chars().last().filter(|c| matches!(c, 'a' | 'f'));
        let target = number[..number.len() - usize::from(target_suffix.is_some())].parse();
        let target = target.map_err(|_| self.unexpected("a target such as `sm_75`"))?;
        self.advance();
        while self.eat(",") {
            self.name()?;
        }
        let address_size = if self.eat(".address_size") {
            self.count()?
        } else {
            32
        };
        Ok(Module {
            version,
            target,
            target_suffix,
            address_size,
            ..Module::default()
        })
    }

    pub(crate) fn annotation(&mut self, module: &mut Module) -> Result<()> {
        if self.eat(".file") {
            let number = self.count()?;
            let mut path = unquote(self.take(Kind::Text, "a path")?);
            // LLVM can write the directory and the name apart.
            if self.token.kind == Kind::Text {
                let name = unquote(self.advance().text);
                path = if name.starts_with('/') {
                    name
                } else {
                    format!("{path}/{name}")
                };
            }
            while self.eat(",") {
                self.integer()?;
            }
            module.files.insert(number, path);
        } else if self.eat(".section") {
            self.take(Kind::Directive, "the name of a section")?;
            self.skip_brackets("{", "}")?;
        } else if self.eat(".alias") {
            let alias = self.name()?.into();
            self.expect(",")?;
            module.aliases.push((alias, self.name()?.into()));
            self.expect(";")?;
        } else if self.eat(".pragma") {
            self.pragma()?;
        } else if !self.eat(";") {
            return Err(self.unexpected("a function, a variable or a directive"));
        }
        Ok(())
    }
}
