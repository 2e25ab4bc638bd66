//! References to what the driver, or another library, owns.

use core::any::Any;
use std::prelude::rust_2024::*;

/// The driver's pointer to one of its objects. The simulator has no use for any.
pub type Handle = usize;

/// Keeps alive what another library owns.
pub type Owner = Box<dyn Any + Send + Sync>;
