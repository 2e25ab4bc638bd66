//! Dependency tracking: making streams wait for each other where they share memory, and tracing a fault to the
//! memory that it affects. All of it is plain data that a context keeps under its lock.
//!
//! Every operation on a device gets the next number, and lists the memory that it reads and writes. These words are
//! used throughout:
//!
//! - A *lane* is the schedule's record of one stream. It has nothing to do with the lanes of a warp.
//! - A *point* is a position in a lane, just after the operation with some number.
//! - A *fault* is a kernel's panic, or a finding of the checker.
//! - Work is *settled* once it has ended and has been checked for faults.
//! - Memory is *spoiled*, which the manual calls poisoned, if a fault may have left wrong values in it.
//!
//! `history` keeps each allocation's accesses, as `spans` of addresses. `schedule` uses the histories to make a
//! stream wait for conflicting work on the others. After a wait, `faults` looks for faults, and makes an `incident`
//! of each. `foreign` allows for the work of other libraries. `recording` collects the steps of a graph. `work`
//! holds all of this, and sends each operation to the schedule or to a recording.

mod faults;
mod foreign;
pub mod history;
mod incident;
pub mod recording;
pub mod schedule;
pub mod spans;
pub mod work;
