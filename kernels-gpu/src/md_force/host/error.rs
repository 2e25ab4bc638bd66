//! Why a simulation is refused or stops.

use crate::error::family_error;

family_error! {
    /// Why a simulation is refused or stops. Atoms and bonds are named by their index in the system.
    pub enum Error {
        /// A number of the system or of the dynamics is out of its range.
        #[error("{name} is {value:?}, but it must be finite and {rule}")]
        Setting {
            name: &'static str,
            value: f64,
            rule: &'static str,
        },
        /// The cutoff is over half a side of the box, so an atom could interact with two periodic images of
        /// another.
        #[error(
            "the cutoff {cutoff:?} is more than half the box's side of {side:?}; use a shorter cutoff or a larger box"
        )]
        Cutoff { cutoff: f64, side: f64 },
        /// The box is too large for the precision to resolve positions at its far end.
        #[error(
            "the box has a side of {side:?}, but this precision and cutoff allow at most {most:.3e}"
        )]
        Resolution { side: f64, most: f64 },
        /// An atom cannot be simulated.
        #[error("atom {index}: {problem}")]
        Atom { index: usize, problem: &'static str },
        /// A bond cannot be simulated.
        #[error("bond {index}: {problem}")]
        Bond { index: usize, problem: &'static str },
        /// Two atoms are at the same place, so the force between them is infinite.
        #[error("atoms {first} and {second} are at the same place in the periodic box")]
        Coincident { first: usize, second: usize },
        /// The energy is not finite, or an atom crossed half the smallest σ in one step.
        #[error(
            "the run blew up at step {step}; move atoms that overlap apart, or take a shorter time step"
        )]
        BlowUp { step: u64 },
    }
    /// The atoms could not be sorted.
    wraps Sort(primitives);
}
