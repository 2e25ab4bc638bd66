//! A recursive-descent parser. This file holds the cursor; each other one holds part of the
//! grammar: `module`, `function`, `variable`, `operand` and `expression`, with names in `scope`.

mod expression;
mod function;
mod module;
mod operand;
mod scope;
mod variable;

use crate::lexer::{Kind, Lexer, Token};
use crate::{Error, ErrorKind, MAX_NESTING, MAX_TEXT_BYTES, Module};

type Result<T> = std::result::Result<T, Error>;

/// Parses a whole PTX module.
pub fn parse(text: &str) -> Result<Module> {
    Parser::new(text)?.module()
}

pub(crate) struct Parser<'a> {
    lexer: Lexer<'a>,
    /// The next token, not yet consumed.
    pub token: Token<'a>,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        if text.len() > MAX_TEXT_BYTES {
            let kind = ErrorKind::Limit {
                what: "the text's size in bytes",
                limit: MAX_TEXT_BYTES,
            };
            return Err(Error { line: 1, kind });
        }
        let mut lexer = Lexer::new(text);
        Ok(Self {
            token: lexer.next(),
            lexer,
            depth: 0,
        })
    }

    pub fn advance(&mut self) -> Token<'a> {
        std::mem::replace(&mut self.token, self.lexer.next())
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.token.text == text;
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) {
            Ok(())
        } else {
            Err(self.unexpected(&format!("`{text}`")))
        }
    }

    fn take(&mut self, kind: Kind, expected: &str) -> Result<&'a str> {
        if self.token.kind == kind {
            Ok(self.advance().text)
        } else {
            Err(self.unexpected(expected))
        }
    }

    fn name(&mut self) -> Result<&'a str> {
        self.take(Kind::Name, "a name")
    }

    /// Items between commas, up to and including `close`.
    fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Every recursion of the grammar passes through here, which bounds the stack.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(self.error(ErrorKind::Limit {
                what: "nesting",
                limit: MAX_NESTING,
            }));
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }

    /// Skips a bracketed stretch of text without parsing it.
    pub fn skip_brackets(&mut self, open: &str, close: &str) -> Result<()> {
        self.expect(open)?;
        let mut depth = 1;
        while depth > 0 {
            if self.token.kind == Kind::End {
                return Err(self.unexpected(&format!("`{close}`")));
            }
            let text = self.advance().text;
            depth += i32::from(text == open) - i32::from(text == close);
        }
        Ok(())
    }

    fn error(&self, kind: ErrorKind) -> Error {
        Error {
            line: self.token.line,
            kind,
        }
    }

    fn invalid(&self, message: impl Into<String>) -> Error {
        self.error(ErrorKind::Invalid(message.into()))
    }

    pub fn unexpected(&self, expected: &str) -> Error {
        let found = match self.token.kind {
            Kind::End => "the end of the text".into(),
            _ => format!(
                "`{}`",
                self.token.text.escape_debug().take(60).collect::<String>()
            ),
        };
        self.error(ErrorKind::Unexpected {
            expected: expected.into(),
            found,
        })
    }
}
