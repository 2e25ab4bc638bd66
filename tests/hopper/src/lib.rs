//! Kernels that use `warpsmith::hopper`, for the tests in `tests/hopper`.

#![no_std]
#![allow(missing_docs, reason = "the tests say what each kernel must do")]

pub mod copies;
pub mod faults;
pub mod layouts;
pub mod products;
