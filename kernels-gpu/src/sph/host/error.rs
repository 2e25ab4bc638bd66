//! Why a fluid is refused or stops.

use crate::error::family_error;

family_error! {
    /// Why a fluid is refused or stops.
    pub enum Error {
        /// A setting is out of its range.
        #[error("{name} is {value:?}, but it must be finite and {rule}")]
        Setting {
            name: &'static str,
            value: f64,
            rule: &'static str,
        },
        /// A particle has a number that is infinite or NaN.
        #[error("particle {index} of the {set} has a number that is not finite")]
        NotFinite { set: &'static str, index: usize },
        /// The scene is too many spacings wide for `f32` to resolve the particles' positions.
        #[error(
            "the particles span {spacings:.0} spacings, but the limit is {most}; use a larger spacing"
        )]
        Extent { spacings: f64, most: f64 },
        /// A particle outran sound or its density changed by half, so the fluid is no longer weakly
        /// compressible.
        #[error(
            "the run blew up at step {step}: the fluid outran sound, or its density changed by half; raise the speed of sound"
        )]
        BlowUp { step: u64 },
    }
    /// The particles could not be sorted.
    wraps Sort(primitives);
}
