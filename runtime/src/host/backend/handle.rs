//! References to what the driver, or another library, owns.

use core::any::Any;
use std::prelude::rust_2024::*;

/// An opaque handle of the driver, such as a `CUstream`. The simulator does not use handles.
pub type Handle = usize;

/// Keeps another library's object alive while we use it.
pub type Owner = Box<dyn Any + Send + Sync>;
