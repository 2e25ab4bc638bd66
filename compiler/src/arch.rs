//! The GPU architectures that can be built for.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A compute capability. PTX for one also runs on all later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Arch {
    /// Turing.
    Sm75 = 75,
    /// Ampere, in the A100.
    Sm80 = 80,
    /// Ampere, in the RTX 30 series.
    Sm86 = 86,
    /// Ada.
    Sm89 = 89,
    /// Hopper.
    Sm90 = 90,
    /// Blackwell, in the B200.
    Sm100 = 100,
    /// Blackwell, in the RTX 50 series.
    Sm120 = 120,
}

impl Arch {
    pub(crate) const ALL: [Self; 7] = {
        use Arch::*;
        [Sm75, Sm80, Sm86, Sm89, Sm90, Sm100, Sm120]
    };

    /// The architecture with this compute capability, times ten.
    pub(crate) fn numbered(number: u64) -> Option<Self> {
        Self::ALL.into_iter().find(|&arch| arch as u64 == number)
    }

    /// The version of PTX to write, times ten: that of CUDA 12.0, or the first that has this target.
    pub(crate) fn ptx_version(self) -> u32 {
        match self {
            Self::Sm100 => 86,
            Self::Sm120 => 87,
            _ => 80,
        }
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "sm_{}", *self as u32)
    }
}

impl FromStr for Arch {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.into_iter().find(|arch| arch.to_string() == name);
        found.ok_or_else(|| Error::UnknownArch {
            name: name.to_owned(),
            known: Self::ALL.map(|arch| arch.to_string()).join(", "),
        })
    }
}
