//! Instructions and their operands.

use super::scope::Scopes;
use super::{Parser, Result};
use crate::lexer::Kind;
use crate::{Guard, Instruction, Operand, Type};

impl Parser<'_> {
    pub(super) fn instruction(
        &mut self,
        scopes: &mut Scopes,
        source_line: Option<usize>,
    ) -> Result<Instruction> {
        let guard = if self.eat("@") {
            Some(self.guard(scopes)?)
        } else {
            None
        };
        let line = self.token.line;
        let mut name = self.take(Kind::Name, "an instruction")?.to_owned();
        while self.token.kind == Kind::Directive {
            name += self.advance().text;
        }
        let operands = self.list(";", |p| p.operand(scopes))?;
        Ok(Instruction {
            name,
            guard,
            operands,
            line,
            source_line,
        })
    }

    fn guard(&mut self, scopes: &mut Scopes) -> Result<Guard> {
        let negated = self.eat("!");
        match scopes.lookup(self.token.text) {
            Operand::Register(register) if scopes.registers[register].ty == Type::Pred => {
                self.advance();
                Ok(Guard { register, negated })
            }
            _ => Err(self.unexpected("a predicate register")),
        }
    }

    fn operand(&mut self, scopes: &mut Scopes) -> Result<Operand> {
        let first = self.term(scopes)?;
        if self.eat("|") {
            return Ok(Operand::Pair(Box::new([first, self.term(scopes)?])));
        }
        Ok(first)
    }

    fn term(&mut self, scopes: &mut Scopes) -> Result<Operand> {
        if self.at_symbol() {
            return self.named(scopes);
        }
        let second = self.lexer.clone().next();
        let names_follow = second.kind == Kind::Name && second.text != "WARP_SZ";
        match self.token.text {
            "[" => self.nested(|p| p.address(scopes)),
            "{" => self.group("}", scopes).map(Operand::Vector),
            "(" if names_follow || self.at_argument_list() => {
                self.group(")", scopes).map(Operand::List)
            }
            "!" if names_follow => {
                self.advance();
                Ok(Operand::Not(Box::new(self.named(scopes)?)))
            }
            _ => self.expression().map(Operand::Constant),
        }
    }

    /// Tells `()` and `(1, x)` from an expression in parentheses.
    fn at_argument_list(&self) -> bool {
        let mut ahead = self.lexer.clone();
        let mut token = ahead.next();
        if token.text == "-" {
            token = ahead.next();
        }
        token.text == ")" || token.kind == Kind::Number && ahead.next().text == ","
    }

    fn group(&mut self, close: &str, scopes: &mut Scopes) -> Result<Vec<Operand>> {
        self.advance();
        self.nested(|p| p.list(close, |p| p.term(scopes)))
    }

    fn named(&mut self, scopes: &mut Scopes) -> Result<Operand> {
        let operand = match self.name()? {
            "_" => return Ok(Operand::Sink),
            name => scopes.lookup(name),
        };
        if self.eat("[") {
            let index = self.integer()?;
            self.expect("]")?;
            return Ok(Operand::Element(Box::new(operand), index));
        }
        Ok(match self.addend()? {
            0 => operand,
            offset => Operand::Offset(Box::new(operand), offset),
        })
    }

    fn address(&mut self, scopes: &mut Scopes) -> Result<Operand> {
        let mut parts = self.group("]", scopes)?;
        // Textures and tensor maps have coordinates after the address.
        let inside = if parts.len() == 1 {
            parts.remove(0)
        } else {
            Operand::List(parts)
        };
        Ok(match inside {
            Operand::Offset(base, offset) => Operand::Address(base, offset),
            base => Operand::Address(Box::new(base), 0),
        })
    }
}
