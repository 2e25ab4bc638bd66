//! The layout in shared memory of a tile that a kernel copies through a `TensorMap`.
//!
//! A swizzled row has at most 128 bytes. A tile with longer rows is therefore cut into vertical strips of 128
//! bytes, called panels, which are stored one after another. The map's box is one panel.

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

/// The width in bytes of one panel, for a tile whose rows have this many bytes.
pub const fn panel_bytes(row_bytes: usize) -> usize {
    match panel_swizzle(row_bytes) {
        Swizzle::None => row_bytes,
        swizzle => swizzle.span(),
    }
}
