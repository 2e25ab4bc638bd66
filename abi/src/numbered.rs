//! Enums that travel as numbers.

/// Defines an enum whose variants are numbered from zero. One with a twin in `cuda.h` has that one's numbers.
macro_rules! numbered {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u32)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            /// Its number.
            pub const fn code(self) -> u32 {
                self as u32
            }

            /// The one with this number.
            pub fn from_code(code: u32) -> Option<Self> {
                [$(Self::$variant),*].get(code as usize).copied()
            }
        }
    };
}
