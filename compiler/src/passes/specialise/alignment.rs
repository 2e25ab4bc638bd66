//! Raises the alignment of accesses to a struct or an array element, so that a `[u8; 4]` or a `[f32; 4]` moves in one
//! instruction.
//!
//! Rust aligns an array only as strictly as its elements. But a whole buffer starts at a multiple of 256 bytes, and the
//! launcher sees the actual address. So where an access's offset is always a multiple of more than its size, this pass
//! raises its alignment, and adds the condition that the buffer is aligned as strictly.

use std::collections::HashMap;

use warpsmith_abi::condition::{Field, Operator};

use super::wide::data;
use crate::llvm::Value;
use crate::passes::ranges::{Claim, Definition, KNOWN, Needs, Polynomial, Ranges};

/// The widest load or store, in bytes.
pub const WIDEST: i128 = 16;

pub fn raise(ranges: &mut Ranges, instructions: &[Value]) {
    // Group the accesses whose offsets differ only by a constant. They belong to one record.
    let (mut records, mut order) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for &access in instructions
        .iter()
        .filter(|it| it.is_plain_access() && i128::from(it.alignment()) < WIDEST)
    {
        if let Some((buffer, offset)) = ranges.offset_in_buffer(access) {
            let constant = offset.polynomial.constant_term();
            let key = (buffer, access.has_result(), &offset.polynomial + -constant);
            order.extend((!records.contains_key(&key)).then(|| key.clone()));
            records
                .entry(key)
                .or_default()
                .push((access, constant, offset.needs));
        }
    }
    for key @ (buffer, _, varying) in &order {
        let (parts, width) = (&records[key], lowest_bit(varying.common_factor()));
        let gains = |&(access, constant, _): &(Value, i128, Needs)| {
            let size = i128::from(access.alignment());
            let is_packed = ranges.module.size_of_value(data(access)) as i128 > size;
            size < lowest_bit(constant).min(width)
                && (is_packed || parts.iter().any(|(_, other, _)| *other == constant + size))
        };
        if varying.terms().is_empty() || !parts.iter().any(gains) {
            continue;
        }
        let aligned = is_aligned(ranges, *buffer, &0.into(), width);
        // If the buffer's size is a multiple of the record's, loading a whole record is in bounds even if the kernel
        // skips a field.
        let loaded: usize = parts
            .iter()
            .map(|(access, ..)| ranges.module.size_of_value(data(*access)))
            .sum();
        if buffer.is_unchanging() && varying.common_factor() == width && (loaded as i128) < width {
            let is_whole = is_whole(ranges, *buffer, width);
            ranges.rely(&is_whole);
            buffer.promise_alignment(width as u64);
        }
        for (access, constant, needs) in parts {
            ranges.rely(&aligned.and(needs));
            access.align_to(lowest_bit(*constant).min(width) as u32);
        }
    }
}

/// The greatest power of two that divides `number`, up to [`WIDEST`].
pub fn lowest_bit(number: i128) -> i128 {
    1 << (number | WIDEST).trailing_zeros()
}

/// The claim that the address `offset` bytes into `buffer` is a multiple of `width`.
pub fn is_aligned(ranges: &mut Ranges, buffer: Value, offset: &Polynomial, width: i128) -> Needs {
    let address = &low_byte(ranges, buffer) + offset;
    let excess = ranges
        .atoms
        .binary(Operator::Remainder, &address, &width.into());
    ranges.claims.need(Claim::Holds(-&excess))
}

/// The claim that the size of `buffer` is a multiple of `width`.
pub fn is_whole(ranges: &mut Ranges, buffer: Value, width: i128) -> Needs {
    let size = Polynomial::atom(ranges.buffer_size(buffer));
    let excess = (ranges.atoms).binary(Operator::Remainder, &size, &width.into());
    ranges.claims.need(Claim::Holds(-&excess))
}

/// A number that the launcher can compute, which is 0 only if the address `offset` bytes into `buffer` is a multiple of
/// [`WIDEST`] in every thread. `None` if the address can never be so aligned.
pub fn excess(ranges: &mut Ranges, buffer: Value, offset: &Polynomial) -> Option<Polynomial> {
    // Each product of atoms that vary, with its coefficient in terms of what the launcher knows.
    let mut factors = vec![(Polynomial::from(1), low_byte(ranges, buffer))];
    for &(monomial, coefficient) in offset.clone().modulo(WIDEST.ilog2()).terms() {
        let (mut varying, mut known) = (Polynomial::from(1), Polynomial::from(coefficient));
        for atom in monomial.atoms() {
            let part = if ranges.atoms[atom].rank == KNOWN {
                &mut known
            } else {
                &mut varying
            };
            *part = part.times(&Polynomial::atom(atom))?;
        }
        match factors.iter_mut().find(|(of, _)| *of == varying) {
            Some((_, factor)) => *factor = &*factor + &known,
            None => factors.push((varying, known)),
        }
    }
    let is_possible = factors[0].1.constant_term() == 0;
    factors
        .iter()
        .try_fold(Polynomial::default(), |sum, (_, factor)| {
            (is_possible && factor.constant_term() % lowest_bit(factor.common_factor()) == 0)
                .then_some(())?;
            Some(
                &sum + &ranges
                    .atoms
                    .binary(Operator::Remainder, factor, &WIDEST.into()),
            )
        })
}

fn low_byte(ranges: &mut Ranges, buffer: Value) -> Polynomial {
    let parameter = buffer.parameter_index().expect("a buffer is a parameter");
    let field = Field {
        parameter,
        offset: 0,
        bytes: 1,
    };
    Polynomial::atom(
        ranges
            .atoms
            .add(Definition::Field(field), [0, u8::MAX.into()], KNOWN),
    )
}
