//! The order of work, and what keeps buffers right across streams. It is plain data that a context keeps
//! under its lock.
//!
//! Every operation on a device gets the next number, and says which memory it touches, as `spans` of
//! addresses. `history` keeps that for each allocation. `schedule` makes a stream wait for the others whose
//! work it conflicts with. `faults` finds out, after a wait, whether the work can be trusted, and makes an
//! `incident` of each panic. `foreign` allows for the work of other libraries. `recording` collects the steps
//! of a graph. `work` holds all of this, and sends each operation to the schedule or to a recording.

mod faults;
mod foreign;
pub mod history;
mod incident;
pub mod recording;
pub mod schedule;
pub mod spans;
pub mod work;
