//! Operations on integers and floats, and the idioms that the backend turns into one instruction.

use crate::program::Program;
use crate::types::{Integer, Type, U32};

// In these forms `$a` and `$b` are operands of the result's type `$T`, which has `$W` bits. `$n` is a
// `u32`, `$k` and `$j` are constants below `$W`, `$c` is a `bool`, and `$x` and `$y` are integers of
// one other type. Each operand that a form names twice is the same value.

const INTEGER_FORMS: &[&str] = &[
    "$a.wrapping_add($b)",
    "$a.wrapping_sub($b)",
    "$a.wrapping_mul($b)",
    "$a.wrapping_mul($b).wrapping_add($x as $T)",
    "$a.wrapping_neg()",
    "$a.saturating_add($b)",
    "$a.saturating_sub($b)",
    "$a.saturating_mul($b)",
    "$a.checked_div($b).unwrap_or($a)",
    "$a.checked_rem($b).unwrap_or($a)",
    "$a.wrapping_div($b | 1) ^ $a.wrapping_rem($b | 1)",
    "$a.checked_rem_euclid($b).unwrap_or(1)",
    "$a.min($b)",
    "$a.max($b)",
    "$a.max(0).min($b)",
    "$a.abs_diff($b) as $T",
    "$a.midpoint($b)",
    "$a.cmp(&$b) as $T",
    "$a & $b",
    "$a | $b",
    "$a ^ $b",
    "!$a",
    "$a & $b | !$a & $x as $T",
    "$a << $k",
    "$a >> $k",
    "$a << $k >> $j",
    "$a >> $k & $b",
    "$a >> $k & ((1 as $T) << $j).wrapping_sub(1)",
    "($a & $b) >> $k",
    "$a << $k | $b >> $j",
    "$a.wrapping_shl($n)",
    "$a.wrapping_shr($n)",
    "$a.unbounded_shl($n)",
    "$a.unbounded_shr($n)",
    "if $x >= 0 && ($x as u128) < $W { $a << $x } else { 0 }",
    "if $x < 0 || $x as u128 >= $W { 0 } else { $a >> $x }",
    "$a.rotate_left($n)",
    "$a.rotate_right($k)",
    "$a.swap_bytes()",
    "$a.reverse_bits()",
    "$a.count_ones() as $T",
    "$a.leading_zeros() as $T",
    "$a.trailing_zeros() as $T",
    "$a.checked_ilog2().unwrap_or(0) as $T",
    "$x as $T",
    "($x as $T).wrapping_mul($y as $T)",
    "($x as $T).wrapping_mul($y as $T).wrapping_add($a)",
    "($x as $T) << $k",
    "$x.wrapping_mul($y) as $T",
    "($x % 16).wrapping_shl($k) as $T",
    "($a as i128).wrapping_mul($b as i128).unbounded_shr($W) as $T",
    "$c as $T",
    "($c as $T).wrapping_neg()",
    "$a.wrapping_mul(if $c { 1 } else { $b })",
    "$a.wrapping_mul($b.wrapping_add(1))",
    "{ let mut bytes = $a.to_le_bytes(); bytes[$k / 8] = $x as u8; $T::from_be_bytes(bytes) }",
    "{ let mut bytes = $a.to_le_bytes(); bytes.swap($k / 8, $j / 8); $T::from_le_bytes(bytes) }",
    "$a.to_le_bytes()[$n as usize % ($W / 8)] as i8 as $T",
    "match $x & 7 { 0 => 3, 1 => $k, 2 | 5 => $T::MAX, 3 => $j, 4 => $T::MIN, _ => 100 }",
];

/// `settled` gives every NaN the same bits. The sign of a zero from `min` and `max` is left open too,
/// and adding zero settles that.
const FLOAT_FORMS: &[&str] = &[
    "$a + $b",
    "$a - $b",
    "$a * $b",
    "$a / $b",
    "$a % $b",
    "$a * $b + $x as $T",
    "$a.mul_add($b, $x as $T)",
    "-$a",
    "$a.abs()",
    "$a.recip()",
    "$a.sqrt()",
    "$a.floor()",
    "$a.ceil()",
    "$a.trunc()",
    "$a.round()",
    "$a.round_ties_even()",
    "$a.signum()",
    "$a.copysign($b.settled())",
    "$a.settled().min($b.settled()) + 0.0",
    "$a.settled().max($b.settled()) + 0.0",
    "if $a < $b { $a } else { $b }",
    "if $a >= $b { $a } else { $b }",
    "$a.clamp(0.0, 1.0)",
    "$a as f32 as $T",
    "($a as f64 * $b as f64) as $T",
    "$a as i32 as $T",
    "$x as $T",
    "$c as u8 as $T",
    "-($c as i8) as $T",
    "$T::from_bits($x as u$W)",
];

impl Program {
    pub fn integer_operation(&mut self, integer: Integer, depth: u32) -> String {
        let ty = Type::Integer(integer);
        match (self.scalar(), self.rng.u8(..8)) {
            (source @ Type::Float(_), 0..3) => {
                format!("({} as {ty})", self.expression(&source, depth))
            }
            (source, 3) => format!("({}.digest() as {ty})", self.expression(&source, depth)),
            (source, 4) => format!("({} as {ty})", self.expression(&source, depth + 1)),
            _ => {
                let form = self.pick(INTEGER_FORMS);
                self.fill(form, &ty, integer.bits, depth)
            }
        }
    }

    pub fn float_operation(&mut self, bits: u32, depth: u32) -> String {
        let form = self.pick(FLOAT_FORMS);
        self.fill(form, &Type::Float(bits), bits, depth)
    }

    fn fill(&mut self, form: &str, ty: &Type, bits: u32, depth: u32) -> String {
        let other = match self.one_in(4) {
            true => Type::Integer(Integer::random(&mut self.rng)),
            false => Type::Integer(self.integer()),
        };
        let mut text = form
            .replace("$T", &ty.to_string())
            .replace("$W", &bits.to_string());
        let (mut names, mut values) = (String::new(), String::new());
        for name in ["a", "b", "c", "j", "k", "n", "x", "y"] {
            let mark = format!("${name}");
            let uses = form.matches(&mark).count();
            let value = match name {
                _ if uses == 0 => continue,
                "a" => self.expression(ty, depth),
                "b" => self.operand(ty, depth),
                "c" => self.condition(depth),
                "j" | "k" => {
                    let counts = [1, 8 % bits, bits / 2, bits - 1, self.rng.u32(..bits)];
                    let any = self.rng.u32(..bits);
                    if self.rng.bool() {
                        any
                    } else {
                        self.pick(&counts)
                    }
                    .to_string()
                }
                "n" => format!("({} as {U32})", self.expression(&other, depth)),
                "x" => self.expression(&other, depth),
                _ => self.operand(&other, depth),
            };
            if uses == 1 {
                text = text.replace(&mark, &value);
            } else {
                text = text.replace(&mark, name);
                names += &format!("{name},");
                values += &format!("{value},");
            }
        }
        match names.is_empty() {
            true => format!("(({text}) as {ty})"),
            false => format!("({{ let ({names}) = ({values}); ({text}) as {ty} }})"),
        }
    }
}
