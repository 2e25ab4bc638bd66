//! Bit tests, written as inline PTX in a form that lets `ptxas` move a whole byte into predicate registers with one
//! instruction.
//!
//! In plain Rust, LLVM would turn each test into a shift, and each selection into a mask.

use crate::ptx;

/// `value & mask`.
#[inline(always)]
pub fn masked(value: u32, mask: u32) -> u32 {
    let bits;
    // SAFETY: it reads and writes only these registers.
    unsafe {
        ptx!("and.b32 {}, {}, {};", out(reg32) bits, in(reg32) value, in(reg32) mask, options(pure, nomem, nostack))
    };
    bits
}

/// `!value` if `keep` is 0, and otherwise `value`.
#[inline(always)]
pub fn inverted_unless(keep: u32, mut value: u32) -> u32 {
    // SAFETY: it reads and writes only these registers.
    unsafe {
        ptx!(
            "{{\n\t.reg .pred keep;\n\tsetp.ne.u32 keep, {1}, 0;\n\t@!keep not.b32 {0}, {0};\n\t}}",
            inout(reg32) value, in(reg32) keep, options(pure, nomem, nostack)
        )
    };
    value
}

/// `a & b & c`. `ptxas` does not join two `and`s whose operands were set under a predicate.
#[inline(always)]
pub fn in_all(a: u32, b: u32, c: u32) -> u32 {
    let bits;
    // SAFETY: it reads and writes only these registers.
    unsafe {
        ptx!("lop3.b32 {}, {}, {}, {}, 0x80;", out(reg32) bits, in(reg32) a, in(reg32) b, in(reg32) c, options(pure, nomem, nostack))
    };
    bits
}
