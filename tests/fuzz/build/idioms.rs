//! Loops that LLVM recognises and replaces as a whole, and loops that are nearly those.

use crate::program::Program;
use crate::types::{Integer, Type};

// `$a` is an operand of the type `$T`, `$d` is one of the unsigned type `$D`, and `$p` is a constant `$T`.
// `$n` is a count of passes, `$m` a bit of `$D` and `$M` one of `$T`. Each gives a `$T`.
const FORMS: &[&str] = &[
    // A CRC that starts from the highest bit, one from the lowest, and one with no data.
    "{ let (mut crc, mut data) = ($a, $d); for _ in 0..$n {
        crc = if (crc as $D ^ data) & $m != 0 { crc << 1 ^ $p } else { crc << 1 }; data <<= 1; } crc }",
    "{ let (mut crc, mut data) = ($a, $d); for _ in 0..$n {
        crc = if (crc ^ data as $T) & 1 != 0 { crc >> 1 ^ $p } else { crc >> 1 }; data >>= 1; } crc }",
    "{ let mut crc = $a; for _ in 0..$n { crc = if crc & $M != 0 { crc << 1 ^ $p } else { crc << 1 }; } crc }",
    // Counting bits, and shifting until none or a certain one is left.
    "{ let (mut x, mut count) = ($d, $a); while x != 0 { x &= x - 1; count = count.wrapping_add(1); } count }",
    "{ let (mut x, mut count) = ($d, $a); while x != 0 { x >>= 1; count = count.wrapping_add(1); } count }",
    "{ let (mut x, mut count) = ($d, $a); while x != 0 { x <<= 1; count = count.wrapping_sub(1); } count }",
    "{ let (mut x, mut count) = ($d | 1, $a); while x & $m == 0 { x <<= 1; count = count.wrapping_add(1); } count ^ x as $T }",
    // Sums with a closed form.
    "{ let mut sum = $a; for i in 0..$d % 50 { sum = sum.wrapping_add(i as $T); } sum }",
    "{ let mut sum = $a; for i in 0..=$d % 20 { sum = sum.wrapping_add((i as $T).wrapping_mul(i as $T).wrapping_mul($p)); } sum }",
    // Searching, comparing, filling and copying.
    "{ let mut text = input.u8s; text[15] = 0; let mut i = $d as usize % 16; while text[i] != 0 { i += 1; } i as $T }",
    "input.$Ts.iter().position(|&x| x == $a).unwrap_or(99) as $T",
    "{ let n = $d as usize % 16; (input.u8s[..n] == output.u8s[16 - n..]) as $T ^ input.u8s[..n].cmp(&output.u8s[..n]) as $T }",
    "{ let (n, value) = ($d as usize % 17, $a); for i in 0..n { output.$Ts[i] = value; } output.$Ts[3] }",
    "{ let (n, step) = ($d as usize % 14, $n % 3); for i in 0..n { output.$Ts[i + step] = output.$Ts[i + 1]; } output.$Ts[2] }",
    "{ for i in (0..$d as usize % 15).rev() { output.$Ts[i + 1] = input.$Ts[i]; } output.$Ts[1] }",
];

impl Program {
    /// A statement of the function under test, which has `input` and `output` in scope.
    pub fn idiom(&mut self) -> String {
        let (integer, data) = (
            self.integer(),
            Integer::new(false, self.pick(&[8, 8, 16, 32, 64])),
        );
        let (ty, source) = (Type::Integer(integer), self.integer());
        // Usually pick the bit that the real idiom tests, so that LLVM recognises the loop.
        let bit = |program: &mut Self, of: Integer| {
            let place = if program.one_in(4) {
                program.rng.u32(..of.bits)
            } else {
                of.bits - 1
            };
            of.literal(1 << place)
        };
        let parts = [
            ("$a", self.expression(&ty, 1)),
            (
                "$d",
                format!("({} as {data})", self.expression(&Type::Integer(source), 1)),
            ),
            ("$p", integer.constant(&mut self.rng)),
            ("$n", self.pick(&[8, 8, 8, 3, 16, 32]).to_string()),
            ("$m", bit(self, data)),
            ("$M", bit(self, integer)),
            ("$D", data.to_string()),
            ("$T", integer.to_string()),
        ];
        let form = self.pick(FORMS).to_owned();
        let value = (parts.iter()).fold(form, |form, (name, part)| form.replace(name, part));
        format!(
            "let mut {}: {ty} = {value};\n",
            self.declare(ty.clone(), true)
        )
    }
}
