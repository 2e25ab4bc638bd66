//! Decodes the arguments of a call of `cuTensorMapEncodeTiled`, for the test libraries that stand in for the
//! driver.

use core::slice;

use super::{
    Description, Element, Fill, Interleave, L2Promotion, MAX_RANK, Swizzle, TensorMapError,
};

impl Description {
    /// Takes the numbers of the element type, interleave, swizzle, L2 promotion and fill, then the other arguments in
    /// their order. The result is yet to be [checked](Self::check).
    ///
    /// # Safety
    ///
    /// Each array must have `rank` entries, except the strides, which have one less.
    pub unsafe fn from_driver(
        [element, interleave, swizzle, l2_promotion, fill]: [u32; 5],
        rank: u32,
        address: u64,
        [extents, strides]: [*const u64; 2],
        [box_extents, element_strides]: [*const u32; 2],
    ) -> Result<Self, TensorMapError> {
        let rank = rank as usize;
        if !(1..=MAX_RANK).contains(&rank) {
            return Err(TensorMapError::Rank { rank, least: 1 });
        }
        let unknown = |field, code| TensorMapError::Code { field, code };
        let mut map = Self {
            element: Element::from_code(element).ok_or(unknown("element type", element))?,
            rank,
            address,
            interleave: Interleave::from_code(interleave)
                .ok_or(unknown("interleave", interleave))?,
            swizzle: Swizzle::from_code(swizzle).ok_or(unknown("swizzle", swizzle))?,
            l2_promotion: L2Promotion::from_code(l2_promotion)
                .ok_or(unknown("L2 promotion", l2_promotion))?,
            fill: Fill::from_code(fill).ok_or(unknown("fill", fill))?,
            ..Self::default()
        };
        // SAFETY: the caller's promise. With one dimension there are no strides, and their pointer may be null.
        unsafe {
            map.extents[..rank].copy_from_slice(slice::from_raw_parts(extents, rank));
            map.box_extents[..rank].copy_from_slice(slice::from_raw_parts(box_extents, rank));
            map.element_strides[..rank]
                .copy_from_slice(slice::from_raw_parts(element_strides, rank));
            (0..rank - 1).for_each(|axis| map.strides[axis] = *strides.add(axis));
        }
        Ok(map)
    }
}
