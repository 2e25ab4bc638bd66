//! Why a world is refused, or stops.

use crate::broadphase;
use crate::rigid::{Plane, Settings};

/// Why a world was not made, or a step not finished.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields are")]
pub enum Error {
    /// The device refused or failed.
    #[error(transparent)]
    Device(#[from] warpsmith::Error),
    /// The search for pairs was refused.
    #[error(transparent)]
    Broadphase(broadphase::Error),
    /// A body has no meaning, or is out of range.
    #[error("body {index}: {rule}")]
    Body { index: usize, rule: &'static str },
    /// A plane has no meaning.
    #[error(
        "plane {index} has the normal {} and the offset {}; the first must have length 1, and the second be finite",
        plane.normal,
        plane.offset
    )]
    Plane { index: usize, plane: Plane },
    /// The settings have no meaning.
    #[error(
        "there is no step of {:?} in {} substeps under the gravity {}; the first two must be positive, and all finite",
        .0.dt,
        .0.substeps,
        .0.gravity
    )]
    Settings(Settings),
    /// An index could overflow.
    #[error("there are {0} contacts, but the limit is {max}", max = broadphase::MOST_BOXES)]
    TooManyContacts(usize),
    /// The motion has left the range of `f32`. Steps count from 1.
    #[error("the motion of body {index} overflowed in step {step}")]
    BlownUp { index: usize, step: u64 },
}

impl From<broadphase::Error> for Error {
    fn from(error: broadphase::Error) -> Self {
        match error {
            broadphase::Error::Device(error) => Self::Device(error),
            other => Self::Broadphase(other),
        }
    }
}
