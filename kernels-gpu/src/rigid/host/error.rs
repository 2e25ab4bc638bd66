//! Why a world is refused, or stops.

use core::fmt;

use crate::broadphase;
use crate::error::family_error;
use crate::rigid::{Plane, Settings};

family_error! {
    /// Why a world was not made, or a step not finished.
    pub enum Error {
        /// A property of a body is invalid or out of range.
        #[error("body {index}: {rule}")]
        Body { index: usize, rule: &'static str },
        /// A plane's normal does not have length 1, or its offset is not finite.
        #[error(
            "plane {index} has the normal {} and the offset {}; the first must have length 1, and the second be finite",
            plane.normal,
            plane.offset
        )]
        Plane { index: usize, plane: Plane },
        /// The time step or the substeps are not positive, or a setting is not finite.
        #[error(fmt = bad_settings)]
        Settings(Settings),
        /// There are too many contacts to index in 32 bits.
        #[error("there are {0} contacts, but the limit is {max}", max = broadphase::MOST_BOXES)]
        TooManyContacts(usize),
        /// The motion has left the range of `f32`. Steps count from 1.
        #[error("the motion of body {index} overflowed in step {step}")]
        BlownUp { index: usize, step: u64 },
    }
    /// The search for pairs was refused.
    wraps Broadphase(broadphase);
}

fn bad_settings(settings: &Settings, formatter: &mut fmt::Formatter) -> fmt::Result {
    write!(
        formatter,
        "there is no step of {:?} in {} substeps under the gravity {}; the first two must be positive, and all finite",
        settings.dt, settings.substeps, settings.gravity
    )
}
