//! The code that a context has loaded.
//!
//! A `loaded` kernel has `entries`: a general one, and faster ones with conditions, which `chooser` evaluates.
//! `bounded` loads a kernel again for a block that its registers do not fit. `statics` tracks a module's writable
//! statics, and `stack` works out how much stack it needs. `constants` fills its constant memory.
//! `cache` keeps each `#[kernel]` after its first use.

pub mod bounded;
pub mod cache;
mod chooser;
pub mod constants;
pub mod entries;
pub mod loaded;
pub mod stack;
pub mod statics;
