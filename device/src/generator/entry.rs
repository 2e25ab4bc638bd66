//! The function that the driver starts.
//!
//! It has a parameter for each slot that a kernel can have; see `parameter::slots`. rustc takes long to check so
//! long a chain of associated types, so there is one generic entry, and not one in each kernel's expansion.

use warpsmith_abi::Record;

use crate::parameter::{End, List, MAX_SLOTS};
use crate::signature::{Signature, enter};

/// What `#[kernel]` keeps in a static. It makes rustc generate the kernel's entry, and the compiler find it.
pub const fn record<K: Signature>(path: &'static str) -> Record {
    Record::new(entry::<K> as *const (), path, K::LAYOUTS, K::OPTIONS)
}

/// Takes an `x` for each slot. Macro hygiene gives each parameter a name of its own.
macro_rules! entry {
    ([$($slot:ident: $list:ty,)*] $rest:ty, x $($more:tt)*) => {
        entry!([$($slot: $list,)* slot: $rest,] <$rest as List>::Tail, $($more)*);
    };
    ([$($slot:ident: $list:ty,)*] $rest:ty,) => {
        const _: () = assert!([$(stringify!($slot)),*].len() == MAX_SLOTS);

        #[cfg(warpsmith_generator = "stock")]
        unsafe extern "ptx-kernel" fn entry<K: Signature>($($slot: <$list as List>::Head,)* _fault_record: u64, _launch_tag: u64) {
            // SAFETY: the launcher filled the slots.
            unsafe { enter::<K>(entry!(@join $rest, $($slot: $list,)*)) }
        }

        // The backend has rules of its own for structs, by which an empty one is still a parameter. A tuple of one is
        // passed as the stock generator passes its contents.
        #[cfg(warpsmith_generator = "nvvm")]
        #[nvvm_internal::kernel]
        #[nvvm_internal::used]
        unsafe extern "C" fn entry<K: Signature>($(($slot,): (<$list as List>::Head,),)* _fault_record: (u64,), _launch_tag: (u64,)) {
            // SAFETY: the launcher filled the slots.
            unsafe { enter::<K>(entry!(@join $rest, $($slot: $list,)*)) }
        }
    };
    (@join $end:ty, $first:ident: $list:ty, $($more:tt)*) => {
        <$list as List>::join($first, entry!(@join $end, $($more)*))
    };
    (@join $end:ty,) => {
        // The host refuses a kernel with more slots, so this is `End`.
        core::mem::transmute_copy::<End, $end>(&End)
    };
}

entry!([] K::Slots,
    x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x
    x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x
);
