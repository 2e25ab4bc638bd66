//! Kernels that could be mistaken for each other, and ones that share a static.

use core::sync::atomic::{AtomicU32, Ordering};

use warpsmith::prelude::*;

macro_rules! apply {
    ($module:ident, $function:expr) => {
        pub mod $module {
            use warpsmith::prelude::*;

            #[kernel(block = 32)]
            pub fn apply(values: Out<u32>) {
                let slots = shared![u32; 32];
                for (_, value) in values.owned() {
                    slots.set(thread::index_in_block(), $function(*value));
                    *value = slots.get(thread::index_in_block());
                }
            }
        }
    };
}

apply!(a, |value| value + 1);
apply!(b, |value| value * 10);

#[kernel]
pub fn größe(values: Out<u32>) {
    for (_, value) in values.owned() {
        *value = 7;
    }
}

#[kernel]
pub fn r#loop(values: Out<u32>) {
    for (_, value) in values.owned() {
        *value = 8;
    }
}

static VISITS: AtomicU32 = AtomicU32::new(100);

#[kernel]
pub fn visit() {
    VISITS.fetch_add(1, Ordering::Relaxed);
}

#[kernel]
pub fn visits(count: Out<u32>) {
    for (_, count) in count.owned() {
        *count = VISITS.load(Ordering::Relaxed);
    }
}
