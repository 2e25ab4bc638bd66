//! Totals for each key.

use warpsmith::{Buffer, Mail, Plain};

use super::error::{Error, countable, exactly};
use super::{Inputs, Workspace, line, zeroed};
use crate::primitives::Folding;
use crate::primitives::chain::HEADER;
use crate::primitives::kernels::grouping::{Open, THREADS, TILE, reduce_by_key};

impl Workspace {
    /// Reduces each run of consecutive equal `keys`. After a sort, that gives one total for each distinct key.
    ///
    /// Each run's key and total go to the front of `run_keys` and `totals`, which must have the same length. The
    /// number of runs goes to the one element of `count`.
    ///
    /// The kernel panics if there are more runs than the outputs can hold. The cost does not depend on the lengths
    /// of the runs. Floats round as in [`inclusive_scan`](Self::inclusive_scan).
    #[track_caller]
    #[doc(alias = "ReduceByKey")]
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
