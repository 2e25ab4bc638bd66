//! Memory on the device, and pinned memory on the host.
//!
//! An `allocation` owns bytes, and remembers the queue that made it. A `buffer` is a typed range of one,
//! and a `view` borrows part of a buffer. `copy`, `strided`, `pinned` and `download` move data between them.
//! `foreign` and `borrowed` share memory with other libraries. A `texture` is an allocation that has no address.

pub mod allocation;
pub mod borrowed;
pub mod buffer;
pub mod copy;
mod download;
pub mod foreign;
pub mod pinned;
pub mod strided;
pub mod texture;
pub mod view;
