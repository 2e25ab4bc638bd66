//! The kernels for the tests of the math functions and of random numbers.

#![no_std]
#![forbid(unsafe_code)]
#![allow(missing_docs)]

pub mod functions;
pub mod random;
