//! Items that threads push, in no particular order.

use core::ops::Deref;

use crate::parameter::{Parameter, by_pair, kind};
use crate::{Cells, Layout, Plain};

/// Appends items to a list that all threads share, in no particular order. The launcher takes `&mut bag`, a `Bag<T>`,
/// whose earlier items are kept.
#[derive(Clone, Copy)]
pub struct Append<'a, T> {
    items: Cells<'a, T>,
    /// Includes the items that did not fit, so that the host can report how much room was needed.
    count: Cells<'a, u64>,
}

impl<T: Plain> Append<'_, T> {
    /// Adds `item`, and returns its index. If the bag is full it returns `None`, and reading the bag is
    /// then an error.
    #[inline]
    pub fn push(self, item: T) -> Option<usize> {
        let index = self.count.atomic(0).add(1) as usize;
        (index < self.items.len()).then(|| {
            self.items.set(index, item);
            index
        })
    }
}

// SAFETY: it is two `Cells`.
unsafe impl<T: Plain> Parameter for Append<'_, T> {
    type Kind = kind::Appends<T>;
    type Received<'a> = Append<'a, T>;
    const LAYOUT: Layout = T::LAYOUT.tagged("append");
    by_pair!(Cells<'static, T>, Cells<'static, u64>);

    #[inline(always)]
    unsafe fn lend((items, count): &mut Self::State) -> Append<'_, T> {
        // SAFETY: the caller's promise.
        unsafe {
            Append {
                items: Cells::<T>::lend(items),
                count: Cells::<u64>::lend(count),
            }
        }
    }
}

/// The items of a `Bag`, as a slice. The launcher takes `&bag`. The length is read on the device, so the host need not
/// wait for the kernel that filled the bag. The kernel panics if the bag overflowed.
#[derive(Clone, Copy)]
pub struct Items<'a, T>(&'a [T]);

impl<T> Deref for Items<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.0
    }
}

// SAFETY: it is two slices.
unsafe impl<T: Plain> Parameter for Items<'_, T> {
    type Kind = kind::ReadsBag<T>;
    type Received<'a> = Items<'a, T>;
    const LAYOUT: Layout = T::LAYOUT.tagged("items");
    by_pair!(&'static [T], &'static [u64]);

    #[inline(always)]
    unsafe fn lend((items, count): &mut Self::State) -> Items<'_, T> {
        // SAFETY: the caller's promise.
        let (items, count) = unsafe { (<&[T]>::lend(items), <&[u64]>::lend(count)) };
        Items(
            items
                .get(..count[0] as usize)
                .expect("the bag overflowed, so items are missing"),
        )
    }
}
