//! Sorting in place.

use warpsmith::{Buffer, Plain};

use super::error::{Error, countable, exactly};
use super::{Inputs, Workspace, counting_grid, line, reserved, zeroed};
use crate::primitives::chain::HEADER;
use crate::primitives::kernels::digits::{Bits, DIGITS, Order, count_digits};
use crate::primitives::kernels::sorting::{Pass, SweepArguments, THREADS, sweep, tile};

/// The types of a sort's keys: `u32`, `i32`, `f32`, `u64`, `i64` and `f64`.
///
/// Floats are ordered as by `total_cmp`: -0 comes before 0, negative NaNs come first, and positive NaNs come last.
pub trait Key: Plain {
    #[doc(hidden)]
    fn sort<V: Plain>(
        workspace: &mut Workspace,
        keys: &mut Buffer<Self>,
        values: Option<&mut Buffer<V>>,
        passes: usize,
    ) -> Result<(), Error>;
}

macro_rules! keys {
    ($($key:ty: $bits:ty, $positive:ident, $negative:ident;)*) => {$(
        impl Key for $key {
            fn sort<V: Plain>(
                workspace: &mut Workspace,
                keys: &mut Buffer<Self>,
                values: Option<&mut Buffer<V>>,
                passes: usize,
            ) -> Result<(), Error> {
                let order = Order { positive: <$bits>::$positive, negative: <$bits>::$negative };
                let keys = &mut *keys.cast_mut()?;
                match values {
                    None => workspace.sweeps::<_, u32, false>(order, passes, keys, None),
                    Some(values) if size_of::<V>() == 4 => {
                        workspace.sweeps::<_, u32, true>(order, passes, keys, Some(&mut *values.cast_mut()?))
                    }
                    Some(values) => {
                        workspace.sweeps::<_, u64, true>(order, passes, keys, Some(&mut *values.cast_mut()?))
                    }
                }
            }
        }
    )*};
}

keys! {
    u32: u32, NONE, NONE;
    i32: u32, SIGN, SIGN;
    f32: u32, SIGN, ONES;
    u64: u64, NONE, NONE;
    i64: u64, SIGN, SIGN;
    f64: u64, SIGN, ONES;
}

impl Workspace {
    /// Sorts `keys` in place, in ascending order, with a radix sort.
    #[doc(alias("DeviceRadixSort", "SortKeys", "radix_sort"))]
    pub fn sort<K: Key>(&mut self, keys: &mut Buffer<K>) -> Result<(), Error> {
        K::sort::<u32>(self, keys, None, size_of::<K>())
    }

    /// Sorts `keys`, and moves each of `values` with its key. Equal keys keep their order.
    ///
    /// A value is any plain data of 4 or 8 bytes. For larger ones, sort their indices.
    #[doc(alias("DeviceRadixSort", "SortPairs", "sort_by_key", "stable_sort_by_key"))]
    pub fn sort_pairs<K: Key, V: Plain>(
        &mut self,
        keys: &mut Buffer<K>,
        values: &mut Buffer<V>,
    ) -> Result<(), Error> {
        self.sort_pairs_in_passes(keys, values, size_of::<K>())
    }

    /// Like [`sort_pairs`](Self::sort_pairs), but faster for unsigned keys that are at most `greatest`. It makes
    /// one pass for each byte that `greatest` needs, and ignores the higher bytes of every key.
    pub fn sort_pairs_up_to<K: Key + Into<u64>, V: Plain>(
        &mut self,
        greatest: K,
        keys: &mut Buffer<K>,
        values: &mut Buffer<V>,
    ) -> Result<(), Error> {
        let bits = u64::BITS - greatest.into().leading_zeros();
        self.sort_pairs_in_passes(keys, values, bits.div_ceil(u8::BITS) as usize)
    }

    fn sort_pairs_in_passes<K: Key, V: Plain>(
        &mut self,
        keys: &mut Buffer<K>,
        values: &mut Buffer<V>,
        passes: usize,
    ) -> Result<(), Error> {
        const {
            assert!(
                matches!(size_of::<V>(), 4 | 8),
                "the values of a sort must have 4 or 8 bytes; sort indices instead"
            );
        }
        exactly("the buffer of values", values.len(), keys.len())?;
        K::sort(self, keys, Some(values), passes)
    }

    fn sweeps<B: Bits, V: Bits, const PAIRS: bool>(
        &mut self,
        order: Order<B>,
        passes: usize,
        keys: &mut Buffer<B>,
        values: Option<&mut Buffer<V>>,
    ) -> Result<(), Error>
    where
        (): count_digits::Instance<B> + sweep::Instance<B, V, PAIRS>,
    {
        let (device, len) = (&self.device, keys.len());
        let mut no_values = self.no_values.cast_mut()?;
        let values = values.unwrap_or(&mut no_values);
        countable("keys", len)?;
        let words = |bytes: usize| bytes.div_ceil(size_of::<u64>()).next_multiple_of(HEADER);

        let tiles = len.div_ceil(tile::<B, V, PAIRS>());
        let count_words = words(size_of::<B>() * DIGITS * size_of::<u32>());
        let mut status = zeroed(
            device,
            &mut self.status,
            // The launcher's bound on a slot's index uses the block size, which is larger than `DIGITS`. The
            // `THREADS` spare slots make that bound hold, so it can choose the entry without bounds checks.
            HEADER + count_words + tiles * DIGITS + THREADS,
        )?;
        let (mut tickets, mut rest) = status.split_at_mut(HEADER)?;
        let (mut counts, mut slots) = rest.split_at_mut(count_words)?;
        let mut counts = counts.cast_mut()?;

        let key_words = words(len * size_of::<B>());
        let mut spare = reserved(
            device,
            &mut self.spare,
            key_words + words(values.len() * size_of::<V>()),
        )?;
        let (mut spare_keys, mut spare_values) = spare.split_at_mut(key_words)?;
        let (mut spare_keys, mut spare_values) = (spare_keys.cast_mut()?, spare_values.cast_mut()?);
        let mut spare_keys = spare_keys.slice_mut(..len)?;
        let mut spare_values = spare_values.slice_mut(..values.len())?;

        let unsorted = &*keys;
        let (_, columns) = unsorted.columns(&self.nothing)?;
        count_digits::launch(
            device,
            counting_grid(device, len),
            order,
            columns,
            &mut counts,
        )?;
        let (mut from, mut to) = ((keys, values), (&mut *spare_keys, &mut *spare_values));
        for byte in 0..passes {
            let pass = Pass {
                first: if byte == 0 { order } else { Order::PLAIN },
                last: if byte + 1 == passes {
                    order.inverse()
                } else {
                    Order::PLAIN
                },
                byte: byte as u32,
            };
            let buffers = SweepArguments {
                keys: &*from.0,
                values: &*from.1,
                sorted_keys: &mut *to.0,
                sorted_values: &mut *to.1,
                counts: &*counts,
                tickets: &mut *tickets,
                slots: &mut *slots,
            };
            sweep::launch::<B, V, PAIRS>(device, line(tiles, THREADS), pass, buffers)?;
            (from, to) = (to, from);
        }
        if passes % 2 == 1 {
            device.copy(from.0, to.0)?;
            device.copy(from.1, to.1)?;
        }
        Ok(())
    }
}
