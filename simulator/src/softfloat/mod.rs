//! IEEE 754 arithmetic in integers, for every format and rounding mode that the host lacks.
//! `number` computes exactly, and `format` reads and rounds.

mod format;
mod number;

pub use format::{BF16, E4M3, E5M2, F16, F32, F64, Format, TF32};
pub use number::Number;

#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    NearestEven,
    NearestAway,
    Zero,
    Down,
    Up,
}

impl Rounding {
    /// `magnitude / 2^shift`, rounded for a number of this sign.
    fn divide(self, magnitude: u128, shift: u32, negative: bool) -> u128 {
        // Magnitudes stay below 2^127, so beyond this shift only "not zero" matters.
        let (magnitude, shift) = if shift > 127 {
            (magnitude.min(1), 127)
        } else {
            (magnitude, shift)
        };
        let (kept, unit) = (magnitude >> shift, 1u128 << shift);
        let twice_rest = (magnitude & (unit - 1)) << 1;
        let up = match self {
            Self::NearestEven => twice_rest + (kept & 1) > unit,
            Self::NearestAway => twice_rest >= unit,
            Self::Zero => false,
            Self::Down => twice_rest != 0 && negative,
            Self::Up => twice_rest != 0 && !negative,
        };
        kept + u128::from(up)
    }
}
