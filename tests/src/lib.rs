//! The kernels that the end-to-end tests run. The tests themselves are in `tests/`:
//!
//! - `device/` runs on whatever `WARPSMITH_DEVICE` names: the simulator, the stand-in driver or a GPU.
//! - `ptx` reads what the compiler made.
//! - `packages/` builds real packages, as a user would.
//!
//! The package in `ui/` uses these kernels in mistakes that must not compile.

#![no_std]
#![deny(unsafe_code)]
#![allow(missing_docs)]

pub mod arithmetic;
pub mod bits;
pub mod collecting;
pub mod collectives;
pub mod constants;
pub mod cooperation;
pub mod elementwise;
pub mod entries;
pub mod findings;
pub mod fp8;
pub mod fusion;
pub mod generics;
pub mod groups;
pub mod idioms;
pub mod instructions;
pub mod leaving;
pub mod lookups;
pub mod loops;
pub mod messages;
pub mod miscompiles;
pub mod names;
pub mod options;
pub mod outputs;
pub mod panics;
pub mod parameters;
pub mod registers;
pub mod rounds;
pub mod specialised;
pub mod stepping;
pub mod tables;
pub mod tensor_maps;
pub mod tensors;
pub mod textures;
