//! Records what a GPU's instructions give, and replays that on the simulator.
//!
//! A GPU is seldom at hand, so [`record`] runs every form of instruction once and keeps the results.
//! [`replay`] can then compare the simulator with them on any machine.
//!
//! Reading order:
//!
//! 1. `form` is an instruction whose operands say what they stand for, in the types of `element`.
//! 2. `catalogue` spells candidates from `forms.txt` and `matrices`, and keeps those that the
//!    simulator loads. `unrecordable` lists the opcodes that have none.
//! 3. `operands` makes the inputs of a form from a seed and `edges`. `kernel` writes the PTX, and
//!    `batch` runs it.
//! 4. `record` makes a recording, `file` stores it, and `replay` compares, with `bounds` for
//!    the approximate instructions.

mod batch;
mod bounds;
mod catalogue;
mod edges;
mod element;
mod file;
mod form;
mod kernel;
mod matrices;
mod operands;
mod record;
mod replay;
mod unrecordable;

pub use batch::batches;
pub use catalogue::{Size, catalogue};
pub use file::FileError;
pub use form::Form;
pub use kernel::{Target, module};
pub use record::{Entry, Outcome, Recording, record};
pub use replay::{Difference, ReplayError, Summary, replay};
pub use unrecordable::UNRECORDABLE;
