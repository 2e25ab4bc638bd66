//! Runs hand-written PTX and compares with host loops, closed forms and the manual.
//! `rig` is the harness, and `dots` one for tensor cores; every other file tests what its name says.

mod arithmetic;
mod calls;
mod checker;
mod copies;
mod counters;
mod dots;
mod fuzz;
mod loading;
mod matrices;
mod mbarriers;
mod memory;
mod occupancy;
mod passing;
mod products;
mod products_in_flight;
mod proxies;
mod random_races;
mod register_pool;
mod rig;
mod rounding;
mod scheduling;
mod stacks;
mod sums;
mod suspects;
mod tensors;
mod textures;
mod warps;
