//! Sorting in place.

use warpsmith::{Buffer, Plain};

use super::error::{Error, countable, exactly};
use super::{Inputs, Workspace, counting_grid, line, reserved, zeroed};
use crate::grid_reduce::chain::HEADER;
use crate::grid_reduce::kernels::sorting::{
    Bits, DIGITS, Order, SweepArguments, THREADS, count_digits, sweep, tile,
};

/// What a sort can order: `u32`, `i32`, `f32`, `u64`, `i64` or `f64`. Floats go as by `total_cmp`, with
/// -0 before 0, and NaNs at the end that their sign names.
pub trait Key: Plain {
    #[doc(hidden)]
    fn sort<V: Plain>(
        workspace: &mut Workspace,
        keys: &mut Buffer<Self>,
        values: Option<&mut Buffer<V>>,
    ) -> Result<(), Error>;
}

macro_rules! keys {
    ($($key:ty: $bits:ty, $positive:ident, $negative:ident;)*) => {$(
        impl Key for $key {
            fn sort<V: Plain>(
                workspace: &mut Workspace,
                keys: &mut Buffer<Self>,
                values: Option<&mut Buffer<V>>,
            ) -> Result<(), Error> {
                let order = Order { positive: <$bits>::$positive, negative: <$bits>::$negative };
                let keys = &mut *keys.cast_mut()?;
                match values {
                    None => workspace.sweeps::<_, u32, false>(order, keys, &mut workspace.device.empty(0)?),
                    Some(values) if size_of::<V>() == 4 => {
                        workspace.sweeps::<_, u32, true>(order, keys, &mut *values.cast_mut()?)
                    }
                    Some(values) => workspace.sweeps::<_, u64, true>(order, keys, &mut *values.cast_mut()?),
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
    /// Sorts `keys` from the least to the greatest.
    pub fn sort<K: Key>(&mut self, keys: &mut Buffer<K>) -> Result<(), Error> {
        K::sort::<u32>(self, keys, None)
    }

    /// Sorts `keys`, and moves each of `values` with its key. Equal keys keep their order.
    ///
    /// A value is any plain data of 4 or 8 bytes. For larger ones, sort their indices.
    pub fn sort_pairs<K: Key, V: Plain>(
        &mut self,
        keys: &mut Buffer<K>,
        values: &mut Buffer<V>,
    ) -> Result<(), Error> {
        const {
            assert!(
                matches!(size_of::<V>(), 4 | 8),
                "the values of a sort must have 4 or 8 bytes; sort indices instead"
            );
        }
        exactly("the buffer of values", values.len(), keys.len())?;
        K::sort(self, keys, Some(values))
    }

    fn sweeps<B: Bits, V: Bits, const PAIRS: bool>(
        &mut self,
        order: Order<B>,
        keys: &mut Buffer<B>,
        values: &mut Buffer<V>,
    ) -> Result<(), Error>
    where
        (): count_digits::Instance<B> + sweep::Instance<B, V, PAIRS>,
    {
        let (device, len, passes) = (&self.device, keys.len(), size_of::<B>());
        countable("keys", len)?;
        let words = |bytes: usize| bytes.div_ceil(size_of::<u64>()).next_multiple_of(HEADER);

        let tiles = len.div_ceil(tile::<B, PAIRS>());
        let count_words = words(passes * DIGITS * size_of::<u32>());
        let mut status = zeroed(
            device,
            &mut self.status,
            HEADER + count_words + tiles * DIGITS,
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
        // The passes are even in number, so the last one writes the caller's buffers.
        let (mut from, mut to) = ((keys, values), (&mut *spare_keys, &mut *spare_values));
        for pass in 0..passes as u32 {
            let buffers = SweepArguments {
                keys: &*from.0,
                values: &*from.1,
                sorted_keys: &mut *to.0,
                sorted_values: &mut *to.1,
                counts: &*counts,
                tickets: &mut *tickets,
                slots: &mut *slots,
            };
            sweep::launch::<B, V, PAIRS>(device, line(tiles, THREADS), order, pass, buffers)?;
            (from, to) = (to, from);
        }
        Ok(())
    }
}
