//! What runs on the device.

pub mod cells;
pub mod queries;
pub mod survey;
pub mod tree;
