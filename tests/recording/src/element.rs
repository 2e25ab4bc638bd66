//! The types of the values that a form reads and writes.

/// A binary floating-point format.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    pub exponent_bits: u32,
    pub fraction_bits: u32,
}

impl Format {
    pub fn bits(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }

    pub fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    pub fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The bit pattern with all exponent bits set. In `e4m3`, which has no infinity, that pattern means 256.
    pub fn infinity(self) -> u64 {
        self.sign() - self.smallest_normal()
    }

    pub fn smallest_normal(self) -> u64 {
        1 << self.fraction_bits
    }

    pub fn is_nan(self, bits: u64) -> bool {
        bits & !self.sign() > self.infinity()
    }

    /// The distance between the numbers of this format around `value`.
    pub fn ulp(self, value: f64) -> f64 {
        let exponent = (value.abs().to_bits() >> 52) as i32 - 1023;
        2f64.powi(exponent.max(1 - self.bias())) / self.smallest_normal() as f64
    }

    pub fn decode(self, bits: u64) -> f64 {
        let magnitude = bits & !self.sign();
        let (field, fraction) = (
            magnitude >> self.fraction_bits,
            magnitude % self.smallest_normal(),
        );
        let value = if magnitude >= self.infinity() {
            if fraction == 0 {
                f64::INFINITY
            } else {
                f64::NAN
            }
        } else {
            let significand = fraction + field.min(1) * self.smallest_normal();
            let scale = 2f64.powi(field.max(1) as i32 - self.bias());
            significand as f64 / self.smallest_normal() as f64 * scale
        };
        if bits & self.sign() == 0 {
            value
        } else {
            -value
        }
    }

    /// The bits of `value` rounded toward zero, unless it is too large.
    pub fn encode(self, value: f64) -> Option<u64> {
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(1 - self.bias());
        let field = (exponent + self.bias() - 1) as u64;
        // A normal number's leading one carries into the exponent's field.
        let magnitude = (field << self.fraction_bits) + (value.abs() / self.ulp(value)) as u64;
        let sign = u64::from(value.is_sign_negative()) * self.sign();
        (magnitude < self.infinity()).then_some(sign | magnitude)
    }
}

/// One number, of which a register or a cell of memory holds one or more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    /// A predicate, which is stored in memory as a byte.
    Predicate,
    /// An integer of so many bits, with or without a sign.
    Integer(u32),
    Float(Format),
}

impl Element {
    /// The element of a type such as `u32`, `f16x2` or `f16x2x4`, and how many of them it holds.
    pub fn named(name: &str) -> Option<(Self, usize)> {
        let float = |exponent_bits, fraction_bits| {
            Self::Float(Format {
                exponent_bits,
                fraction_bits,
            })
        };
        if let Some((part, count)) = name.rsplit_once('x') {
            let (element, each) = Self::named(part)?;
            let count = each * usize::from(count.parse::<u8>().ok()?);
            return (1..=64).contains(&count).then_some((element, count));
        }
        let element = match name {
            "pred" => Self::Predicate,
            "f64" => float(11, 52),
            "f32" | "tf32" => float(8, 23),
            "f16" => float(5, 10),
            "bf16" => float(8, 7),
            "e5m2" => float(5, 2),
            "e4m3" => float(4, 3),
            "b8" => Self::Integer(8),
            // These come in 16-bit registers, whose upper bits must be ignored or filled.
            "u8" | "s8" => Self::Integer(16),
            "b128" => return Some((Self::Integer(64), 2)),
            _ => match name.strip_prefix(['b', 'u', 's'])?.parse().ok()? {
                bits @ (16 | 32 | 64) => Self::Integer(bits),
                _ => return None,
            },
        };
        Some((element, 1))
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Predicate => 1,
            Self::Integer(bits) => bits as usize / 8,
            Self::Float(format) => format.bits() as usize / 8,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_agree_with_the_hosts() {
        let [
            Some((Element::Float(single), 1)),
            Some((Element::Float(double), 1)),
        ] = ["f32", "f64"].map(Element::named)
        else {
            panic!("both are scalar floats")
        };
        for bits in (0..0x7f80_0000)
            .step_by(0x0001_2345)
            .chain([1, 0x7f7f_ffff])
        {
            let value = -f64::from(f32::from_bits(bits));
            assert_eq!(single.encode(value), Some(u64::from(bits | 1 << 31)));
            assert_eq!(single.decode(u64::from(bits | 1 << 31)), value);
            assert_eq!(double.encode(value), Some(value.to_bits()));
            assert_eq!(double.decode(value.to_bits()), value);
        }
        assert_eq!(single.encode(1e39), None);
        assert_eq!(single.ulp(1.5), f64::from(f32::EPSILON));
        assert_eq!(double.decode(1), f64::from_bits(1));
    }
}
