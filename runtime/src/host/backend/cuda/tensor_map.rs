//! Has the driver encode a tensor map.

use core::ptr::without_provenance_mut;

use warpsmith_abi::tensor_map::{Description, SIZE};

use super::abi::TensorMap;
use super::context::Context;
use crate::host::error::Result;

/// Drivers up to this version can set a flag in the map that makes copies from a small tensor fault. CUTLASS and
/// Triton clear the flag for the same versions and sizes.
const LAST_FAULTY_VERSION: i32 = 13_010;
const SMALL_TENSOR_BYTES: u128 = 128 * 1024;
/// The byte index and the mask of that flag, which is bit 21 of the second 64-bit word.
const FAULTY_FLAG: (usize, u8) = (10, 1 << 5);

pub fn encode(context: &Context, description: &Description) -> Result<[u8; SIZE]> {
    let (driver, mut map) = (context.bind()?, TensorMap([0; SIZE]));
    // SAFETY: the rank has been checked, so each array has an entry for each dimension. The driver does not
    // dereference the tensor's address.
    unsafe {
        driver.cuTensorMapEncodeTiled(
            &mut map,
            description.element.code(),
            description.rank as u32,
            without_provenance_mut(description.address as usize),
            description.extents.as_ptr(),
            description.strides.as_ptr(),
            description.box_extents.as_ptr(),
            description.element_strides.as_ptr(),
            description.interleave.code(),
            description.swizzle.code(),
            description.l2_promotion.code(),
            description.fill.code(),
        )?
    };
    // Measure the tensor as CUTLASS and Triton do, up to the first byte of its last element.
    let reach = description.reach() + 1 - description.element.size() as u128;
    if driver.version <= LAST_FAULTY_VERSION && reach < SMALL_TENSOR_BYTES {
        map.0[FAULTY_FLAG.0] &= !FAULTY_FLAG.1;
    }
    Ok(map.0)
}
