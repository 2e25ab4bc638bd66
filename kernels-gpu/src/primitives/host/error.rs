//! Why a primitive is refused.

use crate::error::family_error;

family_error! {
    /// Why a primitive was not queued.
    pub enum Error {
        /// A buffer's length does not match the other buffers.
        #[error("{buffer} has {len} elements, but must have {needed}")]
        Length {
            buffer: &'static str,
            len: usize,
            needed: usize,
        },
        /// The input is so long that a count or an index could overflow `u32`.
        #[error(
            "there are {len} {what}, but the limit is {}; work on parts of the buffer",
            u32::MAX
        )]
        TooLong { what: &'static str, len: usize },
        /// A range cannot be cut into even bins.
        #[error(
            "bins cannot go from {low:?} to {high:?}; the width must be positive, and neither tiny nor infinite"
        )]
        Range { low: f64, high: f64 },
    }
}

pub fn exactly(buffer: &'static str, len: usize, needed: usize) -> Result<(), Error> {
    match len == needed {
        true => Ok(()),
        false => Err(Error::Length {
            buffer,
            len,
            needed,
        }),
    }
}

pub fn countable(what: &'static str, len: usize) -> Result<(), Error> {
    match u32::try_from(len) {
        Ok(_) => Ok(()),
        Err(_) => Err(Error::TooLong { what, len }),
    }
}
