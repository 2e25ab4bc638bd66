//! Extended-precision integer arithmetic, through the carry flag.

use super::{Opcodes, integer};
use crate::lanes::vector::vector;
use crate::program::{Decoder, Result};
use warpsmith_ptx::Type::*;

pub const OPCODES: Opcodes = &[(&["addc", "subc", "madc"], with_carry)];

/// `addc`, `subc` and `madc` take the carry in, and `.cc` puts it out.
pub fn with_carry(d: &mut Decoder) -> Result {
    let ty = d.ty(&[U32, S32, U64, S64])?;
    let multiplies = d.opcode.starts_with("mad");
    let (result, mut terms) = d.slots(ty, &[ty; 3][..2 + usize::from(multiplies)])?;
    if multiplies {
        let (code, _) = integer::product(d.needs(&["lo", "hi"])?, ty)?;
        terms = vec![d.step(code, result.wide, &terms[..2]), terms[2]];
    }
    // A subtraction adds the complement and one, so the flag is set where there is no borrow. The
    // manual does not say so, but nvcc's 128-bit division reads it that way with `addc`.
    let subtracts = d.opcode.starts_with("sub");
    if subtracts {
        terms[1] = d.step(
            with_unsigned!(ty, T => vector(|b: T| !b)),
            result.wide,
            &terms[1..],
        );
    }
    terms.push(if d.opcode.ends_with('c') {
        d.carry()
    } else {
        d.constant(u64::from(subtracts).wrapping_neg(), false)
    });
    let (value, carry) = with_type!(ty, T => (
        vector(|a: T, b: T, carry: bool| a.wrapping_add(b).wrapping_add(carry.into())),
        vector(|a: T, b: T, carry: bool| (a > !b) | (a == !b) & carry),
    ); U64 | S64 u64; u32);
    // Compute the new carry first: the result register may be one of the inputs, and the carry flag always is.
    let carry_out = d.flag("cc").then(|| d.step(carry, false, &terms));
    d.emit(value, result, &terms);
    if let Some(carry_out) = carry_out {
        let flag = d.carry();
        d.copy(flag, carry_out);
    }
    Ok(())
}
