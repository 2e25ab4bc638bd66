//! The layout in shared memory of a tile that a kernel copies through a `TensorMap`.
//!
//! A swizzled row has at most 128 bytes. So a tile with longer rows is stored as several panels, one after another,
//! each of which has all the rows and 128 bytes of each. A panel is the map's box.

use super::{GLOBAL_ALIGN, Swizzle};

/// The swizzle of a tile whose rows have this many bytes. Panics unless that is a multiple of 16, and not 0.
pub const fn panel_swizzle(row_bytes: usize) -> Swizzle {
    assert!(
        row_bytes != 0 && row_bytes.is_multiple_of(GLOBAL_ALIGN as usize),
        "a row of a tile must be a multiple of 16 bytes, and not empty"
    );
    match row_bytes {
        32 => Swizzle::Bytes32,
        64 => Swizzle::Bytes64,
        _ if row_bytes.is_multiple_of(Swizzle::Bytes128.span()) => Swizzle::Bytes128,
        _ => Swizzle::None,
    }
}

/// The bytes of each of those rows that one panel holds.
pub const fn panel_bytes(row_bytes: usize) -> usize {
    match panel_swizzle(row_bytes) {
        Swizzle::None => row_bytes,
        swizzle => swizzle.span(),
    }
}
