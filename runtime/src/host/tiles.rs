//! Marshalling of `TensorMap` arguments. Each launch encodes a new map.

use std::prelude::rust_2024::*;

use warpsmith_abi::tensor_map::{
    Description, Element, GLOBAL_ALIGN, L2Promotion, MAX_RANK, panel_bytes, panel_swizzle,
};

use super::arguments::{Kind, Slots};
use super::error::Result;
use super::memory::buffer::Buffer;
use super::shapes::{check_shape, misfit};
use crate::Plain;
use crate::parameter::kind::{Geometry, Mapping, Maps, Reads, Writes};
use crate::split::Strided;

macro_rules! maps {
    ($($access:ident),*) => {$(
        impl<T: Plain, G: Mapping<D>, const D: usize, const ROWS: usize, const COLUMNS: usize> Kind
            for Maps<$access<T>, G, D, ROWS, COLUMNS>
        {
            type Argument<'a> = (<$access<T> as Kind>::Argument<'a>, G::Value);

            fn bind((buffer, geometry): &Self::Argument<'_>, slots: &mut Slots) -> Result<()> {
                check_shape::<G>(*geometry, buffer.len(), slots)?;
                let [shape, strides] = G::axes(*geometry);
                let description = describe(buffer.address, size_of::<T>(), [&shape, &strides], [COLUMNS, ROWS])
                    .map_err(|problem| misfit(slots, buffer.len(), problem))?;
                slots.push(&slots.queue.context.backend.encode_tensor_map(&description)?)?;
                slots.push(&shape.map(|extent| extent as u32))?;
                $access::<T>::bind(buffer, slots)?;
                // The map also holds the buffer's address, so autotuning must not redirect this buffer to a copy.
                slots.draft.addresses.pop();
                Ok(())
            }
        }
    )*};
}

maps!(Reads, Writes);

/// Whether `bind` accepts this shape and these strides for the buffer.
pub(super) fn accepts<T, const D: usize>(buffer: &Buffer<T>, axes: [[usize; D]; 2]) -> bool {
    let (size, [shape, strides]) = (size_of::<T>(), &axes);
    // A parameter's type is checked when the kernel is compiled, and with it the tile. So any valid tile will do here.
    let is_possible_type = (2..=MAX_RANK).contains(&D) && matches!(size, 1 | 2 | 4 | 8);
    is_possible_type
        && Strided::check(axes, buffer.len()).is_ok()
        && describe(
            buffer.address,
            size,
            [shape, strides],
            [GLOBAL_ALIGN as usize / size, 1],
        )
        .is_ok()
}

/// Describes the tensor map for elements of `size` bytes, or returns the reason why there can be none.
fn describe(
    address: u64,
    size: usize,
    [shape, strides]: [&[usize]; 2],
    [columns, rows]: [usize; 2],
) -> Result<Description, String> {
    let refusal = |rule: String| format!("and {shape:?} will not do for a tensor map: {rule}");
    // A copy's coordinates are `i32`.
    if (shape.iter()).any(|&extent| extent == 0 || i32::try_from(extent).is_err()) {
        let most = i32::MAX;
        return Err(refusal(format!("each extent must be from 1 to {most}")));
    }
    if strides[0] != 1 {
        return Err(refusal(format!(
            "the first of the strides {strides:?} must be 1"
        )));
    }
    // A store writes whole chunks of 16 bytes, so a row must be a whole number of chunks even if it is followed by
    // padding.
    let row_bytes = (shape[0] * size) as u64;
    if !row_bytes.is_multiple_of(GLOBAL_ALIGN) {
        return Err(refusal(format!(
            "a row has {row_bytes} bytes, which is not a multiple of {GLOBAL_ALIGN}; pad the rows"
        )));
    }
    if !address.is_multiple_of(GLOBAL_ALIGN) {
        return Err(format!(
            "and starts at {address:#x}, but a tensor map needs a multiple of {GLOBAL_ALIGN} bytes"
        ));
    }
    let mut map = Description {
        // The copies do not interpret the elements, so only their size matters.
        element: match size {
            1 => Element::U8,
            2 => Element::U16,
            4 => Element::U32,
            _ => Element::U64,
        },
        rank: shape.len(),
        address,
        swizzle: panel_swizzle(columns * size),
        l2_promotion: L2Promotion::Bytes128,
        ..Description::default()
    };
    map.box_extents[0] = (panel_bytes(columns * size) / size) as u32;
    map.box_extents[1] = rows as u32;
    for (axis, &extent) in shape.iter().enumerate() {
        map.extents[axis] = extent as u64;
        if axis > 0 {
            map.strides[axis - 1] = strides[axis].saturating_mul(size) as u64;
        }
    }
    map.check().map_err(|error| refusal(error.to_string()))?;
    Ok(map)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Tests `describe` directly, because real buffers with these extents would be too large.
    #[test]
    fn an_extent_must_fit_a_coordinate() {
        let most = i32::MAX as usize;
        assert!(describe(256, 1, [&[16, most], &[1, 16]], [16, 1]).is_ok());
        let problem = describe(256, 1, [&[most + 1, 1], &[1, most + 1]], [16, 1]).unwrap_err();
        assert!(problem.ends_with("from 1 to 2147483647"), "{problem}");
    }
}
