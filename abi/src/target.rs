//! The GPU architectures that can be compiled for.

use core::fmt;
use core::str::FromStr;

#[cfg(not(target_os = "cuda"))]
use nanoserde::{DeBin, SerBin};

/// What follows the number in a target's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suffix {
    /// The code also runs on every later GPU.
    None,
    /// `a`: the code may use what only this one architecture has, and runs on no other.
    Exact,
}

macro_rules! targets {
    ($($(#[$doc:meta])* $variant:ident = $name:literal, $version:literal, $suffix:ident, $ptx:expr;)*) => {
        /// A GPU architecture to compile for: a compute capability, and perhaps a suffix as in `sm_90a`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum Target {
            $($(#[$doc])* $variant,)*
        }

        impl Target {
            /// All of them, from the lowest up.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in PTX, such as `sm_90`.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The compute capability, times ten.
            pub const fn version(self) -> u32 {
                match self { $(Self::$variant => $version,)* }
            }

            /// What follows the number in its name.
            pub const fn suffix(self) -> Suffix {
                match self { $(Self::$variant => Suffix::$suffix,)* }
            }

            /// The version of PTX to write: that of CUDA 12.0, or the first that has this target.
            pub const fn ptx_version(self) -> (u32, u32) {
                match self { $(Self::$variant => $ptx,)* }
            }

            /// A message that lists all targets, for an error in a `const`, which cannot format one.
            pub const RULE: &str = concat!("a target is the number, or the quoted name, of one of:", $(" ", $name),*);
        }
    };
}

targets! {
    /// Turing.
    Sm75 = "sm_75", 75, None, (8, 0);
    /// Ampere, in the A100.
    Sm80 = "sm_80", 80, None, (8, 0);
    /// Ampere, in the RTX 30 series.
    Sm86 = "sm_86", 86, None, (8, 0);
    /// Ada.
    Sm89 = "sm_89", 89, None, (8, 0);
    /// Hopper.
    Sm90 = "sm_90", 90, None, (8, 0);
    /// Hopper, with the instructions that later GPUs lack.
    Sm90a = "sm_90a", 90, Exact, (8, 0);
    /// Blackwell, in the B200.
    Sm100 = "sm_100", 100, None, (8, 6);
    /// Blackwell, in the RTX 50 series.
    Sm120 = "sm_120", 120, None, (8, 7);
}

impl Target {
    /// The oldest architecture that is supported.
    pub const LOWEST: Self = Self::ALL[0];

    /// The target with this compute capability, times ten, and no suffix.
    pub const fn numbered(version: usize) -> Option<Self> {
        let mut rest = Self::ALL;
        while let [target, later @ ..] = rest {
            if target.version() as usize == version {
                return Some(*target);
            }
            rest = later;
        }
        None
    }

    /// The target with this name.
    pub const fn named(name: &str) -> Option<Self> {
        let mut rest = Self::ALL;
        while let [target, later @ ..] = rest {
            if target.name().eq_ignore_ascii_case(name) {
                return Some(*target);
            }
            rest = later;
        }
        None
    }

    /// Whether its code runs on a GPU of this compute capability, times ten.
    pub const fn runs_on(self, version: u32) -> bool {
        match self.suffix() {
            Suffix::None => self.version() <= version,
            Suffix::Exact => self.version() == version,
        }
    }

    /// Whether code for this target runs on every GPU that code for `other` runs on.
    pub fn is_within(self, other: Self) -> bool {
        self == other || self.suffix() == Suffix::None && self.runs_on(other.version())
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A name that is not that of a [`Target`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownTarget;

impl fmt::Display for UnknownTarget {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "it is not one of the architectures {}", Target::LOWEST)?;
        (Target::ALL[1..].iter()).try_for_each(|target| write!(f, ", {target}"))
    }
}

impl core::error::Error for UnknownTarget {}

impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(name: &str) -> Result<Self, UnknownTarget> {
        Self::named(name).ok_or(UnknownTarget)
    }
}

// Implemented by hand, because the derive cannot parse an enum that a macro generates.
#[cfg(not(target_os = "cuda"))]
impl SerBin for Target {
    fn ser_bin(&self, bytes: &mut alloc::vec::Vec<u8>) {
        bytes.push(*self as u8);
    }
}

#[cfg(not(target_os = "cuda"))]
impl DeBin for Target {
    fn de_bin(at: &mut usize, bytes: &[u8]) -> Result<Self, nanoserde::DeBinErr> {
        let found = Self::ALL.get(usize::from(u8::de_bin(at, bytes)?));
        (found.copied()).ok_or_else(|| nanoserde::DeBinErr::new(*at, 1, bytes.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suffix_ties_code_to_one_architecture() {
        let devices = [80, 90, 100];
        assert_eq!(
            devices.map(|gpu| Target::Sm90.runs_on(gpu)),
            [false, true, true]
        );
        assert_eq!(
            devices.map(|gpu| Target::Sm90a.runs_on(gpu)),
            [false, true, false]
        );
        assert!(Target::Sm90.is_within(Target::Sm90a) && !Target::Sm90a.is_within(Target::Sm90));
        assert_eq!(Target::numbered(90), Some(Target::Sm90));
        assert_eq!("sm_90a".parse(), Ok(Target::Sm90a));
    }
}
