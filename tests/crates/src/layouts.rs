//! Values whose bytes the compiler arranges: niches, packed records and unaligned words.

use core::num::NonZeroU32;

use warpsmith::prelude::*;

#[derive(Clone, Copy, Plain)]
#[repr(C, packed)]
pub struct Packed {
    pub tag: u8,
    pub value: u32,
}

#[inline(never)]
fn successor(number: Option<NonZeroU32>) -> Option<NonZeroU32> {
    number.map_or(NonZeroU32::new(1), |number| number.checked_add(1))
}

#[kernel]
pub fn niches(numbers: Out<Option<NonZeroU32>>) {
    for (_, number) in numbers.owned() {
        *number = successor(*number);
    }
}

on_both_sides! {
    pub fn stepped_sum(step: u32) -> u32 {
        (3..20).step_by(step as usize).sum()
    }

    pub fn packed_fields(records: [Packed; 3]) -> Packed {
        Packed { tag: records[2].tag, value: records[2].value }
    }
}

#[kernel]
pub fn unaligned(rows: Out<Vector<u8, 16>>, words: Out<[u64; 2]>) {
    for (_, (row, words)) in rows.owned().zip(words.owned()) {
        let narrow = u32::from_le_bytes(*row.0[1..].first_chunk().unwrap());
        *words = [
            narrow.into(),
            u64::from_le_bytes(*row.0[3..].first_chunk().unwrap()),
        ];
        row.0[5..7].copy_from_slice(&0xbeef_u16.to_le_bytes());
    }
}
