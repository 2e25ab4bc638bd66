//! Cuts text into tokens, one at a time.

/// The class of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An identifier or opcode, with any dotted suffixes: `%tid.x`, `ld.shared::cta.u32`.
    Name,
    /// A dot and one word: `.reg`.
    Directive,
    Number,
    /// A string, quotes included.
    Text,
    /// An operator or bracket, or any character that PTX has no use for.
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub line: u32,
    /// Where it starts in the text.
    pub start: usize,
}

#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    line: u32,
}

fn is_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$')
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        // A driver reads PTX as a C string, and files made for one keep the terminator.
        let text = text.trim_end_matches('\0');
        Self {
            text,
            at: 0,
            line: 1,
        }
    }

    fn byte(&self, ahead: usize) -> u8 {
        let bytes = self.text.as_bytes();
        if self.at + ahead < bytes.len() {
            bytes[self.at + ahead]
        } else {
            0
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn next(&mut self) -> Token<'a> {
        self.skip_blanks();
        let start = self.at;
        let kind = match (self.byte(0), self.byte(1)) {
            _ if start == self.text.len() => Kind::End,
            (b'0'..=b'9', _) | (b'.', b'0'..=b'9') => self.number(),
            (b'.', next) if is_word(next) => {
                self.word();
                Kind::Directive
            }
            (first, next) if is_word(first) || first == b'%' && is_word(next) => self.name(),
            (b'"', _) => self.string(),
            (b'<', b'<' | b'=')
            | (b'>', b'>' | b'=')
            | (b'=' | b'!', b'=')
            | (b'&', b'&')
            | (b'|', b'|') => {
                self.at += 2;
                Kind::Symbol
            }
            _ => {
                self.at += self.rest().chars().next().map_or(0, char::len_utf8);
                Kind::Symbol
            }
        };
        Token {
            kind,
            text: &self.text[start..self.at],
            line: self.line,
            start,
        }
    }

    fn skip_blanks(&mut self) {
        loop {
            match self.byte(0) {
                b'\n' => {
                    self.line += 1;
                    self.at += 1;
                }
                b' ' | b'\t' | b'\r' | 0x0c => self.at += 1,
                b'/' if self.byte(1) == b'/' => {
                    self.at += self.rest().find('\n').unwrap_or(self.rest().len());
                }
                b'/' if self.byte(1) == b'*' => {
                    let Some(length) = self.rest()[2..].find("*/") else {
                        // An unterminated comment. Leave its first character for the parser to report, and drop the
                        // rest of the text.
                        self.text = &self.text[..self.at + 1];
                        return;
                    };
                    self.line += self.rest()[..length + 2].matches('\n').count() as u32;
                    self.at += length + 4;
                }
                _ => return,
            }
        }
    }

    /// Skips one character and the word that follows it.
    fn word(&mut self) {
        self.at += 1;
        while is_word(self.byte(0)) {
            self.at += 1;
        }
    }

    fn name(&mut self) -> Kind {
        self.word();
        loop {
            match self.byte(0) {
                b'.' if is_word(self.byte(1)) => {}
                b':' if self.byte(1) == b':' && is_word(self.byte(2)) => self.at += 1,
                _ => return Kind::Name,
            }
            self.word();
        }
    }

    fn number(&mut self) -> Kind {
        let decimal = !matches!(self.byte(1) | 0x20, b'x' | b'f' | b'd' | b'b');
        loop {
            let exponent = decimal && self.byte(0) | 0x20 == b'e';
            self.at += 1;
            match self.byte(0) {
                b'+' | b'-' if exponent => {}
                b'.' if decimal => {}
                byte if is_word(byte) => {}
                _ => return Kind::Number,
            }
        }
    }

    fn string(&mut self) -> Kind {
        self.at += 1;
        loop {
            match self.byte(0) {
                b'"' => {
                    self.at += 1;
                    return Kind::Text;
                }
                b'\n' | 0 => return Kind::Symbol,
                b'\\' if matches!(self.byte(1), b'"' | b'\\') => self.at += 2,
                _ => self.at += 1,
            }
        }
    }
}
