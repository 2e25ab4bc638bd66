//! Functions that use `core` and other crates, and a kernel for each. They have a package of their
//! own because those crates take long to build.

#![no_std]
#![forbid(unsafe_code)]
#![allow(missing_docs)]

/// Beside each function, a module of its name with a kernel `each` that applies it to each element.
macro_rules! on_both_sides {
    ($($(#[$meta:meta])* pub fn $name:ident($x:tt: $input:ty) -> $output:ty $body:block)*) => {$(
        $(#[$meta])*
        #[inline]
        pub fn $name($x: $input) -> $output $body

        pub mod $name {
            #[allow(unused_imports)]
            use super::*;

            #[warpsmith::kernel(fma = false)]
            pub fn each(inputs: &[$input], outputs: warpsmith::Out<$output>) {
                for (i, output) in outputs.owned() {
                    *output = super::$name(inputs[i]);
                }
            }
        }
    )*};
}

pub mod algebra;
pub mod halves;
pub mod language;
pub mod layouts;
pub mod text;
