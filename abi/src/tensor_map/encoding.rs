//! The simulator's encoding of a tensor map's 128 opaque bytes. NVIDIA's encoding is not documented, so a GPU needs
//! a map from its driver.
//!
//! The encoding allows for three things that real programs do:
//!
//! - Triton starts from zeroed bytes and sets one field at a time. So counts are stored minus one, and there is no
//!   signature or checksum.
//! - CUTLASS may clear bit 21 of the second 64-bit word, so byte 10 is unused.
//! - `tensormap.replace` can set a field to a value that is out of range, which must be detected when the map is
//!   used. So each field has room for any operand of that instruction.

use super::{
    Description, Element, Fill, Interleave, L2Promotion, MAX_RANK, SIZE, Swizzle, TensorMapError,
};
use core::{array, ops::Range};

/// One field of an encoded map. An index is that of the array in [`Description`], and must be within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are the fields of `Description`")]
pub enum Field {
    Address,
    Element,
    Rank,
    Interleave,
    Swizzle,
    L2Promotion,
    Fill,
    Stride(usize),
    Extent(usize),
    BoxExtent(usize),
    ElementStride(usize),
}

impl Field {
    /// The field's byte range, and the bias that is subtracted from a value before it is stored.
    fn place(self) -> (Range<usize>, u64) {
        let (start, size, bias) = match self {
            Self::Address => (0, 8, 0),
            Self::Stride(index) => (16 + 8 * index, 8, 0),
            Self::Extent(index) => (48 + 4 * index, 4, 1),
            Self::BoxExtent(index) => (68 + 4 * index, 4, 1),
            Self::ElementStride(index) => (88 + 4 * index, 4, 1),
            Self::Rank => (108, 4, 1),
            Self::Element => (112, 4, 0),
            Self::Interleave => (116, 4, 0),
            Self::Swizzle => (120, 4, 0),
            Self::Fill => (124, 4, 0),
            Self::L2Promotion => (12, 4, 0),
        };
        (start..start + size, bias)
    }

    /// Overwrites the field. The value of an enum field is its number in `cuda.h`.
    pub fn set(self, map: &mut [u8; SIZE], value: u64) {
        let (bytes, bias) = self.place();
        let stored = value.wrapping_sub(bias).to_le_bytes();
        map[bytes.clone()].copy_from_slice(&stored[..bytes.len()]);
    }

    fn get(self, map: &[u8; SIZE]) -> u64 {
        let (bytes, bias) = self.place();
        let mut stored = [0; 8];
        stored[..bytes.len()].copy_from_slice(&map[bytes]);
        u64::from_le_bytes(stored) + bias
    }

    fn choice<T>(
        self,
        map: &[u8; SIZE],
        field: &'static str,
        from_code: fn(u32) -> Option<T>,
    ) -> Result<T, TensorMapError> {
        let code = self.get(map) as u32;
        from_code(code).ok_or(TensorMapError::Code { field, code })
    }
}

impl Description {
    /// Checks the map, and packs it for the simulator.
    pub fn encode(&self) -> Result<[u8; SIZE], TensorMapError> {
        self.check()?;
        let mut map = [0; SIZE];
        let mut set = |field: Field, value| field.set(&mut map, value);
        set(Field::Address, self.address);
        set(Field::Rank, self.rank as u64);
        set(Field::Element, self.element.code().into());
        set(Field::Interleave, self.interleave.code().into());
        set(Field::Swizzle, self.swizzle.code().into());
        set(Field::L2Promotion, self.l2_promotion.code().into());
        set(Field::Fill, self.fill.code().into());
        for index in 0..self.rank {
            set(Field::Extent(index), self.extents[index]);
            set(Field::BoxExtent(index), self.box_extents[index].into());
            set(
                Field::ElementStride(index),
                self.element_strides[index].into(),
            );
        }
        for index in 0..self.rank - 1 {
            set(Field::Stride(index), self.strides[index]);
        }
        Ok(map)
    }

    /// Unpacks what [`encode`](Self::encode) and [`Field::set`] have made, and checks it.
    pub fn decode(map: &[u8; SIZE]) -> Result<Self, TensorMapError> {
        let each = |field: fn(usize) -> Field| -> [u64; MAX_RANK] {
            array::from_fn(|index| field(index).get(map))
        };
        let description = Self {
            element: Field::Element.choice(map, "element type", Element::from_code)?,
            rank: Field::Rank.get(map) as usize,
            address: Field::Address.get(map),
            extents: each(Field::Extent),
            strides: array::from_fn(|index| Field::Stride(index).get(map)),
            box_extents: each(Field::BoxExtent).map(|it| it as u32),
            element_strides: each(Field::ElementStride).map(|it| it as u32),
            interleave: Field::Interleave.choice(map, "interleave", Interleave::from_code)?,
            swizzle: Field::Swizzle.choice(map, "swizzle", Swizzle::from_code)?,
            l2_promotion: Field::L2Promotion.choice(map, "L2 promotion", L2Promotion::from_code)?,
            fill: Field::Fill.choice(map, "fill", Fill::from_code)?,
        };
        description.check().map(|()| description)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_survives_with_either_value_of_the_bit_that_cutlass_clears() {
        let map = Description {
            element: Element::Bf16,
            rank: 5,
            address: 0x7f12_3456_7800,
            extents: [1 << 32, 2, 3, 4, 5],
            strides: [32, 64, 96, (1 << 40) - 32],
            box_extents: [16, 256, 6, 7, 8],
            element_strides: [2, 3, 4, 5, 8],
            interleave: Interleave::Bytes32,
            swizzle: Swizzle::Bytes32,
            l2_promotion: L2Promotion::Bytes256,
            fill: Fill::Nan,
        };
        let mut bytes = map.encode().unwrap();
        assert_eq!(Description::decode(&bytes), Ok(map));
        bytes[8 + 21 / 8] ^= 1 << (21 % 8);
        assert_eq!(Description::decode(&bytes), Ok(map));
    }

    #[test]
    fn a_map_can_be_built_from_zeros() {
        let mut bytes = [0; SIZE];
        assert_eq!(
            Description::decode(&bytes),
            Err(TensorMapError::BoxRow { bytes: 1 })
        );
        Field::BoxExtent(0).set(&mut bytes, 16);
        let expected = Description {
            box_extents: [16, 1, 1, 1, 1],
            ..Description::default()
        };
        assert_eq!(Description::decode(&bytes), Ok(expected));
    }
}
