//! Results that many threads add to.

mod bag;
mod exact;
mod sum;
mod tally;

pub use bag::{Append, Items};
pub use sum::{SUM_SCRATCH, Sum, Summand};
pub use tally::Tally;
