//! The order of work: streams, events and graphs, and what keeps buffers right across them.
//!
//! Every operation on a device gets the next number, and says which memory it touches. `history` keeps
//! that for each allocation. `schedule` makes a stream wait for the others whose work it conflicts
//! with. `faults` finds out, after a wait, whether the work can be trusted. `queue` is how the rest of
//! the crate uses those three.

pub mod event;
mod faults;
pub mod graph;
pub mod history;
mod incident;
pub mod queue;
pub mod recording;
pub mod schedule;
pub mod spans;
pub mod stream;
pub mod work;
