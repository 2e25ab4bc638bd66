//! Memory on the device, and pinned memory on the host.
//!
//! An `allocation` owns bytes. A `buffer` is a typed range of one, and a `view` borrows part of a
//! buffer. `copy`, `strided` and `pinned` move data between them.

pub mod allocation;
pub mod buffer;
mod copy;
pub mod pinned;
mod strided;
pub mod view;
