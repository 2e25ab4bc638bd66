//! Values that blocks pass to each other while they run.

use core::marker::PhantomData;

use super::Cells;
use crate::Plain;
use crate::group::members::map_words;

/// Slots through which running blocks pass values to each other, like CUB's `ScanTileState` in a decoupled look-back.
///
/// One thread posts a value with a tag, which is a number that says what the slot holds. Threads of any block can then
/// read both. The value can have any size, and no fence is needed. A zeroed slot has the tag 0.
///
/// Never post two values with the same tag to one slot. Each 32 bits of the value are stored beside the tag in one
/// atomic word, and a reader takes the value as complete when all its words have the same tag.
///
/// Posting does not order any other memory access.
///
/// ```no_run
/// # use warpsmith_device::{Mail, grid};
/// const READY: u32 = 1;
///
/// /// Adds `own` to the previous tile's total, and passes the result on. One thread calls this for each tile.
/// fn running_total(mail: Mail<u64>, tile: usize, own: u64) -> u64 {
///     let before = match tile.checked_sub(1) {
///         Some(previous) => grid::wait_for(|| mail.read(previous).filter(|&(tag, _)| tag == READY)).1,
///         None => 0,
///     };
///     mail.post(tile, READY, before + own);
///     before + own
/// }
/// ```
///
/// A block may wait only for a block that has already started. So number the tiles with an atomic counter, and not
/// with `block::index()`.
#[derive(Clone, Copy)]
pub struct Mail<'a, T>(Cells<'a, u64>, PhantomData<T>);

impl<'a, T: Plain> Mail<'a, T> {
    /// The number of `u64`s that one slot takes. A buffer for `n` slots needs `n * WORDS` elements.
    pub const WORDS: usize = size_of::<T>().div_ceil(size_of::<u32>());

    /// Divides `words` into as many slots as fit.
    #[inline(always)]
    pub fn new(words: Cells<'a, u64>) -> Self {
        const { assert!(size_of::<T>() > 0, "a value of no size cannot be posted") };
        Self(words, PhantomData)
    }

    /// Replaces what `slot` holds. Panics if there is no such slot.
    #[inline(always)]
    #[track_caller]
    pub fn post(self, slot: usize, tag: u32, value: T) {
        let mut next = slot * Self::WORDS;
        map_words(value, |word| {
            let tagged = u64::from(tag) << 32 | u64::from(word);
            self.0.atomic(next).store(tagged);
            next += 1;
            word
        });
    }

    /// The tag and the value in `slot`, or `None` if a post is only partly visible. Panics if there is no such slot.
    #[inline(always)]
    #[track_caller]
    pub fn read(self, slot: usize) -> Option<(u32, T)> {
        let (mut next, mut in_any, mut in_all) = (slot * Self::WORDS, 0, u32::MAX);
        // SAFETY: any bits are a valid `T`.
        let value = map_words(unsafe { core::mem::zeroed() }, |_| {
            let tagged = self.0.atomic(next).load();
            in_any |= (tagged >> 32) as u32;
            in_all &= (tagged >> 32) as u32;
            next += 1;
            tagged as u32
        });
        (in_any == in_all).then_some((in_all, value))
    }
}
