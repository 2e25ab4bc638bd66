//! rustc's own LLVM, followed by the link step of `warpsmith-build`.

use core::panic::{Location, PanicInfo};

use crate::fault::report;

#[macro_export]
#[doc(hidden)]
#[allow_internal_unstable(abi_ptx)]
macro_rules! entry_point {
    (fn $name:ident $parameters:tt $body:block) => {
        #[unsafe(export_name = concat!(module_path!(), "::", stringify!($name)))]
        unsafe extern "ptx-kernel" fn $name $parameters $body
    };
}

/// The link step moves whatever is in this section to constant memory.
#[macro_export]
#[doc(hidden)]
macro_rules! constant_static {
    ($item:item) => {
        #[unsafe(link_section = ".constant")]
        $item
    };
}

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    report::panic(info)
}

// The link step puts the following in the place of their namesakes in `core`, which would bring
// `core::fmt` and a stack frame into every kernel that indexes a slice. The last parameter of each
// is the one that `#[track_caller]` adds.

#[unsafe(no_mangle)]
fn warpsmith_panic_bounds_check(index: usize, len: usize, location: &Location) -> ! {
    let message = "index out of bounds: the len is {} but the index is {}";
    report::fixed(Some(location), message, [len, index])
}

#[unsafe(no_mangle)]
fn warpsmith_slice_index_fail(start: usize, end: usize, len: usize, location: &Location) -> ! {
    let message = "the range from {} to {} is out of bounds for a slice of length {}";
    report::fixed(Some(location), message, [start, end, len])
}

#[unsafe(no_mangle)]
fn warpsmith_expect_failed(message: &str, location: &Location) -> ! {
    report::fixed(Some(location), message, [])
}
