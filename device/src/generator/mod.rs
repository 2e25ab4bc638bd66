//! All that differs between the code generators. Each module defines two macros:
//!
//! - `entry_point!` turns a function into a kernel that the driver can launch;
//! - `shared_static!` declares a static in shared memory.

#[cfg(not(target_os = "cuda"))]
mod host;
#[cfg(all(target_os = "cuda", warpsmith_generator = "stock"))]
mod stock;

/// The device entry of a kernel: it rebuilds the parameters from their slots and calls the user's
/// function.
#[macro_export]
#[doc(hidden)]
macro_rules! entry {
    ($kernel:path, $block:expr, $fma:literal, $(($pointer:ident, $value:ident): $parameter:ty),*) => {
        $crate::entry_point! {
            fn entry(
                $(
                    $pointer: <$parameter as $crate::Parameter>::Pointer,
                    $value: <$parameter as $crate::Parameter>::Value,
                )*
                _fault_record: u64,
                _launch_tag: u64,
            ) {
                $crate::describe!($block, $fma, $($parameter),*);
                // A borrow of a local, so that the kernel cannot keep a parameter as `'static`.
                let _launch = ();
                // SAFETY: the launcher filled the slots, and each is received once.
                unsafe {
                    $kernel($(<$parameter as $crate::Parameter>::receive($pointer, $value, &_launch)),*)
                }
            }
        }
    };
}

/// Writes the kernel's path, block size and layouts into its PTX, as comments that the compiler
/// reads. A block of zeros means any size.
#[cfg(target_os = "cuda")]
#[macro_export]
#[doc(hidden)]
#[allow_internal_unstable(asm_experimental_arch)]
macro_rules! describe {
    ($block:expr, $fma:literal, $($parameter:ty),*) => {
        // SAFETY: these are only comments.
        unsafe {
            ::core::arch::asm!(
                concat!("// warpsmith kernel ", module_path!(), " {} {} {}"),
                const $block[0],
                const $block[1],
                const $block[2],
                options(nomem, nostack),
            );
            ::core::arch::asm!(concat!("// warpsmith fma ", $fma), options(nomem, nostack));
            $(::core::arch::asm!(
                "// warpsmith parameter {} {} {}",
                const <$parameter as $crate::Parameter>::LAYOUT.size,
                const <$parameter as $crate::Parameter>::LAYOUT.align,
                const <$parameter as $crate::Parameter>::LAYOUT.fingerprint,
                options(nomem, nostack),
            );)*
        }
    };
}
