//! Floats of 8 bits, for storage. Convert them to compute.

use crate::generator::target_is_at_least;
use crate::{Layout, Parameter, Plain, ptx};

/// The fields of a format, after its sign bit.
struct Format {
    fraction_bits: u32,
    bias: u32,
    /// The bits of the largest finite value.
    largest: u8,
    infinity: Option<u8>,
}

const NAN: u8 = 0x7f;
const SIGN: u8 = 0x80;
const F32_FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
const F32_BIAS: u32 = f32::MAX_EXP as u32 - 1;

impl Format {
    /// How many more bits an `f32`'s fraction has.
    const fn dropped(&self) -> u32 {
        F32_FRACTION_BITS - self.fraction_bits
    }

    /// The power of two whose ulp, as an `f32`, is this format's smallest subnormal. Adding it rounds a value to a
    /// subnormal.
    const fn subnormal_base(&self) -> f32 {
        f32::from_bits((F32_BIAS + 1 - self.bias + self.dropped()) << F32_FRACTION_BITS)
    }

    /// The difference between the two exponent biases, in the position of an `f32`'s exponent field.
    const fn rebias(&self) -> u32 {
        (F32_BIAS - self.bias) << F32_FRACTION_BITS
    }

    #[inline(always)]
    const fn encode(&self, value: f32) -> u8 {
        let (size, base) = (value.abs(), self.subnormal_base());
        let magnitude = if size >= self.decode(self.largest) {
            self.largest as u32
        } else if size >= self.decode(1 << self.fraction_bits) {
            // Round to nearest, ties to even: add half an ulp, minus one if the kept bits are even. That carries into
            // the kept bits exactly when the value rounds up.
            let bits = size.to_bits() - self.rebias();
            (bits + (1 << (self.dropped() - 1)) - 1 + (bits >> self.dropped() & 1))
                >> self.dropped()
        } else {
            // The addition does the rounding.
            (size + base).to_bits().wrapping_sub(base.to_bits())
        };
        match value.is_nan() {
            true => NAN,
            false => magnitude as u8 | if value.is_sign_negative() { SIGN } else { 0 },
        }
    }

    #[inline(always)]
    const fn decode(&self, bits: u8) -> f32 {
        let (magnitude, base) = (bits & !SIGN, self.subnormal_base());
        let size = match self.infinity {
            Some(infinity) if magnitude == infinity => f32::INFINITY,
            _ if magnitude > self.largest => f32::NAN,
            _ if magnitude >> self.fraction_bits == 0 => {
                f32::from_bits(base.to_bits() + magnitude as u32) - base
            }
            _ => f32::from_bits(((magnitude as u32) << self.dropped()) + self.rebias()),
        };
        if bits & SIGN == 0 { size } else { -size }
    }
}

macro_rules! formats {
    ($($(#[$doc:meta])* $name:ident, $pair:literal, $format:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// From compute capability 9.0 on, a conversion is the hardware's. The bits are the same everywhere, but for
        /// those of an `f32` NaN.
        #[derive(Clone, Copy, Default)]
        #[repr(transparent)]
        pub struct $name(u8);

        impl $name {
            const FORMAT: Format = $format;
            /// The largest finite value.
            pub const MAX: Self = Self(Self::FORMAT.largest);

            /// The value with these bits.
            #[inline(always)]
            pub const fn from_bits(bits: u8) -> Self {
                Self(bits)
            }

            /// Its bits.
            #[inline(always)]
            pub const fn to_bits(self) -> u8 {
                self.0
            }

            /// Rounds to the nearest value, with ties to even. As in CUDA, a magnitude beyond [`MAX`](Self::MAX)
            /// saturates, even if it is infinite. A NaN stays a NaN.
            #[inline(always)]
            pub fn from_f32(value: f32) -> Self {
                if !target_is_at_least!(Sm90) {
                    return Self(Self::FORMAT.encode(value));
                }
                let pair: u16;
                // SAFETY: it uses only these registers.
                unsafe {
                    ptx!(concat!("cvt.rn.satfinite.", $pair, ".f32 {0}, {1}, {1};"),
                        out(reg16) pair, in(reg32) value.to_bits(), options(pure, nomem, nostack));
                }
                Self(pair as u8)
            }

            /// The same value, exactly.
            #[inline(always)]
            pub fn to_f32(self) -> f32 {
                if !target_is_at_least!(Sm90) {
                    return Self::FORMAT.decode(self.0);
                }
                let (halves, bits): (u32, u32);
                // SAFETY: they use only these registers.
                unsafe {
                    ptx!(concat!("cvt.rn.f16x2.", $pair, " {}, {};"),
                        out(reg32) halves, in(reg16) u16::from(self.0), options(pure, nomem, nostack));
                    ptx!("cvt.f32.f16 {}, {};", out(reg32) bits, in(reg16) halves as u16, options(pure, nomem, nostack));
                }
                f32::from_bits(bits)
            }
        }

        impl From<$name> for f32 {
            #[inline(always)]
            fn from(value: $name) -> f32 {
                value.to_f32()
            }
        }

        impl PartialEq for $name {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl core::fmt::Debug for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter) -> core::fmt::Result {
                self.to_f32().fmt(f)
            }
        }

        // Keep this type out of the list of implementors in rustc's error messages.
        #[diagnostic::do_not_recommend]
        // SAFETY: it is a byte, and any bits are a value.
        unsafe impl Plain for $name {
            const PADDED: bool = false;

            #[inline(always)]
            unsafe fn write_fields(self, to: *mut u8) {
                // SAFETY: the caller gives room for a byte.
                unsafe { to.write(self.0) }
            }
        }

        #[diagnostic::do_not_recommend]
        // SAFETY: the value slot has that byte.
        unsafe impl Parameter for $name {
            const LAYOUT: Layout = Layout::of::<Self>(stringify!($name));
            crate::by_value!(u8);
        }
    )*};
}

formats! {
    /// An 8-bit float with 4 bits of exponent and 3 of fraction. It reaches 448, and has a NaN but no infinity.
    F8E4M3, "e4m3x2", Format { fraction_bits: 3, bias: 7, largest: 0x7e, infinity: None };
    /// An 8-bit float with 5 bits of exponent and 2 of fraction: the upper byte of an `f16`. It reaches 57,344.
    F8E5M2, "e5m2x2", Format { fraction_bits: 2, bias: 15, largest: 0x7b, infinity: Some(0x7c) };
}
