//! The kinds of memory that a backend gives out, and its stream-ordered pool.

use core::ptr::NonNull;

use super::handle::Owner;
use super::texture::Texture;
use super::{Backend, Stream};
use crate::host::error::Result;

pub enum Memory {
    /// Nothing to free: either zero bytes, which the driver refuses to allocate, or borrowed memory.
    Nothing,
    Device(u64),
    /// From a [`Pool`].
    Pooled(u64),
    Pinned(NonNull<u8>, usize),
    /// Pinned staging memory for an awaited download, which later downloads can reuse.
    Staging(NonNull<u8>, usize),
    Texture(Texture),
    Foreign {
        _owner: Owner,
    },
}

// SAFETY: the pointer is only given back to the backend, which any thread may do.
unsafe impl Send for Memory {}
// SAFETY: nothing is reached through a shared reference.
unsafe impl Sync for Memory {}

impl Memory {
    /// # Safety
    ///
    /// It must be from `backend`, and all work that uses it must have ended.
    pub unsafe fn free(self, backend: &dyn Backend) {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Device(address) | Self::Pooled(address) => backend.free(address),
                Self::Pinned(start, bytes) | Self::Staging(start, bytes) => {
                    backend.free_pinned(start, bytes)
                }
                Self::Texture(texture) => backend.free_texture(&texture),
                Self::Nothing | Self::Foreign { .. } => {}
            }
        }
    }
}

/// Device memory whose allocation and release are operations on a stream.
pub trait Pool {
    /// Allocates memory that becomes valid at the current end of `stream`. Returns its address, or `None` if there
    /// is no room.
    fn allocate(&self, bytes: usize, stream: &dyn Stream) -> Result<Option<u64>>;

    /// # Safety
    ///
    /// The address must be from `allocate`, and all work that uses it must come before this point of `stream`.
    unsafe fn free(&self, address: u64, stream: &dyn Stream);

    /// Returns unused memory to the system. Memory counts as unused once the host has waited for its release.
    fn trim(&self);
}
