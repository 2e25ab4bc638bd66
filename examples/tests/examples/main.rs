//! Each example program, run on `Device::best()`.

mod nbody;
mod procmine;
mod program;
