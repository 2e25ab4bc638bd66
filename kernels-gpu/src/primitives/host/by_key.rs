//! Totals for each key.

use warpsmith::{Buffer, Mail, Plain};

use super::error::{Error, countable, exactly};
use super::{Inputs, Workspace, line, zeroed};
use crate::primitives::Folding;
use crate::primitives::chain::HEADER;
use crate::primitives::kernels::grouping::{Open, THREADS, TILE, reduce_by_key};

impl Workspace {
    /// Combines the inputs of each run of equal `keys`, which after a sort is all those of one key. The
    /// runs' keys and totals go to the front of two outputs of one length, and their number to the one
    /// element of `count`.
    ///
    /// More runs than the outputs hold make the kernel panic. The work does not depend on the lengths of
    /// the runs. Floats round as in [`inclusive_scan`](Self::inclusive_scan).
    #[track_caller]
    pub fn reduce_by_key<K: Plain + PartialEq, F: Folding>(
        &mut self,
        fold: F,
        keys: &Buffer<K>,
        inputs: impl Inputs<F::Input>,
        (run_keys, totals): (&mut Buffer<K>, &mut Buffer<F::Value>),
        count: &mut Buffer<u32>,
    ) -> Result<(), Error>
    where
        (): reduce_by_key::Instance<K, F>,
    {
        let (len, inputs) = inputs.columns(&self.nothing)?;
        countable("elements", len)?;
        exactly("the buffer of keys", keys.len(), len)?;
        exactly("the buffer of totals", totals.len(), run_keys.len())?;
        exactly("the count", count.len(), 1)?;
        count.clear_if_spoiled()?;
        if len == 0 {
            return Ok(self.device.fill(count, 0)?);
        }
        let tiles = len.div_ceil(TILE);
        let words = HEADER + tiles * Mail::<Open<F::Value>>::WORDS;
        let status = &mut zeroed(&self.device, &mut self.status, words)?;
        Ok(reduce_by_key::launch(
            &self.device,
            line(tiles, THREADS),
            fold,
            keys,
            inputs,
            status,
            run_keys,
            totals,
            count,
        )?)
    }
}
