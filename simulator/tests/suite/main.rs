//! Runs hand-written PTX and compares with host loops, closed forms and the manual.
//! `rig` is the harness; every other file tests what its name says.

mod arithmetic;
mod calls;
mod checker;
mod copies;
mod counters;
mod fuzz;
mod loading;
mod matrices;
mod memory;
mod passing;
mod proxies;
mod random_races;
mod rig;
mod scheduling;
mod stacks;
mod sums;
mod suspects;
mod tensors;
mod textures;
mod warps;
