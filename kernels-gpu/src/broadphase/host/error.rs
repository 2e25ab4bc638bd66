//! Why a search is refused.

use super::MOST_BOXES;
use crate::broadphase::Aabb;
use crate::error::family_error;

family_error! {
    /// Why a search did not finish.
    pub enum Error {
        /// A box is inside out, or has a corner that is not finite.
        #[error(
            "box {index} goes from {} to {}; its corners must be finite, and in that order on each axis",
            bounds.min,
            bounds.max
        )]
        Box { index: usize, bounds: Aabb },
        /// The width of a grid's cells is not a usable positive number.
        #[error(
            "cells cannot be {0:?} wide; the width must be positive, and neither tiny nor infinite"
        )]
        Cell(f32),
        /// There are more boxes or rays than [`MOST_BOXES`].
        #[error("there are {len} {what}, but the limit is {MOST_BOXES}")]
        TooMany { what: &'static str, len: usize },
        /// The buffer of hits is not as long as the buffer of rays.
        #[error("there are {rays} rays, but the buffer of hits has {hits} elements")]
        Hits { rays: usize, hits: usize },
    }
    /// A sort or a reduction was refused.
    wraps Primitive(primitives);
}

pub fn countable(what: &'static str, len: usize) -> Result<(), Error> {
    match len <= MOST_BOXES {
        true => Ok(()),
        false => Err(Error::TooMany { what, len }),
    }
}
