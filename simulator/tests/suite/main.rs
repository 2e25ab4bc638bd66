//! Runs hand-written PTX and compares with host loops, closed forms and the manual.
//! `rig` is the harness; every other file tests what its name says.

mod calls;
mod checker;
mod counters;
mod memory;
mod rig;
mod scheduling;
mod warps;
