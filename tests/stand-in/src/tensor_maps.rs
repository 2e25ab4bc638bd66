//! Tensor maps, which are encoded as the simulator reads them.

use warpsmith_abi::tensor_map::{ALIGN, Description, SIZE};

use crate::status::{INVALID_VALUE, NOT_SUPPORTED, require};

calls! {
    fn cuTensorMapEncodeTiled(
        driver,
        map: *mut [u8; SIZE],
        element: u32,
        rank: u32,
        address: u64,
        extents: *const u64,
        strides: *const u64,
        box_extents: *const u32,
        element_strides: *const u32,
        interleave: u32,
        swizzle: u32,
        l2_promotion: u32,
        fill: u32,
    ) {
        require(driver.context()?.gpu.properties().compute_capability >= (9, 0), NOT_SUPPORTED)?;
        require(!map.is_null() && map.addr().is_multiple_of(ALIGN), INVALID_VALUE)?;
        let codes = [element, interleave, swizzle, l2_promotion, fill];
        let description = Description::from_driver(codes, rank, address, [extents, strides], [box_extents, element_strides]);
        *map = description.and_then(|it| it.encode()).map_err(|_| INVALID_VALUE)?;
        Ok(())
    }
}
