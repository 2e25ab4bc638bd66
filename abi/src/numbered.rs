//! Enums that are passed between crates, or to the driver, as numbers.

/// Defines an enum whose variants are numbered from zero. An enum that mirrors one in `cuda.h` must list its
/// variants in the same order.
macro_rules! numbered {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u32)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            /// The variant's number.
            pub const fn code(self) -> u32 {
                self as u32
            }

            /// The variant with this number.
            pub fn from_code(code: u32) -> Option<Self> {
                [$(Self::$variant),*].get(code as usize).copied()
            }
        }
    };
}
