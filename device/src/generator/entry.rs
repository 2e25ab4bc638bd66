//! The function that the driver starts.
//!
//! The entry has a parameter for each of the kernel's slots; see `parameter::slots`. rustc is slow to check a long
//! chain of associated types, and two things limit that cost. The entry is generic, so it is checked once and not in
//! every kernel's expansion. It also comes in several lengths, and a kernel gets the shortest that fits.

use warpsmith_abi::Record;

use crate::parameter::{End, List, MAX_SLOTS};
use crate::signature::{Signature, enter};

/// What `#[kernel]` keeps in a static. It makes rustc generate the kernel's entry, and the compiler find it.
pub const fn record<K: Signature>(path: &'static str) -> Record {
    let entry = match K::Slots::LEN {
        0..=6 => entry_of_6::<K> as *const (),
        7..=12 => entry_of_12::<K> as *const (),
        13..=24 => entry_of_24::<K> as *const (),
        _ => entry_of_64::<K> as *const (),
    };
    Record::new(entry, path, K::LAYOUTS, K::OPTIONS)
}

/// Takes an `x` for each slot. Macro hygiene gives each parameter a name of its own.
macro_rules! entry {
    ($name:ident $count:tt [$($slot:ident: $list:ty,)*] $rest:ty, x $($more:tt)*) => {
        entry!($name $count [$($slot: $list,)* slot: $rest,] <$rest as List>::Tail, $($more)*);
    };
    ($name:ident $count:tt [$($slot:ident: $list:ty,)*] $rest:ty,) => {
        const _: () = assert!([$(stringify!($slot)),*].len() == $count);

        #[cfg(warpsmith_generator = "stock")]
        unsafe extern "ptx-kernel" fn $name<K: Signature>($($slot: <$list as List>::Head,)* _fault_record: u64, _launch_tag: u64) {
            // SAFETY: the launcher filled the slots.
            unsafe { enter::<K>(entry!(@join $rest, $($slot: $list,)*)) }
        }

        // The nvvm backend passes even an empty struct as a parameter. Wrapping each slot in a one-element tuple makes
        // it pass the slot as the stock generator does.
        #[cfg(warpsmith_generator = "nvvm")]
        unsafe extern "C" fn $name<K: Signature>($(($slot,): (<$list as List>::Head,),)* _fault_record: (u64,), _launch_tag: (u64,)) {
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

entry!(entry_of_6 6 [] K::Slots, x x x x x x);
entry!(entry_of_12 12 [] K::Slots, x x x x x x x x x x x x);
entry!(entry_of_24 24 [] K::Slots, x x x x x x x x x x x x x x x x x x x x x x x x);
entry!(entry_of_64 MAX_SLOTS [] K::Slots,
    x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x
    x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x
);
