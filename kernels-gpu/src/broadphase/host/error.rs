//! Why a search is refused.

use super::MOST_BOXES;
use crate::broadphase::Aabb;
use crate::grid_reduce;

/// Why a search did not finish.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields are")]
pub enum Error {
    /// The device refused or failed.
    #[error(transparent)]
    Device(#[from] warpsmith::Error),
    /// A sort or a reduction was refused.
    #[error(transparent)]
    Primitive(grid_reduce::Error),
    /// A box has no meaning.
    #[error(
        "box {index} goes from {} to {}; its corners must be finite, and in that order on each axis",
        bounds.min,
        bounds.max
    )]
    Box { index: usize, bounds: Aabb },
    /// A grid's cells have no meaning.
    #[error(
        "cells cannot be {0:?} wide; the width must be positive, and neither tiny nor infinite"
    )]
    Cell(f32),
    /// An index could overflow.
    #[error("there are {len} {what}, but the limit is {MOST_BOXES}")]
    TooMany { what: &'static str, len: usize },
    /// The buffer of hits does not suit the rays.
    #[error("there are {rays} rays, but the buffer of hits has {hits} elements")]
    Hits { rays: usize, hits: usize },
}

impl From<grid_reduce::Error> for Error {
    fn from(error: grid_reduce::Error) -> Self {
        match error {
            grid_reduce::Error::Device(error) => Self::Device(error),
            other => Self::Primitive(other),
        }
    }
}

pub fn countable(what: &'static str, len: usize) -> Result<(), Error> {
    match len <= MOST_BOXES {
        true => Ok(()),
        false => Err(Error::TooMany { what, len }),
    }
}
