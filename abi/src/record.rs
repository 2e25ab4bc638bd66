//! The constant by which a kernel makes itself known to the compiler.

use crate::layout::Layout;
use crate::options::Options;

/// The description of one kernel instance, stored as a `static` in the GPU build. The compiler finds a record by
/// its `entry` field, and decodes its bytes with the offsets of this same struct.
#[repr(C)]
pub struct Record {
    pub(crate) entry: *const (),
    pub(crate) path: *const u8,
    pub(crate) layouts: *const Layout,
    pub(crate) path_len: usize,
    pub(crate) layouts_len: usize,
    pub(crate) options: Options,
}

// SAFETY: it points only at code and constants.
unsafe impl Sync for Record {}

impl Record {
    /// `entry` is the function that the driver starts, and `layouts` are those of the user's parameters.
    pub const fn new(
        entry: *const (),
        path: &'static str,
        layouts: &'static [Layout],
        options: Options,
    ) -> Self {
        Self {
            entry,
            path: path.as_ptr(),
            layouts: layouts.as_ptr(),
            path_len: path.len(),
            layouts_len: layouts.len(),
            options,
        }
    }
}
