//! Numbers and constant expressions, which follow C.

use super::{Parser, Result};
use crate::Constant::{self, Double, Signed, Single, Unsigned};
use crate::lexer::Kind;

/// Binary operators, loosest first.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

fn literal(text: &str) -> Option<Constant> {
    let digits = text.strip_suffix('U').unwrap_or(text);
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'f' | b'F', rest @ ..] if rest.len() == 8 => {
            return u32::from_str_radix(&text[2..], 16).ok().map(Single);
        }
        [b'0', b'd' | b'D', rest @ ..] if rest.len() == 16 => {
            return u64::from_str_radix(&text[2..], 16)
                .ok()
                .map(f64::from_bits)
                .map(Double);
        }
        [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => (&digits[2..], 2),
        bytes if !bytes.iter().all(u8::is_ascii_digit) => return text.parse().ok().map(Double),
        [b'0', ..] => (digits, 8),
        _ => (digits, 10),
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    Some(match i64::try_from(value) {
        Ok(value) if !text.ends_with('U') => Signed(value),
        _ => Unsigned(value),
    })
}

fn compare(operator: &str, order: Option<std::cmp::Ordering>) -> Option<Constant> {
    let holds = match operator {
        "==" => order.is_some_and(|o| o.is_eq()),
        "!=" => order.is_none_or(|o| o.is_ne()),
        "<" => order.is_some_and(|o| o.is_lt()),
        ">" => order.is_some_and(|o| o.is_gt()),
        "<=" => order.is_some_and(|o| o.is_le()),
        ">=" => order.is_some_and(|o| o.is_ge()),
        _ => return None,
    };
    Some(Signed(holds.into()))
}

fn apply(operator: &str, left: Constant, right: Constant) -> Option<Constant> {
    if let (Double(a), Double(b)) = (left, right) {
        return match operator {
            "+" => Some(Double(a + b)),
            "-" => Some(Double(a - b)),
            "*" => Some(Double(a * b)),
            "/" => Some(Double(a / b)),
            _ => compare(operator, a.partial_cmp(&b)),
        };
    }
    let (a, b) = (left.integer()?, right.integer()?);
    let is_shift = matches!(operator, "<<" | ">>");
    let unsigned = matches!(left, Unsigned(_)) || matches!(right, Unsigned(_)) && !is_shift;
    let value = match operator {
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" if unsigned => (a as u64).checked_div(b as u64)? as i64,
        "/" => a.checked_div(b)?,
        "%" => {
            return (a as u64)
                .checked_rem(b as u64)
                .map(|rest| Signed(rest as i64));
        }
        "<<" => a.wrapping_shl(b as u32),
        ">>" if unsigned => (a as u64).wrapping_shr(b as u32) as i64,
        ">>" => a.wrapping_shr(b as u32),
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "&&" => return Some(Signed((a != 0 && b != 0).into())),
        "||" => return Some(Signed((a != 0 || b != 0).into())),
        _ if unsigned => return compare(operator, Some((a as u64).cmp(&(b as u64)))),
        _ => return compare(operator, Some(a.cmp(&b))),
    };
    Some(if unsigned {
        Unsigned(value as u64)
    } else {
        Signed(value)
    })
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<Constant> {
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let yes = self.nested(Self::expression)?;
        self.expect(":")?;
        let no = self.nested(Self::expression)?;
        Ok(if self.integer_of(condition)? != 0 {
            yes
        } else {
            no
        })
    }

    pub(super) fn integer(&mut self) -> Result<i64> {
        let value = self.expression()?;
        self.integer_of(value)
    }

    /// A plain literal that fits 32 bits, as directives take.
    pub(super) fn count(&mut self) -> Result<u32> {
        let value = literal(self.token.text).and_then(Constant::integer);
        let count = value.and_then(|value| u32::try_from(value).ok());
        let count = count.ok_or_else(|| self.unexpected("a count"))?;
        self.advance();
        Ok(count)
    }

    fn integer_of(&self, value: Constant) -> Result<i64> {
        value
            .integer()
            .ok_or_else(|| self.invalid("an integer is needed here"))
    }

    fn binary(&mut self, loosest: usize) -> Result<Constant> {
        let mut left = self.unary()?;
        while !matches!(self.token.text, "," | ";" | "]")
            && let Some(level) = LEVELS
                .iter()
                .position(|level| level.contains(&self.token.text))
            && level >= loosest
        {
            let operator = self.advance().text;
            let right = self.nested(|p| p.binary(level + 1))?;
            left = apply(operator, left, right).ok_or_else(|| {
                self.invalid(format!("`{operator}` is undefined for these values"))
            })?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Constant> {
        if self.token.kind == Kind::Number {
            let value = literal(self.token.text).ok_or_else(|| self.unexpected("a number"))?;
            self.advance();
            return Ok(value);
        }
        if self.eat("WARP_SZ") {
            return Ok(Signed(32));
        }
        if self.eat("(") {
            return self.nested(Self::parenthesized);
        }
        if !matches!(self.token.text, "+" | "-" | "!" | "~") {
            return Err(self.unexpected("a value"));
        }
        let operator = self.advance().text;
        Ok(match (operator, self.nested(Self::unary)?) {
            ("+", value) => value,
            ("-", Signed(value)) => Signed(value.wrapping_neg()),
            ("-", Unsigned(value)) => Unsigned(value.wrapping_neg()),
            ("-", Single(bits)) => Single(bits ^ 1 << 31),
            ("-", Double(value)) => Double(-value),
            ("!", value) => Signed((self.integer_of(value)? == 0).into()),
            (_, value) => Unsigned(!self.integer_of(value)? as u64),
        })
    }

    /// What follows `(`: a cast, or an expression.
    fn parenthesized(&mut self) -> Result<Constant> {
        if matches!(self.token.text, ".s64" | ".u64") {
            let signed = self.advance().text == ".s64";
            self.expect(")")?;
            let value = self.unary()?;
            let value = self.integer_of(value)?;
            return Ok(if signed {
                Signed(value)
            } else {
                Unsigned(value as u64)
            });
        }
        let value = self.expression()?;
        self.expect(")")?;
        Ok(value)
    }
}
